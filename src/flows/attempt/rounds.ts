import { oneLine } from "../../base/text/index.ts";
import { tryBase, verifyCommit } from "../../features/verification/index.ts";
import type { Worker } from "../placements/index.ts";
import type { Clone } from "./clone.ts";
import { cutShort, type Finding, obstacleIn, unverified } from "./finding.ts";
import type { Order } from "./order.ts";
import { repairPrompt, taskPrompt } from "./prompts.ts";
import type { Workbench } from "./workbench.ts";

export interface Work {
  finding: Finding;
  /** The commit that `finding` is about. Absent if the worker was stopped, and what it left is not yet committed. */
  commit?: string;
}

/** Tries the base, then lets the worker work. Failing checks go back to it until they pass or its repairs are used. */
export async function workInRounds(order: Order, bench: Workbench, clone: Clone, worker: Worker): Promise<Work> {
  let commit: string | undefined = order.repository.head;
  try {
    const base = await tryBase(bench);
    const obstacle = obstacleIn(base) ?? obstacleIn({ failedSetup: await clone.setUp(base.byProducts), checks: [] });
    if (obstacle) return { commit, finding: obstacle };

    let prompt = taskPrompt(order.task, order.plan);
    for (let round = 1; ; round++) {
      bench.watcher.onProgress({ kind: "working", model: worker.model, round });
      commit = undefined;
      const stop = await worker.work(prompt);
      const cause = stop.cause === "settled" ? stop.cause : oneLine(bench.ledger.redact(stop.reason), 500);
      bench.ledger.append(bench.stream, "worker.stopped", {
        round,
        cause,
        turns: worker.turns,
        costUsd: worker.costUsd,
      });
      if (stop.cause !== "settled")
        return { finding: unverified(stop.cause === "limit" ? "blocked" : "failed", cause) };

      commit = await clone.commit();
      const finding = await verifyCommit(bench, base, commit);
      if (finding.failing.length === 0 || round > order.repairs) return { commit, finding };
      const limit = worker.exhausted;
      if (limit) return { commit, finding: { ...finding, verdict: "blocked", reasons: [limit, ...finding.reasons] } };
      prompt = repairPrompt(finding);
    }
  } catch (error) {
    return { commit, finding: cutShort(bench, error) };
  }
}
