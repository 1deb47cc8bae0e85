import { zoneOf } from "../../places/index.ts";
import { shellWord } from "../../text/index.ts";
import { isKnown, type Output, UNKNOWN, unknownOutput, words } from "../text.ts";
import type { Command } from "./command.ts";
import { aliasOf, currentBranch } from "./git-config.ts";
import { printsDiff } from "./git-exports.ts";
import { SUBCOMMANDS } from "./git-subcommands.ts";
import { supplyMessage } from "./message.ts";
import { Options } from "./options.ts";
import type { Family } from "./table.ts";

const READS = new Set(
  words(`status diff log show blame annotate grep ls-files ls-tree cat-file rev-parse rev-list describe shortlog name-rev
    merge-base for-each-ref show-ref show-branch check-ignore check-attr count-objects diff-tree diff-files diff-index
    range-diff cherry whatchanged version var`),
);

/** Subcommands that only read when their arguments fit. */
const LISTS: Record<string, RegExp> = {
  branch: /^((-[avr]+|--(all|show-current|remotes|verbose))( |$))*$|^(-\w+ )?(--(list|contains|merged|no-merged)|-l)\b/,
  tag: /^$|^(-l|--list|--contains|--points-at)\b/,
  remote: /^(-v|--verbose)?$|^get-url /,
  stash: /^(list|show)\b/,
  worktree: /^list\b/,
  reflog: /^(show\b|-|$)/,
};

/** Subcommands that change only the index and the history, and that strict counts as simple changes. */
const SIMPLE = new Set(["add", "commit", "mv", "rm"]);
const RUNS_HOOKS = new Set(["commit", "push", "merge", "pull", "rebase", "am", "cherry-pick", "revert"]);

/** Subcommands that put no file in the tree. */
const LEAVES_FILES = new Set(
  words("add commit branch tag init config remote fetch ls-remote push gc notes update-ref"),
);

function leavesFiles(name: string, own: Options): boolean {
  if (name === "checkout" || name === "switch")
    return own.has("-b -c --create") && own.operands.length === 0 && !own.has("-f -m");
  return LEAVES_FILES.has(name) || (name === "reset" && !own.has("--hard --merge --keep"));
}

function skipsHooks(git: Command, own: Options): boolean {
  const { variable } = git.shell;
  const settings = [
    ...git.values("-c --config-env"),
    ...["PARAMETERS", "KEY_0", "KEY_1"].map((name) => variable(`GIT_CONFIG_${name}`)),
  ];
  if (own.has("--no-verify") || settings.some((setting) => /core\.hookspath/i.test(setting ?? ""))) return true;
  return ["HUSKY", "LEFTHOOK"].some((name) => variable(name) === "0") || ["SKIP", "HUSKY_SKIP_HOOKS"].some(variable);
}

function followAlias(git: Command, name: string, args: string[]): Output | undefined {
  const inline = git.values("-c").findLast((setting) => setting.startsWith(`alias.${name}=`));
  const alias = inline?.slice(inline.indexOf("=") + 1) ?? aliasOf(git.shell.view.places, name);
  if (alias === undefined || words(alias)[0] === name) return undefined;
  const own = git.args
    .slice(0, git.args.length - git.operands.length)
    .map(shellWord)
    .join(" ");
  const launch = { parameters: ["git", ...args] };
  if (!alias.startsWith("!")) return git.shell.script(`git ${own} ${alias} "$@"`, launch);
  git.nature = "unknown";
  return git.shell.script(`${alias.slice(1)} "$@"`, { ...launch, cwd: git.shell.view.places.workspace });
}

