export { type GitOptions, git, gitList, safeGitVariables, tryGit, WITHOUT_HUSKY, withoutRepository } from "./git.ts";
export { commitTree, mergeTrees, withStore } from "./merge.ts";
export {
  inWorkspace,
  isAgentWritable,
  type Outside,
  outside,
  personsSettings,
  refuseOwnProgram,
  type Setting,
  withRewrites,
} from "./outside.ts";
export { createBranch, listBranches, openRepository, type Repository } from "./repository.ts";
export { takeSnapshot } from "./snapshot.ts";
export { type Edit, fetchCommit, Store } from "./store.ts";
export { type Change, openTree, readBlobs, type Tree } from "./trees.ts";
export { listUntracked, workBesideHead } from "./work-tree.ts";
