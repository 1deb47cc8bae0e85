import { setImmediate } from "node:timers/promises";
import { loadConfig } from "../../base/config/index.ts";
import { attemptStream, journeyStream } from "../../base/envelope/index.ts";
import { type Events, hostName, type Ledger, loadHostKey, seal } from "../../base/ledger/index.ts";
import { BelayError, belayVersion, digestOf, explain, pause } from "../../base/system/index.ts";
import { countOf, oneLine } from "../../base/text/index.ts";
import { type Ending, fits, openSigned, Queue, sign } from "../../features/fleet/index.ts";
import { type Attempt, type Conductor, claimCard, type Order, type Watcher } from "../attempt/index.ts";
import { type Dispatcher, type Fleet, Obstacle } from "../journey/index.ts";
import { type Errand, follow, objectionTo } from "./follow.ts";
import type { FleetEnvelope, Reply } from "./messages.ts";
import { withdraw } from "./recall.ts";
import { Remote } from "./remote.ts";
import { isOver, takeIn } from "./take-in.ts";

/** After the policy has expired, a worker still gets this long to save and send its work. */
const GRACE_MS = 30 * 60_000;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** While other workers are busy, one that is set up wrongly is the only one to ask for envelopes. */
const MAX_REFUSALS = { whileIdle: 3, whileBusy: 60 };

type Loss = Events["worker.lost"];

/** Has a journey's attempts run on other hosts. The claims, the board and the policy stay here. */
export class Coordinator implements Dispatcher {
  readonly #ledger: Ledger;
  readonly #fleet: Fleet;
  readonly #queue: Queue;
  readonly #remote: Remote;
  readonly #out = new Set<string>();

  private constructor(ledger: Ledger, fleet: Fleet, queue: Queue, remote: Remote) {
    this.#ledger = ledger;
    this.#fleet = fleet;
    this.#queue = queue;
    this.#remote = remote;
  }

  static async connect(ledger: Ledger, root: string, fleet: Fleet, { onProgress }: Watcher): Promise<Coordinator> {
    if (trustedBy(fleet).length === 0)
      throw new BelayError("No worker is trusted.", "Pass --trust with what `belay key` prints on each of them.");
    const remote = await Remote.of(root, fleet);
    const queue = await Queue.open(fleet.server);
    const message = `No worker is on the queue ${fleet.server.queue} yet. Cards wait for \`belay worker\`.`;
    if (!(await queue.hasWorkers())) onProgress({ kind: "warning", message });
    return new Coordinator(ledger, fleet, queue, remote);
  }

  /** Throws unless the remote takes the base under `refs/belay/`, and lets that ref go again. */
  async preflight(journey: string, base: string, { signal, onProgress }: Watcher): Promise<void> {
    try {
      await this.#remote.offer(journey, base, signal);
      await this.#remote.withdraw(journey);
    } catch (error) {
      signal.throwIfAborted();
      const fix = "The remote must let you make and delete refs under refs/belay/. Name another with --remote.";
      throw new BelayError(`Nothing was started. ${explain(error)}`, fix);
    }
    onProgress({ kind: "note", where: "ready", message: "Temporal, the git remote and disk space are in order." });
  }

  /** Sends envelopes, each a new attempt, until one has a result. It first picks up one that an earlier runner sent. */
  async attempt(order: Order, conductor: Conductor, isLeaving: () => boolean): Promise<Attempt> {
    for (;;) {
      const outcome = await this.#send(order, conductor, isLeaving);
      if ("verdict" in outcome) return outcome;
      await this.#requireAnotherTry(order, conductor, outcome);
    }
  }

