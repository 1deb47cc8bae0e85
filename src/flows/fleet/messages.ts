import type { Events, RemoteRecord } from "../../base/ledger/index.ts";
import type { Receipt } from "../../base/receipt/index.ts";
import type { Order } from "../attempt/index.ts";

/** The reason of an attempt that its coordinator stopped, until the coordinator puts its own in. */
export const CALLED_OFF = "The coordinator called it off.";

/** An order for another host. Its policy's `expires` ends it. */
export interface FleetEnvelope extends Omit<Order, "repository" | "cutOff"> {
  version: string;
  attempt: string;
  /** The git remote, without credentials. */
  url: string;
  base: string;
  /** The hosts whose result would count. */
  workers: string[];
}

export type Heartbeat = Omit<Events["worker.heard"], "host"> & { attempt: string };

export interface Result extends RemoteRecord {
  /** The digest of the envelope that it answers. */
  envelope: string;
  receipt: Receipt;
  /** An export of the attempt's streams, in base64. Null if it is too large for Temporal. */
  evidence: string | null;
}

/** A worker that `refused` began no work. One that is `lost` gave the work up, and after an `error` no other would fare better. */
export type Reply = ({ kind: "result" } & Result) | { kind: "refused" | "lost" | "error"; reason: string };

/** The coordinator makes `base`. The worker swaps it for `work`, which spends the envelope for the whole fleet. */
export function refsOf(attempt: string): { base: string; work: string } {
  return { base: `refs/belay/${attempt}/base`, work: `refs/belay/${attempt}/work` };
}
