import { attemptStream } from "../../base/envelope/index.ts";
import { type Event, eventName, type Ledger } from "../../base/ledger/index.ts";
import type { CardRecord } from "../journey/index.ts";

/** More would not be told apart on a screen. */
const MAX_CALLS_MARKED = 200;

export interface Span {
  kind: "attempt" | "worker" | "base" | "passed" | "failed";
  from: number;
  /** Null while it goes on. */
  to: number | null;
  label: string;
  cite: string;
}

export interface Mark {
  kind: "call" | "denial" | "replacement";
  time: number;
  label: string;
  cite: string;
}

type AttemptRecord = CardRecord["attempts"][number];

/** When a card's workers worked and its checks ran, and what happened on the way. */
export function timelineOf(ledger: Ledger, { attempts, state }: CardRecord): { spans: Span[]; marks: Mark[] } {
  return {
    spans: attempts.flatMap((each) => spansOf(ledger, each, state === "running" && each === attempts.at(-1))),
    marks: attempts.flatMap((each) => marksOf(ledger, each)),
  };
}

function spansOf(ledger: Ledger, { attempt, started, ended }: AttemptRecord, isRunning: boolean): Span[] {
  const stream = attemptStream(attempt);
  const events = ledger.events(stream);
  const end = isRunning ? null : (ended ?? events.at(-1)?.time ?? started);
  const spans: Span[] = [{ kind: "attempt", from: started, to: end, label: attempt, cite: `${stream}#1` }];
  let worker = { label: "", cite: "" };
  let from = started;
  let hasTurn = false;
  for (const event of events) {
    const { type, payload, time } = event;
    if (type === "worker.started") worker = { label: `${payload.role}, ${payload.model}`, cite: payload.session };
    if (type === "task.sent") [from, hasTurn] = [time, true];
    if (type === "command.finished") {
      const outcome = payload.exitCode === 0 ? "passed" : "failed";
      const kind = payload.on === "base" || payload.on === "worker" ? "base" : outcome;
      const label = `${payload.command}: ${outcome} on ${payload.on}`;
      spans.push({ kind, from: time - payload.ms, to: time, label, cite: eventName(event) });
      // A failing check goes back to the worker.
      if (kind !== "base") [from, hasTurn] = [time, isRunning && kind === "failed"];
    }
    if (type === "worker.stopped" || type === "worker.replaced") {
      spans.push({ kind: "worker", from, to: time, ...worker });
      [from, hasTurn] = [time, type === "worker.replaced"];
    }
  }
  return hasTurn ? [...spans, { kind: "worker", from, to: end, ...worker }] : spans;
}

function marksOf(ledger: Ledger, { attempt, sessions, denials }: AttemptRecord): Mark[] {
  const mark = (kind: Mark["kind"], label: string, event: Event): Mark => ({
    kind,
    time: event.time,
    label,
    cite: eventName(event),
  });
  const calls = sessions.flatMap((session) => ledger.read(session, "call.judged"));
  const stride = Math.ceil(calls.length / MAX_CALLS_MARKED);
  return [
    ...calls
      .filter((_, place) => place % stride === 0)
      .map((call) => mark("call", `${call.payload.tool} ${call.payload.summary}`, call)),
    ...denials.flatMap(({ tool, summary, cite: { stream, seq } }) =>
      ledger
        .events(stream, { after: seq - 1, limit: 1 })
        .map((event) => mark("denial", `Denied: ${tool} ${summary}`, event)),
    ),
    ...ledger
      .read(attemptStream(attempt), "worker.replaced")
      .map((event) => mark("replacement", `Replaced: ${event.payload.cause}`, event)),
  ];
}
