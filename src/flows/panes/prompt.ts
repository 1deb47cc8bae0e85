import { randomBytes } from "node:crypto";
import { type PaneAnswer, seal } from "../../base/ledger/index.ts";
import { BelayError, explain, until } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { requireTrusted } from "../../features/panes/index.ts";
import type { Desk } from "./desk.ts";
import { type Exchange, exchangeOf, waitingPrompt } from "./exchange.ts";
import { findWorker, type NamedWorker, observe, refuseOwnRole } from "./roster.ts";

const MAX_TASKS = 100;
const MAX_TASK_LENGTH = 100_000;
const USUAL_WAIT_MS = 10 * 60_000;
/** How long a worker that calls itself idle has to take a prompt. */
const TAKE_MS = 10_000;

const NOT_IDLE = {
  starting: "is still starting",
  working: "is working",
  blocked: "is waiting for the person at a dialog in its pane",
  gone: "is gone",
};

interface TaskResult {
  task: string;
  exchange?: string;
  status: PaneAnswer["status"] | "working" | "unresponsive" | "gone";
  /** The report, which is untrusted, or else what became of the task. */
  text: string;
}

export interface Collation {
  name: string;
  /** With `reported`, each task has its report. With `incomplete`, the worker ended each, but some have none. */
  status: "reported" | "incomplete" | TaskResult["status"];
  results: TaskResult[];
}

/** After one of these the worker is ready for the next task. */
const SETTLED: TaskResult["status"][] = ["report", "no-report", "two-reports", "cut-off", "too-long"];

/** Sends each task once, in order, to the one worker that has this name now. A wait of 0 leaves one task with it. */
export async function promptWorker(
  desk: Desk,
  name: string,
  tasks: string[],
  waitMs = USUAL_WAIT_MS,
): Promise<Collation> {
  if (tasks.length === 0 || tasks.length > MAX_TASKS) throw new BelayError(`Give from 1 to ${MAX_TASKS} tasks.`);
  if (tasks.some((task) => !task.trim() || task.length > MAX_TASK_LENGTH))
    throw new BelayError(`A task needs some text, of at most ${MAX_TASK_LENGTH} characters. Nothing was sent.`);
  if (waitMs === 0 && tasks.length > 1) throw new BelayError("A list of tasks must be waited for. Nothing was sent.");
  const { stream } = findWorker(desk, name);
  const results: TaskResult[] = [];
  for (const task of tasks) {
    const isGoing = results.every(({ status }) => SETTLED.includes(status));
    const skipped = { task, status: "not-sent", text: "The list ended before this task." } as const;
    results.push(isGoing ? await converse(desk, stream, task, waitMs) : skipped);
  }
  return collate(name, results);
}

async function converse(desk: Desk, stream: string, task: string, waitMs: number): Promise<TaskResult> {
  const { ledger, signal } = desk;
  const exchange = randomBytes(6).toString("hex");
  try {
    signal?.throwIfAborted();
    ledger.transaction(() => {
      requireReady(desk, observe(ledger, stream));
      ledger.append(stream, "pane.prompted", { exchange, task, from: desk.stream });
    });
  } catch (error) {
    return { task, status: "not-sent", text: explain(error) };
  }

  const isWaiting = (): boolean => waitingPrompt(ledger, stream)?.exchange === exchange;
  await until(() => !isWaiting(), TAKE_MS, signal);
  const text = "The worker did not take the prompt. It was withdrawn, and will never arrive.";
  const withdrawal = ledger.transaction(
    () => isWaiting() && ledger.append(stream, "pane.answered", { exchange, status: "not-sent", text }),
  );
  seal(ledger, stream);
  if (withdrawal) return { task, exchange, status: signal?.aborted ? "not-sent" : "unresponsive", text };
  return awaitAnswer(desk, stream, exchange, waitMs);
}

function requireReady(desk: Desk, { name, role, state, stream, repository, problem }: NamedWorker): void {
  refuseOwnRole(desk, role);
  requireTrusted(desk.ledger, repository);
  const now = state === "idle" && waitingPrompt(desk.ledger, stream) ? "working" : state;
  if (now !== "idle") throw new BelayError(`The worker ${name} ${NOT_IDLE[now]}.`);
  if (problem) throw new BelayError(`The worker ${name} is not what the person approved. ${problem}`);
}

async function awaitAnswer(desk: Desk, stream: string, exchange: string, waitMs: number): Promise<TaskResult> {
  const { ledger, signal } = desk;
  let wasBlocked = false;
  function isOver(): boolean {
    const last = exchangeOf(ledger, stream);
    if (last?.exchange !== exchange || last.answer) return true;
    const { name, state } = observe(ledger, stream);
    if (state === "blocked" && !wasBlocked) desk.notify(`The worker ${name} has a question for you in its pane.`);
    wasBlocked = state === "blocked";
    return state === "gone";
  }
  await until(isOver, waitMs, signal);
  const { state } = observe(ledger, stream);
  const { task, answer } = exchangeOf(ledger, stream, exchange) as Exchange;
  if (answer) return { task, exchange, status: answer.status, text: answer.text };
  if (state === "gone") return { task, exchange, status: "gone", text: "The worker ended before it reported." };
  const doing = state === "blocked" ? NOT_IDLE.blocked : "has not settled";
  const text = `The worker has the task, and ${doing}. Do not send it again: wait, or read its report later.`;
  return { task, exchange, status: waitMs === 0 || signal?.aborted ? "working" : "unresponsive", text };
}

/** The result of one exchange, by default the last. It sends nothing. */
export async function readWorker(desk: Desk, name: string, id?: string, waitMs = 0): Promise<Collation> {
  const { stream } = findWorker(desk, name);
  const found = exchangeOf(desk.ledger, stream, id);
  if (!found) throw new BelayError(`The worker ${name} has had no ${id ? `exchange ${oneLine(id)}` : "prompt"}.`);
  return collate(name, [await awaitAnswer(desk, stream, found.exchange, waitMs)]);
}

/** Waits for the report that a worker owes, or else until it has stopped working on what the person typed there. */
export async function waitForWorker(desk: Desk, name: string, waitMs = USUAL_WAIT_MS): Promise<Collation> {
  const { ledger, signal } = desk;
  const { stream } = findWorker(desk, name);
  const last = exchangeOf(ledger, stream);
  if (last && !last.answer) return readWorker(desk, name, last.exchange, waitMs);
  const isSettled = (): boolean => ["idle", "gone"].includes(observe(ledger, stream).state);
  await until(isSettled, waitMs, signal);
  if (!isSettled()) return { name, status: signal?.aborted ? "working" : "unresponsive", results: [] };
  if (last) return readWorker(desk, name, last.exchange);
  return { name, status: observe(ledger, stream).state === "gone" ? "gone" : "reported", results: [] };
}

function collate(name: string, results: TaskResult[]): Collation {
  const end = results.find(({ status }) => !SETTLED.includes(status))?.status;
  return {
    name,
    status: end ?? (results.every(({ status }) => status === "report") ? "reported" : "incomplete"),
    results,
  };
}
