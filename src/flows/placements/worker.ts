import { join } from "node:path";
import { withoutRepository } from "../../base/git/index.ts";
import type { Limits } from "../../base/ledger/index.ts";
import { agentFolder, BelayError, explain } from "../../base/system/index.ts";
import { countOf, formatCost, formatDuration } from "../../base/text/index.ts";
import { belayArguments, findPi } from "./pi-program.ts";
import { type PiMessage, type PiProcess, type PiRecord, startRpc } from "./rpc.ts";

const START_TIMEOUT_MS = 120_000;

export interface WorkerOptions {
  cwd: string;
  name: string;
  /** Carries the envelope. */
  env: NodeJS.ProcessEnv;
  model?: string;
  thinking?: string;
  limits: Limits;
  /** Aborted, with the reason as a BelayError, when the attempt must stop. */
  signal: AbortSignal;
  onProgress(activity: Activity): void;
}

export type Activity =
  | { kind: "call"; tool: string; input: Record<string, unknown> }
  | { kind: "refusal" | "retry" | "warning"; message: string };

/** Why a worker's round ended. Only `settled` means that it stopped by itself. */
export type Stop = { cause: "settled" } | { cause: "limit" | "error"; reason: string };

/** A separate Pi process that works on one attempt, under its limits. */
export class Worker {
  model = "";
  turns = 0;
  costUsd = 0;
  /** Its last message. This is kept for the person, and no verdict depends on it. */
  report = "";
  readonly #options: WorkerOptions;
  readonly #pi: PiProcess;
  #last: PiMessage | undefined;
  /** The last error that an extension showed. When Belay stops a request, this says why. */
  #notice: string | undefined;
  #round: { end(stop: Stop): void; silence: NodeJS.Timeout } | undefined;

  constructor(options: WorkerOptions) {
    const { cwd, name, model, thinking } = options;
    this.#options = options;
    const args = [
      ...belayArguments(),
      // The clone's .pi folder is a repository's text, and nobody has trusted it at this path.
      "--no-approve",
      ...["--session-dir", join(agentFolder(), "sessions", "belay-workers"), "--name", `belay ${name}`],
      ...(model ? ["--model", model] : []),
      ...(thinking ? ["--thinking", thinking] : []),
    ];
    const env = { ...withoutRepository(process.env), PI_CODING_AGENT_DIR: agentFolder(), PWD: cwd, ...options.env };
    this.#pi = startRpc([findPi(), ...args], cwd, env, (record) => this.#observe(record));
  }

