import picomatch from "picomatch";

export { BRANCH_FOLDER, branchOf, nameFor } from "./cards.ts";

const PROTECTED = ["main", "master", "trunk", "develop", "production", "stable", "release", "release/**"];

/** Whether a remote's ref may never be forced or deleted. `more` is the user's `git.protectedBranches`. */
export function isProtectedRef(ref: string, more: readonly string[]): boolean {
  return picomatch([...PROTECTED, ...more].map((name) => `refs/heads/${name}`))(ref);
}
