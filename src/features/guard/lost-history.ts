import { join } from "node:path";
import type { Discard } from "../../base/effects/index.ts";
import { isOwnSince, type Workspace } from "./lost-files.ts";

const MAX_COMMITS = 100;

export async function lostStashes({ repository }: Workspace, { targets }: Discard): Promise<string[]> {
  const stashes =
    (await repository.ask("log", "--walk-reflogs", "--format=%gd", "refs/stash", "--"))?.split("\n") ?? [];
  return stashes.filter(
    (name) => targets.length === 0 || targets.some((target) => target === name || !/^stash@\{\d+\}$/.test(target)),
  );
}

/** The branches, among those that would be deleted or moved, whose commits no other ref holds. */
export async function lostBranches(workspace: Workspace, { targets, spared }: Discard): Promise<string[]> {
  const lost: string[] = [];
  for (const name of targets) {
    if (await strands(workspace, `refs/heads/${name}`, targets, spared?.[0])) lost.push(`branch ${name}`);
  }
  return lost;
}

export async function lostCommits(workspace: Workspace, { targets: [target] }: Discard): Promise<string[]> {
  const branch = (await workspace.repository.ask("symbolic-ref", "--quiet", "--short", "HEAD")) ?? "HEAD";
  return (await strands(workspace, "HEAD", [branch], target)) ? [`commits on ${branch}`] : [];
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
  const format = ["--format=%x01%at", "--raw", "--no-abbrev", "--no-renames", `--max-count=${MAX_COMMITS}`];
  const log = await repository.ask("log", ...format, tip, ...(kept ? [`^${kept}`] : []), ...others);
  // An earlier command of the same call may fetch `kept`. Where the tip itself is missing, there is nothing to lose.
  if (log === undefined) return kept !== undefined && strands(workspace, tip, leaving, undefined);
  const isOwn = (commit: string): boolean => {
    const files = [...commit.matchAll(/^:\d+ \d+ (\w+) .*?\t(.*)/gm)];
    const isRecent = Number.parseInt(commit, 10) >= Math.floor(memory.startedAt / 1000);
    // The agent's commit may hold the person's uncommitted work, so each file in it must be accounted for.
    return (
      isRecent &&
      files.length > 0 &&
      files.every(([, blob, name = ""]) => isOwnSince(workspace, join(places.workspace, name), blob))
    );
  };
  return !log.split("\x01").slice(1).every(isOwn);
}
