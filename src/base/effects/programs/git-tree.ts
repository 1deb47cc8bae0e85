import type { Command } from "./command.ts";
import { appliesPatch } from "./git-exports.ts";
import {
  committed,
  discardBranches,
  discardCommits,
  discardFiles,
  discardStashes,
  shift,
  switchTo,
} from "./git-shifts.ts";
import type { Options } from "./options.ts";

export interface Subcommand {
  values?: string;
  /** `git` is the whole command, in the folder that it works in. `own` holds the subcommand's arguments. */
  does(git: Command, own: Options): void;
}

export const FORCE = "-f --force";

function restore(git: Command, own: Options, paths: string[], fromCommit: boolean): void {
  if (own.has("--pathspec-from-file")) discardFiles(git, "changes");
  else if (paths.length > 0) discardFiles(git, fromCommit ? "changes" : "edits", paths);
}

/** How many of the operands, at most one, name a commit. The rest are paths. */
function commitsAmong(git: Command, { separator, operands: [first = ""] }: Options): number {
  return separator ?? (git.exists(first) || /[*?[\0]|^:/.test(first) ? 0 : 1);
}

function stash(git: Command, own: Options): void {
  const [action = "push", name = "0"] = own.operands;
  if (action === "clear") discardStashes(git);
  else if (action === "drop") discardStashes(git, /^\d+$/.test(name) ? `stash@{${name}}` : name);
  else if (action === "pop" || action === "branch") {
    git.emit({ kind: "stash", pops: true });
    shift(git, "pop");
    // Any but the newest may be the person's, whatever the call has stashed.
    if (action === "pop" && !/^(0|stash@\{0\})$/.test(name)) shift(git, "pop");
  } else if (!/^(list|show|apply|create)$/.test(action)) {
    git.emit({ kind: "stash", pops: false });
    const kinds = ["edits", "changes"];
    if (own.has("-u -a --include-untracked --all")) kinds.push("untracked");
    if (own.has("-a --all")) kinds.push("ignored");
    const hasPaths = action !== "save" && (action !== "push" || own.operands.length > 1);
    const isPartial = hasPaths || own.has("-p -k -S --patch --keep-index --staged --pathspec-from-file");
    shift(git, "stash", isPartial ? kinds.map((kind) => `some ${kind}`) : kinds);
  }
}

const add: Subcommand = {
  does(git, own) {
    git.read(
      own.operands.filter((path) => git.exists(path)),
      "part",
    );
    if (own.has("-n --dry-run")) return;
    shift(git, own.has("-u --update") ? "add-tracked" : own.has(FORCE) ? "add-ignored" : "add", own.operands);
    const isWhole = own.args.every((word) => /^(?!-)|^(-[Auvf]+|--(all|update|verbose|force)?)$/.test(word));
    if (isWhole && (own.operands.length > 0 || own.has("-A --all -u --update"))) shift(git, "stage", own.operands);
  },
};

/** The subcommands that move work between the tree, the index, the stash and HEAD. */
export const TREE_SUBCOMMANDS: Record<string, Subcommand> = {
  add,
  stage: add,
  commit: {
    values: "-m -F -C -c -t --message --file --author --date --trailer --fixup --squash",
    does(git, own) {
      if (own.has("-n")) git.act("skip-hooks");
      git.read(own.value("-F --file"), "part");
      if (own.has("-a --all") || own.operands.length > 0) shift(git, "add-tracked", own.operands);
      if (own.has("-a --all")) shift(git, "stage");
      committed(git);
      if (own.operands.length === 0 && !own.has("--dry-run --short --porcelain --long -z --null"))
        shift(git, "commit-index");
    },
  },
  reset: {
    does(git, own) {
      const [commit = "HEAD"] = own.operands;
      if (own.has("--hard --merge")) discardFiles(git, "changes");
      if (own.has("--hard --merge --keep")) return void (commit !== "HEAD" && discardCommits(git, commit));
      const paths = own.operands.slice(commitsAmong(git, own));
      if (!own.has("--soft")) shift(git, "unstage", paths);
      if (paths.length === 0 && commit !== "HEAD") shift(git, "rewind", [commit]);
    },
  },
  checkout: {
    values: "-b -B --orphan",
    does(git, own) {
      const [first] = own.operands;
      const commits = own.has("-b -B") ? (own.separator ?? 1) : commitsAmong(git, own);
      const paths = own.operands.slice(commits);
      restore(git, own, paths, commits > 0);
      if (paths.length > 0) return;
      if (own.has(`${FORCE} -p --patch`)) discardFiles(git, "changes");
      if (own.has("-d --detach")) shift(git, "detach");
      if (own.has("-B")) discardBranches(git, own.values("-B"), first ?? "HEAD");
      switchTo(git, own.value("-b -B --orphan") ?? first, own.has("-b -B --orphan") || own.separator !== undefined);
    },
  },
  switch: {
    values: "-c -C --create --force-create --orphan",
    does(git, own) {
      const [first] = own.operands;
      if (own.has(`${FORCE} --discard-changes`)) discardFiles(git, "changes");
      if (own.has("-d --detach")) shift(git, "detach");
      const forced = own.values("-C --force-create");
      if (forced.length > 0) discardBranches(git, forced, first ?? "HEAD");
      switchTo(git, own.value("-c -C --create --force-create --orphan") ?? first, true);
    },
  },
  restore: {
    values: "-s --source",
    does(git, own) {
      if (own.has("-S --staged") && !own.has("-W --worktree")) shift(git, "unstage", own.operands);
      else restore(git, own, own.operands, own.has("-S --staged"));
    },
  },
  "checkout-index": { does: (git, own) => void (own.has(FORCE) && discardFiles(git, "edits", own.operands)) },
  "update-index": {
    does(git, own) {
      if (own.has("--add")) shift(git, "add-ignored", own.operands);
      if (own.has("--force-remove")) shift(git, "untrack", own.operands);
    },
  },
  "read-tree": {
    does(git, own) {
      if (own.has("--reset") && own.has("-u")) discardFiles(git, "changes");
      shift(git, "unstage");
      if (own.has("--empty")) shift(git, "untrack");
    },
  },
  apply: {
    values: "-p -C --directory --exclude --include",
    does(git, own) {
      if (own.has("--check --stat --numstat --summary") && !own.has("--apply")) return;
      if (own.has("--cached")) shift(git, "unstage");
      else
        appliesPatch(
          git,
          own.has("-R --reverse"),
          own.operands.filter((word) => word !== "-"),
        );
    },
  },
  archive: {
    values: "-o --output --format --prefix",
    does(git, own) {
      git.write(own.value("-o --output"), "replace");
      if (!own.has("--prefix")) shift(git, "archive", own.operands.slice(1));
    },
  },
  clean: {
    values: "-e --exclude",
    does(git, own) {
      if (own.has("-n --dry-run")) return;
      const targets = own.operands.length > 0 ? own.operands : ["."];
      const spared = [...own.values("-e --exclude"), ...(own.has("-d") || own.operands.length > 0 ? [] : ["*/"])];
      if (!own.has("-X")) discardFiles(git, "untracked", targets, spared);
      if (own.has("-x -X")) discardFiles(git, "ignored", targets, spared);
    },
  },
  rm: {
    does(git, own) {
      if (own.has("-n --dry-run")) return;
      if (own.has("--cached")) return shift(git, "untrack", own.operands);
      git.write(own.operands, "edit");
      if (own.has(FORCE)) discardFiles(git, "changes", own.operands);
    },
  },
  mv: {
    does: (git, own) =>
      void git.shell.run(["mv", own.has(FORCE) ? "-f" : "-n", "--", ...own.operands], { cwd: git.shell.cwd }),
  },
  stash: { values: "-m --message", does: stash },
};
