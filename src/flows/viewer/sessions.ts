import { existsSync, statSync } from "node:fs";
import { attemptStream } from "../../base/envelope/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { fileLines, isDamage, readHeader, roleOf, scanEntries, textOf } from "../../base/transcript/index.ts";
import { streamsIn, withHistory } from "../../features/history/index.ts";

const PAGE_SIZE = 50;
/** A title is looked for in so many entries at the file's start, and a later name in so many bytes at its end. */
const TITLE_ENTRIES = 20;
const NAME_BYTES = 2 << 20;
const NAME_LINE = '{"type":"session_info"';

interface Session {
  id: string;
  title: string;
  /** `plain` ran without Belay, so the ledger cannot vouch for it. */
  kind: "attended" | "worker" | "delegate" | "plain";
  /** Null if it was not saved, or is deleted. */
  file: string | null;
  /** When it last changed. */
  time: number;
  events: number;
  /** The stream of the session that delegated to it. */
  parent: string | null;
  /** The stream of the session that it was forked from, or handed over by. */
  origin: string | null;
  /** Whether its file has grown since Belay last ended it. */
  hasGrown: boolean;
  work: { journey: string; card: string } | null;
}

/** The latest first. Without a project, those of all projects. */
export function listSessions(
  project: string | undefined,
  offset: number,
): Promise<{ total: number; pageSize: number; sessions: (Session & { project: string })[] }> {
  return withHistory({ project }, (history) => {
    const { ledger, sources } = history;
    const known = new Map<string, { file?: string; project: string }>();
    for (const [stream, project] of streamsIn(history, "session:"))
      if (stream.startsWith("session:")) known.set(stream.slice("session:".length), { project });
    for (const { session, path, home } of sources) known.set(session, { file: path, project: history.projectOf(home) });
    const all = [...known].map(([id, each]) => ({ id, ...each, time: lastChange(ledger, id, each.file) }));
    const page = all.sort((a, b) => b.time - a.time).slice(offset, offset + PAGE_SIZE);
    return {
      total: all.length,
      pageSize: PAGE_SIZE,
      sessions: page.map(({ id, file, project }) => ({ ...describe(ledger, id, file), project })),
    };
  });
}

export async function aboutSession(ledger: Ledger, id: string): Promise<Session> {
  return describe(ledger, id, await fileOf(ledger, id));
}

/** Pi's file for a session, unless only the ledger knows of it. */
export async function fileOf(ledger: Ledger, id: string): Promise<string | undefined> {
  const named = ledger.last(`session:${id}`, "session.started")?.payload.file;
  if (named && existsSync(named)) return named;
  const found = await withHistory({}, ({ sources }) => sources.find(({ session }) => session === id)?.path);
  if (found || ledger.head(`session:${id}`)) return found;
  throw new BelayError(`There is no session "${oneLine(id)}".`, "Its file may have been deleted.");
}

function describe(ledger: Ledger, id: string, file: string | undefined): Session {
  const stream = `session:${id}`;
  const events = ledger.head(stream)?.seq ?? 0;
  const started = ledger.last(stream, "session.started");
  const attempt = started?.payload.attempt;
  const envelope = attempt ? ledger.last(attemptStream(attempt), "envelope.issued")?.payload : undefined;
  const delegation = ledger.events(stream, { types: ["delegate.started"], limit: 1 })[0]?.payload;
  const parent = delegation?.child === stream ? delegation.parent : null;
  const { name, prompt = "", origin = null, size = 0 } = file ? glanceAt(file) : {};
  const ended = ledger.last(stream, "session.ended");
  const isOver = ended && ended.seq > (started?.seq ?? 0);
  return {
    id,
    // A worker's name is only its card's id.
    title: oneLine(ledger.redact((!attempt && name) || prompt), 200),
    kind: parent ? "delegate" : attempt ? "worker" : events > 0 ? "attended" : "plain",
    file: file ?? null,
    time: lastChange(ledger, id, file),
    events,
    parent,
    origin: parent ? null : origin,
    hasGrown: Boolean(isOver) && size > (ledger.last(stream, "entries.cited")?.payload.end ?? size),
    work: envelope ? { journey: envelope.journey, card: envelope.card } : null,
  };
}

function glanceAt(file: string): { name?: string; prompt?: string; origin?: string; size?: number } {
  try {
    const { size } = statSync(file);
    const earlier = readHeader(file)?.parentSession;
    const origin = earlier && existsSync(earlier) ? readHeader(earlier)?.id : undefined;
    return { size, origin: origin && `session:${origin}`, ...titlesOf(file, size) };
  } catch {
    // A file that cannot be read says so when it is opened, and hides no other.
    return {};
  }
}

/** Its name, and the first line of its first prompt. */
function titlesOf(file: string, size: number): { name: string; prompt?: string } {
  let name: unknown;
  let prompt: string | undefined;
  for (const item of scanEntries(file)) {
    if (item.line > TITLE_ENTRIES) break;
    if (isDamage(item)) continue;
    if (item.type === "session_info") name = item.data.name;
    if (roleOf(item.data) === "user") prompt ??= textOf(item.data);
  }
  for (const { bytes, ended } of fileLines(file, Math.max(0, size - NAME_BYTES)))
    if (ended && bytes.toString("utf8", 0, NAME_LINE.length) === NAME_LINE) name = JSON.parse(bytes.toString()).name;
  const words = prompt?.trim().replace(/^Your task:\s*/, "");
  return { name: String(name ?? ""), prompt: words?.split("\n", 1)[0] };
}

function lastChange(ledger: Ledger, id: string, file: string | undefined): number {
  const saved = file && statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  return saved || ledger.lastWritten(`session:${id}`);
}
