import { resolve } from "node:path";
import type { Discard, Restaging, Shift } from "../effect.ts";
import { isKnown, UNKNOWN } from "../text.ts";
import { entryAt } from "../view.ts";
import type { Command } from "./command.ts";
import { currentBranch } from "./git-config.ts";

// The guard sees the repository as it is before the call. So each git command notes how it shifts work about, and a
// later discard reaches for all that could be in its way by then.

const PREVIOUS = "@{-1}";
const HEAD = /^(HEAD|@(?!\{))/;
const PATTERN = /^:|[*?[\\\0]/;
const RESTAGINGS = new Set(["add", "add-tracked", "add-ignored", "unstage", "untrack"]);

export function shift(git: Command, did: Shift["did"], names: string[] = []): void {
  const { view } = git.shell;
  view.spend(view.shifts.length / 100);
  view.shifts.push({ did, names, cwd: git.locate(".") ?? UNKNOWN, step: git.step });
}

/** The shifts so far of some kinds, apart from those in scratch repositories. */
export function earlier({ shell: { view } }: Command, ...kinds: Shift["did"][]): Shift[] {
  return view.shifts.filter(({ did, cwd }) => kinds.includes(did) && !cwd.startsWith(view.places.temporary));
}

/** Whether a shift has succeeded by now, and in the folder of this command. */
function isSure(git: Command, { step, cwd }: Shift): boolean {
  return (step === undefined || git.shell.view.succeeded.includes(step)) && cwd === git.locate(".");
}

/** The branches that may be checked out by now. "HEAD" is the one that was when the call began. */
function heads(git: Command): string[] {
  const switches = earlier(git, "switch");
  const sure = switches.findLastIndex((each) => isSure(git, each));
  const since = switches.slice(Math.max(sure, 0)).flatMap(({ names }) => names);
  return [...new Set(sure < 0 ? ["HEAD", ...since] : since)];
}

function isLooseBranch(git: Command, name: string): boolean {
  return Boolean(entryAt(`${git.shell.view.places.gitFolders.at(-1)}/refs/heads/${name}`));
}

/** Unless `isBranch`, the name may be that of a deleted file, which leaves HEAD where it is. */
export function switchTo(git: Command, name: string | undefined, isBranch: boolean): void {
  if (!name || name === "HEAD") return;
  const visited = [PREVIOUS, "HEAD", ...earlier(git, "switch").map(({ names }) => names[0] as string)];
  const target = name === "-" ? (visited.at(-2) as string) : name;
  const moves = isBranch || visited.includes(target) || isLooseBranch(git, target);
  shift(git, "switch", moves ? [target] : [target, ...heads(git)]);
}

export function committed(git: Command): void {
  const first = currentBranch(git.shell.view.places) ?? "HEAD";
  shift(
    git,
    "commit",
    heads(git).map((name) => (name === "HEAD" ? first : name)),
  );
}

/** Where the index has changed. A pattern may match anything. */
function restagings(git: Command, what: Discard["what"]): Restaging[] {
  const { shifts, places } = git.shell.view;
  // What is added and then surely committed is out of the way, unless the commit goes too.
  const saved =
    what === "staged" ? -1 : shifts.findLastIndex((each) => each.did === "commit-index" && isSure(git, each));
  const all = shifts.filter(({ did }, at) => RESTAGINGS.has(did) && (at > saved || !did.startsWith("add")));
  return all.flatMap(({ did, cwd, names }) => {
    const isPlain = names.length > 0 && isKnown(cwd) && !names.some((name) => PATTERN.test(name));
    const top = cwd.startsWith(places.temporary) ? cwd : places.workspace;
    const paths = isPlain ? names.map((name) => resolve(cwd, name)) : [top];
    return paths.map((path) => ({ did: did as Restaging["did"], path }));
  });
}

/** The paths that were surely staged whole and then committed, if git has shifted nothing else since. */
function savedPaths(git: Command): string[] {
  const { shifts, places } = git.shell.view;
  const [stage, , commit] = shifts.slice(-3);
  if (stage?.did !== "stage" || commit?.did !== "commit-index" || !isSure(git, stage) || !isSure(git, commit))
    return [];
  if (stage.names.some((name) => PATTERN.test(name))) return [];
  return stage.names.length === 0 ? [places.workspace] : stage.names.map((name) => resolve(stage.cwd, name));
}

function emit(git: Command, what: Discard["what"], targets: string[] = [], spared?: string[], tip?: string): void {
  const cwd = git.locate(".");
  const isSpelled = targets.every(isKnown);
  const known = { after: restagings(git, what), saved: what === "edits" ? savedPaths(git) : undefined, tip };
  git.shell.view.spend(git.shell.view.shifts.length / 10);
  if (!cwd || (!isSpelled && (what === "branch" || what === "commits"))) git.unresolved("delete");
  // Paths that are not known may be any, so all are looked at.
  else
    git.emit({
      kind: "discard",
      what,
      cwd,
      targets: isSpelled ? targets : [],
      spared: spared?.filter(isKnown),
      ...known,
    });
}

/** Throws away work in the tree: `edits`, `changes`, `untracked` or `ignored`. */
export function discardFiles(git: Command, what: Discard["what"], targets: string[] = [], spared?: string[]): void {
  const last = earlier(git, "stash", "pop").at(-1);
  const isStashed = last?.did === "stash" && last.names.includes(what);
  if (!(isStashed && isSure(git, last))) emit(git, what, targets, spared);
  // By now the tree may also hold the only copy of a stash, or of commits that a reset has undone.
  if (earlier(git, "pop").length > earlier(git, "stash").length) emit(git, "stash");
  for (const { names } of earlier(git, "rewind")) discardCommits(git, names[0] as string);
}

export function discardHistory(git: Command): void {
  emit(git, "history");
}

/** Drops one stash, or all. It may be one that the call has just made, and the numbers may have moved. */
export function discardStashes(git: Command, name?: string): void {
  const stashes = earlier(git, "stash");
  // A launcher such as `xargs` may run it many times.
  const mayRepeat = git.step.launchers.length > 0 || earlier(git, "pop", "drop-stash").length > 0;
  emit(git, "stash", name === undefined || mayRepeat || (stashes.length > 0 && name !== "stash@{0}") ? [] : [name]);
  shift(git, "drop-stash");
  if (stashes.length > 0) emit(git, "changes");
  for (const what of ["untracked", "ignored"] as const)
    if (stashes.some(({ names }) => names.includes(what) || names.includes(`some ${what}`))) emit(git, what);
}

/** Moves the branch that is checked out to `commit`. With `tip`, the commits after that one are taken along. */
export function discardCommits(git: Command, commit: string, tip?: string): void {
  for (const head of heads(git)) {
    if (head === "HEAD") emit(git, "commits", [commit], undefined, tip);
    else if (head === PREVIOUS) git.unresolved("delete");
    else dropBranches(git, [head], commit.replace(HEAD, head), tip?.replace(HEAD, head));
  }
  if (earlier(git, "commit").length > 0) emit(git, "staged");
  // It may hold the only copy of a branch that was merged and then deleted.
  if (earlier(git, "merge").length > 0 && earlier(git, "drop").length > 0) dropBranches(git, [], commit);
  shift(git, "reset");
}

/** Moves the commits of a branch that follow `upstream` onto another commit, and leaves the rest behind. */
export function rebaseOnto(git: Command, onto: string, upstream: string, branch = "HEAD"): void {
  const tip = isKnown(upstream) ? upstream : undefined;
  if (branch === "HEAD") discardCommits(git, onto, tip);
  else dropBranches(git, [branch], onto, tip);
  switchTo(git, branch, true);
}

/** Deletes branches. One that has surely just been merged into another lives on there. */
export function deleteBranches(git: Command, names: string[]): void {
  const { shifts, places } = git.shell.view;
  const last = shifts.at(-1);
  const isOtherBranch = (head: string): boolean => {
    const name = head === "HEAD" ? currentBranch(places) : head;
    return name !== undefined && !names.includes(name) && (head === "HEAD" || isLooseBranch(git, name));
  };
  const isMerged =
    last?.did === "merge" &&
    isSure(git, last) &&
    names.every((name) => isKnown(name) && last.names.includes(name)) &&
    earlier(git, "detach").length === 0 &&
    heads(git).every(isOtherBranch);
  if (isMerged) shift(git, "drop", names);
  else discardBranches(git, names);
}

/** Deletes branches, or moves one to the commit `kept`. */
export function discardBranches(git: Command, names: string[], kept?: string): void {
  for (const commit of new Set(heads(git).map((head) => kept?.replace(HEAD, head)))) dropBranches(git, names, commit);
  const isHit = (name: string): boolean => names.includes(name) || !isKnown(name);
  if (earlier(git, "commit").some((commit) => commit.names.some(isHit))) emit(git, "staged");
}

/** Branches that held each other's commits are judged together, or each would pass for the other's copy. */
function dropBranches(git: Command, names: string[], kept: string | undefined, tip?: string): void {
  const gone = earlier(git, "drop").flatMap((drop) => drop.names);
  const all = [...gone, ...names];
  for (const {
    names: [from = "", to = ""],
  } of earlier(git, "rename").reverse())
    if (all.includes(to)) all.push(from);
  emit(git, "branch", [...new Set(all)], kept === undefined ? undefined : [kept], gone.length > 0 ? undefined : tip);
  if (kept === undefined) shift(git, "drop", names.filter(isKnown));
  else shift(git, "reset");
}
