// Git's index, as gitformat-index(5) describes it. Git rewrites the file whenever it refreshes its cache of file
// times, so only its entries say whether staged state changed. No git runs here: the repository may be in pieces.
import { hash } from "node:crypto";
import type { RawPath } from "../disk/index.ts";

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const MODE_OFFSET = 24;
const REGULAR_FILE = 0b1000;
const EXTENDED = 0x4000;
const NAME_LENGTH = 0xfff;
const HASHES = { 20: "sha1", 32: "sha256" } as const;

type HashBytes = keyof typeof HASHES;

/** For each path, its entries without their names: one, or one for each side of a merge conflict. */
export type Index = Map<RawPath, Buffer[]>;

export interface IndexFile {
  entries: Index;
  /** False for a split or sparse index, whose entries do not tell the whole story. */
  isWhole: boolean;
  /** The id of the tree that the entries make, if git has worked it out since they last changed. */
  tree?: string;
}

/** The entries of an index that is sound and whole. */
export function parseIndex(bytes: Buffer): Index | undefined {
  const file = readIndex(bytes);
  return file?.isWhole ? file.entries : undefined;
}

/** Undefined for a damaged index. */
export function readIndex(bytes: Buffer): IndexFile | undefined {
  for (const hashBytes of [20, 32] as const) {
    try {
      return parse(bytes, hashBytes);
    } catch {
      // The file does not say which hash it uses. Only the right one makes its lengths add up.
    }
  }
  return undefined;
}

function parse(bytes: Buffer, hashBytes: HashBytes): IndexFile {
  const version = bytes.readUInt32BE(4);
  expect(bytes.toString("latin1", 0, 4) === "DIRC" && version >= 2 && version <= 4);
  const index: Index = new Map();
  let offset = HEADER_BYTES;
  let name = "";
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const start = offset;
    const flags = bytes.readUInt16BE(start + STAT_BYTES + hashBytes);
    offset += STAT_BYTES + hashBytes + (flags & EXTENDED ? 4 : 2);
    const entry = bytes.subarray(start, offset);
    // Version 4 gives the number of bytes to drop from the previous name, then the rest of this one.
    let dropped = version === 4 ? -1 : name.length;
    for (let more = version === 4; more; offset++) {
      expect(dropped <= name.length);
      dropped = (dropped + 1) * 128 + (bytes.readUInt8(offset) & 0x7f);
      more = bytes.readUInt8(offset) >= 0x80;
    }
    const end = bytes.indexOf(0, offset);
    name = name.slice(0, name.length - dropped) + bytes.toString("latin1", offset, end);
    expect(end !== -1 && Math.min(name.length, NAME_LENGTH) === (flags & NAME_LENGTH));
    offset = version === 4 ? end + 1 : start + padded(end - start);
    const sides = index.get(name);
    if (sides) sides.push(entry);
    else index.set(name, [entry]);
  }
  const file: IndexFile = { entries: index, isWhole: true };
  for (; offset < bytes.length - hashBytes; offset += 8 + bytes.readUInt32BE(offset + 4)) {
    const start = bytes.toString("latin1", offset, offset + 40);
    // An extension whose name starts with a capital is a cache, and can be dropped.
    file.isWhole &&= /^[A-Z]/.test(start);
    const root = start.match(/^TREE.{4}\0\d+ \d+\n/s)?.[0].length;
    if (root) file.tree = bytes.toString("hex", offset + root, offset + root + hashBytes);
  }
  expect(offset === bytes.length - hashBytes);
  return file;
}

/** The object that is staged for a regular file, unless it is in conflict, is only to be added, or is not checked out. */
export function plainBlob([entry, other]: Buffer[] = []): string | undefined {
  if (!entry || other || entry.readUInt16BE(MODE_OFFSET + 2) >> 12 !== REGULAR_FILE) return undefined;
  const flagsAt = STAT_BYTES + hashBytesOf(entry);
  return entry.readUInt16BE(flagsAt) > NAME_LENGTH ? undefined : entry.toString("hex", STAT_BYTES, flagsAt);
}

/** Gives a test of whether an entry lies under a folder. */
export function folderTest(index: Index | undefined): (folder: RawPath) => boolean {
  let names: string | undefined;
  return (folder) => {
    names ??= `\0${[...(index?.keys() ?? [])].join("\0")}`;
    return names.includes(`\0${folder}/`);
  };
}

function hashBytesOf(entry: Buffer): HashBytes {
  return entry.length >= STAT_BYTES + 32 ? 32 : 20;
}

/** The index must have an entry, because their length tells which hash the repository uses. */
export function formatIndex(index: Index): Buffer {
  const parts = [Buffer.from("DIRC\0\0\0\0\0\0\0\0")];
  let version = 2;
  let hashBytes: HashBytes = 20;
  for (const name of [...index.keys()].sort()) {
    for (const entry of index.get(name) ?? []) {
      hashBytes = hashBytesOf(entry);
      if (entry.readUInt16BE(STAT_BYTES + hashBytes) & EXTENDED) version = 3;
      parts.push(Buffer.concat([entry, Buffer.from(name, "latin1")], padded(entry.length + name.length)));
    }
  }
  const body = Buffer.concat(parts);
  body.writeUInt32BE(version, 4);
  body.writeUInt32BE(parts.length - 1, 8);
  return Buffer.concat([body, hash(HASHES[hashBytes], body, "buffer")]);
}

/** What is staged for a path: each entry's mode, object and flags, without the cached times. */
export function stagedState(entries: Buffer[] | undefined): string | null {
  const parts = entries?.map(
    (entry) => entry.toString("hex", MODE_OFFSET, MODE_OFFSET + 4) + entry.toString("hex", STAT_BYTES),
  );
  return parts?.join(" ") ?? null;
}

/** Entries with no cached times, so git compares the file's contents when it next looks. */
export function entriesOf(state: string): Buffer[] {
  return state.split(" ").map((part) => {
    const stat = Buffer.alloc(STAT_BYTES);
    stat.write(part.slice(0, 8), MODE_OFFSET, "hex");
    return Buffer.concat([stat, Buffer.from(part.slice(8), "hex")]);
  });
}

function padded(length: number): number {
  return (length + 8) & ~7;
}

function expect(condition: boolean): void {
  if (!condition) throw new RangeError("Not an index of this kind.");
}
