import { attemptStream } from "../../base/envelope/index.ts";
import { explain, removeTree } from "../../base/system/index.ts";
import type { BaseTrial } from "../../features/verification/index.ts";
import type { Stop } from "../placements/index.ts";
import type { Clone } from "./clone.ts";
import type { Crew } from "./crew.ts";
import { cutShort, type Finding, obstacleIn, unverified } from "./finding.ts";
import type { Conductor, Order } from "./order.ts";
import { repairPrompt, taskPrompt } from "./prompts.ts";
import { replaceWorker, survey, takeOver } from "./replacement.ts";
import { attemptFolder, type Workbench } from "./workbench.ts";

export interface Job {
  order: Order;
  conductor: Conductor;
  bench: Workbench;
  clone: Clone;
  crew: Crew;
}

export interface Work {
  finding: Finding;
  /** The commit that `finding` is about. Absent if the worker was stopped, and what it left is not yet committed. */
  commit?: string;
}

interface Round {
  number: number;
  base: BaseTrial;
  /** How the round before it failed. */
  toRepair: Finding | undefined;
}

/** Plays rounds until the checks pass or the repairs are used. Throws only if the worker or the placement cannot start. */
export async function inRounds(job: Job, play: (round: Round) => Promise<Work>): Promise<Work> {
  const { order, bench, crew } = job;
  const base = await prepare(job);
  if ("verdict" in base) {
    const left = order.cutOff ? [whereLeft(order.cutOff)] : [];
    return { commit: order.repository.head, finding: { ...base, reasons: [...base.reasons, ...left] } };
  }
  let toRepair: Finding | undefined;
  for (let number = 1; ; number++) {
    const work = await play({ number, base, toRepair }).catch((error): Work => ({ finding: cutShort(bench, error) }));
    const { finding } = work;
    if (finding.failing.length === 0 || number > order.policy.repairs) return work;
    const limit = crew.exhausted();
    if (limit) return { ...work, finding: { ...finding, verdict: "blocked", reasons: [limit, ...finding.reasons] } };
    toRepair = finding;
  }
}

/** Tries the base and sets the clone up while the worker starts. */
async function prepare({ order, conductor, bench, clone, crew }: Job): Promise<BaseTrial | Finding> {
  if (bench.obstacle) return unverified("blocked", bench.obstacle);
  async function setUp(): Promise<BaseTrial | Finding> {
    const base = await conductor.bases.of(bench);
    return obstacleIn(base) ?? obstacleIn({ failedSetup: await clone.setUp(base.byProducts), checks: [] }) ?? base;
  }
  const ground = setUp().catch((error) => cutShort(bench, error));
  try {
    await Promise.all([crew.hire(order.cutOff !== undefined), bench.ready]);
  } catch (error) {
    const wasStopped = bench.watcher.signal.aborted;
    bench.abort(error);
    await ground;
    if (!wasStopped) throw error;
    return cutShort(bench, error);
  }
  return ground;
}

/** Lets the worker work until it settles, replacing it if it gets stuck. Returns why it was stopped, if it was. */
export async function letWorkerWork(job: Job, { number: round, toRepair }: Round): Promise<Finding | undefined> {
  const { bench, crew } = job;
  bench.watcher.onProgress({ kind: "working", model: crew.model, round });
  let stop = await (toRepair ? crew.work(repairPrompt(toRepair)) : begin(job));
  while (stop.cause === "stuck") stop = await replaceWorker(job, stop.reason);
  const cause = stop.cause === "settled" ? stop.cause : stop.reason;
  bench.ledger.append(bench.stream, "worker.stopped", { round, cause, turns: crew.turns, costUsd: crew.costUsd });
  return stop.cause === "settled" ? undefined : unverified(stop.cause === "limit" ? "blocked" : "failed", cause);
}

/** A task goes to one worker only. After a crash, the next one takes over from it. */
async function begin(job: Job): Promise<Stop> {
  const { order, conductor, bench, clone, crew } = job;
  const { ledger, stream } = bench;
  const { cutOff } = order;
  if (!cutOff) {
    ledger.append(stream, "task.sent", {});
    return crew.work(taskPrompt(order.card, conductor.attendant !== undefined));
  }
  const { attempt, saved } = cutOff;
  const problem = await (saved ? clone.resetTo(saved) : clone.inherit(attempt)).catch(explain);
  ledger.append(stream, "task.sent", { after: attempt });
  if (problem) bench.watcher.onProgress({ kind: "warning", message: `${whereLeft(cutOff)} ${problem}` });
  else if (!saved) await removeTree(attemptFolder(attempt));
  const session = ledger.last(attemptStream(attempt), "worker.started")?.payload.session;
  return takeOver(job, "Its runner was cut off.", session, await survey(job));
}

function whereLeft({ attempt, saved }: NonNullable<Order["cutOff"]>): string {
  return `Some work of the attempt that was cut off stays in ${saved ?? attemptFolder(attempt)}.`;
}
