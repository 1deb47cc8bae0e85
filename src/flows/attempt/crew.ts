import {
  attemptStream,
  checkEnvelope,
  envelopeSpender,
  issueEnvelope,
  pausedUntil,
  pauseQueue,
  spentBy,
  waitForQueue,
} from "../../base/envelope/index.ts";
import type { Envelope } from "../../base/ledger/index.ts";
import { BelayError, markOf } from "../../base/system/index.ts";
import { countOf, formatCost, isSameName, oneLine } from "../../base/text/index.ts";
import { type Countdown, type Dialog, type Meter, type Stop, Worker } from "../placements/index.ts";
import { roleFile, type SharedEnvelope } from "./envelope.ts";
import type { Conductor, Order } from "./order.ts";
import { AFTER_OUTAGE } from "./prompts.ts";
import type { Workbench } from "./workbench.ts";

const MAX_STARTS = 3;
/** Where the provider does not say how long to wait, each wait is twice the one before. */
const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 10 * 60_000;

/** The workers of one attempt, one after another. They share its role, its model and its limits. */
export class Crew implements Meter {
  model = "";
  turns = 0;
  costUsd = 0;
  /** The stream of each worker's session. */
  readonly sessions: string[] = [];
  readonly maxSilenceMs: number;
  readonly #envelope: SharedEnvelope;
  readonly #order: Order;
  readonly #bench: Workbench;
  readonly #conductor: Conductor;
  #current: { worker: Worker; envelope: Envelope } | undefined;
  #outages = 0;
  #reportedUsd = 0;

  constructor(envelope: SharedEnvelope, order: Order, bench: Workbench, conductor: Conductor) {
    this.#envelope = envelope;
    this.#order = order;
    this.#bench = bench;
    this.#conductor = conductor;
    this.maxSilenceMs = order.policy.limits.maxSilenceMs;
  }

  /** The last message of the newest worker. */
  get report(): string {
    return this.#current?.worker.report ?? "";
  }

  /** Starts the next worker. It gets no task until Belay, inside it, has spent its envelope. */
  async hire(isReplacement: boolean, tries = MAX_STARTS): Promise<void> {
    const { ledger, stream } = this.#bench;
    if (this.#current) await this.stop();
    const { worker, envelope } = this.#start(isReplacement);
    this.#current = { worker, envelope };
    let session: string;
    try {
      session = `session:${await worker.ready()}`;
    } catch (error) {
      this.#bench.watcher.signal.throwIfAborted();
      if (worker.wasKilled && tries > 1) return this.hire(isReplacement, tries - 1);
      throw error;
    }
    if (envelopeSpender(ledger, envelope) !== session || !ledger.head(session) || worker.notice?.startsWith("Belay"))
      throw new BelayError(`Belay did not start inside the worker. ${worker.notice ?? ""}`.trim());
    this.model = worker.model;
    this.sessions.push(session);
    ledger.append(stream, "worker.started", {
      session,
      model: this.model,
      role: envelope.role,
      process: markOf(worker.pid),
    });
  }

  /** Sends a message once. Through an outage the same worker waits with the whole queue, and then goes on. */
  async work(prompt: string): Promise<Stop> {
    const { ledger, watcher } = this.#bench;
    const { journey } = this.#order;
    for (let message = prompt; ; message = AFTER_OUTAGE) {
      await waitForQueue(ledger, journey, watcher.signal);
      watcher.signal.throwIfAborted();
      const limit = this.exhausted();
      if (limit) return { cause: "limit", reason: limit };
      const stop = await this.confirm().work(message, this);
      if (stop.cause === "settled") return stop;
      const reason = oneLine(ledger.redact(stop.reason), 500);
      if (stop.cause === "shut-out") this.#conductor.halt(reason);
      if (stop.cause !== "outage") return { ...stop, reason };
      const wait = Math.min(FIRST_WAIT_MS * 2 ** this.#outages++, LONGEST_WAIT_MS);
      if (pausedUntil(ledger, journey) < Date.now()) pauseQueue(ledger, journey, wait, reason);
    }
  }

  /** Throws unless the worker's envelope still holds, and the card is still as it was approved. */
  confirm(): Worker {
    if (!this.#current) throw new Error("No worker was hired.");
    checkEnvelope(this.#bench.ledger, this.#current.envelope);
    this.#conductor.confirmCard();
    return this.#current.worker;
  }

  /** Waits for the person, for a time that counts against no limit. */
  async asking<T>(question: Promise<T>): Promise<T> {
    this.#bench.questions++;
    return question.finally(() => this.#bench.questions--);
  }

  countDown(ms: number, onEnd: () => void): Countdown {
    return this.#bench.countDown(ms, onEnd);
  }

  count(turns: number, costUsd: number): void {
    this.turns += turns;
    this.#reportedUsd += costUsd;
    this.#raiseCost(this.#reportedUsd);
    if (turns > 0) this.#outages = 0;
  }

  exhausted(): string | undefined {
    const { maxTurns, maxCostUsd } = this.#order.policy.limits;
    this.#readCost();
    if (this.turns >= maxTurns) return `The worker reached its limit of ${countOf(maxTurns, "turn")} (--max-turns).`;
    if (this.costUsd >= maxCostUsd) return `The card reached its cost limit of ${formatCost(maxCostUsd)}.`;
    return this.#conductor.exhausted();
  }

  async stop(): Promise<void> {
    await this.#current?.worker.stop();
    this.#readCost();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  /** Pi reports a delegate's cost only if it returns. The ledger has it after each request. */
  #readCost(): void {
    this.#raiseCost(spentBy(this.#bench.ledger, this.sessions));
  }

  #raiseCost(usd: number): void {
    if (usd <= this.costUsd) return;
    this.#conductor.spend(usd - this.costUsd);
    this.costUsd = usd;
  }

  #start(isReplacement: boolean): { worker: Worker; envelope: Envelope } {
    const [bench, { card, policy }, { attendant }] = [this.#bench, this.#order, this.#conductor];
    const envelope = {
      ...this.#envelope,
      worker: (this.#current?.envelope.worker ?? 0) + 1,
      board: this.#conductor.confirmCard(),
      isReplacement,
    };
    const member = policy.cast.find(({ role }) => isSameName(role, card.role));
    const { cutOff } = this.#order;
    const before = cutOff && bench.ledger.last(attemptStream(cutOff.attempt), "worker.started");
    const relay = (dialog: Dialog): Dialog => ({ ...dialog, title: `${card.id}: ${dialog.title}` });
    const worker = new Worker({
      ...bench.watcher,
      placement: bench.placement,
      cwd: envelope.places.workspace,
      name: card.id,
      env: issueEnvelope(bench.ledger, envelope),
      role: roleFile(card.role),
      model: this.model || (member?.model ?? before?.payload.model),
      thinking: member?.thinking,
      onDialog: attendant && ((dialog) => this.asking(attendant.relay(relay(dialog), bench.watcher.signal))),
    });
    return { worker, envelope };
  }
}
