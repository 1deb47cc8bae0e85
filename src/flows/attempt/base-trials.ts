import { digestOf } from "../../base/system/index.ts";
import { type BaseTrial, type Checkout, type Trial, tryBase } from "../../features/verification/index.ts";
import { obstacleIn } from "./finding.ts";
import type { Workbench } from "./workbench.ts";

const MAX_KEPT = 8;

/** How each base fared under each plan, so that cards which share both try it only once. */
export class BaseTrials {
  readonly #known = new Map<string, { trial: BaseTrial; stream: string }>();

  async of(bench: Workbench, inspect?: (checkout: Checkout) => Promise<void>): Promise<BaseTrial> {
    const key = keyOf(bench, bench.store.source.head);
    const known = this.#known.get(key);
    if (known) bench.ledger.append(bench.stream, "base.reused", { stream: known.stream });
    const { trial, stream } = known ?? { trial: await tryBase(bench, inspect), stream: bench.stream };
    this.#keep(key, trial, stream);
    return trial;
  }

  /** For a commit whose files were just tried, and that will be the base of a merge. */
  add(bench: Workbench, commit: string, trial: Trial): void {
    this.#keep(keyOf(bench, commit), { ...trial, byProducts: [] }, bench.stream);
  }

  #keep(key: string, trial: BaseTrial, stream: string): void {
    this.#known.delete(key);
    // A set-up that failed may have met a passing fault of the network.
    if (!obstacleIn(trial)) this.#known.set(key, { trial, stream });
    for (const old of [...this.#known.keys()].slice(0, -MAX_KEPT)) this.#known.delete(old);
  }
}

function keyOf({ plan, placement }: Workbench, commit: string): string {
  return digestOf([commit, plan.setup, plan.checks, placement.contained, placement.vm ?? null]);
}
