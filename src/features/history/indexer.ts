import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { setImmediate as breathe } from "node:timers/promises";
import type { Ledger } from "../../base/ledger/index.ts";
import { errorCode, sha256 } from "../../base/system/index.ts";
import {
  callsOf,
  type Damage,
  type Entry,
  type EntryData,
  isDamage,
  linkDamage,
  type Position,
  reachesModel,
  roleOf,
  scanEntries,
  standingsOf,
  startOfFile,
  textOf,
} from "../../base/transcript/index.ts";
import { describe, type Reading, type Source } from "./catalogue.ts";
import type { IndexDatabase } from "./database.ts";
import { fold } from "./words.ts";

/** One transaction's work: short enough for Esc and for other searches to get their turn. */
const BATCH_MS = 250;
const TAIL_BYTES = 4096;
const MAX_DAMAGE_KEPT = 20;

export interface Watch {
  signal?: AbortSignal;
  /** Called between batches, so never for a short update. */
  onProgress?(doneBytes: number, totalBytes: number): void;
}

/** How far a file has been indexed. */
interface Progress {
  position: Position;
  inode: number;
  /** The digest of the bytes before the position, by which a file that grew is told from one that was rewritten. */
  tail: string;
  leaf: string | null;
  /** A branch, a compaction or a broken link has been read, so the standings must be worked out again. */
  isTangled: boolean;
  badLines: Damage[];
  badLinks: Damage[];
}

/** Indexes what is new in these files. Says whether there was anything. */
export async function updateIndex(
  { index, ledger, files }: Reading,
  sources: Source[],
  { signal, onProgress }: Watch,
): Promise<boolean> {
  const changed = sources.flatMap((source) => {
    const stats = files.stat(source.path);
    const isChanged = stats?.isFile() && stampOf(stats) !== source.stamp;
    if (!stats || !isChanged) return [];
    const growth = stats.size - sizeIn(source.stamp);
    return { source, left: growth > 0 ? growth : stats.size || 1 };
  });
  const total = changed.reduce((bytes, { left }) => bytes + left, 0);
  const reader = new Reader(index, ledger);
  for (let next = 0; next < changed.length; ) {
    await index.write(() => {
      const deadline = performance.now() + BATCH_MS;
      while (next < changed.length && reader.read(changed[next]?.source as Source, deadline)) next++;
    }, signal);
    if (next === changed.length) break;
    onProgress?.(Math.min(reader.bytes, total), total);
    await breathe(undefined, { signal });
  }
  return changed.length > 0;
}

class Reader {
  bytes = 0;
  readonly #index: IndexDatabase;
  readonly #ledger: Ledger;

  constructor(index: IndexDatabase, ledger: Ledger) {
    this.#index = index;
    this.#ledger = ledger;
  }

  /** Reads on in a file, and says whether it came to the end before the deadline. */
  read(source: Source, deadline: number): boolean {
    const save = this.#index.sql("UPDATE files SET stamp = ?, progress = ?, damage = ? WHERE id = ?");
    try {
      // Another process may have read on, or have dropped the file, since it was listed.
      const row = this.#index.sql("SELECT stamp, progress FROM files WHERE id = ?").get(source.id);
      const stats = statSync(source.path);
      if (!row || row.stamp === stampOf(stats)) return true;
      const progress = this.#resume(source, stats, row.stamp as string | null, row.progress as string | null);
      const isDone = this.#readLines(source, progress, deadline);
      if (isDone && progress.isTangled) this.#restand(source, progress);
      progress.tail = tailOf(source.path, progress.position.offset);
      const damage = [...progress.badLines, ...progress.badLinks];
      const stamp = isDone ? stampOf(stats) : null;
      save.run(stamp, JSON.stringify(progress), damage.length > 0 ? JSON.stringify(damage) : null, source.id);
      return isDone;
    } catch (error) {
      if (!Object.hasOwn(error as Error, "syscall")) throw error;
      const damage: Damage = { kind: "bad-line", line: 1, message: `the file cannot be read (${errorCode(error)})` };
      this.#index.dropEntries(source.id);
      save.run(null, null, JSON.stringify([damage]), source.id);
      return true;
    }
  }

