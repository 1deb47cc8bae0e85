import type { Effect } from "../../base/effects/index.ts";
import type { Places } from "../../base/places/index.ts";
import { followReflog } from "./reflog.ts";

/** Whether every change to a file since git stored `blob` for it was the agent's. */
export type Ownership = (path: string, blob: string) => boolean;

/** The reverts and stashes that this session's calls have made, by their ids. */
export class MadeCommits {
  /** Git reverts only with nothing staged, so these hold nobody's work. */
  readonly reverts = new Set<string>();
  /** For each stash, whose the files were when it was made. */
  readonly stashes = new Map<string, Ownership>();
  readonly #gitFolders: string[];
  readonly #running = new WeakMap<Effect[], () => void>();

  constructor({ gitFolders }: Places) {
    this.#gitFolders = gitFolders;
  }

  /** `ownership` is given for a call that stashes. */
  starting(effects: Effect[], ownership: Ownership | undefined): void {
    const restores = effects.filter((effect) => effect.kind === "run" && effect.restores).length;
    if (restores === 0) return;
    const heads = followReflog(`${this.#gitFolders[0]}/logs/HEAD`);
    const stashes = followReflog(`${this.#gitFolders.at(-1)}/logs/refs/stash`);
    this.#running.set(effects, () => {
      for (const { id, message } of heads()) if (message.startsWith("revert: ")) this.reverts.add(id);
      // Another git command of the call may have brought the person's work into the tree first.
      if (ownership && restores === 1) for (const { id } of stashes()) this.stashes.set(id, ownership);
    });
  }

  ran(effects: Effect[]): void {
    this.#running.get(effects)?.();
    this.#running.delete(effects);
  }
}
