import { journeyStream } from "../../base/envelope/index.ts";
import type { Event, Events, Ledger, Mode, Policy, QueuedCard } from "../../base/ledger/index.ts";
import { BelayError, isAlive } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { type Attempt, hasLease } from "../attempt/index.ts";
import { type AttemptRecord, readAttempt, resultOf } from "./attempt-record.ts";
import { dispatchStream } from "./streams.ts";

/** An `interrupted` journey lost its runner, and `belay run` resumes it. */
export type JourneyState = "running" | "interrupted" | Events["journey.ended"]["state"];

export interface CardRecord extends QueuedCard {
  /** The verdict of its last attempt. A card that got none is `blocked`, or `queued` while the journey can go on. */
  state: Attempt["verdict"] | "queued" | "running";
  reasons: string[];
  /** Oldest first. All but the last were cut off by a crash or a shutdown. */
  attempts: AttemptRecord[];
  /** The roles outside the cast that it, or its worker, asked for. */
  refusedRoles: string[];
}

export interface JourneyRecord {
  id: string;
  repository: string;
  base: string;
  source: "board" | "tasks";
  policy: Policy;
  mode: Mode;
  step: boolean;
  state: JourneyState;
  /** Why it ended. Empty until then. */
  reason: string;
  started: number;
  ended: number | null;
  /** The times that the queue waited for the provider. */
  pauses: (Events["queue.paused"] & { from: number })[];
  costUsd: number;
  cards: CardRecord[];
}

/** The ids of the journeys of the checkout at `root`, oldest first. */
export function listJourneys(ledger: Ledger, root: string): string[] {
  return ledger.read(dispatchStream(root), "journey.listed").map(({ payload }) => payload.journey);
}

/** The newest journey that was no retry, and the retries since. A morning decides on these together. */
export function lastNight(ledger: Ledger, root: string): string[] {
  const ids = listJourneys(ledger, root);
  const first = ids.findLastIndex((id) => !ledger.last(journeyStream(id), "journey.started")?.payload.isRetry);
  return ids.slice(Math.max(first, 0));
}

export function unendedJourneys(ledger: Ledger, root: string): string[] {
  return listJourneys(ledger, root).filter((id) => ["running", "interrupted"].includes(stateOf(ledger, id)));
}

export function isOpen({ state }: CardRecord): boolean {
  return state === "queued" || state === "running";
}

export function runnerOf(ledger: Ledger, id: string): Events["runner.started"] | undefined {
  return ledger.last(journeyStream(id), "runner.started")?.payload;
}

export function stateOf(ledger: Ledger, id: string): JourneyState {
  const ending = (): JourneyState | undefined => ledger.read(journeyStream(id), "journey.ended")[0]?.payload.state;
  const isRunning = (): boolean => {
    const runner = ledger.last(journeyStream(id), "runner.started");
    return runner !== undefined && isAlive(runner.payload.process) && hasLease(ledger, id, runner.time);
  };
  // With the second look, a runner that ends in between is not taken for one that was killed.
  return ending() ?? (isRunning() ? "running" : (ending() ?? "interrupted"));
}

export function readJourney(ledger: Ledger, id: string): JourneyRecord {
  const stream = journeyStream(id);
  const [start] = ledger.read(stream, "journey.started");
  const runner = runnerOf(ledger, id);
  if (!start || !runner) throw new BelayError(`There is no journey ${oneLine(id)}.`);
  const state = stateOf(ledger, id);
  const [end] = ledger.read(stream, "journey.ended");
  const runnerSince = ledger.last(stream, "runner.started")?.seq ?? 0;
  const steps = Map.groupBy(ledger.read(stream, "step.started"), ({ payload }) => payload.card);
  const holds = new Map(ledger.read(stream, "card.held").map(({ payload }) => [payload.card, payload.reason]));
  const interruptions = ledger.read(stream, "runner.interrupted");
  const roles = Map.groupBy(ledger.read(stream, "role.refused"), ({ payload }) => payload.card);

  const cards = start.payload.cards.map((card): CardRecord => {
    // An attempt on another host is started again by each runner that picks it up.
    const own = [...new Map(steps.get(card.id)?.map((step) => [step.payload.attempt, step])).values()];
    const attempts = own.map((step) => readAttempt(ledger, id, step));
    const known = { ...card, attempts, refusedRoles: (roles.get(card.id) ?? []).map(({ payload }) => payload.role) };
    const { result, ended } = attempts.at(-1) ?? {};
    const wasCut = ({ seq, time }: Event): boolean => seq > (own.at(-1)?.seq ?? 0) && time <= (ended ?? 0);
    const isOwed = result?.verdict === "blocked" && !end && !holds.has(card.id) && interruptions.some(wasCut);
    if (result && !isOwed) return { ...known, state: result.verdict, reasons: result.reasons };
    const hold = holds.get(card.id) ?? (end && `The journey ended before its turn. ${end.payload.reason}`);
    if (hold) return { ...known, state: "blocked", reasons: [hold] };
    const isRunning = state === "running" && (own.at(-1)?.seq ?? 0) > runnerSince;
    return { ...known, state: isRunning ? "running" : "queued", reasons: [] };
  });
  const { repository, base, source } = start.payload;
  const cost = cards.flatMap(({ attempts }) => attempts).reduce((sum, { costUsd }) => sum + costUsd, 0);
  return {
    ...{ id, repository, base, source, policy: runner.policy, mode: runner.mode, step: runner.step },
    ...{ state, reason: end?.payload.reason ?? "", started: start.time, ended: end?.time ?? null },
    pauses: ledger.read(stream, "queue.paused").map(({ payload, time }) => ({ ...payload, from: time })),
    costUsd: Number(cost.toFixed(6)),
    cards,
  };
}

interface LatestAttempt extends Pick<AttemptRecord, "attempt" | "journey" | "card" | "started"> {
  result: Attempt;
  /** Of the card, as it was then. */
  digest: string;
}

/** Each card's newest attempt that has a receipt, from any journey of this checkout. */
export function latestAttempts(ledger: Ledger, root: string): Map<string, LatestAttempt> {
  const latest = new Map<string, LatestAttempt>();
  for (const journey of listJourneys(ledger, root).reverse()) {
    const cards = ledger.read(journeyStream(journey), "journey.started")[0]?.payload.cards ?? [];
    const digests = new Map(cards.map((card) => [card.id, card.digest]));
    for (const { payload, time: started } of ledger.read(journeyStream(journey), "step.started").reverse()) {
      const { card, attempt } = payload;
      const result = !latest.has(card) && resultOf(ledger, attempt);
      if (result) latest.set(card, { attempt, journey, card, started, result, digest: digests.get(card) ?? "" });
    }
  }
  return latest;
}
