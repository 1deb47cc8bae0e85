import { type Ledger, type PaneAnswer, type PaneSighting, seal } from "../../base/ledger/index.ts";
import { digestOf, markOf } from "../../base/system/index.ts";
import { composePrompt, findReport, MULTIPLEXERS } from "../../features/panes/index.ts";
import { waitingPrompt } from "./exchange.ts";
import { type NamedWorker, observe, paneStream } from "./roster.ts";

/** Pi tells nobody when it drops a prompt, so one that has begun no run after this long has failed. */
const BEGIN_MS = 30_000;
/** A prompt whose sender died before it could withdraw it must not surprise anyone later. */
const STALE_MS = 60_000;

/** The Pi that a named worker is. */
export interface Occupant {
  look(): Omit<PaneSighting, "pane" | "process">;
  /** As a plain message, which Pi reads for no command, skill or template. */
  send(prompt: string, task: string): void;
}

export interface Reply {
  text: string;
  stopReason: string;
  errorMessage?: string;
}

interface Duty {
  exchange: string;
  sentAt: number;
  /** Undefined until the prompt has reached the conversation. */
  replies?: Reply[];
  answer?: PaneAnswer;
}

/** Belay inside a named worker. It says how the worker is, takes its prompts, and hands back its reports. */
export class Post {
  readonly worker: NamedWorker;
  readonly #ledger: Ledger;
  readonly #occupant: Occupant;
  readonly #process = markOf(process.pid);
  #duty: Duty | undefined;
  #said: string | undefined;
  #head: number | undefined;

  constructor(ledger: Ledger, id: string, occupant: Occupant) {
    this.worker = observe(ledger, paneStream(id));
    this.#ledger = ledger;
    this.#occupant = occupant;
  }

  /** One process holds a post for good. Another Pi that inherits its environment, or comes too late, has none. */
  get isOurs(): boolean {
    const { stream } = this.worker;
    const holder = this.#ledger.last(stream, "pane.seen")?.payload.process;
    return holder ? digestOf(holder) === digestOf(this.#process) : !this.#ledger.last(stream, "pane.opened");
  }

  tick(): void {
    const [ledger, { stream, role }, duty] = [this.#ledger, this.worker, this.#duty];
    if (duty && !duty.replies && this.#occupant.look().state !== "idle") duty.sentAt = performance.now();
    if (duty && !duty.replies && performance.now() - duty.sentAt > BEGIN_MS)
      duty.answer = { status: "failed", text: "Pi began no work on the prompt. Its pane may say why." };
    if (duty?.answer) this.#answer(duty.exchange, duty.answer);
    this.#announce();

    const head = ledger.head(stream)?.seq;
    if (head === this.#head) return;
    const taken = ledger.transaction(() => this.#take());
    this.#head = head;
    if (taken) this.#occupant.send(composePrompt(role, taken.exchange, taken.task), taken.task);
  }

  hear(prompt: string): void {
    if (this.#duty && prompt.includes(this.#duty.exchange)) this.#duty.replies ??= [];
  }

  note(reply: Reply): void {
    this.#duty?.replies?.push(reply);
  }

  settle(wasAborted: boolean): void {
    const duty = this.#duty;
    if (duty?.replies) duty.answer ??= answerOf(duty.exchange, duty.replies, wasAborted);
  }

  leave(): void {
    const stopped = { status: "stopped", text: "The worker's session ended before it reported." } as const;
    if (this.#duty) this.#answer(this.#duty.exchange, this.#duty.answer ?? stopped);
  }

  #take(): { exchange: string; task: string } | undefined {
    const [ledger, { stream }] = [this.#ledger, this.worker];
    const prompt = waitingPrompt(ledger, stream);
    if (!prompt) return undefined;
    const { exchange } = prompt;
    const { state, problem } = observe(ledger, stream);
    const isStale = Date.now() - (ledger.last(stream, "pane.prompted")?.time ?? 0) > STALE_MS;
    const text = isStale ? "The prompt came too late." : state === "idle" ? problem : `The worker is now ${state}.`;
    if (text) return void ledger.append(stream, "pane.answered", { exchange, status: "not-sent", text });
    ledger.append(stream, "pane.taken", { exchange });
    this.#duty = { exchange, sentAt: performance.now() };
    this.#announce();
    return prompt;
  }

  /** In one step, so that whoever sees the answer also sees that the worker is free. */
  #answer(exchange: string, answer: PaneAnswer): void {
    this.#ledger.transaction(() => {
      this.#ledger.append(this.worker.stream, "pane.answered", { ...answer, exchange });
      this.#duty = undefined;
      this.#announce();
    });
    seal(this.#ledger, this.worker.stream);
  }

  #announce(): void {
    const look = this.#occupant.look();
    const state = this.#duty && look.state === "idle" ? "working" : look.state;
    const pane = MULTIPLEXERS[this.worker.multiplexer as keyof typeof MULTIPLEXERS].here() ?? "";
    const sighting = { ...look, state, pane, process: this.#process };
    if (JSON.stringify(sighting) === this.#said) return;
    this.#ledger.append(this.worker.stream, "pane.seen", sighting);
    this.#said = JSON.stringify(sighting);
  }
}

function answerOf(exchange: string, replies: Reply[], wasAborted: boolean): PaneAnswer {
  const last = replies.at(-1);
  if (wasAborted || last?.stopReason === "aborted") return { status: "stopped", text: "The worker was interrupted." };
  if (last?.stopReason === "error") return { status: "failed", text: `The provider failed: ${last.errorMessage}` };
  // Pi asks again after a failed reply, and the next one starts afresh.
  const said = replies.filter(({ stopReason }) => stopReason !== "error").map(({ text }) => text);
  return findReport(exchange, said.join("\n"));
}
