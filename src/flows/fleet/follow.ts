import { loadConfig } from "../../base/config/index.ts";
import { attemptStream } from "../../base/envelope/index.ts";
import type { Events, Ledger } from "../../base/ledger/index.ts";
import { explain, pause } from "../../base/system/index.ts";
import { firstLine, oneLine } from "../../base/text/index.ts";
import { type Ending, HEARTBEATS_PER_TIMEOUT, openSigned, type Queue } from "../../features/fleet/index.ts";
import type { Conductor, Order } from "../attempt/index.ts";
import type { Heartbeat } from "./messages.ts";

const UNREACHABLE = Symbol();

/** An attempt whose envelope is out. */
export interface Errand {
  ledger: Ledger;
  order: Order;
  conductor: Conductor;
  attempt: string;
  sent: Events["envelope.sent"];
  /** Whether this runner is going, and a later one will pick the attempt up. */
  isLeaving(): boolean;
  /** The keys of the workers whose word counts. */
  trusted(): string[];
}

/** Waits for the worker's answer. Meanwhile it counts what the worker spends, and calls it off if it must stop. */
export async function follow(queue: Queue, errand: Errand): Promise<Ending> {
  const { conductor, attempt } = errand;
  const beatMs = loadConfig().fleet.lostAfter / HEARTBEATS_PER_TIMEOUT;
  const over = new AbortController();
  const answered = new AbortController();
  let ending: Ending | undefined;
  let isCalledOff = false;
  void queue.ending(attempt, over.signal).then((found) => {
    ending = found;
    answered.abort();
  });
  try {
    for (;;) {
      const signal = isCalledOff ? answered.signal : AbortSignal.any([answered.signal, conductor.signal]);
      await pause(beatMs, signal);
      if (errand.isLeaving()) throw conductor.signal.reason;
      if (ending) return ending;
      const heartbeat = await queue.lastHeartbeat(attempt).catch(() => UNREACHABLE);
      hear(errand, heartbeat);
      if (ending || errand.isLeaving() || (!isCalledOff && !objectionTo(conductor))) continue;
      if (heartbeat === UNREACHABLE) return { lost: "Temporal could not be reached to call it off." };
      if (!isCalledOff) await queue.cancel(attempt);
      isCalledOff = true;
    }
  } finally {
    over.abort();
  }
}

/** Why work on the card must stop, if it must. */
export function objectionTo(conductor: Conductor): string | undefined {
  if (conductor.signal.aborted) return explain(conductor.signal.reason);
  return changeOf(conductor) ?? conductor.exhausted();
}

/** How the card is no longer the one that was approved, if that is so. */
export function changeOf(conductor: Conductor): string | undefined {
  try {
    conductor.confirmCard();
    return undefined;
  } catch (error) {
    return oneLine(firstLine(explain(error)), 500);
  }
}

/** Counts against the journey what an attempt has spent beyond its last heartbeat. */
export function countCost({ ledger, conductor, attempt }: Errand, costUsd: number): void {
  conductor.spend(costUsd - (ledger.last(attemptStream(attempt), "worker.heard")?.payload.costUsd ?? 0));
}

function hear(errand: Errand, message: unknown): void {
  const { ledger, conductor, attempt } = errand;
  const opened = openSigned<Heartbeat>("heartbeat", message);
  if (opened?.value.attempt !== attempt || !errand.trusted().includes(opened.key)) return;
  const { model, costUsd, doing } = opened.value;
  const last = ledger.last(attemptStream(attempt), "worker.heard")?.payload;
  if (last?.costUsd === costUsd && last.doing === doing) return;
  countCost(errand, costUsd);
  ledger.append(attemptStream(attempt), "worker.heard", { host: opened.host, model, costUsd, doing });
  conductor.onProgress({ kind: "note", where: "fleet", message: `${opened.host.slice(0, 8)}  ${doing}` });
}
