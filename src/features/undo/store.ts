import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import type { RawPath } from "../../base/disk/index.ts";
import { openDatabase } from "../../base/ledger/index.ts";
import { stateFolder } from "../../base/system/index.ts";
import { Contents } from "./contents.ts";
import type { Entry, Snapshot } from "./entry.ts";

/** docs/undo.md describes these tables. A released step never changes. */
const MIGRATIONS = [
  `CREATE TABLE contents (id TEXT PRIMARY KEY, size INTEGER NOT NULL, unused INTEGER, block INTEGER, start INTEGER)
     STRICT, WITHOUT ROWID;
   CREATE INDEX contents_by_block ON contents (block);
   CREATE TABLE blocks (
     number INTEGER PRIMARY KEY AUTOINCREMENT,
     size INTEGER NOT NULL,
     held INTEGER NOT NULL,
     data BLOB NOT NULL
   ) STRICT;
   CREATE TABLE roots (path TEXT PRIMARY KEY, time INTEGER NOT NULL, entry TEXT NOT NULL) STRICT;
   CREATE TABLE checkpoints (
     number INTEGER PRIMARY KEY AUTOINCREMENT,
     id TEXT NOT NULL UNIQUE,
     workspace TEXT NOT NULL,
     time INTEGER NOT NULL,
     record TEXT NOT NULL
   ) STRICT;
   CREATE INDEX checkpoints_by_workspace ON checkpoints (workspace);
   CREATE TABLE prunings (time INTEGER NOT NULL) STRICT`,
];

/** The state around one call, around calls that overlapped, or around an undo. */
export interface Checkpoint {
  id: string;
  workspace: string;
  /** The workspace's own git folder. */
  git?: RawPath;
  time: number;
  stream: string;
  /** The id of the first checkpoint since the person's message. */
  prompt: string;
  label: string;
  before: Snapshot;
  /** Absent while the call runs, and for good if Pi died in it. */
  after?: Snapshot;
  ended?: number;
  /** Present for an undo: the checkpoints that it reverted in full. */
  undid?: string[];
}

export function newId(): string {
  return randomBytes(5).toString("hex");
}

export class Store {
  readonly database: DatabaseSync;
  readonly contents: Contents;
  readonly #statements: Record<"save" | "lastScan" | "saveScan", StatementSync>;
  /** Scans that will be written with the next commit. */
  readonly #scans = new Map<RawPath, Entry>();

  constructor() {
    const folder = join(stateFolder(), "undo");
    this.database = openDatabase(folder, MIGRATIONS, join(folder, "undo.db"));
    this.database.exec("PRAGMA synchronous = NORMAL");
    this.contents = new Contents(this.database, join(folder, "large"));
    this.#statements = {
      save: this.database.prepare(
        `INSERT INTO checkpoints (id, workspace, time, record) VALUES (?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET record = excluded.record`,
      ),
      lastScan: this.database.prepare("SELECT entry FROM roots WHERE path = ?"),
      saveScan: this.database.prepare("REPLACE INTO roots VALUES (?, ?, ?)"),
    };
  }

  /** Adds or updates a checkpoint. It is on disk when this returns, with all that it cites. */
  save(checkpoint: Checkpoint): void {
    // Other commits do not wait for the disk. They are earlier in the same log, so this sync covers them.
    this.database.exec("PRAGMA synchronous = FULL");
    try {
      this.commit(checkpoint);
    } finally {
      this.database.exec("PRAGMA synchronous = NORMAL");
    }
  }

  /** Writes the contents and scans so far, and a checkpoint. A power cut may lose this, though only as a whole. */
  commit(checkpoint?: Checkpoint): void {
    const { save, saveScan } = this.#statements;
    this.contents.flush(() => {
      for (const [path, entry] of this.#scans) saveScan.run(path, Date.now(), JSON.stringify(entry));
      if (checkpoint) save.run(checkpoint.id, checkpoint.workspace, checkpoint.time, JSON.stringify(checkpoint));
    });
    this.#scans.clear();
  }

  /** Oldest first. */
  checkpoints(workspace: string): Checkpoint[] {
    const select = this.database.prepare("SELECT record FROM checkpoints WHERE workspace = ? ORDER BY number");
    return select.all(workspace).map((row) => JSON.parse(row.record as string));
  }

  /** The latest scan of a folder, by any session. Files whose stamps still match it are not read again. */
  lastScan(path: RawPath): Entry | undefined {
    const row = this.#statements.lastScan.get(path);
    return this.#scans.get(path) ?? (row && JSON.parse(row.entry as string));
  }

  saveScan(path: RawPath, entry: Entry): void {
    this.#scans.set(path, entry);
  }

  [Symbol.dispose](): void {
    this.database.close();
  }
}
