import { basename } from "node:path";
import type { Discard } from "../effect.ts";
import { isKnown, UNKNOWN } from "../text.ts";
import type { Command } from "./command.ts";
import { currentBranch, RUNS_PROGRAM } from "./git-config.ts";
import type { Options } from "./options.ts";

interface Subcommand {
  values?: string;
  /** `git` is the whole command, in the folder that it works in. `own` holds the subcommand's arguments. */
  does(git: Command, own: Options): void;
}

const FORCE = "-f --force";
const PROTECTED = /^(refs\/heads\/)?(main|master|trunk)$/;

function discard(git: Command, what: Discard["what"], targets: string[] = [], spared?: string[]): void {
  const cwd = git.locate(".");
  const isSpelled = targets.every(isKnown);
  if (!cwd || (!isSpelled && (what === "branch" || what === "commits"))) git.unresolved("delete");
  // Paths that are not known may be any, so all are looked at.
  else git.emit({ kind: "discard", what, cwd, targets: isSpelled ? targets : [], spared: spared?.filter(isKnown) });
}

function restore(git: Command, own: Options, paths: string[], fromCommit: boolean): void {
  if (own.has("--pathspec-from-file")) discard(git, "changes");
  else if (paths.length > 0) discard(git, fromCommit ? "changes" : "edits", paths);
}

function reachUrls(git: Command, { operands }: Options): void {
  git.reach(operands.find((word) => /^(?!file:)([a-z+]+:\/\/|[\w.-]+@[\w.-]+:)/.test(word)));
  git.nature = "unknown";
}

const rewritesHistory: Subcommand = {
  does: (git, own) => void (own.has("-n --dry-run --analyze") || discard(git, "history")),
};

