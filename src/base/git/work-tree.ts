import { existsSync } from "node:fs";
import { join } from "node:path";
import { BelayError } from "../system/index.ts";
import { oneLine } from "../text/index.ts";
import { type GitOptions, git, gitList, tryGit } from "./git.ts";

/** What tools leave behind in projects that do not ignore it. A `node_modules` among the tests is a fixture. */
const NEVER_WORK = [
  ...["node_modules/", ".venv/", "__pycache__/", ".pytest_cache/", ".nyc_output/"],
  ...["test", "tests", "__tests__", "fixtures", "__fixtures__"].map((folder) => `!**/${folder}/**/node_modules/`),
];

/** Untracked files that are not ignored. A name need not be text, so each character stands for one of its bytes. */
export async function listUntracked(workTree: string, exclude: string[], options: GitOptions): Promise<string[]> {
  const list = async (...args: string[]): Promise<string[]> => {
    const { stdout, exitCode, stderr } = await tryGit(workTree, ["ls-files", "-z", "--others", ...args], options);
    if (exitCode !== 0) throw new BelayError(`git ls-files failed: ${stderr.trim()}`);
    return stdout.toString("latin1").split("\0").slice(0, -1);
  };
  // Apart, because an exception on the command line would override the project's own .gitignore.
  const unignored = await list("--exclude-standard", "--exclude=/node_modules/");
  if (unignored.length === 0) return [];
  const wanted = new Set(
    await list("--exclude-standard", ...[...NEVER_WORK, ...exclude].map((pattern) => `--exclude=${pattern}`)),
  );
  return unignored.filter((path) => wanted.has(path));
}

/** The work in a repository that a commit of its files on top of HEAD would not hold, in words. */
export async function workBesideHead(workTree: string, base: string, options: GitOptions): Promise<string[]> {
  const refs = [
    "for-each-ref",
    "--no-merged=HEAD",
    `--no-merged=${base}`,
    "--format=%(refname)",
    "refs/heads",
    "refs/stash",
  ];
  const unmerged = (await git(workTree, refs, options)).split("\n").filter(Boolean);
  const status = [
    "status",
    "-z",
    "--porcelain=2",
    "--no-renames",
    "--untracked-files=normal",
    "--ignore-submodules=none",
  ];
  const entries = existsSync(join(workTree, ".gitmodules")) ? await gitList(workTree, status, options) : [];
  const submodules = entries
    .filter((entry) => /^1 \S\S S(?!\.{3})/.test(entry))
    .map((entry) => entry.split(" ").slice(8).join(" "));
  return [
    ...unmerged.map((ref) => (ref === "refs/stash" ? "a stash" : `the branch ${ref.slice("refs/heads/".length)}`)),
    ...submodules.map((path) => `changes in the submodule ${path}`),
  ].map((text) => oneLine(text));
}