function follow(command: Command): Output {
  const { view, variable } = command.shell;
  const folders = [...command.values("-C"), command.value("--work-tree") ?? variable("GIT_WORK_TREE")];
  const gitFolder = command.value("--git-dir") ?? variable("GIT_DIR");
  const git = [...folders, gitFolder && !/^(\.\/)?\.git$/.test(gitFolder) ? `${gitFolder}/..` : undefined].reduce(
    (from, folder) => from.within(folder),
    command,
  );
  const [name = "version", ...args] = command.operands;
  const subcommand = Object.hasOwn(SUBCOMMANDS, name) ? SUBCOMMANDS[name] : undefined;
  const own = new Options(args, { values: subcommand?.values ?? "-m -F -e -S -G" });
  const reads = READS.has(name) || (Object.hasOwn(LISTS, name) && LISTS[name]?.test(args.join(" ")) === true);
  if (!isKnown(name)) git.unresolved("run");
  if (own.has("--help")) return unknownOutput;
  const aliased = reads || subcommand ? undefined : followAlias(command, name, args);
  if (aliased) return aliased;

  const cwd = git.locate(".");
  const isHere = !cwd || zoneOf(view.places, cwd) === "workspace";
  if (reads) {
    if (!isHere) git.read(".", "part");
    git.write(own.value("--output"), "replace");
    if (name === "diff" || name === "show") printsDiff(git, name, own);
    if (name === "grep" && own.has("--untracked --no-index")) git.read(own.operands.slice(1), "part");
    if (name === "diff")
      git.read(
        own.operands.filter((path) => own.has("--no-index") || /^(\/|\.\.\/)/.test(path)),
        "tree",
      );
    if (command.has("-c --config-env --exec-path") || own.has("-O --open-files-in-pager --ext-diff"))
      git.nature = "unknown";
    if (own.has("--show-toplevel")) return () => `${cwd && isHere ? view.places.workspace : UNKNOWN}\n`;
    return own.has("--show-current") || args.join() === "--abbrev-ref,HEAD"
      ? () => currentBranch(view.places) ?? UNKNOWN
      : unknownOutput;
  }
  git.nature = SIMPLE.has(name) && !command.has("-c") && !own.has("--amend") ? "changes" : "unknown";
  if (RUNS_HOOKS.has(name) && skipsHooks(command, own)) git.act("skip-hooks");
  if (!isHere && !["clone", "config", "ls-remote", "push"].includes(name)) git.write(".", "edit");
  if (["commit", "merge", "tag", "notes"].includes(name)) supplyMessage(git, own);
  subcommand?.does(git, own);
  if (git.nature === "unknown" && !leavesFiles(name, own)) git.emit({ kind: "run", program: "git", restores: true });
  return unknownOutput;
}

export const git: Family = {
  title: "Git",
  programs: [
    {
      names: "git",
      values: "-C -c --git-dir --work-tree --namespace --config-env",
      leading: true,
      does: follow,
      examples: {
        "git add -A && git commit -m 'Never use --no-verify or rm -rf'": "allow",
        "git checkout -- src/app.js": "allow",
        "git branch -D merged": "allow",
        "git stash && git rebase main": "allow",
        "git reset --hard": "lose-work",
        "git checkout -- .": "lose-work",
        "git clean -fd": "lose-work",
        "git stash drop": "lose-work",
        "git branch -D unmerged": "lose-work",
        "git merge unmerged && git branch -D unmerged": "allow",
        "git rebase --onto main unmerged unmerged": "lose-work",
        "git reflog expire --expire=now --all": "lose-work",
        "git -c alias.wipe='reset --hard' wipe": "lose-work",
        "git push origin feature": "push",
        "git push --force origin main": "force-push",
        "git clone https://example.com/a.git": "new-host",
        "git commit -nm wip": "skip-hooks",
        "git config core.hooksPath /dev/null": "settings",
      },
    },
  ],
  uses: [
    { names: "git", words: "credential|credential-* fill|get", is: "credential", example: "git credential fill" },
    {
      names: "git",
      words: "subtree|lfs|svn push|dcommit",
      is: "upload",
      example: "git subtree push --prefix docs origin pages",
    },
    { names: "git", words: "send-email|send-pack|http-push", is: "upload", example: "git send-email HEAD~1" },
  ],
};
