import { type Person, requestApproval } from "../../base/approval/index.ts";
import { attemptStream, envelopeSpender, issueEnvelope } from "../../base/envelope/index.ts";
import { createBranch } from "../../base/git/index.ts";
import { type Ledger, seal } from "../../base/ledger/index.ts";
import { issueReceipt } from "../../base/receipt/index.ts";
import { BelayError, digestOf, explain } from "../../base/system/index.ts";
import { clip, oneLine } from "../../base/text/index.ts";
import { fileChange } from "../../features/verification/index.ts";
import { findPi, Worker } from "../placements/index.ts";
import { boardStream, branchOf, claimNewCard } from "./card.ts";
import { Clone } from "./clone.ts";
import { type Order, questionFor, withDeadline } from "./order.ts";
import type { Watcher } from "./progress.ts";
import { type Finding, type Work, workInRounds } from "./rounds.ts";
import { newId, Workbench } from "./workbench.ts";

const MAX_REPORT_LENGTH = 20_000;

export interface Attempt extends Finding {
  attempt: string;
  card: string;
  task: string;
  base: string;
  /** Both are null if nothing changed. */
  branch: string | null;
  commit: string | null;
  plan: Order["plan"];
  model: string;
  turns: number;
  costUsd: number;
  ms: number;
  /** The worker's last message: its own claim, which counts for nothing. */
  report: string;
  /** The calls that the guard refused. */
  refusals: string[];
  receipt: string;
}

/**
 * The path of every unattended task: card, claim, envelope, private clone, worker, commit, verification and signed
 * receipt. There is no attempt if the person says no. It throws if it cannot start, or cannot save the work, and
 * then says where the work is.
 */
export async function runAttempt(
  ledger: Ledger,
  order: Order,
  person: Person,
  watcher: Watcher,
): Promise<Attempt | undefined> {
  const { repository, plan, limits, task } = order;
  const id = newId();
  const stream = attemptStream(id);
  await using cleanUp = new CleanUp();
  findPi();
  cleanUp.add(() => seal(ledger, stream));
  const approval = await requestApproval(ledger, stream, person, { question: questionFor(order), subject: order });
  if (approval.outcome !== "approved") return undefined;

  const started = performance.now();
  const watch = { ...watcher, signal: withDeadline(watcher.signal, limits) };
  const bench = await Workbench.open({
    ...order,
    ...watch,
    id,
    record: (command) => ledger.append(stream, "command.finished", command),
  });
  let unsaved = false;
  cleanUp.add(() => bench.close({ keep: unsaved }));

  const card = await claimNewCard(ledger, repository, task, id);
  cleanUp.add(() => release(ledger, order, card, id));
  const env = issueEnvelope(ledger, {
    attempt: id,
    card,
    cardDigest: digestOf({ task, plan }),
    repository: repository.root,
    base: repository.head,
    ...plan,
    limits,
    expires: Date.now() + limits.maxTimeMs,
    places: bench.placesAt("worker"),
  });
  const clone = await Clone.create(bench);
  const worker = new Worker({
    ...order,
    cwd: clone.folder,
    name: card,
    env,
    signal: watch.signal,
    onActivity: watch.onProgress,
  });
  cleanUp.add(() => worker.stop());
  const session = await guardedSession(ledger, id, worker);

  unsaved = true;
  const message = `${oneLine(ledger.redact(task), 72)}\n\nBelay-Card: ${card}\nBelay-Attempt: ${id}\n`;
  const work = await workInRounds({
    ...watch,
    order,
    bench,
    clone,
    worker,
    message,
    record: (stop) => ledger.append(stream, "worker.stopped", stop),
  });
  await worker.stop();
  const delivery = await deliver(bench, clone, work, card, message);
  unsaved = false;

  const summary: Omit<Attempt, "receipt"> = {
    attempt: id,
    card,
    task,
    base: repository.head,
    ...work.finding,
    ...delivery,
    plan,
    model: worker.model,
    turns: worker.turns,
    costUsd: Number(worker.costUsd.toFixed(6)),
    ms: Math.round(performance.now() - started),
    report: clip(worker.report, MAX_REPORT_LENGTH),
    refusals: ledger
      .read(session, "call.refused")
      .map(({ payload }) => oneLine(payload.reason.split("\n")[0] ?? "", 300)),
  };
  return sign(ledger, summary, session);
}

/** The stream of the worker's session. The worker gets no task until Belay, inside it, has spent the envelope. */
async function guardedSession(ledger: Ledger, attempt: string, worker: Worker): Promise<string> {
  const session = `session:${await worker.ready()}`;
  if (envelopeSpender(ledger, attempt) === session && ledger.head(session)) return session;
  throw new BelayError(`Belay did not start inside the worker. ${worker.notice ?? ""}`.trim());
}

/** Brings the work, whole or partial, to a new branch in the person's repository. */
async function deliver(
  bench: Workbench,
  clone: Clone,
  work: Work,
  card: string,
  message: string,
): Promise<Pick<Attempt, "branch" | "commit" | "files">> {
  const { store } = bench;
  try {
    const commit = work.commit ?? (await clone.commit(message));
    const files = (await store.changes(commit)).map(fileChange);
    if (files.length === 0) return { branch: null, commit: null, files };
    await store.deliver(commit);
    return { branch: await createBranch(store.source, branchOf(card), commit), commit, files };
  } catch (error) {
    throw new BelayError(
      `The work could not be saved to a branch: ${explain(error)}`,
      `The worker's files are kept in ${clone.folder}`,
    );
  }
}

function sign(ledger: Ledger, summary: Omit<Attempt, "receipt">, session: string): Attempt {
  const { attempt, branch, commit } = summary;
  const stream = attemptStream(attempt);
  try {
    if (branch && commit) ledger.append(stream, "branch.created", { branch, commit });
    const receipt = issueReceipt(ledger, attempt, [stream, session], summary);
    return { ...JSON.parse(ledger.redactedJson(summary)), branch, receipt };
  } catch (error) {
    const where = branch
      ? `The work is on the branch ${branch}, and does not count as verified.`
      : "The worker had changed nothing.";
    throw new BelayError(`No receipt could be signed: ${explain(error)}`, where);
  }
}

function release(ledger: Ledger, { repository }: Order, card: string, attempt: string): void {
  ledger.append(boardStream(repository), "card.released", { card, attempt });
  seal(ledger, boardStream(repository));
}

/** Runs its steps last to first. A step that fails must not hide the attempt's result, or the error that ended it. */
class CleanUp {
  readonly #steps: (() => unknown)[] = [];

  add(step: () => unknown): void {
    this.#steps.unshift(step);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const step of this.#steps)
      await Promise.resolve()
        .then(step)
        .catch(() => {});
  }
}
