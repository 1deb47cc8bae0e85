import { attemptStream, spentBy, withDelegates } from "../../base/envelope/index.ts";
import type { Citation, Event, Grantable, Ledger } from "../../base/ledger/index.ts";
import { receiptFile } from "../../base/receipt/index.ts";
import { firstLine, listOf, oneLine } from "../../base/text/index.ts";
import type { Attempt } from "../attempt/index.ts";

interface Denial {
  tool: string;
  /** The command or path, if the call got as far as the guard. */
  summary: string;
  reason: string;
  /** What a retry could be given. Empty where no grant would help. */
  grantable: Grantable[];
  cite: Citation;
}

interface Replacement {
  /** Why the worker before it was stopped. */
  cause: string;
  /** The gap analysis, in the replacement's own words. Null if it never gave one. */
  remaining: string[] | null;
  cite: Citation;
}

export interface AttemptRecord {
  attempt: string;
  journey: string;
  card: string;
  base: string;
  started: number;
  /** When its receipt was issued. */
  ended: number | null;
  /**
   * What its receipt says: verdict, reasons, branch, commit, files, checks, plan and the receipt's file. Null while it
   * runs, and for ever if it was cut off.
   */
  result: Attempt | null;
  /** Also of an attempt that runs or was cut off. */
  costUsd: number;
  /** The streams of its workers' sessions, and of their delegates'. */
  sessions: string[];
  denials: Denial[];
  replacements: Replacement[];
}

export function readAttempt(ledger: Ledger, journey: string, step: Event<"step.started">): AttemptRecord {
  const stream = attemptStream(step.payload.attempt);
  const workers = ledger.read(stream, "envelope.spent").map(({ payload }) => payload.session);
  const sessions = withDelegates(ledger, workers);
  const clone = ledger.last(stream, "envelope.issued")?.payload.places.workspace;
  const shorten = (denial: Denial): Denial =>
    clone ? { ...denial, summary: denial.summary.replaceAll(`${clone}/`, "") } : denial;
  const result = resultOf(ledger, step.payload.attempt);
  const remote = ledger.last(stream, "result.received")?.payload;
  return {
    ...step.payload,
    journey,
    started: step.time,
    ended: ledger.last(stream, "receipt.issued")?.time ?? null,
    result,
    costUsd: result?.costUsd ?? ledger.last(stream, "worker.heard")?.payload.costUsd ?? spentBy(ledger, workers),
    sessions,
    denials: remote?.denials ?? sessions.flatMap((session) => denialsIn(ledger, session)).map(shorten),
    replacements: remote?.replacements ?? [...replacementsIn(ledger, stream), ...lossesIn(ledger, stream)],
  };
}

export function resultOf(ledger: Ledger, attempt: string): Attempt | null {
  const stream = attemptStream(attempt);
  if (ledger.read(stream, "receipt.issued").length === 0) return null;
  const summary = ledger.read(stream, "attempt.finished")[0]?.payload as Attempt | undefined;
  return summary ? { ...summary, receipt: receiptFile(ledger, attempt) } : null;
}

/** Some providers give many calls one id, so each event belongs to the latest call that has its id. */
function denialsIn(ledger: Ledger, session: string): Denial[] {
  if (!ledger.last(session, "call.refused") && !ledger.last(session, "grant.wanted")) return [];
  const denials = new Set<Denial>();
  const calls = new Map<string, Denial>();
  for (const event of ledger.events(session, { types: ["call.judged", "call.refused", "grant.wanted"] })) {
    const fresh = { tool: "bash", summary: "", reason: "", grantable: [], cite: citationOf(event) };
    const known = calls.get(event.payload.call);
    let denial = known ?? fresh;
    if (event.type === "call.judged") denial = { ...fresh, tool: event.payload.tool, summary: event.payload.summary };
    else if (event.type === "call.refused") {
      const reason = oneLine(firstLine(event.payload.reason), 300);
      denial = { ...fresh, tool: event.payload.tool, summary: denial.reason ? "" : denial.summary, reason };
    } else {
      denial.grantable = event.payload.wanted;
      denial.reason ||= `The sandbox refused ${listOf(denial.grantable.map(({ description }) => description))}.`;
    }
    calls.set(event.payload.call, denial);
    if (denial.reason) denials.add(denial);
  }
  return [...denials];
}

function replacementsIn(ledger: Ledger, stream: string): Replacement[] {
  const gaps = ledger.read(stream, "gap.stated");
  return ledger.read(stream, "worker.replaced").map((event, index, all) => {
    const gap = gaps.find(({ seq }) => seq > event.seq && seq < (all[index + 1]?.seq ?? Infinity));
    return { cause: event.payload.cause, remaining: gap?.payload.remaining ?? null, cite: citationOf(gap ?? event) };
  });
}

function lossesIn(ledger: Ledger, stream: string): Replacement[] {
  const losses = ledger.read(stream, "worker.lost").filter(({ payload }) => !payload.refused);
  return losses.map((event) => ({ cause: event.payload.reason, remaining: null, cite: citationOf(event) }));
}

function citationOf({ stream, seq, hash }: Citation): Citation {
  return { stream, seq, hash };
}
