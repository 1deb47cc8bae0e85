import { delimiter, dirname, join } from "node:path";
import { withoutRepository } from "../../base/git/index.ts";
import {
  agentFolder,
  BelayError,
  belayCommand,
  explain,
  personsEnvironment,
  trustedFolders,
} from "../../base/system/index.ts";
import { contentText, formatDuration } from "../../base/text/index.ts";
import type { Countdown } from "./countdown.ts";
import { findPi } from "./pi-program.ts";
import type { Placement } from "./placement.ts";
import { type Listener, type PiMessage, type PiProcess, type PiRecord, startRpc } from "./rpc.ts";
import { MAX_REPEATS, type Stop, stopAfter, watchForLoop } from "./stops.ts";

const START_TIMEOUT_MS = 120_000;

export interface WorkerOptions {
  placement: Placement;
  cwd: string;
  /** Of its session. Without one, no session is saved. */
  name?: string;
  /** Carries the envelope. */
  env: NodeJS.ProcessEnv;
  model?: string;
  thinking?: string;
  /** The name of a role's file. */
  role?: string;
  /** Without one, every dialog is answered no. */
  onDialog?: Listener["onDialog"];
  /** Aborted, with the reason as a BelayError, when the attempt must stop. */
  signal: AbortSignal;
  onProgress(activity: Activity): void;
}

/** What a round of work is held to. */
export interface Meter {
  maxSilenceMs: number;
  countDown(ms: number, onEnd: () => void): Countdown;
  count(turns: number, costUsd: number): void;
  /** The limit that another reply would pass, if there is one. */
  exhausted(): string | undefined;
}

export type Activity =
  | { kind: "call"; tool: string; input: Record<string, unknown> }
  | { kind: "refusal" | "retry" | "warning"; message: string }
  | { kind: "note"; where: string; message: string };

/** A separate Pi process that works on one attempt, under its limits. */
export class Worker {
  model = "";
  /** The models that Pi is logged in to. */
  available: { provider: string; id: string }[] = [];
  /** Its last message. This is kept for the person, and no verdict depends on it. */
  report = "";
  readonly #options: WorkerOptions;
  readonly #pi: PiProcess;
  #last: PiMessage | undefined;
  /** The last error that an extension showed. When Belay stops a request, this says why. */
  #notice: string | undefined;
  #round: { end(stop: Stop): void; silence: Countdown } | undefined;
  #meter: Meter | undefined;
  #wasRetried = false;
  readonly #isLooping = watchForLoop();

  constructor(options: WorkerOptions) {
    const { placement, cwd, name, model, thinking, role, onDialog = async () => undefined } = options;
    this.#options = options;
    const args = [
      // The clone's .pi folder is a repository's text, and nobody has trusted it at this path.
      "--no-approve",
      ...(name
        ? ["--session-dir", join(agentFolder(), "sessions", "belay-workers"), "--name", `belay ${name}`]
        : ["--no-session"]),
      ...(model ? ["--model", model] : []),
      ...(thinking ? ["--thinking", thinking] : []),
    ];
    const env = {
      ...withoutRepository(personsEnvironment()),
      // The person's checkout may have programs on PATH that an agent wrote, and in the clone they would pass for trusted.
      PATH: [...new Set([...trustedFolders(), dirname(findPi())])].join(delimiter),
      PI_CODING_AGENT_DIR: agentFolder(),
      PWD: cwd,
      PI_DEFAULT_AGENT: role ?? "off",
      ...options.env,
    };
    // As `belay pi` does for a person, this makes certain that Belay is loaded, and keeps secret variables from Pi.
    const argv = belayCommand("pi", "--mode", "rpc", ...args);
    const view = name ? placement.watch?.(name, options.onProgress) : undefined;
    const onRecord = (record: PiRecord): void => {
      view?.show(record);
      this.#observe(record);
    };
    this.#pi = startRpc(argv, cwd, env, { onRecord, onDialog });
    this.#pi.exit.catch(() => view?.close());
  }

