import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { promisify } from "node:util";
import { onDisk, type RawPath } from "../../base/disk/index.ts";
import { inTransaction } from "../../base/ledger/index.ts";
import { BelayError, errorCode, sha256 } from "../../base/system/index.ts";
import { Blocks } from "./blocks.ts";
import type { Entry, Listing } from "./entry.ts";

/** Contents up to this size are in blocks of the database. Larger ones are files, copied off the main thread. */
const ROW_BYTES = 256 * 1024;
const BATCH = { rows: 1000, bytes: 2048 * 1024 };
const CHUNK_BYTES = 1024 * 1024;
const SAMPLE_BYTES = 64 * 1024;
/** Starts the id of a file that is kept by a hard link. */
const LINKED = "pack-";

const read = promisify(fs.read);
const writeFile = promisify(fs.writeFile);

/** Contents that are still to be written. */
interface Pending {
  size: number;
  /** Absent for a file of its own. */
  bytes?: Buffer;
  /** Listings are read far more often than files, so they get blocks of their own. */
  isListing?: boolean;
}

/** Bytes by their SHA-256, each stored once for all workspaces. */
export class Contents {
  readonly folder: string;
  readonly blocks: Blocks;
  readonly #database: DatabaseSync;
  readonly #insert: StatementSync;
  readonly #select: StatementSync;
  readonly #inUse: StatementSync;
  readonly #batch = new Map<string, Pending>();
  #batchBytes = 0;

  constructor(database: DatabaseSync, folder: string) {
    this.folder = folder;
    this.blocks = new Blocks(database);
    this.#database = database;
    this.#insert = database.prepare(
      "INSERT INTO contents (id, size, block, start) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET unused = NULL",
    );
    this.#select = database.prepare("SELECT size, block, start FROM contents WHERE id = ?");
    this.#inUse = database.prepare("SELECT 1 FROM contents WHERE id = ? AND unused IS NULL");
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  putListing(listing: Listing): string {
    return this.#put(Buffer.from(JSON.stringify([...listing].sort(([a], [b]) => (a < b ? -1 : 1)))), true);
  }

