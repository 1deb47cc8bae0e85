import { attemptStream } from "../../base/envelope/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { issueReceipt } from "../../base/receipt/index.ts";
import { BelayError, explain } from "../../base/system/index.ts";
import { clip, firstLine, oneLine } from "../../base/text/index.ts";
import { type Plan, verifyCommit } from "../../features/verification/index.ts";
import { claimCard } from "./claim.ts";
import { Clone } from "./clone.ts";
import { Crew } from "./crew.ts";
import { type Delivery, deliver } from "./delivery.ts";
import { envelopeFor, hostsOf } from "./envelope.ts";
import type { Finding } from "./finding.ts";
import type { Conductor, Order } from "./order.ts";
import { inRounds, type Job, letWorkerWork } from "./rounds.ts";
import { Workbench } from "./workbench.ts";

const MAX_REPORT_LENGTH = 20_000;

export interface Attempt extends Finding, Delivery {
  attempt: string;
  journey: string;
  card: string;
  cardDigest: string;
  task: string;
  base: string;
  plan: Plan;
  placement: string;
  role: string;
  model: string;
  turns: number;
  costUsd: number;
  ms: number;
  /** The worker's last message: its own claim, which counts for nothing. */
  report: string;
  /** The calls that the guard refused. */
  refusals: string[];
  /** If it ran on another host: that host, and the digest of the receipt that it signed. */
  worker?: { host: string; receipt: string };
  receipt: string;
}

/** The path of every unattended task. It throws if it cannot start, or cannot save the work, and then says where that is. */
export async function runAttempt(ledger: Ledger, order: Order, conductor: Conductor): Promise<Attempt> {
  using claim = claimCard(ledger, order);
  await using bench = await openBench(ledger, claim.attempt, order, conductor);
  const envelope = envelopeFor(order, bench, conductor);
  const clone = await Clone.create(bench, order.card);
  await using crew = new Crew(envelope, order, bench, conductor);
  const job = { order, conductor, bench, clone, crew };

  const work = await inRounds(job, async (round) => {
    const stopped = await letWorkerWork(job, round);
    if (stopped) return { finding: stopped };
    const commit = await clone.commit();
    return { commit, finding: await verifyCommit(bench, round.base, commit) };
  });

  const delivery = await deliver(job, work, envelope.branch);
  return signReceipt(job, takenIn(crew, work.finding), delivery);
}

function openBench(ledger: Ledger, id: string, order: Order, conductor: Conductor): Promise<Workbench> {
  const { repository, isProvisional, card, policy } = order;
  const { limits, placement } = policy;
  const ground = { repository, isProvisional, plan: card.plan, hosts: hostsOf(order), limits, placement };
  return Workbench.open({ ...ground, ...conductor, ledger, id, stream: attemptStream(id) });
}

function signReceipt(job: Job, finding: Finding, delivery: Delivery): Attempt {
  const { order, bench, crew } = job;
  const { ledger, id, stream } = bench;
  const { branch, commit } = delivery;
  const summary: Omit<Attempt, "receipt"> = {
    attempt: id,
    journey: order.journey,
    card: order.card.id,
    cardDigest: order.card.digest,
    task: order.card.task,
    ...finding,
    ...delivery,
    base: order.repository.head,
    plan: bench.plan,
    placement: order.policy.placement,
    role: order.card.role,
    model: crew.model,
    turns: crew.turns,
    costUsd: Number(crew.costUsd.toFixed(6)),
    ms: Math.round(performance.now() - bench.started),
    report: clip(ledger.redact(crew.report), MAX_REPORT_LENGTH),
    refusals: crew.sessions
      .flatMap((session) => ledger.read(session, "call.refused"))
      .map(({ payload }) => oneLine(firstLine(payload.reason), 300)),
  };
  try {
    ledger.transaction(() => {
      if (branch && commit) ledger.append(stream, "branch.created", { branch, commit });
      ledger.append(stream, "attempt.finished", summary);
    });
    return { ...issueReceipt(ledger, id, [stream, ...crew.sessions], summary), branch };
  } catch (error) {
    const where = branch
      ? `The work is on the branch ${branch}, and does not count as verified.`
      : "No branch was made.";
    throw new BelayError(`No receipt could be signed: ${explain(error)}`, where);
  }
}

/** A result counts only while its envelope holds. The work itself is kept either way. */
function takenIn(crew: Crew, finding: Finding): Finding {
  try {
    if (finding.verdict !== "blocked") crew.confirm();
    return finding;
  } catch (error) {
    return { ...finding, verdict: "blocked", reasons: [oneLine(firstLine(explain(error)), 500)] };
  }
}