  /** Waits until Pi is up, and throws unless it has a model that it is logged in to. Returns its session's id. */
  async ready(): Promise<string> {
    type Model = { provider: string; id: string; cost: { input: number; output: number } };
    const late = (): void => void this.stop();
    this.#options.signal.throwIfAborted();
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
    this.available = models;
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

  get pid(): number {
    return this.#pi.pid;
  }

  get wasKilled(): boolean {
    return this.#pi.wasKilled();
  }

  /** Sends one message and waits until the worker settles. Only then, or after an outage, is it still there. */
  async work(message: string, meter: Meter): Promise<Stop> {
    const { signal } = this.#options;
    const { promise, resolve: end } = Promise.withResolvers<Stop>();
    const quiet = `The worker was silent for ${formatDuration(meter.maxSilenceMs)} (--max-silence).`;
    const silence = meter.countDown(meter.maxSilenceMs, () => end({ cause: "stuck", reason: quiet }));
    const aborted = (): void => end({ cause: "limit", reason: explain(signal.reason) });
    const failed = (error: unknown): void => end({ cause: "error", reason: explain(error) });
    this.#round = { end, silence };
    this.#meter = meter;
    signal.addEventListener("abort", aborted);
    this.#pi.exit.catch((error) => end({ cause: "stuck", reason: explain(error) }));
    if (signal.aborted) aborted();
    else {
      this.#pi.request<{ disposition: string }>({ type: "prompt", message }).then(({ disposition }) => {
        if (disposition === "handled") failed("One of Pi's extensions took the task, and the model never got it.");
      }, failed);
    }

    const stop = await promise;
    silence.cancel();
    signal.removeEventListener("abort", aborted);
    this.#round = undefined;
    if (stop.cause !== "settled" && stop.cause !== "outage") await this.stop();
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
    if (type !== "extension_ui_request") this.#round?.silence.restart();

    if (record.notifyType === "error") this.#notice = String(message);
    else if (type === "message_end" && typeof message === "object") this.#read(message);
    else if (type === "compaction_end") this.#meter?.count(0, record.result?.usage?.cost.total ?? 0);
    else if (type === "auto_retry_start") {
      this.#wasRetried = true;
      onProgress({ kind: "retry", message: record.errorMessage ?? "" });
    } else if (type === "tool_execution_start")
      onProgress({ kind: "call", tool: record.toolName ?? "", input: record.args ?? {} });
    else if (type === "tool_execution_end") {
      const text = record.result?.content?.[0]?.text ?? "";
      if (record.isError && text.startsWith("Belay refused")) onProgress({ kind: "refusal", message: text });
    } else if (type === "tool_execution_update" && record.toolName === "delegate") this.#enforceLimits();
    else if (type === "turn_end" && record.toolResults?.length) this.#afterTurn(record);
    else if (type === "agent_settled") this.#round?.end(stopAfter(this.#last, this.#notice, this.#wasRetried));
  }

  #enforceLimits(): void {
    const limit = this.#meter?.exhausted();
    if (limit) this.#round?.end({ cause: "limit", reason: limit });
  }

  #afterTurn(turn: PiRecord): void {
    this.#enforceLimits();
    if (!this.#isLooping(turn)) return;
    const reason = `The worker made no progress: ${MAX_REPEATS} turns in a row repeated earlier calls, with the same results.`;
    this.#round?.end({ cause: "stuck", reason });
  }

  #read(message: PiMessage): void {
    this.#meter?.count(0, message.usage?.cost.total ?? 0);
    if (message.role !== "assistant") return;
    this.#last = message;
    if (message.stopReason === "error" || message.stopReason === "aborted") return;
    if (this.#round) this.#meter?.count(1, 0);
    this.#wasRetried = false;
    this.report = contentText(message.content) || this.report;
  }
}