  /** Waits until Pi is up, and throws unless it has a model that it is logged in to. Returns its session's id. */
  async ready(): Promise<string> {
    type Model = { provider: string; id: string; cost: { input: number; output: number } };
    const late = (): void => void this.stop();
    const timer = setTimeout(late, START_TIMEOUT_MS);
    this.#options.signal.addEventListener("abort", late);
    const [{ model, sessionId }, { models }] = await Promise.all([
      this.#pi.request<{ model?: Model; sessionId: string }>({ type: "get_state" }),
      this.#pi.request<{ models: Model[] }>({ type: "get_available_models" }),
    ]).finally(() => {
      clearTimeout(timer);
      this.#options.signal.removeEventListener("abort", late);
    });
    if (!model || !models.some(({ provider }) => provider === model.provider)) {
      const what = models.length > 0 && model ? ` to ${model.provider}` : "";
      throw new BelayError(`Pi is not logged in${what}.`, "Run `pi` and type /login, or set your provider's API key.");
    }
    this.model = `${model.provider}/${model.id}`;
    if (model.cost.input + model.cost.output === 0) {
      this.#options.onProgress({
        kind: "warning",
        message: `Pi knows no price for ${this.model}, so no cost limit applies.`,
      });
    }
    return sessionId;
  }

  get notice(): string | undefined {
    return this.#notice;
  }

  /** The limit that another reply would pass, if there is one. */
  get exhausted(): string | undefined {
    const { maxTurns, maxCostUsd } = this.#options.limits;
    if (this.turns >= maxTurns) return `The worker reached its limit of ${countOf(maxTurns, "turn")} (--max-turns).`;
    if (this.costUsd >= maxCostUsd)
      return `The worker reached its cost limit of ${formatCost(maxCostUsd)} (--max-cost).`;
    return undefined;
  }

  /** Sends one message and waits until the worker settles or has to be stopped. After any other end it is gone. */
  async work(message: string): Promise<Stop> {
    const { signal, limits } = this.#options;
    const { promise, resolve: end } = Promise.withResolvers<Stop>();
    const quiet = `The worker was silent for ${formatDuration(limits.maxSilenceMs)} (--max-silence).`;
    const silence = setTimeout(() => end({ cause: "limit", reason: quiet }), limits.maxSilenceMs);
    const aborted = (): void => end({ cause: "limit", reason: explain(signal.reason) });
    const failed = (error: unknown): void => end({ cause: "error", reason: explain(error) });
    this.#round = { end, silence };
    signal.addEventListener("abort", aborted);
    this.#pi.exit.catch(failed);
    if (signal.aborted) aborted();
    else {
      this.#pi.request<{ disposition: string }>({ type: "prompt", message }).then(({ disposition }) => {
        if (disposition === "handled") failed("One of Pi's extensions took the task, and the model never got it.");
      }, failed);
    }

    const stop = await promise;
    clearTimeout(silence);
    signal.removeEventListener("abort", aborted);
    this.#round = undefined;
    if (stop.cause !== "settled") await this.stop();
    return stop;
  }

  stop(): Promise<void> {
    return this.#pi.stop();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  #observe(record: PiRecord): void {
    const { onProgress } = this.#options;
    const { type, message } = record;
    // An extension that redraws its status line is no sign that work goes on.
    if (type !== "extension_ui_request") this.#round?.silence.refresh();

    if (record.notifyType === "error") this.#notice = String(message);
    else if (type === "message_end" && typeof message === "object") this.#read(message);
    else if (type === "compaction_end") this.costUsd += record.result?.usage?.cost.total ?? 0;
    else if (type === "auto_retry_start") onProgress({ kind: "retry", message: record.errorMessage ?? "" });
    else if (type === "tool_execution_start")
      onProgress({ kind: "call", tool: record.toolName ?? "", input: record.args ?? {} });
    else if (type === "tool_execution_end") {
      const text = record.result?.content?.[0]?.text ?? "";
      if (record.isError && text.startsWith("Belay refused")) onProgress({ kind: "refusal", message: text });
    } else if (type === "turn_end" && record.toolResults?.length && this.exhausted) {
      this.#round?.end({ cause: "limit", reason: this.exhausted });
    } else if (type === "agent_settled") this.#round?.end(this.#settled());
  }

  #read(message: PiMessage): void {
    this.costUsd += message.usage?.cost.total ?? 0;
    if (message.role !== "assistant") return;
    this.#last = message;
    if (message.stopReason === "error" || message.stopReason === "aborted") return;
    if (this.#round) this.turns++;
    const parts = typeof message.content === "string" ? [{ text: message.content }] : message.content;
    this.report = parts.map((part) => part.text ?? "").join("") || this.report;
  }

  /** Pi settles, and would exit with 0, after a failed request too. Only the last message tells. */
  #settled(): Stop {
    const { stopReason, errorMessage } = this.#last ?? {};
    if (this.#notice?.startsWith("Belay stopped")) return { cause: "limit", reason: this.#notice };
    if (stopReason === "error" && !this.#notice?.startsWith("Belay"))
      return { cause: "error", reason: `The provider failed: ${errorMessage}` };
    if (stopReason === "error" || stopReason === "aborted" || !stopReason) {
      return { cause: "error", reason: this.#notice ?? "Pi gave up before the model answered." };
    }
    return { cause: "settled" };
  }
}
