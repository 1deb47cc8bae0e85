import { existsSync } from "node:fs";
import { join } from "node:path";
import { oneLine } from "../text/index.ts";
import { type GitOptions, git, gitList, gitScript } from "./git.ts";

/** What tools leave behind in projects that do not ignore it. A `node_modules` among the tests is a fixture. */
const NEVER_WORK = [
  ...["node_modules/", ".venv/", "__pycache__/", ".pytest_cache/", ".nyc_output/"],
  ...["test", "tests", "__tests__", "fixtures", "__fixtures__"].map((folder) => `!**/${folder}/**/node_modules/`),
];

/** Two lists, because an exception on the command line would override the project's own .gitignore. */
const LIST_UNTRACKED = `
  git ls-files -z --others --exclude-standard --exclude=/node_modules/
  printf '/\\0'
  git ls-files -z --others --exclude-standard "$@"
`;

/** Untracked files that are not ignored. A name need not be text, so each character stands for one of its bytes. */
export async function listUntracked(workTree: string, exclude: string[], options: GitOptions): Promise<string[]> {
  const patterns = [...NEVER_WORK, ...exclude].map((pattern) => `--exclude=${pattern}`);
  const paths = (await gitScript(workTree, LIST_UNTRACKED, patterns, options)).toString("latin1").split("\0");
  const border = paths.indexOf("/");
  const wanted = new Set(paths.slice(border));
  return paths.slice(0, border).filter((path) => wanted.has(path));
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
