import type { DatabaseSync, StatementSync } from "node:sqlite";
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";

const QUICKLY = { [constants.ZSTD_c_compressionLevel]: 1 };

/** Small contents are compressed together. Setting up for each one alone takes more time and memory than the work. */
export class Blocks {
  readonly #database: DatabaseSync;
  readonly #insert: StatementSync;
  readonly #select: StatementSync;
  /** Neighbours are often read one after another. */
  #last: { number: number; bytes: Buffer } | undefined;

  constructor(database: DatabaseSync) {
    this.#database = database;
    this.#insert = database.prepare("INSERT INTO blocks (size, held, data) VALUES (?, ?, ?)");
    this.#select = database.prepare("SELECT size, data FROM blocks WHERE number = ?");
  }

  /** Gives the new block's number. */
  add(parts: Buffer[]): number {
    const bytes = Buffer.concat(parts);
    return Number(this.#insert.run(bytes.length, parts.length, compress(bytes)).lastInsertRowid);
  }

  /** Empty if the block is missing. */
  read(number: number): Buffer {
    if (this.#last?.number === number) return this.#last.bytes;
    const row = this.#select.get(number) as { size: number; data: Uint8Array } | undefined;
    this.#last = row && { number, bytes: zstdDecompressSync(row.data, { chunkSize: row.size + 64 }) };
    return this.#last?.bytes ?? Buffer.of();
  }

  /** The blocks that hold contents which have been removed. */
  thinned(): number[] {
    const query = "SELECT number FROM blocks WHERE held > (SELECT count(*) FROM contents WHERE block = number)";
    return this.#database
      .prepare(query)
      .all()
      .map(({ number }) => number as number);
  }

  /** Wipes the parts of a block that no contents use any more. The rest stay in their places. */
  trim(number: number): void {
    const database = this.#database;
    const parts = database.prepare("SELECT start, size FROM contents WHERE block = ?").all(number);
    if (parts.length === 0) return void database.prepare("DELETE FROM blocks WHERE number = ?").run(number);
    const old = this.read(number);
    const bytes = Buffer.alloc(old.length);
    for (const { start, size } of parts as { start: number; size: number }[])
      old.copy(bytes, start, start, start + size);
    database
      .prepare("UPDATE blocks SET held = ?, data = ? WHERE number = ?")
      .run(parts.length, compress(bytes), number);
  }
}

function compress(bytes: Buffer): Buffer {
  return zstdCompressSync(bytes, { params: QUICKLY, chunkSize: (bytes.length >> 1) + 64 });
}
