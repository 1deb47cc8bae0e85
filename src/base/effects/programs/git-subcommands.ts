import { basename } from "node:path";
import { isProtectedRef } from "../../branches/index.ts";
import { isKnown, UNKNOWN } from "../text.ts";
import type { Command } from "./command.ts";
import { currentBranch, RUNS_PROGRAM } from "./git-config.ts";
import {
  deleteBranches,
  discardBranches,
  discardCommits,
  discardHistory,
  discardStashes,
  rebaseOnto,
  shift,
} from "./git-shifts.ts";
import { FORCE, type Subcommand, TREE_SUBCOMMANDS } from "./git-tree.ts";
import type { Options } from "./options.ts";

function reachUrls(git: Command, { operands }: Options): void {
  git.reach(operands.find((word) => /^(?!file:)([a-z+]+:\/\/|[\w.-]+@[\w.-]+:)/.test(word)));
  git.nature = "unknown";
}

/** A forced refspec moves a local branch, wherever that was. */
function fetches(git: Command, own: Options): void {
  const [remote, ...refspecs] = own.operands;
  for (const refspec of own.has("--dry-run") ? [] : refspecs) {
    const [, plus, source, target] = refspec.match(/^(\+?)(.*):(?:refs\/heads\/|(?!refs\/))(.+)/) ?? [];
    if (!target || !(plus || own.has(FORCE))) continue;
    discardBranches(git, [target.replace("*", UNKNOWN)], remote === "." ? source || "HEAD" : undefined);
  }
  reachUrls(git, own);
}

const rewritesHistory: Subcommand = {
  does: (git, own) => void (own.has("-n --dry-run --analyze") || discardHistory(git)),
};

export const SUBCOMMANDS: Record<string, Subcommand> = {
  ...TREE_SUBCOMMANDS,
  branch: {
    does(git, own) {
      const { operands } = own;
      if (own.has("-r --remotes") || operands.length === 0) return;
      if (own.has("-D") || (own.has("-d --delete") && own.has(FORCE))) deleteBranches(git, operands);
      else if (own.has("-M -C")) discardBranches(git, operands.slice(-1), operands.at(-2) ?? "HEAD");
      else if (own.has(FORCE)) discardBranches(git, operands.slice(0, 1), operands[1] ?? "HEAD");
      else if (own.has("-d --delete")) shift(git, "drop", operands.filter(isKnown));
      if (own.has("-m -M --move"))
        shift(git, "rename", [currentBranch(git.shell.view.places) ?? "", ...operands].slice(-2));
    },
  },
  "update-ref": {
    values: "-m",
    does(git, own) {
      const [name = "", value = "HEAD"] = own.operands;
      if (name === "refs/stash") discardStashes(git);
      else if (own.has("--stdin")) git.unresolved("delete");
      else if (name === "HEAD") own.has("-d") ? discardHistory(git) : discardCommits(git, value);
      else if (name.startsWith("refs/heads/"))
        discardBranches(git, [name.slice(11)], own.has("-d") ? undefined : value);
    },
  },
  reflog: {
    does: (git, own) => void (/^(expire|delete|drop)$/.test(own.operands[0] ?? "") && discardHistory(git)),
  },
  gc: { does: (git, own) => void (/^(now|all)$/.test(own.value("--prune") ?? "") && discardHistory(git)) },
  prune: rewritesHistory,
  "filter-branch": rewritesHistory,
  "filter-repo": rewritesHistory,
  worktree: {
    values: "-b -B",
    does(git, own) {
      const [action, path, start = "HEAD"] = own.operands;
      if (action === "add" && own.has("-B")) discardBranches(git, own.values("-B"), start);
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
    values: "-x --exec --onto -s --strategy -X --strategy-option",
    does(git, own) {
      const [upstream, branch] = own.operands;
      const onto = own.value("--onto");
      if (onto !== undefined && upstream !== undefined) rebaseOnto(git, onto, upstream, branch);
      git.shell.script(own.values("-x --exec").join("\n"), { cwd: git.shell.cwd });
    },
  },
  merge: {
    values: "-m -F -s -X --message --file --strategy --strategy-option",
    does(git, own) {
      // Other options, such as `--squash`, may leave the commits out of the history.
      const isPlain = (word: string): boolean => /^(?!-)|^(-[mq]|--(no-ff|ff|ff-only|no-edit|quiet))$/.test(word);
      if (own.args.every(isPlain)) shift(git, "merge", own.operands);
    },
  },
  bisect: { does: (git, { args }) => void (args[0] === "run" && git.shell.run(args.slice(1), { cwd: git.shell.cwd })) },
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
      const isProtected = (name: string): boolean =>
        isProtectedRef(name.replace(/^(refs\/heads\/)?/, "refs/heads/"), git.shell.view.protectedBranches);
      if (own.has("--mirror") || (isForced && own.has("--all")) || names.some(isProtected)) git.act("force-push");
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
  fetch: { values: "--depth -j -o", does: fetches },
  pull: { values: "--depth -s -X", does: fetches },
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
