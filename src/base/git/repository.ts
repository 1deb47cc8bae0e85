import { existsSync } from "node:fs";
import { join } from "node:path";
import { BelayError, realPath, workspaceOf } from "../system/index.ts";
import { DURABLE, git, gitList } from "./git.ts";

/** A person's repository. Belay reads it, and adds nothing to it but a finished attempt's branch. */
export interface Repository {
  root: string;
  /** The git folder that holds the objects and refs, which linked worktrees share. */
  commonFolder: string;
  head: string;
}

export async function openRepository(cwd: string): Promise<Repository> {
  const root = workspaceOf(cwd);
  if (!existsSync(join(root, ".git"))) {
    throw new BelayError(`${root} is not in a git repository.`, "Go to your project, or run `git init` and commit.");
  }
  const args = ["rev-parse", "--path-format=absolute", "--git-common-dir", "--revs-only", "HEAD^{commit}"];
  const [, commonFolder, head] = (await git(root, args)).match(/^(.*)\n(\w+)$/s) ?? [];
  if (commonFolder && head) return { root, commonFolder: realPath(commonFolder), head };
  throw new BelayError(`The repository ${root} has no commit to start from.`, "Commit your files, then try again.");
}

export async function listBranches({ root }: Pick<Repository, "root">, prefix: string): Promise<string[]> {
  const names = await git(root, ["for-each-ref", "--format=%(refname:lstrip=2)", `refs/heads/${prefix}`]);
  return names.split("\n").filter(Boolean);
}

/** Points a new branch at `commit`. If the name has been taken, a number is added: no branch is ever moved. */
export async function createBranch(repository: Repository, name: string, commit: string): Promise<string> {
  const taken = await listBranches(repository, name.slice(0, name.lastIndexOf("/")));
  let branch = name;
  for (let number = 2; taken.includes(branch); number++) branch = `${name}-${number}`;
  await git(repository.root, ["update-ref", "-m", "belay run", `refs/heads/${branch}`, commit, ""], {
    settings: DURABLE,
  });
  return branch;
}

/** What a private copy needs in order to treat files, tags and commits as the repository does. */
export interface Traits {
  objectFormat: string;
  /** The lines of a packed-refs file. */
  tags: string;
  settings: [key: string, value: string][];
}

/** The person's own name and address come later, and win. Their signing key is out of a contained git's reach. */
const DEFAULT_SETTINGS: Traits["settings"] = [
  ["user.name", "Belay"],
  ["user.email", "belay@localhost"],
  ["commit.gpgsign", "false"],
  ["tag.gpgsign", "false"],
];

const INHERITED = /^(filter\..*|user\.(name|email)|core\.(autocrlf|eol))$/;

export async function traitsOf({ root, head }: Repository): Promise<Traits> {
  const [tags, entries] = await Promise.all([
    git(root, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]),
    gitList(root, ["config", "-z", "--list"]),
  ]);
  const settings = entries
    .map((entry): [string, string] => [entry.split("\n")[0] ?? "", entry.split("\n").slice(1).join("\n")])
    .filter(([key]) => INHERITED.test(key));
  return { objectFormat: head.length === 64 ? "sha256" : "sha1", tags, settings: [...DEFAULT_SETTINGS, ...settings] };
}
