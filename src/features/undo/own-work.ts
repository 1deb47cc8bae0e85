import { fromRaw } from "../../base/disk/index.ts";
import type { Change } from "./changes.ts";
import type { Checkpoint } from "./store.ts";

/** When a call ran. */
export interface Period {
  from: number;
  to: number;
}

/** What Belay itself did while a call ran. `git` is the git folder that holds the ref. */
export interface OwnWork {
  wroteFile(path: string, call: Period): boolean;
  madeRef(git: string, name: string, commit: unknown, call: Period): boolean;
  merged(git: string, commit: unknown, call: Period): boolean;
}

/** Such a change is not the call's, and stays. */
export function isOwn(own: OwnWork, { item, before, after }: Change, call: Checkpoint): boolean {
  if (item.kind !== "ref")
    return item.kind === "file" && after !== null && own.wroteFile(fromRaw(item.path), periodOf(call));
  return before === null && own.madeRef(fromRaw(item.git), fromRaw(item.name), after, periodOf(call));
}

/** Nothing then tells the merge's files from the call's. */
export function isOwnMerge(own: OwnWork, { item, after }: Change, call: Checkpoint): boolean {
  return item.kind === "ref" && own.merged(fromRaw(item.git), after, periodOf(call));
}

function periodOf({ time, ended = Date.now() }: Checkpoint): Period {
  return { from: time, to: ended };
}
