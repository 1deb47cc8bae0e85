import type { Events, Ledger, PaneSighting } from "../../base/ledger/index.ts";
import { BelayError, isAlive } from "../../base/system/index.ts";
import { isSameName, listOf, oneLine } from "../../base/text/index.ts";
import type { Desk } from "./desk.ts";

const PREFIX = "pane:";

export const paneStream = (id: string): string => PREFIX + id;

/** A named worker, as it was approved and as it is now. */
export interface NamedWorker extends Omit<Events["pane.requested"], "process"> {
  stream: string;
  state: PaneSighting["state"] | "starting" | "gone";
  pane: string | undefined;
  /** The stream of its session. */
  session: string | undefined;
  /** Why it gets no prompt: it failed to start, or is no longer what was approved. */
  problem: string | undefined;
}

export function observe(ledger: Ledger, stream: string): NamedWorker {
  const request = ledger.last(stream, "pane.requested")?.payload;
  if (!request) throw new BelayError(`The ledger has no worker ${oneLine(stream)}.`);
  const { process: starter, ...terms } = request;
  const opened = ledger.last(stream, "pane.opened")?.payload;
  const seen = ledger.last(stream, "pane.seen")?.payload;
  // A worker whose starter died is still the one that was approved, and is held to that like any other.
  const isStarting = !opened && isAlive(starter);
  const pane = opened ? opened.pane : seen?.pane;
  const state = seen && isAlive(seen.process) ? seen.state : "gone";
  return {
    ...terms,
    stream,
    state: isStarting ? "starting" : state,
    pane,
    session: seen?.session,
    problem: seen && !isStarting ? differences({ ...terms, pane: pane ?? "" }, seen) : opened?.problem,
  };
}

type Identity = Pick<PaneSighting, "role" | "model" | "pane" | "repository">;

export function differences(approved: Identity, seen: Identity): string | undefined {
  const keys = (["role", "model", "pane", "repository"] as const).filter((key) => approved[key] !== seen[key]);
  const lines = keys.map((key) => `Its ${key} is ${oneLine(seen[key], 300) || "none"}, not ${approved[key]}.`);
  return lines.join(" ") || undefined;
}

/** The newest worker of each name. */
function newest({ ledger, workspace }: Desk): Map<string, string> {
  const requests = ledger.ofType("pane.requested", PREFIX).filter(({ payload }) => payload.workspace === workspace);
  return new Map(requests.map(({ payload, stream }) => [payload.name, stream]));
}

export function listWorkers(desk: Desk): NamedWorker[] {
  return [...newest(desk).values()]
    .map((stream) => observe(desk.ledger, stream))
    .filter(({ state }) => state !== "gone");
}

/** By its exact name. One that is gone is found too, so that its last report can be read. */
export function findWorker(desk: Desk, name: string): NamedWorker {
  const stream = newest(desk).get(name);
  if (stream) return observe(desk.ledger, stream);
  const names = listWorkers(desk).map((worker) => worker.name);
  throw new BelayError(
    `No worker named "${oneLine(name)}" was started from this workspace.`,
    names.length > 0 ? `Name one of: ${listOf(names, 20)}.` : "Start one first.",
  );
}

export function refuseOwnRole(desk: Desk, role: string): void {
  if (![desk.role ?? [], "coordinator"].flat().some((own) => isSameName(own, role))) return;
  throw new BelayError(`${role} is the coordinator's own role, which is never a target.`, "Do that work here.");
}
