import { randomUUID } from "node:crypto";
import {
  closeSync,
  fchmodSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { BelayError, isInside, realPath } from "../../base/system/index.ts";
import type { Board } from "./card.ts";
import { readCards } from "./cards.ts";
import { doubtsIn } from "./doubts.ts";
import { BOARD_FILE } from "./use/index.ts";

const MAX_BYTES = 20 * 1024 * 1024;
const MAX_TRIES = 20;
const BOM = "\ufeff";

/** The cards of the workspace's `TASKS.md`. Without that file there are none. */
export function readBoard(workspace: string): Board {
  const file = boardFile(workspace);
  const { cards, problems } = readCards(boardText(file), doubtsIn(workspace));
  return { file, cards, problems };
}

export function boardText(file: string): string {
  return decode(file, bytesOf(file)).replace(/^\ufeff/, "");
}

/** A repository can make the file a link to anything, and Belay reads and writes it outside the sandbox. */
export function boardFile(workspace: string): string {
  const file = realPath(join(workspace, BOARD_FILE));
  if (isInside(file, realPath(workspace)) && /\.md$/i.test(file)) return file;
  throw new BelayError(
    `${BOARD_FILE} is a link to ${file}, which is not a Markdown file in this workspace.`,
    "Keep the file here, and link to it from the other place.",
  );
}

function bytesOf(file: string): Buffer | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new BelayError(`${file} is not a file.`, "Move it away.");
  checkSize(file, stats?.size ?? 0);
  return stats && readFileSync(file);
}

function checkSize(file: string, bytes: number): void {
  if (bytes > MAX_BYTES) throw new BelayError(`${file} may not be over 20 MB.`, "Move finished cards out of it.");
}

function decode(file: string, bytes: Buffer | undefined): string {
  try {
    if (!bytes?.includes(0)) return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    // Writing it back would change the bytes that could not be read.
  }
  throw new BelayError(`${file} is not UTF-8 text.`, "Save it as UTF-8.");
}

/** Replaces the file in one step. If an editor saves it meanwhile, `revise` is called again with what was saved. */
export function rewrite<Result extends { text: string }>(file: string, revise: (text: string) => Result): Result {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const before = bytesOf(file);
    const text = decode(file, before);
    const mark = text.startsWith(BOM) ? BOM : "";
    const result = revise(text.slice(mark.length));
    if (mark + result.text === text) return result;
    checkSize(file, Buffer.byteLength(mark + result.text));
    if (!swap(file, before, mark + result.text)) continue;
    const folder = openSync(dirname(file), "r");
    fsyncSync(folder);
    closeSync(folder);
    return result;
  }
  throw new BelayError(`${file} keeps changing, so Belay left it alone.`, "Try again.");
}

function swap(file: string, before: Buffer | undefined, text: string): boolean {
  const isUnchanged = (): boolean => {
    const now = bytesOf(file);
    return now && before ? now.equals(before) : now === before;
  };
  if (!before) return replaceFile(file, text, isUnchanged);
  // Opening it for writing also honours a file that its owner made read-only.
  const old = openSync(file, "r+");
  try {
    if (!replaceFile(file, text, isUnchanged)) return false;
    // A program that had the file open may have added to it just as it was replaced.
    const late = readFileSync(old);
    return late.equals(before) || !replaceFile(file, late);
  } finally {
    closeSync(old);
  }
}

/** The agent can write this folder, so the draft has a name that it cannot guess, and is never opened through a link. */
export function replaceFile(file: string, data: string | Buffer, mayReplace = (): boolean => true): boolean {
  const draft = join(dirname(file), `.belay-${randomUUID()}.tmp`);
  const mode = statSync(file, { throwIfNoEntry: false })?.mode;
  const handle = openSync(draft, "wx");
  try {
    if (mode !== undefined) fchmodSync(handle, mode);
    writeFileSync(handle, data);
    fsyncSync(handle);
    if (!mayReplace()) return false;
    renameSync(draft, file);
    return true;
  } finally {
    closeSync(handle);
    rmSync(draft, { force: true });
  }
}
