import type { Discard, Restaging } from "../../base/effects/index.ts";
import { isInside } from "../../base/system/index.ts";
import type { Change } from "./repository.ts";

/** The parts of a change that a discard would take, given what the call has done to the index before it. */
export function inReach({ what, after = [] }: Discard, change: Change): string[] {
  const { path, state } = change;
  const touched = (...kinds: Restaging["did"][]): string[] =>
    after
      .filter((each) => kinds.includes(each.did) && (isInside(path, each.path) || isInside(each.path, path)))
      .map((each) => (isInside(path, each.path) ? path : each.path));
  if (state === "tracked") {
    if (what === "changes") return [path];
    if (what === "staged") return change.staged ? [path] : touched("add", "add-tracked", "add-ignored");
    if (what === "edits") return touched("unstage");
    // A file that only the index has becomes untracked when it is unstaged.
    return /^0+$/.test(change.committed ?? "") ? touched("untrack", "unstage") : touched("untrack");
  }
  if (what === state) return [path];
  if (what !== "changes" && what !== "staged") return [];
  return state === "ignored" ? touched("add-ignored") : touched("add", "add-ignored");
}