export const SUBCOMMANDS: Record<string, Subcommand> = {
  reset: {
    does(git, own) {
      if (own.has("--hard --merge")) discard(git, "changes");
      const [commit = "HEAD"] = own.operands;
      if (own.has("--hard --merge --keep") && commit !== "HEAD") discard(git, "commits", [commit]);
    },
  },
  checkout: {
    values: "-b -B --orphan",
    does(git, own) {
      const [first = ""] = own.operands;
      const isPath = git.exists(first) || /[*?[\0]|^:/.test(first);
      const commits = own.separator ?? (isPath && !own.has("-b -B") ? 0 : 1);
      const paths = own.operands.slice(commits);
      restore(git, own, paths, commits > 0);
      if (paths.length === 0 && own.has(`${FORCE} -p --patch`)) discard(git, "changes");
      if (own.has("-B") && first) discard(git, "branch", own.values("-B"), [first]);
    },
  },
  switch: {
    values: "-c -C --create --force-create",
    does(git, own) {
      if (own.has(`${FORCE} --discard-changes`)) discard(git, "changes");
      if (own.has("-C --force-create"))
        discard(git, "branch", own.values("-C --force-create"), [own.operands[0] ?? "HEAD"]);
    },
  },
  restore: {
    values: "-s --source",
    does(git, own) {
      if (own.has("-S --staged") && !own.has("-W --worktree")) return;
      restore(git, own, own.operands, own.has("-S --staged"));
    },
  },
  "checkout-index": { does: (git, own) => void (own.has(FORCE) && discard(git, "edits", own.operands)) },
  // `git diff | git apply -R` is another way to drop edits.
  apply: { does: (git, own) => void (own.has("-R --reverse") && own.operands.length === 0 && discard(git, "edits")) },
  archive: { values: "-o --output", does: (git, own) => git.write(own.value("-o --output"), "replace") },
  "read-tree": { does: (git, own) => void (own.has("--reset") && own.has("-u") && discard(git, "changes")) },
  clean: {
    values: "-e --exclude",
    does(git, own) {
      if (own.has("-n --dry-run")) return;
      const targets = own.operands.length > 0 ? own.operands : ["."];
      const spared = [...own.values("-e --exclude"), ...(own.has("-d") || own.operands.length > 0 ? [] : ["*/"])];
      if (!own.has("-X")) discard(git, "untracked", targets, spared);
      if (own.has("-x -X")) discard(git, "ignored", targets, spared);
    },
  },
  rm: {
    does(git, own) {
      if (own.has("--cached -n --dry-run")) return;
      git.write(own.operands, "edit");
      if (own.has(FORCE)) discard(git, "changes", own.operands);
    },
  },
  mv: {
    does: (git, own) =>
      void git.shell.run(["mv", own.has(FORCE) ? "-f" : "-n", "--", ...own.operands], { cwd: git.shell.cwd }),
  },
  stash: {
    values: "-m --message",
    does(git, { operands: [action, name = "0"] }) {
      if (action === "clear") discard(git, "stash");
      else if (action === "drop") discard(git, "stash", [/^\d+$/.test(name) ? `stash@{${name}}` : name]);
      else if (action === "pop" || action === "branch") git.emit({ kind: "stash", pops: true });
      else if (!/^(list|show|apply|create)$/.test(action ?? "")) {
        git.emit({ kind: "stash", pops: false });
        git.shell.view.hasStashed = true;
      }
      // The stash that is dropped may be the one that this call has just made of the uncommitted work.
      if (git.shell.view.hasStashed && (action === "clear" || action === "drop")) discard(git, "changes");
    },
  },
  branch: {
    does(git, own) {
      const { operands } = own;
      if (own.has("-r --remotes") || operands.length === 0) return;
      if (own.has("-D") || (own.has("-d --delete") && own.has(FORCE))) discard(git, "branch", operands);
      else if (own.has("-M -C")) discard(git, "branch", operands.slice(-1), [operands.at(-2) ?? "HEAD"]);
      else if (own.has(FORCE)) discard(git, "branch", operands.slice(0, 1), [operands[1] ?? "HEAD"]);
    },
  },
  "update-ref": {
    values: "-m",
    does(git, own) {
      const [name = "", value = "HEAD"] = own.operands;
      if (name === "refs/stash") discard(git, "stash");
      else if (own.has("--stdin")) git.unresolved("delete");
      else if (name === "HEAD") discard(git, own.has("-d") ? "history" : "commits", [value]);
      else if (name.startsWith("refs/heads/")) discard(git, "branch", [name.slice(11)], own.has("-d") ? [] : [value]);
    },
  },
  reflog: {
    does: (git, own) => void (/^(expire|delete|drop)$/.test(own.operands[0] ?? "") && discard(git, "history")),
  },
  gc: { does: (git, own) => void (/^(now|all)$/.test(own.value("--prune") ?? "") && discard(git, "history")) },
  prune: rewritesHistory,
  "filter-branch": rewritesHistory,
  "filter-repo": rewritesHistory,
  worktree: {
    values: "-b -B",
    does(git, own) {
      const [action, path] = own.operands;
      if (action === "add") git.write(path, "create");
      if (action === "remove" && own.has(FORCE)) git.delete(path, { recursive: true, forced: true });
    },
  },
  submodule: {
    does(git, own) {
      const [action, ...rest] = own.operands;
      if (action === "foreach")
        git.shell.script(own.args.slice(own.args.indexOf(rest[0] ?? "")).join(" "), { cwd: UNKNOWN });
      if (action === "deinit" && own.has(FORCE))
        git.delete(rest.length > 0 && rest[0] !== "." ? rest : UNKNOWN, { recursive: true });
      reachUrls(git, own);
    },
  },
  rebase: {
    values: "-x --exec",
    does: (git, own) => void git.shell.script(own.values("-x --exec").join("\n"), { cwd: git.shell.cwd }),
  },
  bisect: { does: (git, { args }) => void (args[0] === "run" && git.shell.run(args.slice(1), { cwd: git.shell.cwd })) },
  add: {
    does: (git, own) =>
      git.read(
        own.operands.filter((path) => git.exists(path)),
        "part",
      ),
  },
  commit: {
    values: "-m -F -C -c -t --message --file --author --date --trailer --fixup --squash",
    does(git, own) {
      if (own.has("-n")) git.act("skip-hooks");
      git.read(own.value("-F --file"), "part");
    },
  },
  push: {
    values: "-o --push-option --repo",
    does(git, own) {
      if (own.has("-n --dry-run")) return;
      git.emit({
        kind: "push",
        cwd: git.locate(".") ?? git.shell.view.places.workspace,
        args: isKnown(own.args.join() + git.shell.cwd) ? own.args : undefined,
      });
      const isForced = own.has(`${FORCE} --force-with-lease -d --delete`);
      const refspecs = own.operands.length > 1 ? own.operands.slice(1) : ["HEAD"];
      const rewritten = refspecs
        .filter((refspec) => isForced || /^[+:]/.test(refspec))
        .map((refspec) => refspec.replace(/^.*:|^\+/, ""));
      const names = rewritten.map((name) => (name === "HEAD" ? (currentBranch(git.shell.view.places) ?? "") : name));
      if (own.has("--mirror") || (isForced && own.has("--all")) || names.some((name) => PROTECTED.test(name)))
        git.act("force-push");
    },
  },
  clone: {
    values: "-b -o -c -j --branch --origin --depth --config --reference --filter",
    does(git, own) {
      const [source = "", target = basename(source, ".git")] = own.operands;
      reachUrls(git, own);
      git.write(target, "create");
      git.shell.view.folders.add(git.locate(target) ?? "");
    },
  },
  fetch: { does: reachUrls },
  pull: { does: reachUrls },
  "ls-remote": { does: reachUrls },
  config: {
    values: "-f --file --type --default",
    does(git, own) {
      const [key = "", value] = own.operands.filter((word, index) => index > 0 || !/^(set|unset|get|list)$/.test(word));
      const unsets = own.has("--unset --unset-all --remove-section --rename-section") || own.operands[0] === "unset";
      const file = own.value("-f --file") ?? (own.has("--system") ? "/etc/gitconfig" : undefined);
      git.read(file, "part");
      if (own.has("--get --get-all --get-regexp") || (value === undefined && !unsets && !own.has("-e --edit"))) {
        git.nature = "reads";
      } else if (RUNS_PROGRAM.test(key) || !isKnown(key) || own.has("-e --edit")) git.act("settings");
      else git.write(own.has("--global") ? `${git.shell.view.places.home}/.gitconfig` : file, "edit");
    },
  },
};
