import type { DatabaseSync, StatementSync } from "node:sqlite";
import { inflateRawSync } from "node:zlib";
import { createRedactor } from "../secrets/index.ts";
import { BelayError, explain, sha256, stateFolder } from "../system/index.ts";
import { firstLine } from "../text/index.ts";
import { chainHash } from "./chain.ts";
import {
  COMMON_TYPES,
  IS_RARE,
  inTransaction,
  isBusy,
  isDamage,
  isMade,
  ledgerFile,
  openDatabase,
  openToRead,
  type Row,
  versionOf,
} from "./database.ts";
import type { Citation, Draft, Event, Events, EventType } from "./events/index.ts";

const COLUMNS = "stream, seq, time, type, payload, digest, hash";

/** A payload that was packed is empty in its row. It is read as the packed bytes. */
const SELECTED = `stream, seq, time, type, digest, hash,
  iif(payload = '', (SELECT data FROM packed WHERE packed.digest = events.digest), payload) AS payload`;

/** A purged event holds its place in the chain, and no query gives it. */
const KEPT = "events.payload NOT NULL";

const MATCHES = "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(events.stream, value) = 1) AND instr(type, ?) = 1";

const SMALL_COMMIT_LENGTH = 8192;

const LAST_CHARACTER = "\u{10ffff}";

interface Range<T> {
  after?: number;
  types?: readonly T[];
  limit?: number;
}

interface Filter {
  /** Only streams whose name starts with one of these. */
  streams: string[];
  /** Only types that start with this. */
  type?: string;
}

/** Append-only events, in one hash chain for each stream. Any number of processes can write at once. */
export class Ledger {
  readonly folder: string;
  readonly redact = createRedactor();
  /** The heads that this process has sealed, so that it does not sign one twice. */
  readonly sealed = new Map<string, number>();
  #database: DatabaseSync;
  /** A reader that came before the first writer sees an empty ledger, until there is one. */
  #isWaiting: boolean;
  #written = 0;
  readonly #statements = new Map<string, StatementSync>();

  /** With `readOnly` it makes no ledger, never takes the writers' lock, and cannot append. */
  constructor(folder: string = stateFolder(), { readOnly = false } = {}) {
    this.folder = folder;
    this.#isWaiting = readOnly;
    this.#database = this.#explained(() => (readOnly ? openToRead(undefined) : openDatabase(folder)));
  }

  /** Adds an event, with its secrets masked. It is on disk when this returns, or when the open transaction ends. */
  append<T extends EventType>(stream: string, type: T, value: Events[T]): Citation {
    const payload = this.redactedJson(value);
    const digest = sha256(payload);
    return this.transaction(() => {
      const head = this.head(stream);
      const seq = (head?.seq ?? 0) + 1;
      const time = Date.now();
      const hash = chainHash(head?.hash ?? "", { stream, seq, time, type, digest });
      const insert = this.#sql(`INSERT INTO events (${COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)`);
      insert.run(stream, seq, time, type, payload, digest, hash);
      this.#written += payload.length;
      return { stream, seq, hash };
    });
  }

  /** Reads and appends with no other writer in between, and with one sync. Claims are made this way. */
  transaction<T>(work: () => T): T {
    const database = this.#database;
    const before = this.#written;
    const wroteLittle = (): boolean => this.#written - before < SMALL_COMMIT_LENGTH;
    const checked = (): T => {
      // A newer Belay may have migrated the ledger since this process opened it.
      versionOf(database);
      return work();
    };
    return this.#explained(() => (database.isTransaction ? work() : inTransaction(database, checked, wroteLittle)));
  }

  redactedJson(value: unknown): string {
    return JSON.stringify(value, (_key, part) => (typeof part === "string" ? this.redact(part) : part));
  }

  head(stream: string): Citation | undefined {
    const select = this.#sql("SELECT seq, hash FROM events WHERE stream = ? ORDER BY seq DESC LIMIT 1");
    const row = select.get(stream) as Row | undefined;
    return row && { stream, seq: row.seq, hash: row.hash };
  }

