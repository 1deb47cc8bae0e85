export { type GitOptions, git, gitList, tryGit, withoutRepository } from "./git.ts";
