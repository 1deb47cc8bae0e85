import { hash } from "node:crypto";
import { inflateSync } from "node:zlib";
import { toRaw } from "../../base/disk/index.ts";
import { contentOf, entryAt } from "../../base/effects/index.ts";
import { folderTest, type IndexFile, plainBlob, readIndex } from "../../base/git-index/index.ts";
import type { Places } from "../../base/places/index.ts";

// Starting git costs a hundred times as much as judging a command, so the commonest questions are answered here.
// Any doubt gives undefined, and then git is asked.

export const MAX_HASHED_BYTES = 2_000_000;
const MAX_INDEX_BYTES = 100_000_000;

/** Every file that the model reads is hashed, and a new buffer for each costs more than the hashing. */
const SCRATCH = Buffer.allocUnsafeSlow(64 * 1024);
const HEADER_ROOM = 16;

/** The id that git would give a file's bytes. */
export function blobOf(path: string, stats = entryAt(path)): string | undefined {
  const content = contentOf(path, MAX_HASHED_BYTES, stats, SCRATCH.subarray(HEADER_ROOM));
  return content && blobOfContent(content);
}

export function blobOfContent(content: Buffer): string {
  const header = `blob ${content.length}\0`;
  if (content.buffer !== SCRATCH.buffer) return hash("sha1", Buffer.concat([Buffer.from(header), content]));
  const start = HEADER_ROOM - header.length;
  SCRATCH.write(header, start, "latin1");
  return hash("sha1", SCRATCH.subarray(start, HEADER_ROOM + content.length));
}

function indexBytes({ gitFolders: [folder] }: Places): Buffer | undefined {
  return folder === undefined ? undefined : contentOf(`${folder}/index`, MAX_INDEX_BYTES);
}

function nameIn({ workspace }: Places, path: string): string {
  return toRaw(path.slice(workspace.length + 1));
}

/** What the index says, for the questions about one call. It is read once, if need be. */
export class Staged {
  readonly #places: Places;
  #read: { file?: IndexFile } | undefined;
  #hasFolder: ((folder: string) => boolean) | undefined;

  constructor(places: Places) {
    this.#places = places;
  }

  get #file(): IndexFile | undefined {
    if (!this.#read) {
      const bytes = indexBytes(this.#places);
      this.#read = { file: bytes && readIndex(bytes) };
    }
    return this.#read.file;
  }

  /** The id that the index holds for a path, if it has a plain, merged entry. */
  blobOf(path: string): string | undefined {
    return plainBlob(this.#file?.entries.get(nameIn(this.#places, path)));
  }

  /** False if git surely does not track a file. */
  mayTrack(path: string): boolean {
    return !this.#file?.isWhole || this.#file.entries.has(nameIn(this.#places, path));
  }

  /** False if git surely tracks nothing in a folder. */
  mayTrackIn(folder: string): boolean {
    if (this.#places.gitFolders.length === 0 || !entryAt(folder)?.isDirectory()) return false;
    if (!this.#file?.isWhole) return true;
    this.#hasFolder ??= folderTest(this.#file.entries);
    return this.#hasFolder(nameIn(this.#places, folder));
  }

  /** True if nothing is staged: the tree that the index caches for its root is the tree of HEAD's commit. */
  isHead(): boolean {
    const read = (folder: string | undefined, name = ""): Buffer | undefined =>
      contentOf(`${folder}/${name}`, MAX_HASHED_BYTES);
    const [own, shared = own] = this.#places.gitFolders;
    const head = read(own, "HEAD")?.toString().trim() ?? "";
    const commit = head.startsWith("ref: ") ? (read(shared, head.slice(5))?.toString().trim() ?? "") : head;
    const loose = read(shared, `objects/${commit.slice(0, 2)}/${commit.slice(2)}`);
    const text = loose && inflateSync(loose, { maxOutputLength: MAX_HASHED_BYTES }).toString();
    const tree = text?.match(/^commit \d+\0tree (\w+)\n/)?.[1];
    return tree !== undefined && tree === this.#file?.tree;
  }
}

/** Gives a test of whether git tracked a file at this moment. */
export function trackedNow(places: Places): (path: string) => boolean {
  const bytes = indexBytes(places);
  let names: Set<string> | undefined;
  return (path) => {
    names ??= new Set(bytes && readIndex(bytes)?.entries.keys());
    return names.has(nameIn(places, path));
  };
}