  /** Whether the cited event is there, as it was when cited. */
  holds({ stream, seq, hash }: Citation): boolean {
    return this.#sql("SELECT hash FROM events WHERE stream = ? AND seq = ?").get(stream, seq)?.hash === hash;
  }

  /** One event, unless it was purged. */
  at(stream: string, seq: number): Event | undefined {
    return this.#events("stream = ? AND seq = ?", stream, seq)[0];
  }

  /** When a stream was last written, or 0 if that is not known. */
  lastWritten(stream: string): number {
    return this.at(stream, this.head(stream)?.seq ?? 0)?.time ?? 0;
  }

  /** A stream's events of one type, oldest first. */
  read<T extends EventType>(stream: string, type: T): Event<T>[] {
    return this.events(stream, { types: [type] });
  }

  /** A stream's events after the seq `after`, oldest first: of all types, or of some. */
  events<T extends EventType = EventType>(stream: string, { after = 0, types, limit = -1 }: Range<T> = {}): Event<T>[] {
    if (!types) return this.#events("stream = ? AND seq > ? ORDER BY seq LIMIT ?", stream, after, limit);
    return this.#ofTypes(types, "stream = ? AND seq > ? ORDER BY seq LIMIT ?", stream, after, limit);
  }

  /** A stream's events within `reach` of the first one at or after `time`, and beyond that all but the common types. */
  around(stream: string, time: number, reach: number): Event[] {
    const timeAt = this.#sql("SELECT time FROM events WHERE stream = ? AND seq = ?");
    let [low, high] = [1, this.head(stream)?.seq ?? 0];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (Number(timeAt.get(stream, middle)?.time) < time) low = middle + 1;
      else high = middle;
    }
    const clauses = `stream = ? AND (seq BETWEEN ? AND ? OR ${IS_RARE}) ORDER BY seq`;
    return this.#events(clauses, stream, low - reach, low + reach);
  }

  /** The last event of a type in a stream. */
  last<T extends EventType>(stream: string, type: T): Event<T> | undefined {
    return this.#ofTypes([type], "stream = ? ORDER BY seq DESC LIMIT 1", stream)[0];
  }

  /** The events of one type, or of some, in all the streams whose names start with `prefix`, in the order written. */
  ofType<T extends EventType>(types: T | readonly T[], prefix = ""): Event<T>[] {
    const clauses = "stream >= ? AND stream < ? ORDER BY id";
    return this.#ofTypes(typeof types === "string" ? [types] : types, clauses, prefix, prefix + LAST_CHARACTER);
  }

  /** The names of the streams that start with `prefix`, sorted. It costs one look-up for each. */
  streams(prefix = ""): string[] {
    const select = this.#sql(
      `WITH RECURSIVE names (name) AS (
         SELECT min(stream) FROM events WHERE stream >= :first AND stream < :end
         UNION ALL
         SELECT (SELECT min(stream) FROM events WHERE stream > name AND stream < :end) FROM names WHERE name NOT NULL
       ) SELECT name FROM names WHERE name NOT NULL`,
    );
    return select.all({ first: prefix, end: prefix + LAST_CHARACTER }).map(({ name }) => String(name));
  }

  /** Follows the whole ledger: up to `limit` events written after `cursor` (0 at first), and the cursor after them. */
  since<T extends EventType = EventType>(
    cursor: number,
    limit: number,
    type?: T,
  ): { events: Event<T>[]; cursor: number } {
    const end = Number(this.#sql("SELECT max(id) AS id FROM events").get()?.id ?? 0);
    const clauses = `id > ? AND id <= ? AND type = ifnull(?, type) AND ${KEPT} ORDER BY id LIMIT ?`;
    const rows = this.#sql(`SELECT id, ${SELECTED} FROM events WHERE ${clauses}`).all(cursor, end, type ?? null, limit);
    const events = rows.map((row) => toEvent<T>(unpacked(row)));
    return { events, cursor: rows.length === limit ? Number(rows.at(-1)?.id ?? cursor) : end };
  }

  /** The newest `limit` events that match, oldest first. */
  latest({ streams, type = "" }: Filter, limit: number): Event[] {
    return this.#events(`${MATCHES} ORDER BY id DESC LIMIT ?`, JSON.stringify(streams), type, limit).reverse();
  }

  count({ streams, type = "" }: Filter): number {
    return Number(
      this.#sql(`SELECT count(*) AS n FROM events WHERE ${KEPT} AND ${MATCHES}`).get(JSON.stringify(streams), type)?.n,
    );
  }

  /** Every stored row, in the order written, from one snapshot. */
  *rows(): Iterable<Row> {
    for (const row of this.#sql(`SELECT ${SELECTED} FROM events ORDER BY id`).iterate()) yield unpacked(row);
  }

  rowsOf(stream: string): Row[] {
    return this.#sql(`SELECT ${SELECTED} FROM events WHERE stream = ? ORDER BY seq`).all(stream).map(unpacked);
  }

  close(): void {
    this.#database.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #ofTypes<T extends EventType>(types: readonly T[], clauses: string, ...values: (string | number)[]): Event<T>[] {
    const isRare = !types.some((type) => COMMON_TYPES.includes(type));
    const source = isRare ? `events INDEXED BY events_by_type WHERE ${IS_RARE} AND` : "events WHERE";
    return types.length === 0
      ? []
      : this.#select(`${source} type IN (${types.map(() => "?")}) AND`, clauses, [...types, ...values]);
  }

  #events<T extends EventType>(clauses: string, ...values: (string | number)[]): Event<T>[] {
    return this.#select("events WHERE", clauses, values);
  }

  #select<T extends EventType>(source: string, clauses: string, values: (string | number)[]): Event<T>[] {
    const rows = this.#sql(`SELECT ${SELECTED} FROM ${source} ${KEPT} AND ${clauses}`).all(...values);
    return rows.map((row) => toEvent<T>(unpacked(row)));
  }

  #sql(text: string): StatementSync {
    if (this.#isWaiting && this.#explained(() => isMade(ledgerFile(this.folder)))) {
      this.#database.close();
      this.#database = openToRead(ledgerFile(this.folder));
      this.#statements.clear();
      this.#isWaiting = false;
    }
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.#database.prepare(text);
      this.#statements.set(text, statement);
    }
    return statement;
  }

  #explained<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof BelayError) throw error;
      if (isDamage(error)) {
        const fix = "Restore it, or move its folder away to start afresh.";
        throw Object.assign(
          new BelayError(`The ledger ${ledgerFile(this.folder)} is damaged: ${explain(error)}.`, fix),
          { errcode: error.errcode },
        );
      }
      throw new BelayError(
        `The ledger ${ledgerFile(this.folder)} cannot be written: ${firstLine(explain(error))}.`,
        isBusy(error)
          ? "Another process has held it for 30 s. Let a suspended Pi or `belay` go on, or end it, then try again."
          : "Check that the disk has space and that the folder is yours, then try again.",
      );
    }
  }
}

function unpacked(row: Record<string, unknown>): Row {
  try {
    if (row.payload instanceof Uint8Array) row.payload = inflateRawSync(row.payload).toString();
  } catch {
    // It will not match its digest, nor parse.
    row.payload = "";
  }
  return row as unknown as Row;
}

export function toEvent<T extends EventType>({ stream, seq, time, type, payload, hash }: Row): Event<T> {
  try {
    return { stream, seq, time, hash, ...({ type, payload: JSON.parse(payload ?? "") } as Draft<T>) };
  } catch {
    throw new BelayError(`Event ${stream}#${seq} of the ledger is damaged.`, "Run `belay audit`.");
  }
}
