import type { AgentToolResult, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Events } from "../../../base/ledger/index.ts";
import { explain } from "../../../base/system/index.ts";
import { contentText, countOf, formatCost, formatDuration, oneLine } from "../../../base/text/index.ts";
import { summarise } from "../../../flows/call/index.ts";
import { passedLimit } from "../../../flows/roles/index.ts";
import type { Child } from "./child.ts";

const UPDATE_INTERVAL_MS = 200;
const SHOWN_STEPS = 5;
const INTERRUPTED = "the work was interrupted";

type Usage = NonNullable<AgentToolResult["usage"]>;
type Figures = Pick<Events["delegate.finished"], "tokens" | "costUsd" | "ms" | "calls">;

export interface Task {
  role: string;
  text: string;
  signal: AbortSignal;
  onProgress(text: string): void;
}

export interface Outcome extends Figures {
  outcome: Events["delegate.finished"]["outcome"];
  /** For the model that delegated. */
  report: string;
  usage: Usage;
}

/** Has a delegate work on one task until it settles. However that ends, what it spent is in the outcome. */
export async function runTask(child: Child, { role, text, signal, onProgress }: Task): Promise<Outcome> {
  const { pi, session } = child;
  const started = performance.now();
  const from = pi.sessionManager.getEntries().length;
  const entries = (): SessionEntry[] => pi.sessionManager.getEntries().slice(from);
  const steps: string[] = [];
  let [turns, shownAt, latest] = [0, -Infinity, ""];
  let stopped: string | undefined;

  function figures(): Figures & { usage: Usage } {
    const usage = sumUsage(entries());
    const ms = Math.round(performance.now() - started);
    return { tokens: usage.totalTokens, costUsd: usage.cost.total, ms, calls: steps.length, usage };
  }
  function show(): void {
    shownAt = performance.now();
    onProgress([describe(role, figures()), ...steps.slice(-SHOWN_STEPS), latest].join("\n").trim());
  }
  function stop(reason: string | undefined): void {
    stopped ??= reason;
    if (stopped) void pi.abort();
  }
  const brief = (line: string): string => `  ${oneLine(session.ledger.redact(line), 100)}`;
  const cancel = (): void => stop(INTERRUPTED);

  const unsubscribe = pi.subscribe((event) => {
    // A stop that came before Pi's run began had nothing to abort.
    if (event.type === "agent_start") stop(undefined);
    if (event.type === "turn_end" && event.toolResults.length > 0) stop(passedLimit(session, ++turns));
    if (event.type === "tool_execution_start") {
      steps.push(brief(`${event.toolName} ${summarise({ input: event.args ?? {} })}`));
      latest = "";
    } else if (performance.now() - shownAt < UPDATE_INTERVAL_MS) return;
    if (event.type === "message_update" && event.message.role === "assistant")
      latest = brief(contentText(event.message.content).trim().split("\n").at(-1) ?? "");
    show();
  });
  signal.addEventListener("abort", cancel);
  child.notice = undefined;
  let failure: string | undefined;
  try {
    stopped = signal.aborted ? INTERRUPTED : passedLimit(session, 0);
    // A task is a model's text: it runs no command, and is not heard as the person's message.
    if (!stopped) await pi.prompt(text, { expandPromptTemplates: false, source: "extension" });
  } catch (error) {
    failure = explain(error);
  } finally {
    signal.removeEventListener("abort", cancel);
    unsubscribe();
  }

  // Pi settles after a failed request too. Only the last message tells.
  const last = entries()
    .flatMap((entry) => (entry.type === "message" && entry.message.role === "assistant" ? entry.message : []))
    .at(-1);
  if (last?.stopReason === "length") failure ??= "its answer was cut off at the model's limit";
  if (last?.stopReason !== "stop") failure ??= child.notice ?? last?.errorMessage ?? "it gave no answer";
  const spent = figures();
  const trouble = stopped ? `was stopped: ${stopped}` : failure && `failed: ${failure}`;
  const report = [
    // First, because Pi shows only the start of a long result.
    `[${describe(role, spent)}]`,
    trouble && `The delegate ${trouble.replace(/\.$/, "")}. What it had changed by then is still changed.`,
    (last && contentText(last.content).trim()) || (trouble ? "" : "The delegate ended without a report."),
  ];
  return {
    ...spent,
    outcome: stopped ? "stopped" : failure ? "failed" : "done",
    report: report.filter(Boolean).join("\n\n"),
  };
}

function describe(role: string, { calls, tokens, costUsd, ms }: Figures): string {
  return `${role}: ${countOf(calls, "call")}, ${countOf(tokens, "token")}, ${formatCost(costUsd)}, ${formatDuration(ms)}`;
}

/** Replies, compactions, and the results of a delegate's own delegates all carry usage. */
function sumUsage(entries: SessionEntry[]): Usage {
  const all = entries.flatMap(
    (entry) => ((entry.type === "message" ? entry.message : entry) as { usage?: Usage }).usage ?? [],
  );
  const sum = (pick: (usage: Usage) => number): number => all.reduce((total, usage) => total + pick(usage), 0);
  const kinds = (pick: (usage: Usage) => Usage | Usage["cost"]) => ({
    input: sum((usage) => pick(usage).input),
    output: sum((usage) => pick(usage).output),
    cacheRead: sum((usage) => pick(usage).cacheRead),
    cacheWrite: sum((usage) => pick(usage).cacheWrite),
  });
  return {
    ...kinds((usage) => usage),
    totalTokens: sum((usage) => usage.totalTokens),
    cost: { ...kinds((usage) => usage.cost), total: sum((usage) => usage.cost.total) },
  };
}
