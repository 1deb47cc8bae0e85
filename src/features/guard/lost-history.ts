import { join } from "node:path";
import type { Discard } from "../../base/effects/index.ts";
import { Staged } from "./blobs.ts";
import { isOwnSince, type Workspace } from "./lost-files.ts";

const MAX_COMMITS = 100;
const RAW = ["--raw", "--no-abbrev", "--no-renames"];

export async function lostStashes(workspace: Workspace, { targets }: Discard): Promise<string[]> {
  const list = await workspace.repository.ask("log", "--walk-reflogs", "--format=%gd %H", "refs/stash", "--");
  const lost: string[] = [];
  for (const [name = "", id = ""] of list?.split("\n").map((line) => line.split(" ")) ?? []) {
    const isHit = targets.length === 0 || targets.some((target) => target === name || !/^stash@\{\d+\}$/.test(target));
    if (isHit && !(await isOwnStash(workspace, id))) lost.push(name);
  }
  return lost;
}

/** A stash is a commit of the tree, whose further parents hold the index and the untracked files. */
async function isOwnStash({ places, memory, repository }: Workspace, id: string): Promise<boolean> {
  const wasOwn = memory.commits.stashes.get(id);
  if (!wasOwn) return false;
  const [tree, index, untracked] = await Promise.all([
    repository.ask("diff-tree", "-r", ...RAW, `${id}^1`, id),
    repository.ask("diff-tree", "-r", ...RAW, `${id}^1`, `${id}^2`),
    repository.ask("log", "--format=", "--root", ...RAW, "--ignore-missing", `${id}^3`, `^${id}^1`, "--"),
  ]);
  if (tree === undefined || index === undefined || untracked === undefined) return false;
  const files = filesIn(`${tree}\n${untracked}`);
  const isOwn = (name: string, blob: string): boolean => wasOwn(join(places.workspace, name), blob);
  const isInTree = (name: string, blob: string): boolean =>
    files.some((file) => file.name === name && file.after === blob);
  // A stash of some paths also has a copy of all else that is staged, and leaves that in the index.
  const staged = new Staged(places);
  return (
    files.every(
      ({ name, before, after }) => isOwn(name, before) || staged.blobOf(join(places.workspace, name)) === after,
    ) && filesIn(index).every(({ name, after }) => isInTree(name, after) || isOwn(name, after))
  );
}

/** Reads git's raw diff format. */
function filesIn(diff: string): { name: string; before: string; after: string }[] {
  const lines = [...diff.matchAll(/^:\d+ \d+ (\w+) (\w+) .*?\t(.*)/gm)];
  return lines.map(([, before = "", after = "", name = ""]) => ({ name, before, after }));
}

/** The branches, among those that would be deleted or moved, whose commits no other ref holds. */
export async function lostBranches(workspace: Workspace, { targets, spared, tip }: Discard): Promise<string[]> {
  const lost: string[] = [];
  for (const name of targets) {
    if (await strands(workspace, tip ?? `refs/heads/${name}`, targets, spared?.[0])) lost.push(`branch ${name}`);
  }
  return lost;
}

export async function lostCommits(
  workspace: Workspace,
  { targets: [target], tip = "HEAD" }: Discard,
): Promise<string[]> {
  const branch = (await workspace.repository.ask("symbolic-ref", "--quiet", "--short", "HEAD")) ?? "HEAD";
  return (await strands(workspace, tip, [branch], target)) ? [`commits on ${branch}`] : [];
}

/** Whether `tip` has commits, other than this session's own work, that neither `kept` nor a remaining ref holds. */
async function strands(
  workspace: Workspace,
  tip: string,
  leaving: string[],
  kept: string | undefined,
): Promise<boolean> {
  const { repository, memory, places } = workspace;
  const others = ["--not", ...leaving.map((name) => `--exclude=${name}`), "--branches", "--tags", "--remotes", "--"];
  const format = ["--format=%x01%at %H", ...RAW, `--max-count=${MAX_COMMITS}`];
  const log = await repository.ask("log", ...format, tip, ...(kept ? [`^${kept}`] : []), ...others);
  // An earlier command of the same call may fetch `kept`. Where the tip itself is missing, there is nothing to lose.
  if (log === undefined) return kept !== undefined && strands(workspace, tip, leaving, undefined);
  const isOwn = (commit: string): boolean => {
    if (memory.commits.reverts.has(commit.split(/\s/, 2)[1] ?? "")) return true;
    const files = filesIn(commit);
    const isRecent = Number.parseInt(commit, 10) >= Math.floor(memory.startedAt / 1000);
    // The agent's commit may hold the person's uncommitted work, so each file in it must be accounted for.
    return (
      isRecent &&
      files.length > 0 &&
      files.every(({ name, before }) => isOwnSince(workspace, join(places.workspace, name), before))
    );
  };
  return !log.split("\x01").slice(1).every(isOwn);
}