  /** Saves the first `size` bytes of an open file, so that a log which keeps growing still ends. */
  async putFile(fd: number, size: number, signal?: AbortSignal): Promise<string> {
    if (size <= ROW_BYTES) {
      const bytes = Buffer.allocUnsafe(size);
      return this.#put(bytes.subarray(0, fs.readSync(fd, bytes, 0, size, 0)));
    }
    const known = await digestFile(fd, size, signal);
    if (this.has(known)) return known;
    const draft = join(this.folder, `${randomUUID()}.tmp`);
    try {
      await using copy = await open(draft, "wx", 0o600);
      // The file may have changed since it was first read, so the copy is named by its own bytes.
      const id = await digestFile(fd, size, signal, (chunk) => copy.writeFile(chunk));
      await copy.sync();
      fs.renameSync(draft, join(this.folder, id));
      await using folder = await open(this.folder);
      await folder.sync();
      this.#add(id, { size });
      return id;
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }

  /** Keeps one of git's packs by a hard link, which is free and outlives its deletion. Undefined if it cannot. */
  putLink(path: RawPath, fd: number): string | undefined {
    const id = sampleOf(fd);
    try {
      fs.linkSync(onDisk(path), join(this.folder, id));
    } catch (error) {
      if (errorCode(error) !== "EEXIST") return undefined;
    }
    this.#add(id, { size: 0 });
    return id;
  }

  /** Writes what was put, and in the same transaction whatever cites it. */
  flush(cite?: () => void): void {
    inTransaction(this.#database, () => {
      for (const [id, { size, bytes }] of this.#batch) if (!bytes) this.#insert.run(id, size, null, null);
      for (const group of blocksOf(this.#batch)) {
        const block = this.blocks.add([...group.values()]);
        let start = 0;
        for (const [id, { length }] of group) {
          this.#insert.run(id, length, block, start);
          start += length;
        }
      }
      cite?.();
    });
    this.#batch.clear();
    this.#batchBytes = 0;
  }

  get(id: string): Buffer {
    const bytes = this.#small(id) ?? fs.readFileSync(join(this.folder, id));
    if (sha256(bytes) !== id) throw damaged(id);
    return bytes;
  }

  listing(entry: Entry | null | undefined): Listing {
    return new Map(entry?.kind === "folder" ? JSON.parse(this.get(entry.id).toString()) : []);
  }

  /** Whether the contents are small enough to hold in memory without a thought. */
  isSmall(id: string): boolean {
    return this.#small(id) !== undefined;
  }

  /** Writes the contents to a new file, and checks them on the way. */
  async copyTo(id: string, path: RawPath, mode: number): Promise<void> {
    const copy = fs.openSync(onDisk(path), "wx", 0o600);
    try {
      if (this.isSmall(id)) fs.writeFileSync(copy, this.get(id));
      else {
        await using source = await open(join(this.folder, id));
        const digest = await digestFile(source.fd, Infinity, undefined, (chunk) => writeFile(copy, chunk));
        if ((id.startsWith(LINKED) ? sampleOf(source.fd) : digest) !== id) throw damaged(id);
      }
      fs.fchmodSync(copy, mode);
    } finally {
      fs.closeSync(copy);
    }
  }

  /** False also for contents that pruning has marked for removal. */
  has(id: string): boolean {
    return this.#batch.has(id) || this.#inUse.get(id) !== undefined;
  }

  #put(bytes: Buffer, isListing = false): string {
    const id = sha256(bytes);
    if (!this.has(id)) this.#add(id, { size: bytes.length, bytes, isListing });
    return id;
  }

  #add(id: string, pending: Pending): void {
    this.#batch.set(id, pending);
    this.#batchBytes += pending.size;
    if (this.#batch.size >= BATCH.rows || this.#batchBytes >= BATCH.bytes) this.flush();
  }

  /** Undefined for contents that are a file of their own. */
  #small(id: string): Buffer | undefined {
    if (this.#batch.has(id)) return this.#batch.get(id)?.bytes;
    const row = this.#select.get(id) as { size: number; block: number | null; start: number } | undefined;
    if (!row) throw damaged(id);
    return row.block === null
      ? undefined
      : Buffer.from(this.blocks.read(row.block).subarray(row.start, row.start + row.size));
  }
}

function* blocksOf(batch: Map<string, Pending>): Generator<Map<string, Buffer>> {
  for (const listings of [true, false]) {
    let [group, length] = [new Map<string, Buffer>(), 0];
    for (const [id, { bytes, isListing }] of batch) {
      if (!bytes || isListing !== listings) continue;
      group.set(id, bytes);
      length += bytes.length;
      if (length < ROW_BYTES) continue;
      yield group;
      [group, length] = [new Map(), 0];
    }
    if (group.size > 0) yield group;
  }
}

async function digestFile(
  fd: number,
  size: number,
  signal?: AbortSignal,
  take?: (chunk: Buffer) => Promise<void>,
): Promise<string> {
  const hash = createHash("sha256");
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let position = 0; position < size; ) {
    signal?.throwIfAborted();
    const { bytesRead } = await read(fd, buffer, 0, Math.min(CHUNK_BYTES, size - position), position);
    if (bytesRead === 0) break;
    hash.update(buffer.subarray(0, bytesRead));
    await take?.(buffer.subarray(0, bytesRead));
    position += bytesRead;
  }
  return hash.digest("hex");
}

/** A pack ends in a checksum of the whole, so its two ends name it without reading gigabytes. */
function sampleOf(fd: number): string {
  const { size } = fs.fstatSync(fd);
  const ends = Buffer.alloc(2 * SAMPLE_BYTES);
  fs.readSync(fd, ends, 0, SAMPLE_BYTES, 0);
  fs.readSync(fd, ends, SAMPLE_BYTES, SAMPLE_BYTES, Math.max(0, size - SAMPLE_BYTES));
  return `${LINKED}${size}-${sha256(ends)}`;
}

function damaged(id: string): BelayError {
  return new BelayError(`The saved copy ${id.slice(0, 12)} is missing or damaged.`);
}