  #resume({ id, path }: Source, stats: Stats, stamp: string | null, saved: string | null): Progress {
    const progress: Progress | undefined = saved ? JSON.parse(saved) : undefined;
    const hasGrown = progress?.inode === stats.ino && stats.size > sizeIn(stamp);
    if (progress && hasGrown && progress.position.seq > 0 && progress.tail === tailOf(path, progress.position.offset)) {
      return { ...progress, badLines: progress.badLines.filter(({ kind }) => kind !== "torn-tail") };
    }
    this.#index.dropEntries(id);
    this.#index
      .sql("UPDATE files SET session = :session, home = :home, parent = :parent, time = :time WHERE id = :id")
      .run({ id, ...describe(this.#ledger, path) });
    return {
      position: startOfFile(),
      inode: stats.ino,
      tail: "",
      leaf: null,
      isTangled: false,
      badLines: [],
      badLinks: [],
    };
  }

  #readLines({ id, path }: Source, progress: Progress, deadline: number): boolean {
    for (const item of scanEntries(path, progress.position)) {
      if (isDamage(item)) {
        if (progress.badLines.length < MAX_DAMAGE_KEPT) progress.badLines.push(item);
      } else if (item.type !== "session") {
        if (item.line === 1) progress.badLines.push({ kind: "no-header", line: 1, message: "the header is missing" });
        if (this.#add(id, item) || item.parentId !== progress.leaf) progress.isTangled = true;
        progress.leaf = item.id;
        this.bytes += item.end - item.start;
        if (performance.now() > deadline) return false;
      }
    }
    return true;
  }

  /** Says whether the entry changes the standing of earlier ones. */
  #add(file: number, { seq, line, start, time, id, parentId, type, data }: Entry): boolean {
    const { firstKeptEntryId, targetId, replacement } = data;
    const isCut = type === "compaction" || type === "context_edit";
    const cut = isCut ? JSON.stringify({ firstKeptEntryId, targetId, replacement: replacement && {} }) : null;
    const standing = reachesModel(type) && !data.message?.excludeFromContext ? "current" : "logged";
    const tools = toolsOf(data)
      .map((name) => ` ${name} `)
      .join("");
    const { lastInsertRowid } = this.#index
      .sql("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .run(file, seq, line, start, time, id, parentId, type, cut, roleOf(data), tools, standing, veilOf(data));
    // The padding makes each of the last two characters the start of a trigram.
    const text = `${fold(this.#ledger.redact(textOf(data)))}\n\n`;
    this.#index.sql("INSERT INTO texts (rowid, text) VALUES (?, ?)").run(lastInsertRowid, text);
    return isCut;
  }

  #restand({ id }: Source, progress: Progress): void {
    type Row = Pick<Entry, "id" | "parentId" | "type" | "line"> &
      Record<"standing" | "role" | "veil", string> & { number: number; cut?: string };
    const select =
      "SELECT number, id, parentId, type, line, cut, role, veil, standing FROM entries WHERE file = ? ORDER BY number";
    const rows = this.#index.sql(select).all(id) as unknown as Row[];
    const entries = rows.map((row) => {
      const message = { role: row.role, excludeFromContext: row.veil === "private" };
      return Object.assign(row, { data: { ...JSON.parse(row.cut ?? "{}"), message } });
    });
    const update = this.#index.sql("UPDATE entries SET standing = ? WHERE number = ?");
    for (const [row, standing] of standingsOf(entries)) if (standing !== row.standing) update.run(standing, row.number);
    Object.assign(progress, { isTangled: false, badLinks: linkDamage(entries).slice(0, MAX_DAMAGE_KEPT) });
  }
}

function toolsOf(data: EntryData): string[] {
  if (data.message?.role === "bashExecution") return ["bash"];
  return data.message?.toolName ? [String(data.message.toolName)] : callsOf(data).map(({ name }) => name);
}

/** Why the model's searches leave an entry out: the person kept it from the model, or it is only an earlier search. */
function veilOf(data: EntryData): "private" | "echo" | null {
  if (data.message?.excludeFromContext) return "private";
  const tools = toolsOf(data);
  const says = Array.isArray(data.message?.content) && data.message.content.some((block) => block?.text);
  const isEcho = tools.length > 0 && tools.every((name) => name.startsWith("history_"));
  return isEcho && (data.message?.role === "toolResult" || !says) ? "echo" : null;
}

function stampOf({ size, ctimeMs, ino }: Stats): string {
  return `${size} ${ctimeMs} ${ino}`;
}

function sizeIn(stamp: string | null): number {
  return Number.parseInt(stamp ?? "0", 10);
}

function tailOf(path: string, offset: number): string {
  const bytes = Buffer.alloc(Math.min(offset, TAIL_BYTES));
  const descriptor = openSync(path, "r");
  try {
    readSync(descriptor, bytes, 0, bytes.length, offset - bytes.length);
    return sha256(bytes);
  } finally {
    closeSync(descriptor);
  }
}
