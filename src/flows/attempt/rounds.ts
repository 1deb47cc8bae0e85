import type { Events } from "../../base/ledger/index.ts";
import { explain } from "../../base/system/index.ts";
import { clip, oneLine } from "../../base/text/index.ts";
import {
  type CommandResult,
  exited,
  tryBase,
  type Verification,
  verifyCommit,
} from "../../features/verification/index.ts";
import type { Worker } from "../placements/index.ts";
import type { Clone } from "./clone.ts";
import type { Order } from "./order.ts";
import type { Watcher } from "./progress.ts";
import { repairPrompt, taskPrompt } from "./prompts.ts";
import type { Workbench } from "./workbench.ts";

/** A verification, or why there is none. */
export type Finding = Omit<Verification, "verdict"> & { verdict: Verification["verdict"] | "blocked" };

export interface Crew extends Watcher {
  order: Order;
  bench: Workbench;
  clone: Clone;
  worker: Worker;
  /** The message of the commit that holds what the worker left. */
  message: string;
  record(stop: Events["worker.stopped"]): void;
}

export interface Work {
  finding: Finding;
  /** The commit that `finding` is about. Absent if the worker was stopped, and what it left is not yet committed. */
  commit?: string;
}

export function unverified(verdict: Finding["verdict"], reason: string): Finding {
  return { verdict, reasons: [reason], files: [], checks: null, failing: [] };
}

export function setupFails(command: CommandResult): Finding {
  return { ...unverified("blocked", `Set-up fails on the base: ${exited(command)}.`), failing: [command] };
}

/** Tries the base, then lets the worker work. Failing checks go back to it until they pass or its repairs are used. */
export async function workInRounds({
  order,
  bench,
  clone,
  worker,
  message,
  signal,
  onProgress,
  record,
}: Crew): Promise<Work> {
  const { head } = order.repository;
  let commit: string | undefined = head;
  try {
    const base = await tryBase(bench);
    const failedSetup = base.failedSetup ?? (await clone.setUp());
    if (failedSetup) return { commit, finding: setupFails(failedSetup) };

    let prompt = taskPrompt(order.task, order.plan);
    for (let round = 1; ; round++) {
      onProgress({ kind: "working", model: worker.model, round });
      commit = undefined;
      const stop = await worker.work(prompt);
      record({
        round,
        cause: stop.cause === "settled" ? stop.cause : clip(stop.reason, 500),
        turns: worker.turns,
        costUsd: worker.costUsd,
      });
      if (stop.cause !== "settled")
        return { finding: unverified(stop.cause === "limit" ? "blocked" : "failed", oneLine(stop.reason, 500)) };

      commit = await clone.commit(message);
      const finding = await verifyCommit(bench, base, commit);
      if (finding.failing.length === 0 || round > order.repairs) return { commit, finding };
      if (worker.exhausted)
        return { commit, finding: { ...finding, verdict: "blocked", reasons: [worker.exhausted, ...finding.reasons] } };
      prompt = repairPrompt(finding);
    }
  } catch (error) {
    return { commit, finding: unverified("blocked", oneLine(explain(signal.aborted ? signal.reason : error), 500)) };
  }
}
