import { type Person, requestApproval } from "../../base/approval/index.ts";
import { type Ledger, ledgerFile, PURGE_STREAM, seal, Trimmer } from "../../base/ledger/index.ts";
import { auditEvidence } from "../../base/receipt/index.ts";
import { stateFolder, workFolder } from "../../base/system/index.ts";
import { countOf, formatBytes } from "../../base/text/index.ts";
import { sweepResults } from "../../features/continuity/index.ts";
import { discardIndex, indexFolder, withHistory } from "../../features/history/index.ts";
import { trimCheckpoints } from "../../features/undo/versions/index.ts";
import { type Item, type Kept, surveyFolders, surveyLedger, weigh } from "./stores.ts";

/** Rewriting a larger database could keep a running session waiting for too long. */
const QUICK_SHRINK_BYTES = 256 << 20;
/** Tables take whole pages, so packing for less than this could make the ledger larger. */
const MIN_SAVING_BYTES = 16 << 10;
const QUIET_MS = 10 * 60_000;

export interface Retention {
  olderThanMs: number;
  /** For all that Belay stores. */
  maxBytes?: number;
  dryRun?: boolean;
}

export interface Collection {
  outcome: "done" | "dry-run" | "declined";
  /** Bytes on disk. In a dry run the second is an estimate. */
  before: number;
  after: number;
  /** Oldest first. */
  purged: (Pick<Item, "kind" | "name" | "bytes"> & { time: string })[];
  packed: { events: number; bytes: number };
  /** Those past undo's own age limit. */
  checkpoints: number;
  kept: Kept[];
  /** All that is left over the limit is still needed. */
  overLimit: boolean;
}

/** Compresses, removes duplicates, and purges what is old or does not fit. Only the purge needs the person's yes. */
export async function collectGarbage(ledger: Ledger, retention: Retention, person: Person): Promise<Collection> {
  const { olderThanMs, maxBytes = Infinity, dryRun = false } = retention;
  using trimmer = new Trimmer(ledger);
  // A purge would take away the very sign that something was changed.
  const { problems } = await auditEvidence(ledger);
  // The audit makes the host's key, if there is none.
  const before = storedBytes();
  const unsound = new Set(problems.map(({ at, stream }) => stream ?? at.replace(/#\d+$/, "")));
  const surveys = [await surveyLedger(ledger, trimmer, unsound), surveyFolders(ledger)];
  const saving = trimmer.pack(true);
  const packable = saving.bytes < MIN_SAVING_BYTES ? { events: 0, bytes: 0 } : saving;
  const items = surveys.flatMap((survey) => survey.items);
  const { doomed, left } = choose(items, Date.now() - olderThanMs, before - packable.bytes, maxBytes);
  const plan = {
    before,
    purged: doomed.map(({ kind, name, time, bytes }) => ({ kind, name, time: new Date(time).toISOString(), bytes })),
    packed: packable,
    checkpoints: await trimCheckpoints({ dryRun: true, shrink: false }),
    kept: surveys.flatMap((survey) => survey.kept),
  };
  if (dryRun) return { outcome: "dry-run", ...plan, after: left, overLimit: left > maxBytes };

  const isBusy = Date.now() - (ledger.latest({ streams: ["session:"] }, 1)[0]?.time ?? 0) < QUIET_MS;
  if (doomed.length > 0) {
    const question = { title: "Purge these for good?", details: ["To purge:", ...describePurge(plan.purged)] };
    const { outcome } = await requestApproval(ledger, PURGE_STREAM, person, { question, subject: plan.purged });
    for (const item of outcome === "approved" ? doomed : []) await item.remove();
    seal(ledger, PURGE_STREAM);
    const nothing = { purged: [], packed: { events: 0, bytes: 0 }, checkpoints: 0 };
    if (outcome !== "approved")
      return { outcome: "declined", ...plan, ...nothing, after: before, overLimit: before > maxBytes };
  }
  const mayShrink = (path: string): boolean => !isBusy || weigh(path).bytes < QUICK_SHRINK_BYTES;
  await trimCheckpoints({ dryRun: false, shrink: mayShrink(`${stateFolder()}/undo/undo.db`) });
  await trimIndex();
  sweepResults();
  const packed = packable.events > 0 ? trimmer.pack(false) : packable;
  if (mayShrink(ledgerFile(ledger.folder))) trimmer.shrink();
  const after = storedBytes();
  return { outcome: "done", ...plan, packed, after, overLimit: after > maxBytes };
}

/** All that is older than `cutoff`. Then, until the rest fits, what can be made again, and last the oldest events. */
function choose(items: Item[], cutoff: number, bytes: number, maxBytes: number): { doomed: Item[]; left: number } {
  const index: Item = { kind: "index", name: indexFolder(), ...weigh(indexFolder()), remove: discardIndex };
  const rank = ({ time, kind }: Item): number => (time < cutoff ? 0 : kind === "events" || kind === "journey" ? 2 : 1);
  const doomed: Item[] = [];
  let left = bytes;
  for (const item of [...items, ...(index.bytes > 0 ? [index] : [])].sort(
    (a, b) => rank(a) - rank(b) || a.time - b.time,
  )) {
    if (item.time >= cutoff && left <= maxBytes) break;
    doomed.push(item);
    left = Math.max(0, left - item.bytes);
  }
  return { doomed, left };
}

/** Drops the last traces of session files that were deleted. */
async function trimIndex(): Promise<void> {
  if (weigh(indexFolder()).bytes === 0) return;
  await withHistory({ addsNothing: true }, async ({ index }) => {
    await index.write(() => index.database.exec("INSERT INTO texts (texts) VALUES ('optimize')"));
    index.database.exec("PRAGMA busy_timeout = 30000; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  });
}

function storedBytes(): number {
  return weigh(stateFolder()).bytes + weigh(workFolder()).bytes;
}

const NOUNS = {
  events: (count: number) => `the requests, calls and output in ${countOf(count, "stream")} of the ledger`,
  cache: (count: number) => countOf(count, "cache"),
  temporary: (count: number) => countOf(count, "temporary folder"),
  journey: (count: number) => `${countOf(count, "file")} with the tasks or the progress of a journey`,
  patch: (count: number) => `the changes that ${countOf(count, "VM job")} left`,
  index: () => "the search index, which the next search makes again",
};

export function describePurge(purged: Collection["purged"]): string[] {
  return [...Map.groupBy(purged, ({ kind }) => kind)].map(([kind, items]) => {
    const bytes = items.reduce((sum, item) => sum + item.bytes, 0);
    const newest = items
      .map(({ time }) => time.slice(0, 10))
      .sort()
      .at(-1);
    return `  ${formatBytes(bytes).padStart(9)}  ${NOUNS[kind](items.length)}, last written ${newest}`;
  });
}
