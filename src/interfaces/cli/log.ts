import { type Event, eventName, Ledger } from "../../base/ledger/index.ts";
import { countOf, formatCost, oneLine, printable } from "../../base/text/index.ts";
import type { LogFlags } from "./evidence.ts";
import { paint, printJson } from "./terminal.ts";

export function logCommand(stream: string | undefined, { type, limit, json }: LogFlags): void {
  using ledger = new Ledger();
  const workers = stream ? ledger.latest({ streams: [stream], type: "envelope.spent" }, limit) : [];
  const streams = [
    stream ?? "",
    ...workers.flatMap((event) => (event.type === "envelope.spent" ? [event.payload.session] : [])),
  ];
  const total = ledger.count({ streams, type });
  const events = ledger.latest({ streams, type }, limit);
  if (json) {
    const hits = events.map((event) => ({
      cite: `${event.stream}#${event.seq}`,
      snippet: oneLine(describe(event), 200),
    }));
    printJson({ total, hits, events });
    return;
  }
  if (total > events.length) console.error(`The newest ${events.length} of ${total} events. Pass --limit for more.`);
  if (total === 0) console.error("No events.");
  let current = "";
  for (const event of events) {
    // The host's seals come between all others, and have no need of a heading.
    if (event.stream !== current && event.stream !== "host") {
      current = event.stream;
      console.log(paint("bold", `${printable(current)}  ${new Date(event.time).toLocaleDateString("sv")}`));
    }
    const place = `${new Date(event.time).toLocaleTimeString("sv")} ${`#${event.seq}`.padStart(5)}`;
    console.log(`${paint("dim", place)}  ${oneLine(event.type).padEnd(17)}  ${oneLine(describe(event), 200)}`);
  }
}

function describe({ type, payload }: Event): string {
  switch (type) {
    case "call.judged":
      return `${payload.verdict}${payload.verdict === "allow" ? "" : ` (${payload.rule})`}: ${payload.tool} ${payload.summary}`;
    case "call.refused":
      return payload.reason;
    case "call.finished":
      return `${payload.failed ? "failed" : "ok"} in ${payload.ms} ms`;
    case "request.started":
      return `${payload.purpose} to ${payload.model}`;
    case "handover.written":
      return `${payload.cause}: ${payload.note}`;
    case "request.finished":
      return `${payload.error ?? payload.stopReason}, ${payload.tokens} tokens, ${formatCost(payload.costUsd)}`;
    case "approval.answered":
      return `${payload.outcome} (${payload.by}): ${payload.question} ${payload.choice ?? payload.note ?? ""}`;
    case "entries.cited":
      return `${countOf(payload.entries.length, "line")} of Pi's file, from line ${payload.line}`;
    case "command.finished":
      return `exit ${payload.exitCode} on ${payload.on}: ${payload.command}`;
    case "envelope.issued":
      return `${payload.card} from ${payload.base.slice(0, 10)} in ${payload.repository}`;
    case "receipt.issued":
      return payload.verdict;
    case "stream.sealed":
      return eventName(payload);
    default:
      return Object.entries(payload)
        .flatMap(([key, value]) =>
          value === null ? [] : `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`,
        )
        .join(" ");
  }
}
