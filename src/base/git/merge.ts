import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { BelayError, removeTree, workFolder } from "../system/index.ts";
import { oneLine } from "../text/index.ts";
import { git, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";
import { Store } from "./store.ts";

/** Lends `work` a repository of Belay's own, where a trial merge leaves no trace and starts no merge driver. */
export async function withStore<T>(repository: Repository, work: (store: Store) => Promise<T>): Promise<T> {
  await mkdir(workFolder(), { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(workFolder(), "merge-"));
  try {
    return await work(await Store.create(repository, folder));
  } finally {
    await removeTree(folder);
  }
}

/** The merged tree, and the files that conflict in it. */
export async function mergeTrees(
  store: Store,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] | null }> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const { exitCode, stdout, stderr } = await tryGit(store.folder, args);
  const [tree, ...files] = stdout.toString().split("\0").filter(Boolean);
  if (exitCode > 1 || !tree) {
    throw new BelayError(`git cannot try the merge: ${oneLine(stderr, 200)}`, "The two need a shared history.");
  }
  return { tree, conflicts: exitCode === 0 ? null : files };
}

export function commitTree(store: Store, tree: string, parents: string[], message: string): Promise<string> {
  return git(store.folder, ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], { input: message });
}
