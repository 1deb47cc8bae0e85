import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { inflateSync } from "node:zlib";
import { entryAt } from "../../base/effects/index.ts";
import type { Places } from "../../base/places/index.ts";

// Starting git costs a hundred times as much as judging a command, so the commonest questions are answered here.
// Any doubt gives undefined, and then git is asked.

export const MAX_HASHED_BYTES = 2_000_000;
const MAX_INDEX_BYTES = 20_000_000;

/** Where an index entry's fields lie, counted back from its name. See gitformat-index(5). */
const BEFORE_NAME = { mode: 38, id: 22, flags: 2 };
const REGULAR_FILES = [0o100644, 0o100755];

export function contentOf(path: string, maxBytes: number): Buffer | undefined {
  const stats = entryAt(path);
  try {
    return stats?.isFile() && stats.size <= maxBytes ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** The id that git would give a file's bytes. */
export function blobOf(path: string): string | undefined {
  const content = contentOf(path, MAX_HASHED_BYTES);
  return content && blobOfContent(content);
}

export function blobOfContent(content: Buffer): string {
  return hash("sha1", Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]));
}

/** The index, if its names are spelled out. Version 4 shortens them. */
function plainIndex({ gitFolders }: Places): Buffer | undefined {
  const index = contentOf(`${gitFolders[0]}/index`, MAX_INDEX_BYTES);
  return index && ["DIRC\0\0\0\x02", "DIRC\0\0\0\x03"].includes(index.toString("latin1", 0, 8)) ? index : undefined;
}

/** Gives a test that is false if git surely tracks nothing in a folder. The index is read once, if need be. */
export function trackedTest(places: Places): (folder: string) => boolean {
  let read: { index?: Buffer } | undefined;
  return (folder) => {
    if (places.gitFolders.length === 0 || !entryAt(folder)?.isDirectory()) return false;
    read ??= { index: plainIndex(places) };
    return namesFolder(read.index, places.workspace, folder) ?? true;
  };
}

/** The id that the index holds for each path, if it has a plain, merged entry. */
export function indexedBlobs(places: Places, paths: string[]): (string | undefined)[] {
  return blobsIn(plainIndex(places), places.workspace, paths);
}

/** Gives a test of whether git tracked a file at this moment. */
export function trackedNow(places: Places): (path: string) => boolean {
  const index = plainIndex(places);
  const { workspace } = places;
  // A script may make thousands of files in a new folder, and each search reads the whole index.
  const folders = new Map([[workspace, true]]);
  return (path) => {
    const folder = dirname(path);
    if (!folders.has(folder)) folders.set(folder, namesFolder(index, workspace, folder) ?? false);
    return folders.get(folder) === true && blobsIn(index, workspace, [path])[0] !== undefined;
  };
}

function namesFolder(index: Buffer | undefined, workspace: string, folder: string): boolean | undefined {
  return index?.includes(`${folder.slice(workspace.length + 1)}/`);
}

function blobsIn(index: Buffer | undefined, workspace: string, paths: string[]): (string | undefined)[] {
  if (!index) return paths.map(() => undefined);
  return paths.map((path) => {
    const name = Buffer.from(path.slice(workspace.length + 1));
    // The flags of such an entry are just the name's length.
    const flags = index.indexOf(Buffer.concat([Buffer.of(name.length >> 8, name.length & 255), name, Buffer.of(0)]));
    const start = flags + BEFORE_NAME.flags;
    if (start < BEFORE_NAME.mode || !REGULAR_FILES.includes(index.readUInt32BE(start - BEFORE_NAME.mode)))
      return undefined;
    return index.toString("hex", start - BEFORE_NAME.id, flags);
  });
}

/** True if nothing is staged: the tree that the index caches for its root is the tree of HEAD's commit. */
export function indexIsHead({ gitFolders }: Places): boolean {
  const read = (folder: string | undefined, name = ""): Buffer | undefined =>
    contentOf(`${folder}/${name}`, MAX_INDEX_BYTES);
  const [own, shared = own] = gitFolders;
  const head = read(own, "HEAD")?.toString().trim() ?? "";
  const commit = head.startsWith("ref: ") ? (read(shared, head.slice(5))?.toString().trim() ?? "") : head;
  const loose = read(shared, `objects/${commit.slice(0, 2)}/${commit.slice(2)}`);
  const text = loose && inflateSync(loose, { maxOutputLength: MAX_HASHED_BYTES }).toString();
  const tree = text?.match(/^commit \d+\0tree (\w{40})\n/)?.[1];
  const index = tree && read(own, "index");
  if (!tree || !index) return false;
  const at = index.indexOf(tree, 0, "hex");
  return /TREE.{4}\0\d+ \d+\n$/s.test(index.toString("latin1", Math.max(at - 40, 0), at));
}
