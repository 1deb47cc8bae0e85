import { chmodSync, existsSync, mkdirSync, statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { BelayError } from "../system/index.ts";

const BUSY_TIMEOUT_MS = 30_000;
const SQLITE_BUSY = 5;
const SQLITE_CORRUPT = 11;
const SQLITE_NOTADB = 26;
/** A short log is soon reused, and syncing blocks that exist is quicker than growing the file. */
const LOG_BYTES = 2 ** 20;
const SMALL_COMMITS_IN_LOG = 64;
/** macOS needs `fullfsync` for a sync to reach the disk. */
const DURABLY = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON";

/** By the type that `statfs` gives. Writers agree through shared memory, so two hosts on one file would corrupt it. */
const NETWORK_DISKS = new Map([
  [0x6969, "NFS"],
  [0xff534d42, "SMB"],
  [0xfe534d42, "SMB"],
  [0x00c36400, "Ceph"],
  [0x5346414f, "AFS"],
  [0x6b414653, "AFS"],
  [0x0bd00bd0, "Lustre"],
  [0x47504653, "GPFS"],
]);

/**
 * The types that every turn writes. The index of types leaves them out, so their append writes one page less. They make
 * up most of a session's stream, so the index of streams finds them as quickly. A change here needs a migration.
 */
export const COMMON_TYPES = [
  "entries.cited",
  "request.started",
  "request.finished",
  "call.judged",
  "call.started",
  "call.finished",
];
export const IS_RARE = `type NOT IN ('${COMMON_TYPES.join("', '")}')`;

/** Step N takes a ledger from schema version N to N + 1. A released step never changes. */
const MIGRATIONS = [
  `CREATE TABLE events (
     id INTEGER PRIMARY KEY,
     stream TEXT NOT NULL,
     seq INTEGER NOT NULL,
     time INTEGER NOT NULL,
     type TEXT NOT NULL,
     payload TEXT,
     digest TEXT NOT NULL,
     hash TEXT NOT NULL,
     UNIQUE (stream, seq)
   ) STRICT;
   CREATE INDEX events_by_type ON events (type, stream, seq) WHERE ${IS_RARE};
   CREATE TABLE packed (digest TEXT PRIMARY KEY, data BLOB NOT NULL) STRICT`,
];

export interface Row {
  stream: string;
  seq: number;
  time: number;
  type: string;
  /** Null once it has been purged. */
  payload: string | null;
  digest: string;
  hash: string;
}

/** Whether SQLite found that the file is corrupt, or no database at all. */
export function isDamage(error: unknown): error is Error & { errcode: number } {
  return [SQLITE_CORRUPT, SQLITE_NOTADB].includes((error as { errcode: number }).errcode & 0xff);
}

/** Whether another process held the write lock for longer than SQLite would wait. */
export function isBusy(error: unknown): boolean {
  return ((error as { errcode: number }).errcode & 0xff) === SQLITE_BUSY;
}

export function ledgerFile(folder: string): string {
  return join(folder, "ledger.db");
}

export function openDatabase(
  folder: string,
  migrations: readonly string[] = MIGRATIONS,
  file = ledgerFile(folder),
): DatabaseSync {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const disk = NETWORK_DISKS.get(statfsSync(folder).type >>> 0);
  if (disk) {
    const fix = "Set PI_CODING_AGENT_DIR to a folder on a local disk.";
    throw new BelayError(`${folder} is on a network disk (${disk}), where SQLite can lose what it has written.`, fix);
  }
  chmodSync(folder, 0o700);
  const database = new (loadSqlite().DatabaseSync)(file, { timeout: BUSY_TIMEOUT_MS });
  try {
    enableWal(database);
    database.exec(`${DURABLY}; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = ${LOG_BYTES}`);
    migrate(database, migrations);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Opens a ledger so that SQLite refuses every write. With no file, it is an empty one. */
export function openToRead(file: string | undefined): DatabaseSync {
  const options = { timeout: BUSY_TIMEOUT_MS, readOnly: file !== undefined };
  const database = new (loadSqlite().DatabaseSync)(file ?? ":memory:", options);
  if (file === undefined) migrate(database, MIGRATIONS);
  database.exec("PRAGMA query_only = ON");
  return database;
}

/** Whether a writer has made the ledger, tables and all. */
export function isMade(file: string): boolean {
  if (!existsSync(file)) return false;
  const database = openToRead(file);
  try {
    return versionOf(database) > 0;
  } finally {
    database.close();
  }
}

/** Runs `work` under the write lock: all of it is kept, or none. It joins a transaction that is already open. */
export function inTransaction<T>(database: DatabaseSync, work: () => T, wroteLittle?: () => boolean): T {
  if (database.isTransaction) return work();
  database.exec("BEGIN IMMEDIATE");
  try {
    const result = work();
    database.exec("COMMIT");
    checkpointIfDue(database, wroteLittle?.() ?? false);
    return result;
  } catch (error) {
    if (database.isTransaction) database.exec("ROLLBACK");
    throw error;
  }
}

const commits = new WeakMap<DatabaseSync, number>();

/**
 * Copies a long log into the database. SQLite's own way races with other writers before 3.51.3, and can then lose a
 * commit (its "WAL-reset bug"). Node 22.19 has 3.50.4. So the write lock is held while a second connection does it.
 */
function checkpointIfDue(database: DatabaseSync, isSmall: boolean): void {
  const count = (commits.get(database) ?? 0) + 1;
  commits.set(database, count);
  // Looking at the log's size makes its next sync slower, so after a process's first, small commits are only counted.
  const isCounted = isSmall && count > 1;
  if (isCounted && count % SMALL_COMMITS_IN_LOG !== 0) return;
  const file = database.location();
  let second: DatabaseSync | undefined;
  try {
    if (!file || (!isCounted && statSync(`${file}-wal`).size <= LOG_BYTES)) return;
    // What can be made again may ask for SQLite's way.
    if (database.prepare("PRAGMA wal_autocheckpoint").get()?.wal_autocheckpoint !== 0) return;
    database.exec("BEGIN IMMEDIATE");
    second = new (loadSqlite().DatabaseSync)(file);
    second.exec(`${DURABLY}; PRAGMA wal_checkpoint(PASSIVE)`);
  } catch {
    // The commit is safe in the log, and the next one tries again.
  } finally {
    second?.close();
    if (database.isTransaction) database.exec("ROLLBACK");
  }
}

function migrate(database: DatabaseSync, migrations: readonly string[]): void {
  if (versionOf(database, migrations) === migrations.length) return;
  inTransaction(database, () => {
    for (const step of migrations.slice(versionOf(database, migrations))) database.exec(step);
    database.exec(`PRAGMA user_version = ${migrations.length}`);
  });
}

/** Throws if it is beyond the last of `migrations`. */
export function versionOf(database: DatabaseSync, migrations: readonly string[] = MIGRATIONS): number {
  const version = Number(database.prepare("PRAGMA user_version").get()?.user_version);
  if (version <= migrations.length) return version;
  throw new BelayError(
    `A newer Belay wrote ${database.location()} (schema version ${version}).`,
    "Upgrade pi-belay, and start again whatever still runs the older one.",
  );
}

/** SQLite does not wait for the lock when two processes switch a new file to WAL at once. */
function enableWal(database: DatabaseSync): void {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
    try {
      database.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

/** Node 22 warns on stderr that this module is experimental, which tells a user nothing that they can act on. */
function loadSqlite(): typeof import("node:sqlite") {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return process.getBuiltinModule("node:sqlite");
  } finally {
    process.emitWarning = emitWarning;
  }
}
