import type { Damage, Entry, EntryData } from "./entry.ts";
import { fileLines } from "./lines.ts";
import { linkDamage } from "./tree.ts";

/** Several times what a message with the largest images takes. */
const MAX_LINE_BYTES = 128 << 20;

export interface Header {
  id: string;
  version: number;
  cwd: string;
  time: number;
  /** The file that this session was forked from. */
  parentSession?: string;
}

export interface Transcript {
  file: string;
  header: Header | undefined;
  /** In the file's order, without the header. */
  entries: Entry[];
  damage: Damage[];
}

/** How far a file has been read. It is plain data, so a later read can go on from it. */
export interface Position {
  offset: number;
  line: number;
  seq: number;
}

export function startOfFile(): Position {
  return { offset: 0, line: 0, seq: 0 };
}

/**
 * Streams a session file's entries, header included, and its bad lines. It never locks or changes the file.
 * `position` is moved past each line as it is read, but never past a last line that is torn.
 */
export function* scanEntries(file: string, position: Position = startOfFile()): Generator<Entry | Damage> {
  for (const { bytes, end, ended } of fileLines(file, position.offset, MAX_LINE_BYTES)) {
    const start = position.offset;
    const raw = bytes.toString();
    const isTooLong = end - start > MAX_LINE_BYTES + Number(ended);
    const data = parseLine(raw);
    const line = position.line + 1;
    if (!data && !ended) {
      if (isTooLong || raw.trim()) yield { kind: "torn-tail", line, message: "the last line is cut short" };
      return;
    }
    // A sound last line may get its line feed later, and is counted then.
    Object.assign(position, { offset: end, line: ended ? line : position.line });
    if (data) {
      const seq = data.type === "session" ? 0 : ++position.seq;
      yield toEntry(data, { seq, line, start, end, raw });
    } else if (isTooLong || raw.trim()) {
      const fault = isTooLong
        ? "is over the limit of 128 MiB"
        : raw.includes("\0")
          ? "is not UTF-8 text"
          : "is not a session entry";
      yield { kind: "bad-line", line, message: `this line ${fault}` };
    }
  }
}

export function isDamage(item: Entry | Damage): item is Damage {
  return "kind" in item;
}

/** A whole session file. Damage is listed, and the rest is read. */
export function readTranscript(file: string): Transcript {
  const transcript: Transcript = { file, header: undefined, entries: [], damage: [] };
  for (const item of scanEntries(file)) {
    if (isDamage(item)) transcript.damage.push(item);
    else if (item.type === "session") transcript.header ??= toHeader(item);
    else transcript.entries.push(item);
  }
  const headless: Damage[] = [{ kind: "no-header", line: 1, message: "the session's header is missing" }];
  const damage = [...(transcript.header ? [] : headless), ...transcript.damage, ...linkDamage(transcript.entries)];
  return { ...transcript, damage: damage.sort((a, b) => a.line - b.line) };
}

/** Reads no further than the first sound line. */
export function readHeader(file: string): Header | undefined {
  for (const item of scanEntries(file)) {
    if (!isDamage(item)) return item.type === "session" ? toHeader(item) : undefined;
  }
  return undefined;
}

function toHeader({ id, time, data }: Entry): Header {
  // Version 1 had another name for the parent.
  const parentSession = data.parentSession ?? data.branchedFrom;
  const header = { id, version: Number(data.version ?? 1), cwd: String(data.cwd ?? "").replaceAll("\0", ""), time };
  return typeof parentSession === "string" ? { ...header, parentSession } : header;
}

function parseLine(raw: string): EntryData | undefined {
  // An error costs far more than a look.
  if (!raw.trimStart().startsWith("{")) return undefined;
  try {
    const data = JSON.parse(raw.startsWith("\ufeff") ? raw.slice(1) : raw);
    return typeof data.type === "string" ? data : undefined;
  } catch {
    return undefined;
  }
}

/** The version is told from each line, so a file that has lost its header is read rightly too. */
function toEntry(data: EntryData, place: Pick<Entry, "seq" | "line" | "start" | "end" | "raw">): Entry {
  if (typeof data.id !== "string") {
    data.id = `v1-${place.seq}`;
    data.parentId = place.seq > 1 ? `v1-${place.seq - 1}` : null;
    if (typeof data.firstKeptEntryIndex === "number") data.firstKeptEntryId = `v1-${data.firstKeptEntryIndex}`;
  }
  if (data.message?.role === "hookMessage") data.message.role = "custom";
  const parentId = typeof data.parentId === "string" ? data.parentId : null;
  const time = (typeof data.timestamp !== "object" && new Date(data.timestamp as string).getTime()) || 0;
  return { id: data.id as string, parentId, type: data.type, time, data, ...place };
}
