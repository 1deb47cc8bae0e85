import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { Pace } from "../../base/disk/index.ts";
import { inTransaction } from "../../base/ledger/index.ts";
import type { Entry } from "./entry.ts";
import { RETENTION } from "./limits.ts";
import type { Checkpoint, Store } from "./store.ts";

const ROWS_AT_ONCE = 200;

/**
 * Drops old checkpoints, at most once a day. Contents that nothing cites are marked, and removed a day later if that is
 * still so, because another session may be just about to cite them.
 */
export async function prune(store: Store, signal?: AbortSignal, retention = RETENTION): Promise<void> {
  const { database } = store;
  const now = Date.now();
  const last = database.prepare("SELECT max(time) AS time FROM prunings").get()?.time;
  if (typeof last === "number" && now - last < retention.intervalMs) return;
  // A new store has nothing to drop.
  if (typeof last === "number") {
    for (const table of ["checkpoints", "roots"]) {
      database.prepare(`DELETE FROM ${table} WHERE time < ?`).run(now - retention.maxAgeMs);
    }
    const pace = new Pace(signal);
    await sweep(store, await markCited(store, retention.maxBytes, pace), now - retention.intervalMs, pace);
  }
  inTransaction(database, () => database.exec(`DELETE FROM prunings; INSERT INTO prunings VALUES (${now})`));
}

/** Goes from the newest checkpoint to the oldest, and drops those for which there is no room. */
async function markCited({ database, contents }: Store, maxBytes: number, pace: Pace): Promise<Set<string>> {
  const cited = new Set<string>();
  const sizeOf = database.prepare("SELECT size FROM contents WHERE id = ?");
  let bytes = 0;
  const mark = async (entry: Entry | null): Promise<void> => {
    if (!entry || !("id" in entry) || cited.has(entry.id)) return;
    if (pace.due) await pace.rest();
    cited.add(entry.id);
    bytes += Number(sizeOf.get(entry.id)?.size ?? 0);
    for (const child of contents.listing(entry).values()) await mark(child);
  };
  for (const { entry } of database.prepare("SELECT entry FROM roots").all()) await mark(JSON.parse(entry as string));
  // The latest scan of each workspace is not history, and does not count against it.
  bytes = 0;
  for (const { number, record } of database.prepare("SELECT number, record FROM checkpoints ORDER BY 1 DESC").all()) {
    if (bytes > maxBytes) {
      database.prepare("DELETE FROM checkpoints WHERE number <= ?").run(number as number);
      break;
    }
    const { before, after = [] }: Checkpoint = JSON.parse(record as string);
    for (const [, entry] of [...before, ...after]) await mark(entry);
  }
  return cited;
}

async function sweep({ database, contents }: Store, cited: Set<string>, longAgo: number, pace: Pace): Promise<void> {
  const page = database.prepare(`SELECT id, unused FROM contents WHERE id > ? ORDER BY id LIMIT ${ROWS_AT_ONCE}`);
  const setUnused = database.prepare("UPDATE contents SET unused = ? WHERE id = ?");
  const remove = database.prepare("DELETE FROM contents WHERE id = ? AND unused <= ?");
  for (let rows = page.all(""); rows.length > 0; rows = page.all(rows.at(-1)?.id as string)) {
    inTransaction(database, () => {
      for (const { id, unused } of rows as { id: string; unused: number | null }[]) {
        if (cited.has(id) !== (unused === null)) setUnused.run(cited.has(id) ? null : Date.now(), id);
        else if (unused !== null && remove.run(id, longAgo).changes) rmSync(join(contents.folder, id), { force: true });
      }
    });
    if (pace.due) await pace.rest();
  }
  for (const number of contents.blocks.thinned()) {
    inTransaction(database, () => contents.blocks.trim(number));
    if (pace.due) await pace.rest();
  }
  // A crash leaves files that no row names.
  const known = database.prepare("SELECT 1 FROM contents WHERE id = ?");
  for (const name of readdirSync(contents.folder)) {
    const path = join(contents.folder, name);
    const changed = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity;
    if (changed < longAgo && !known.get(name)) rmSync(path, { force: true });
  }
}