  isOut(journey: string, card: string): boolean {
    return envelopeOut(this.#ledger, journey, card) !== undefined;
  }

  async hasRoom(): Promise<void> {
    await setImmediate();
    await this.#remote.inTurn(async () => {});
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#queue.close();
  }

  async #send(order: Order, conductor: Conductor, isLeaving: () => boolean): Promise<Attempt | Loss> {
    const ledger = this.#ledger;
    const earlier = envelopeOut(ledger, order.journey, order.card.id);
    let sent = earlier?.sent;
    const repository = { ...order.repository, head: sent?.base ?? order.repository.head };
    using claim = claimCard(ledger, { ...order, repository, attempt: earlier?.attempt });
    const { attempt } = claim;
    const stream = attemptStream(attempt);
    this.#out.add(attempt);
    try {
      sent ??= await this.#post(order, attempt, conductor);
      const trusted = (): string[] => trustedBy(this.#fleet);
      const errand = { ledger, order: { ...order, repository }, conductor, isLeaving, attempt, sent, trusted };
      const outcome = await this.#read(errand, await follow(this.#queue, errand));
      if (!("verdict" in outcome)) ledger.append(stream, "worker.lost", outcome);
      await this.#close(attempt, conductor, "verdict" in outcome ? "its result was taken in" : "it was given up");
      return outcome;
    } catch (error) {
      if (isLeaving()) throw error;
      await this.#close(attempt, conductor, "it met an error");
      if (sent) await this.#queue.cancel(attempt);
      throw error;
    } finally {
      this.#out.delete(attempt);
      seal(ledger, stream);
    }
  }

  async #post(order: Order, attempt: string, conductor: Conductor): Promise<Events["envelope.sent"]> {
    const { repository, cutOff: _, card, ...rest } = order;
    const envelope: FleetEnvelope = {
      ...{ ...rest, version: belayVersion(), attempt, url: this.#fleet.url, base: repository.head },
      // The worker has only the base, and not an earlier attempt's commit.
      card: { ...card, earlier: card.earlier && { ...card.earlier, commit: null } },
      workers: trustedBy(this.#fleet).map(hostName),
      // What is allowed is the worker's to say. Examples were checked here, and may name this host's paths.
      rules: loadConfig(repository.root).rules.flatMap(({ examples: _, ...rule }) =>
        rule.verdict === "allow" ? [] : rule,
      ),
    };
    if (!fits(envelope)) throw new Obstacle("The card is larger than the 2 MB that Temporal carries.");
    const signed = sign(loadHostKey(this.#ledger.folder), "envelope", envelope);
    const sent = {
      journey: order.journey,
      digest: digestOf(signed),
      base: repository.head,
      expires: order.policy.expires,
    };
    await this.#remote.offer(attempt, sent.base, conductor.signal);
    this.#ledger.append(attemptStream(attempt), "envelope.sent", sent);
    await this.#queue.send(attempt, signed, {
      lostAfterMs: loadConfig().fleet.lostAfter,
      lastsMs: sent.expires - Date.now() + GRACE_MS,
      isWanted: () => !objectionTo(conductor),
    });
    return sent;
  }

  async #read(errand: Errand, ending: Ending): Promise<Attempt | Loss> {
    if ("lost" in ending) return { reason: ending.lost, refused: false };
    if ("wasWithdrawn" in ending) return { reason: "It was called off before a worker had it.", refused: true };
    const opened = openSigned<Reply>("result", ending.reply);
    if (!opened) return { reason: "The answer is not signed, or was changed.", refused: true };
    const { key, host, value: reply } = opened;
    const said = `${host}: ${reply.kind === "result" ? "Its key is not trusted." : oneLine(String(reply.reason), 1000)}`;
    if (reply.kind === "refused" || !errand.trusted().includes(key))
      return { reason: `Refused by the worker ${said}`, refused: true };
    if (reply.kind === "result")
      return takeIn(errand, this.#remote, host, reply).catch((error) => {
        throw new BelayError(`The result could not be taken in: ${explain(error)}`, whereWorkIs(host));
      });
    if (reply.kind === "lost") return { reason: `Given up by the worker ${said}`, refused: false };
    throw new BelayError(`An error on the worker ${said}`, whereWorkIs(host));
  }

  async #close(attempt: string, { onProgress }: Watcher, reason: string): Promise<void> {
    await withdraw(this.#ledger, this.#remote, attempt, reason).catch((error) => {
      onProgress({ kind: "warning", message: `refs/belay/${attempt} may stay on the remote. ${explain(error)}` });
    });
  }

  async #requireAnotherTry(order: Order, conductor: Conductor, { reason, refused }: Loss): Promise<void> {
    const ledger = this.#ledger;
    const objection = objectionTo(conductor);
    if (objection) throw new Obstacle(objection);
    const losses = attemptsAt(ledger, order.journey, order.card.id).flatMap((each) =>
      ledger.read(attemptStream(each), "worker.lost"),
    );
    const alike = losses.filter(({ payload }) => payload.refused === refused).length;
    const isBusy = [...this.#out].some((each) => ledger.last(attemptStream(each), "worker.heard"));
    if (refused && alike >= MAX_REFUSALS[isBusy ? "whileBusy" : "whileIdle"]) throw new BelayError(reason);
    if (!refused && alike > order.policy.replacements)
      throw new Obstacle(`${reason} The card has had its ${countOf(order.policy.replacements, "replacement")}.`);
    conductor.onProgress({ kind: "note", where: "fleet", message: `gets a new envelope. ${reason}` });
    if (!refused) return;
    const { signal } = conductor;
    await pause(Math.min(FIRST_WAIT_MS * 2 ** alike, LONGEST_WAIT_MS), signal);
    if (signal.aborted) throw new Obstacle(explain(signal.reason));
  }
}

function whereWorkIs(host: string): string {
  return `Any work is on a branch in the mirror of the worker ${host}.`;
}

/** Read afresh each time, so that a worker can join, or lose its standing, in the middle of a journey. */
function trustedBy({ workers }: Fleet): string[] {
  return [...workers, ...loadConfig().fleet.workers];
}

function envelopeOut(ledger: Ledger, journey: string, card: string): Pick<Errand, "attempt" | "sent"> | undefined {
  const attempt = attemptsAt(ledger, journey, card).at(-1);
  if (!attempt || isOver(ledger, attempt)) return undefined;
  const sent = ledger.last(attemptStream(attempt), "envelope.sent")?.payload;
  return sent && { attempt, sent };
}

function attemptsAt(ledger: Ledger, journey: string, card: string): string[] {
  const steps = ledger.read(journeyStream(journey), "step.started");
  return [...new Set(steps.flatMap(({ payload }) => (payload.card === card ? payload.attempt : [])))];
}
