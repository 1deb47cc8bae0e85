import { basename, dirname } from "node:path";
import type { RawPath } from "../../base/disk/index.ts";
import { isInside } from "../../base/system/index.ts";
import { type Change, changesBetween, type Item, isSame, kindOf, type Value, valueAt } from "./changes.ts";
import { checkoutsOf } from "./git-state.ts";
import type { View } from "./view.ts";

/** Why putting an item back could lose something that is not the agent's. */
export const DOUBTS = {
  edited: "changed by someone else since",
  interrupted: "Pi stopped during the call, so this may be a later edit",
  accepted: "a card was accepted during the call, so this may be its work",
  shared: "another session was changing it too",
  worktree: "checked out in another worktree",
  history: "the repository has moved on since",
  unsaved: "what is there now cannot be saved first",
} as const;

/** The time from the start of a call to its end. For an interrupted call, `after` is the present. */
export interface Span {
  before: View;
  after: View;
  changes: Change[];
  /** Why not all of them may be the call's. */
  doubt?: "interrupted" | "accepted";
}

/** One item to put back. */
export interface Step {
  item: Item;
  target: Value;
  current: Value | undefined;
  doubt?: keyof typeof DOUBTS;
  /** Removes a repository that the agent made, with all that is in it. */
  whole?: boolean;
}

export interface Situation {
  /** Oldest first. */
  spans: Span[];
  now: View;
  ownGit: RawPath | undefined;
  /** Paths that another session changed while these calls ran. */
  shared: ReadonlySet<RawPath>;
}

/** Works out what to put back: each item that changed during a call goes to what it was before the first such call. */
export function planSteps(situation: Situation): Step[] {
  const { spans, now, shared } = situation;
  const steps: Step[] = [];
  for (const { item, before: target, after, doubt: earlier } of netChanges(spans)) {
    const current = valueAt(now, item);
    // Only a spare's removal is recorded, so one that these calls also made would seem to have been lost.
    const isNeedless = item.kind === "spare" && (current !== null || spans[0]?.before.at(item.path) === null);
    if (isSame(current, target) || isNeedless) continue;
    let doubt = isSame(current, after) ? earlier : "edited";
    if (shared.has(item.path)) doubt ??= "shared";
    // Bringing back what is gone overwrites nothing, so only a known later edit is worth a question.
    if (current === null && doubt !== "edited") doubt = undefined;
    if (cannotSave(current, target)) doubt ??= "unsaved";
    const harmless = item.kind === "object" || item.kind === "spare";
    steps.push({ item, target, current, doubt: harmless ? undefined : doubt });
  }
  const kept = withWholeRepositories(steps, situation);
  doubtGitState(kept, situation);
  return [...kept, ...prunedObjects(kept, situation)].sort((a, b) => (a.item.path < b.item.path ? -1 : 1));
}

/** The changes of several calls as one. What a later call put back by itself is no change. */
export function netChanges(spans: readonly Span[]): (Change & Pick<Step, "doubt">)[] {
  const net = new Map<RawPath, Change & Pick<Step, "doubt">>();
  for (const { changes, doubt: mixed } of spans) {
    for (const change of changes) {
      const earlier = net.get(change.item.path);
      let doubt = earlier?.doubt ?? mixed;
      if (earlier && !isSame(earlier.after, change.before)) doubt ??= "edited";
      net.set(change.item.path, { ...(earlier ?? change), after: change.after, doubt });
    }
  }
  return [...net.values()].filter(({ before, after, doubt }) => doubt || !isSame(before, after));
}

function cannotSave(current: Value | undefined, target: Value): boolean {
  // A folder that lost its read permission gets it back, and nothing in it is touched.
  if (typeof current === "object" && current?.kind === "unsaved") {
    return current.why === "large" || kindOf(target) !== "folder";
  }
  return current === undefined || kindOf(current) === "skipped";
}

/** Objects are never removed one by one, so a repository that the agent made goes as a whole or not at all. */
function withWholeRepositories(steps: Step[], { spans, now }: Situation): Step[] {
  const made = steps.filter(
    ({ item, target, current }) =>
      basename(item.path) === ".git" && kindOf(current) === "folder" && kindOf(target) !== "folder",
  );
  for (const step of made) {
    const { path } = step.item;
    const seen = spans.filter(({ after }) => after.at(path) !== undefined);
    const used = seen.some(({ after }, index) =>
      changesBetween(after, seen[index + 1]?.before ?? now, path).some(({ item }) => isInside(item.path, path)),
    );
    step.whole = true;
    if (used) step.doubt ??= "history";
  }
  return steps.filter((step) => !made.some((whole) => whole !== step && isInside(step.item.path, whole.item.path)));
}

/** HEAD, the branches and the index only make sense together. If one of them has to stay, they all do. */
function doubtGitState(steps: Step[], { spans, now, ownGit }: Situation): void {
  const state = steps.filter(({ item }) => item.git && item.kind !== "object" && item.kind !== "spare");
  const paths = new Set(state.map(({ item }) => item.path));
  for (const step of state) {
    if (step.item.kind !== "ref" || step.current === null) continue;
    const own = ownGit && isInside(ownGit, step.item.git) ? ownGit : step.item.git;
    const checkouts = checkoutsOf(now, step.item.git, step.item.name);
    if (checkouts.some((folder) => folder !== own)) step.doubt = "worktree";
    else if (checkouts.length > 0 && step.target === null && !paths.has(`${own}/HEAD`)) {
      // Removing the current branch is right only if it was current, with no commit yet, before the agent's call.
      const { git, name, path } = step.item;
      const first = spans.find(({ changes }) => changes.some(({ item }) => item.path === path));
      if (first && checkoutsOf(first.before, git, name).length === 0) step.doubt ??= "history";
    }
  }
  const repositoryOf = ({ item: { git = "" } }: Step): RawPath =>
    basename(dirname(git)) === "worktrees" ? dirname(dirname(git)) : git;
  const moved = state.filter(({ item, doubt }) => doubt && doubt !== "worktree" && item.kind !== "staged");
  const stuck = new Map(moved.map((step) => [repositoryOf(step), step.doubt]));
  for (const step of state) {
    const doubt = stuck.get(repositoryOf(step));
    const lostRef = step.item.kind !== "staged" && step.current === null;
    if (doubt && !lostRef) step.doubt ??= doubt === "interrupted" ? doubt : "history";
  }
}

/** A ref is no use without its objects, and the person's own `git gc` may have pruned them since. */
function prunedObjects(steps: Step[], { spans, now, ownGit }: Situation): Step[] {
  const needy = new Set(steps.filter(({ item }) => item.git && item.kind !== "object").map(({ item }) => item.path));
  const planned = new Set(steps.map(({ item }) => item.path));
  const missing = new Map<RawPath, Step>();
  for (const span of spans.filter(({ changes }) => changes.some(({ item }) => needy.has(item.path)))) {
    for (const { item, before, after } of changesBetween(span.before, now, ownGit)) {
      const lost = item.kind === "object" && after === null && now.isGitFolder(item.git ?? "");
      if (lost && !planned.has(item.path)) missing.set(item.path, { item, target: before, current: null });
    }
  }
  return [...missing.values()];
}
