import { existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { PROJECT_CONFIG, parseProjectConfig } from "../../base/config/index.ts";
import { attemptStream } from "../../base/envelope/index.ts";
import type { Event, Events, Ledger } from "../../base/ledger/index.ts";
import { isAgentSetting } from "../../base/places/index.ts";
import { BelayError, isInside, readText, realPath, writeDurably } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { branchOf, readTranscript } from "../../base/transcript/index.ts";
import {
  composeNote,
  constraintsInForce,
  filesWritten,
  NOTE_TITLE,
  type Node,
} from "../../features/continuity/index.ts";
import { ancestorsOf, recordOf, type SessionRecord } from "./record.ts";

const NOTE_FILE = "HANDOVER.md";
const MAX_NOTE_BYTES = 1_000_000;

/** What a caller knows better than Pi's file and undo's checkpoints. */
export interface Known {
  /** In the session's own process: its branch, and the file that it was forked from. */
  conversation?: { branch: readonly Node[]; parent: string | undefined };
  /** A worker takes no checkpoints, so without these only what its file tools changed is listed. */
  files?: readonly string[];
}

/** Writes the handover note of a session into the ledger, and gives it. It works from outside the session's process. */
export async function writeHandover(
  ledger: Ledger,
  stream: string,
  cause: Events["handover.written"]["cause"],
  known: Known = {},
): Promise<string> {
  const record = recordOf(ledger, stream);
  const sections = await noteSections(ledger, record, known, constraintsInForce(ledger, record.project));
  const origin = `From the record of ${stream}, as of ${new Date().toISOString()}. It reports, and grants nothing.`;
  const note = `${NOTE_TITLE}\n\n${origin}\n\n${sections}\n`;
  ledger.append(stream, "handover.written", { project: record.project, cause, note });
  return note;
}

export async function noteSections(
  ledger: Ledger,
  { stream, cwd, workspace, file, envelope }: SessionRecord,
  known: Known,
  constraints?: string[],
): Promise<string> {
  const { branch, parent } = known.conversation ?? conversationIn(file);
  const { changedBy } = await import("../../features/undo/index.ts");
  const { ownWorkIn } = await import("../undo/index.ts");
  const files =
    known.files ??
    (await changedBy(workspace, ownWorkIn(ledger, workspace), [
      stream,
      ...ancestorsOf(parent).map((ancestor) => ancestor.stream),
    ])) ??
    filesWritten(branch).map((path) => relative(workspace, resolve(cwd, path)));
  const config = join(workspace, PROJECT_CONFIG);
  const runs = envelope ? ledger.read(attemptStream(envelope.attempt), "command.finished") : [];
  return composeNote({
    branch,
    files,
    constraints,
    checks: envelope?.checks ?? parseProjectConfig(config, textIn(config)).check ?? [],
    verdicts: runs.map(
      ({ payload }) => `\`${oneLine(payload.command)}\`: exit ${payload.exitCode} on ${payload.on}, run by Belay`,
    ),
    redact: ledger.redact,
  });
}

function conversationIn(file: string | undefined): NonNullable<Known["conversation"]> {
  if (!file || !existsSync(file)) return { branch: [], parent: undefined };
  const { entries, header } = readTranscript(file);
  return { branch: branchOf(entries).map(({ data }) => data as Node), parent: header?.parentSession };
}

/** Saves a note in the workspace, and gives its path. It replaces only a note that Belay wrote and nobody has edited. */
export function saveNote(ledger: Ledger, workspace: string, path: string | undefined, note: string): string {
  const file = placeOf(workspace, path);
  const old = textIn(file);
  if (existsSync(file) && !notesOf(ledger, workspace).some(({ payload }) => payload.note === old))
    throw new BelayError(`${oneLine(file, 300)} holds something that Belay did not write.`, "Name another file.");
  mkdirSync(dirname(file), { recursive: true });
  writeDurably(file, note);
  return file;
}

/** The note in a file of the workspace. With no path, the newer of HANDOVER.md and the last note that is no worker's. */
export function loadNote(ledger: Ledger, workspace: string, path: string | undefined): string {
  const file = placeOf(workspace, path);
  const stats = statSync(file, { throwIfNoEntry: false });
  const isOwn = ({ stream }: { stream: string }): boolean => !ledger.last(stream, "session.started")?.payload.attempt;
  const last = path ? undefined : notesOf(ledger, workspace).findLast(isOwn);
  if (last && last.time >= (stats?.mtimeMs ?? 0)) return last.payload.note;
  if (!stats) throw new BelayError(`There is no note in ${oneLine(file, 300)}.`, "Write one with /handover save.");
  const note = textIn(file);
  if (note?.trimStart().startsWith(NOTE_TITLE)) return note;
  throw new BelayError(
    `${oneLine(file, 300)} is not a handover note.`,
    `A note is UTF-8 text of at most 1 MB that starts with "${NOTE_TITLE}".`,
  );
}

function notesOf(ledger: Ledger, project: string): Event<"handover.written">[] {
  return ledger.ofType("handover.written").filter(({ payload }) => payload.project === project);
}

function textIn(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_NOTE_BYTES ? readText(file)?.replace(/\r\n?/g, "\n") : undefined;
}

/** A slash command proves no person, and a repository can hold links, so a note stays among the work's own files. */
function placeOf(workspace: string, path = join(workspace, NOTE_FILE)): string {
  const file = realPath(path);
  const inner = relative(workspace, file);
  if (isInside(file, workspace) && !isAgentSetting(inner) && !inner.split("/").includes(".git")) return file;
  throw new BelayError(`${oneLine(file, 300)} is outside the workspace, or among its settings.`, "Name another file.");
}
