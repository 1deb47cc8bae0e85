import { loadConfig } from "../../base/config/index.ts";
import { git, gitList, mergeTrees, personsSettings, type Repository, tryGit, withStore } from "../../base/git/index.ts";
import { describePlaces } from "../../base/places/index.ts";
import { run } from "../../base/system/index.ts";
import type { Ground } from "../../features/git/index.ts";
import { runContained } from "../../features/sandbox/index.ts";
import { attendedFolders } from "../call/index.ts";

/** How to run git on the person's files. It starts their filters and hooks, whose scripts a worker may have changed. */
export function groundOf(root: string, isOnHost = false): Ground {
  const places = describePlaces(attendedFolders(root));
  const isContained = loadConfig(root).features.sandbox && !isOnHost;
  return {
    places,
    signal: undefined,
    settings: () => personsSettings(places),
    contained: (command) => (isContained ? runContained({ places }, command) : run(command)),
  };
}

export async function currentBranch({ root }: Repository): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(root, ["symbolic-ref", "--quiet", "HEAD"]);
  return exitCode === 0 ? stdout.toString().trim().replace("refs/heads/", "") : undefined;
}

export async function isAncestor(folder: string, commit: string, of: string): Promise<boolean> {
  return (await tryGit(folder, ["merge-base", "--is-ancestor", commit, of])).exitCode === 0;
}

/** Whether the checked-out branch has all that `commit` changes: the commit itself, or a squash or a copy of it. */
export async function isMerged(repository: Repository, commit: string): Promise<boolean> {
  const { root, head } = repository;
  if (await isAncestor(root, commit, head)) return true;
  const { tree, conflicts } = await withStore(repository, (store) => mergeTrees(store, head, commit));
  return !conflicts && tree === (await git(root, ["rev-parse", `${head}^{tree}`]));
}

export async function hasCommit(folder: string, commit: string): Promise<boolean> {
  return (await tryGit(folder, ["cat-file", "-e", `${commit}^{commit}`])).exitCode === 0;
}

/** Those of these commits that the repository has, and that are not in the history of `tip`. */
export async function unmergedAmong(root: string, tip: string, commits: string[]): Promise<Set<string>> {
  const input = [`^${tip}`, ...commits, ""].join("\n");
  return new Set((await git(root, ["rev-list", "--ignore-missing", "--stdin"], { input })).split("\n"));
}

/** Those of these paths that have uncommitted changes, or are there untracked. */
export async function uncommittedAmong(root: string, paths: string[], isOnHost: boolean): Promise<string[]> {
  const args = ["status", "-z", "--porcelain", "--no-renames", "--untracked-files=all"];
  const entries = await gitList(root, args, { contained: groundOf(root, isOnHost).contained });
  const changed = new Set(entries.map((entry) => entry.slice("XY ".length)));
  return paths.filter((path) => changed.has(path));
}
