import type { DatabaseSync } from "node:sqlite";
import { deflateRawSync } from "node:zlib";
import { inTransaction, openDatabase } from "./database.ts";
import type { Citation } from "./events/index.ts";
import { loadHostKey } from "./host-key.ts";
import type { Ledger } from "./ledger.ts";

export const PURGE_STREAM = "gc";

/** A shorter payload would grow by being packed. */
const PACKABLE = "length(CAST(payload AS BLOB)) >= 400";
/** A packed payload also costs its digest, in its row and in the index. */
const PACKED_ROW_BYTES = 150;
/** So that a running session never waits long for the lock. */
const ROWS_AT_ONCE = 500;

const STORED_BYTES = "length(CAST(payload AS BLOB)) + ifnull(length(packed.data), 0)";

/** Makes the ledger smaller, and leaves every chain as it is. */
export class Trimmer {
  readonly #ledger: Ledger;
  readonly #database: DatabaseSync;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#database = openDatabase(ledger.folder);
  }

  /** What the payloads of some types in a stream take, and when the stream was last written. */
  weigh(stream: string, types: readonly string[]): { events: number; bytes: number; time: number } {
    const select = this.#database.prepare(
      `SELECT count(*) AS events, total(${STORED_BYTES}) AS bytes,
         (SELECT time FROM events WHERE stream = :stream ORDER BY seq DESC) AS time
       FROM events LEFT JOIN packed USING (digest)
       WHERE stream = :stream AND payload NOT NULL AND type IN (SELECT value FROM json_each(:types))`,
    );
    return select.get({ stream, types: JSON.stringify(types) }) as never;
  }

  /** Drops those payloads, unless the stream has gone on past `head`. The signed record of it comes first. */
  purge(head: Citation, types: readonly string[]): void {
    const purge = { stream: head.stream, through: head.seq, types: [...types] };
    const signature = loadHostKey(this.#ledger.folder).sign("purge", purge);
    this.#ledger.append(PURGE_STREAM, "events.purged", { ...purge, signature });
    const update = this.#database.prepare(
      `UPDATE events SET payload = NULL WHERE stream = :stream AND type IN (SELECT value FROM json_each(:types))
       AND :through = (SELECT max(seq) FROM events WHERE stream = :stream)`,
    );
    update.run({ ...purge, types: JSON.stringify(types) });
  }

  /** Compresses long payloads, and stores equal ones once. A dry run only works out what that would save. */
  pack(dryRun: boolean): { events: number; bytes: number } {
    const database = this.#database;
    const page = database.prepare(
      `SELECT id, digest, payload FROM events WHERE id > ? AND ${PACKABLE} ORDER BY id LIMIT ?`,
    );
    const insert = database.prepare("INSERT OR IGNORE INTO packed VALUES (?, ?)");
    const empty = database.prepare("UPDATE events SET payload = '' WHERE id = ? AND payload NOT NULL");
    const stored = new Set(
      database
        .prepare("SELECT digest FROM packed")
        .all()
        .map(({ digest }) => digest),
    );
    const saved = { events: 0, bytes: 0 };
    for (
      let rows = page.all(0, ROWS_AT_ONCE);
      rows.length > 0;
      rows = page.all(Number(rows.at(-1)?.id), ROWS_AT_ONCE)
    ) {
      const batch = rows.flatMap(({ id, digest, payload }) => {
        const data = deflateRawSync(String(payload));
        const gain = Buffer.byteLength(String(payload)) - (stored.has(digest) ? 0 : data.length + PACKED_ROW_BYTES);
        if (gain <= 0) return [];
        saved.events++;
        saved.bytes += gain;
        stored.add(digest);
        return { id: Number(id), digest: String(digest), data };
      });
      if (dryRun) continue;
      inTransaction(database, () => {
        for (const { id, digest, data } of batch) {
          insert.run(digest, data);
          empty.run(id);
        }
      });
    }
    return saved;
  }

  /** Gives the freed space back to the disk. Writers wait while it runs. */
  shrink(): void {
    this.#database.exec(
      `DELETE FROM packed WHERE digest NOT IN (SELECT digest FROM events WHERE payload = '');
       VACUUM;
       PRAGMA wal_checkpoint(TRUNCATE)`,
    );
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }
}
