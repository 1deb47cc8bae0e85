import { closeSync, constants, existsSync, fstatSync, openSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { BelayError, errorCode, isInside, realPath } from "../../base/system/index.ts";
import type { Skipped } from "./finding.ts";

const MAX_FILES = 50_000;
const NEVER_ENTERED = new Set([".git", "node_modules", ".venv", "__pycache__"]);

/** Where a review reads. */
export interface Reach {
  /** Paths are taken, and shown, relative to this folder. */
  cwd: string;
  /** Asked about each real path before it is read. A person's own command leaves it out. */
  mayRead?: (path: string) => Promise<boolean>;
}

export function shownPath({ cwd }: Reach, path: string): string {
  return isInside(path, cwd) ? relative(cwd, path) || "." : path;
}

export const MISSING = "it does not exist";
export const overLimit = (megabytes: number): string => `it is over ${megabytes} MB`;
const REFUSED = "the guard does not let the model read it";

/** For a path that was asked for by name. */
export async function checkReadable({ mayRead }: Reach, path: string): Promise<void> {
  if (mayRead && !(await mayRead(realPath(path)))) throw new BelayError(`${path} was not read: ${REFUSED}.`);
  if (!existsSync(path)) throw new BelayError(`${path} does not exist.`, "Name a file or a folder.");
}

/** For a file that is known without being read. */
export async function refusalOf(reach: Reach, path: string): Promise<Skipped | undefined> {
  const isRefused = reach.mayRead && !(await reach.mayRead(realPath(path)));
  return isRefused ? { file: shownPath(reach, path), reason: REFUSED } : undefined;
}

/** Each named file, and the `wanted` files under each named folder. Links are followed, each folder once. */
export async function listFiles(
  reach: Reach,
  paths: readonly string[],
  skipped: Skipped[],
  wanted: (name: string) => boolean = () => true,
): Promise<string[]> {
  const files = new Set<string>();
  const entered = new Set<string>();
  async function enter(folder: string): Promise<void> {
    const real = realPath(folder);
    if (entered.has(real)) return;
    entered.add(real);
    if (reach.mayRead && !(await reach.mayRead(real))) throw new BelayError(REFUSED);
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      const isFolder = entry.isDirectory() || (entry.isSymbolicLink() && existsSync(`${path}/`));
      if (isFolder && !NEVER_ENTERED.has(entry.name)) await enter(path).catch(skip(path));
      else if (!isFolder && wanted(entry.name)) files.add(path);
      if (files.size + entered.size > MAX_FILES) return;
    }
  }
  const skip = (path: string) => (error: unknown) =>
    void skipped.push({ file: shownPath(reach, path), reason: reasonOf(error) });

  for (const path of paths.map((each) => resolve(reach.cwd, each))) {
    await checkReadable(reach, path);
    if (statSync(path).isDirectory()) await enter(path);
    else files.add(path);
  }
  if (files.size + entered.size > MAX_FILES) {
    throw new BelayError(
      `There are more than ${MAX_FILES} files and folders here.`,
      "Name smaller folders, or work in one.",
    );
  }
  return [...files].sort();
}

/** A regular file's bytes, or why they were not read. A pipe or a device is never waited for. */
export async function readBytes(reach: Reach, path: string, maxMegabytes: number): Promise<Buffer | Skipped> {
  let descriptor: number | undefined;
  try {
    const real = reach.mayRead ? realPath(path) : path;
    if (reach.mayRead && !(await reach.mayRead(real))) throw new BelayError(REFUSED);
    const stats = statSync(real);
    if (!stats.isFile()) throw new BelayError("it is not a regular file");
    if (stats.size > maxMegabytes * 2 ** 20) throw new BelayError(overLimit(maxMegabytes));
    descriptor = openSync(real, constants.O_RDONLY | constants.O_NONBLOCK);
    // A contained command may still be running, and may have put a link in the way since the guard was asked.
    const opened = fstatSync(descriptor);
    if (reach.mayRead && (realPath(real) !== real || opened.ino !== statSync(real).ino))
      throw new BelayError("it changed while it was read");
    return readFileSync(descriptor);
  } catch (error) {
    return { file: shownPath(reach, path), reason: reasonOf(error) };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** As `readBytes`, for text. Its lines end in a line feed, and it has no byte-order mark. */
export async function readSource(reach: Reach, name: string, maxMegabytes: number): Promise<string | Skipped> {
  const path = resolve(reach.cwd, name);
  const bytes = await readBytes(reach, path, maxMegabytes);
  if ("reason" in bytes) return bytes;
  return bytes.includes(0) ? { file: shownPath(reach, path), reason: "it is not UTF-8 text" } : textOf(bytes);
}

export function textOf(bytes: Uint8Array): string {
  return withLineFeeds(new TextDecoder().decode(bytes));
}

export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

function reasonOf(error: unknown): string {
  if (errorCode(error) === "ENOENT") return MISSING;
  return error instanceof BelayError ? error.message : `it could not be read (${errorCode(error) ?? error})`;
}
