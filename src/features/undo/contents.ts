import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { promisify } from "node:util";
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { onDisk, type RawPath } from "../../base/disk/index.ts";
import { inTransaction } from "../../base/ledger/index.ts";
import { BelayError, errorCode, sha256 } from "../../base/system/index.ts";
import type { Entry, Listing } from "./entry.ts";

/** Contents up to this size are rows of the database. Larger ones are files, copied off the main thread. */
const ROW_BYTES = 256 * 1024;
const BATCH = { rows: 1000, bytes: 1024 * 1024 };
const QUICKLY = { [constants.ZSTD_c_compressionLevel]: 1 };
const CHUNK_BYTES = 1024 * 1024;
const SAMPLE_BYTES = 64 * 1024;
/** Starts the id of a file that is kept by a hard link. */
const LINKED = "pack-";

const read = promisify(fs.read);
const writeFile = promisify(fs.writeFile);

/** Bytes by their SHA-256, each stored once for all workspaces. */
export class Contents {
  readonly folder: string;
  readonly #database: DatabaseSync;
  readonly #insert: StatementSync;
  readonly #select: StatementSync;
  readonly #inUse: StatementSync;
  readonly #batch = new Map<string, { size: number; data: Buffer | null }>();
  #batchBytes = 0;

  constructor(database: DatabaseSync, folder: string) {
    this.folder = folder;
    this.#database = database;
    this.#insert = database.prepare(
      "INSERT INTO contents (id, size, data) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET unused = NULL",
    );
    this.#select = database.prepare("SELECT data FROM contents WHERE id = ?");
    this.#inUse = database.prepare("SELECT 1 FROM contents WHERE id = ? AND unused IS NULL");
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  put(bytes: Buffer): string {
    const id = sha256(bytes);
    if (!this.has(id)) this.#add(id, zstdCompressSync(bytes, { params: QUICKLY, chunkSize: bytes.length + 64 }));
    return id;
  }

  putListing(listing: Listing): string {
    return this.put(Buffer.from(JSON.stringify([...listing].sort(([a], [b]) => (a < b ? -1 : 1)))));
  }

  /** Saves the first `size` bytes of an open file, so that a log which keeps growing still ends. */
  async putFile(fd: number, size: number, signal?: AbortSignal): Promise<string> {
    if (size <= ROW_BYTES) {
      const bytes = Buffer.allocUnsafe(size);
      return this.put(bytes.subarray(0, fs.readSync(fd, bytes, 0, size, 0)));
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
      this.#add(id, null, size);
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
    this.#add(id, null);
    return id;
  }

  /** Writes what was put, and in the same transaction whatever cites it. */
  flush(cite?: () => void): void {
    inTransaction(this.#database, () => {
      for (const [id, { size, data }] of this.#batch) this.#insert.run(id, size, data);
      cite?.();
    });
    this.#batch.clear();
    this.#batchBytes = 0;
  }

  get(id: string): Buffer {
    const row = this.#row(id);
    const bytes = row ? zstdDecompressSync(row) : fs.readFileSync(join(this.folder, id));
    if (sha256(bytes) !== id) throw damaged(id);
    return bytes;
  }

  listing(entry: Entry | null | undefined): Listing {
    return new Map(entry?.kind === "folder" ? JSON.parse(this.get(entry.id).toString()) : []);
  }

  /** Whether the contents are small enough to hold in memory without a thought. */
  isSmall(id: string): boolean {
    return this.#row(id) !== null;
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

  #add(id: string, data: Buffer | null, size = data?.length ?? 0): void {
    this.#batch.set(id, { size, data });
    this.#batchBytes += size;
    if (this.#batch.size >= BATCH.rows || this.#batchBytes >= BATCH.bytes) this.flush();
  }

  #row(id: string): Uint8Array | null {
    const row = this.#batch.get(id) ?? this.#select.get(id);
    if (!row) throw damaged(id);
    return row.data as Uint8Array | null;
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
