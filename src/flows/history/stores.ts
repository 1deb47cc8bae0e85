import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join, parse } from "node:path";
import { BRANCH_FOLDER } from "../../base/branches/index.ts";
import { journeyStream } from "../../base/envelope/index.ts";
import { decisionStream, type Ledger, type Trimmer } from "../../base/ledger/index.ts";
import { errorCode, removeTree, stateFolder, workFolder } from "../../base/system/index.ts";
import { DAY_MS } from "../../features/history/index.ts";
import { spareGuests, vmFolder } from "../../features/microvm/index.ts";
import { ask } from "./commits.ts";

/**
 * The only events that are ever purged: the bulk of a session, and what a verification's commands printed. Any other
 * type may give or withhold authority, or say where something came from, and so may any type added later. A request's
 * end stays too: budgets count its cost.
 */
const PURGEABLE = {
  "session:": [
    "request.started",
    "entries.cited",
    "call.judged",
    "call.refused",
    "call.started",
    "call.finished",
    "checkpoint.taken",
  ],
  "verification:": ["command.finished"],
};

/** A session that is open may use its folders at any time, and leaves no mark of that. */
const SCRATCH_GRACE_MS = 7 * DAY_MS;

/** Something that can go. */
export interface Item {
  kind: "events" | "cache" | "temporary" | "index" | "journey" | "patch";
  name: string;
  /** When it was last written. */
  time: number;
  bytes: number;
  remove(): unknown;
}

/** Something that stays whatever its age. */
export interface Kept {
  name: string;
  reason: string;
}

export interface Survey {
  items: Item[];
  kept: Kept[];
}

export async function surveyLedger(ledger: Ledger, trimmer: Trimmer, unsound: Set<string>): Promise<Survey> {
  const survey: Survey = { items: [], kept: [] };
  for (const [prefix, types] of Object.entries(PURGEABLE)) {
    for (const name of ledger.streams(prefix)) {
      const head = ledger.head(name);
      const { events, bytes, time } = trimmer.weigh(name, types);
      if (!head || events === 0) continue;
      const reason = unsound.has(name) ? "it does not verify: see `belay audit`" : await needOf(ledger, name, time);
      if (reason) survey.kept.push({ name, reason });
      else survey.items.push({ kind: "events", name, time, bytes, remove: () => trimmer.purge(head, types) });
    }
  }
  return survey;
}

/** Why a stream's events are still needed, if they are. */
async function needOf(ledger: Ledger, stream: string, time: number): Promise<string | undefined> {
  const started = ledger.last(stream, "session.started");
  if (!started) return ledger.last(stream, "receipt.issued") ? undefined : "it has not ended";
  const { file } = started.payload;
  const isOpen = (ledger.last(stream, "session.ended")?.seq ?? 0) < started.seq;
  const worked = ledger.read(stream, "session.started").find(({ payload }) => payload.attempt)?.payload.attempt;
  if (worked)
    return (await isSettled(ledger, `attempt:${worked}`)) ? undefined : "its attempt's work has not been accepted";
  const mayGoOn = (file !== null && existsSync(file)) || Date.now() - time < SCRATCH_GRACE_MS;
  return isOpen && mayGoOn ? "it is running, or crashed and can be resumed" : undefined;
}

/** Whether the person is done with an attempt: its work was accepted, or is on a branch of theirs or on none. */
async function isSettled(ledger: Ledger, stream: string): Promise<boolean> {
  const envelope = ledger.last(stream, "envelope.issued")?.payload;
  if (!envelope || !ledger.last(stream, "receipt.issued")) return false;
  if (existsSync(join(workFolder(), "attempts", envelope.attempt))) return false;
  const accepted = ledger.read(decisionStream(envelope.repository), "card.accepted");
  if (accepted.some(({ payload }) => payload.attempt === envelope.attempt)) return true;
  const created = ledger.last(stream, "branch.created")?.payload;
  if (!created) return true;
  if (!existsSync(envelope.repository)) return false;
  const branches = (...filters: string[]): Promise<string | undefined> =>
    ask(envelope.repository, "for-each-ref", "--format=%(refname:lstrip=2)", ...filters, "refs/heads");
  const [all, holders = ""] = [await branches(), await branches(`--contains=${created.commit}`)];
  const holding = holders.split("\n").filter(Boolean);
  if (holding.length === 0) return all !== undefined && !all.split("\n").includes(created.branch);
  return holding.some((name) => !name.startsWith(`${BRANCH_FOLDER}/`));
}

/** `stand-ins` is left alone: it is small, and an open session mounts its files for as long as it lasts. */
export function surveyFolders(ledger: Ledger): Survey {
  const [state, work] = [stateFolder(), workFolder()];
  const under = (...parts: string[]): string[] => namesIn(join(...parts)).map((name) => join(...parts, name));
  const scratch = (kind: Item["kind"], names: string[]): Item[] =>
    names.map((name) => ({ kind, name, ...weigh(name), remove: () => removeTree(name) }));
  const leftovers = under(work).filter((path) => /\/(git|merge)-\w+$/.test(path));
  const ended = under(state, "journeys").filter((path) =>
    ledger.last(journeyStream(parse(path).name), "journey.ended"),
  );
  return {
    items: [
      ...scratch("cache", [
        ...under(work, "caches"),
        ...under(work, "setup"),
        ...under(state, "inventories"),
        ...under(state, "scans"),
        ...spareGuests(),
      ]),
      ...scratch("journey", ended),
      ...scratch("patch", under(vmFolder(), "patches")),
      ...scratch("temporary", [...under(work, "tmp"), ...leftovers]),
    ].filter(({ time }) => Date.now() - time > SCRATCH_GRACE_MS),
    kept: [
      ...under(work, "attempts").map((name) => ({ name, reason: "it may hold the only copy of an attempt's work" })),
      ...under(state, "set-aside").map((name) => ({
        name,
        reason: "it may hold the only copy of what a command made",
      })),
    ],
  };
}

/** The bytes under a path, and when the newest of them was written. No link is followed. */
export function weigh(path: string): { bytes: number; time: number } {
  const weight = { bytes: 0, time: 0 };
  for (const pending = [path]; pending.length > 0; ) {
    const next = pending.pop() as string;
    const stats = lstatSync(next, { throwIfNoEntry: false });
    // A VM's memory and disks are gigabytes long, and mostly holes.
    weight.bytes += stats?.isFile() ? Math.min(stats.size, stats.blocks * 512) : 0;
    weight.time = Math.max(weight.time, stats?.mtimeMs ?? 0);
    if (stats?.isDirectory()) for (const name of namesIn(next)) pending.push(join(next, name));
  }
  return weight;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "EACCES") return [];
    throw error;
  }
}
