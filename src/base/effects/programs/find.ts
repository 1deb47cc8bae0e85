import { basename, dirname } from "node:path";
import { zoneOf } from "../../places/index.ts";
import { FOUND, lines, type Output, UNKNOWN, unknownOutput, words } from "../text.ts";
import { entryAt } from "../view.ts";
import type { Command } from "./command.ts";
import { type Entry, type FindAction, FindExpression } from "./find-expression.ts";
import type { Family } from "./table.ts";

function typeOf(entry: { isDirectory(): boolean; isSymbolicLink(): boolean }): string {
  return entry.isDirectory() ? "d" : entry.isSymbolicLink() ? "l" : "f";
}

/** Fills in the paths of each action. Only the workspace is searched: anywhere else they stay unknown. */
function search(command: Command, roots: string[], expression: FindExpression, followsLinks: boolean): void {
  const { view } = command.shell;
  const visit = (entry: Entry, depth: number): void => {
    if (depth >= expression.minDepth) expression.test(entry, true);
    if (entry.type !== "d" || entry.pruned || depth >= expression.maxDepth) return;
    for (const child of view.list(entry.host)) {
      const path = `${entry.path.replace(/\/$/, "")}/${child.name}`;
      visit({ path, host: `${entry.host}/${child.name}`, type: typeOf(child) }, depth + 1);
    }
  };
  for (const path of roots) {
    const host = command.locate(path, false);
    const stats = host && entryAt(host);
    if (host && !followsLinks && zoneOf(view.places, host) === "workspace") {
      if (stats) visit({ path, host, type: typeOf(stats) }, 0);
    } else for (const action of expression.actions) action.paths.push(`${path}/${FOUND}`);
  }
}

function follow(command: Command, args: string[]): Output {
  const start = args.findIndex((arg) => !/^-([HLP]|O\d)$/.test(arg));
  const rest = args.slice(start < 0 ? args.length : start);
  const end = rest.findIndex((arg) => /^(-.|[(!]$)/.test(arg));
  const named = rest.splice(0, end < 0 ? rest.length : end);
  const roots = named.length > 0 ? named : ["."];
  const expression = new FindExpression(rest);
  command.read(roots, "name");

  let isSearched = false;
  const found = (action: FindAction, thorough: boolean): string[] => {
    // Searching is slow. What only reads the results needs them only if they may be dotenv files.
    if (!thorough && !expression.patterns.some((pattern) => /(^|[.*/])env/.test(pattern)))
      return roots.map((root) => `${root}/${FOUND}`);
    if (!isSearched) search(command, roots, expression, args.includes("-L"));
    isSearched = true;
    return action.paths;
  };
  for (const action of expression.actions) {
    const removes = action.name === "-delete" || action.argv[0] === "rm";
    command.step.sweeps ||= removes;
    if (removes && !expression.narrows && expression.maxDepth > 1) {
      for (const root of roots) command.delete(root, { recursive: true, forced: true });
    } else if (action.name === "-delete") remove(command, found(action, true));
    else if (action.name.startsWith("-f")) command.write(action.argv[0], "replace");
    else if (/^-(exec|ok)/.test(action.name)) execute(command, action, (thorough) => found(action, thorough));
  }
  const [only, second] = expression.actions;
  return only && !second && /^-print0?$/.test(only.name)
    ? (thorough) => `${found(only, thorough).join("\n")}\n`
    : unknownOutput;
}

/** `-delete` takes a folder only once it is empty. */
function remove(command: Command, paths: string[]): void {
  command.delete(paths.filter((path) => !entryAt(command.locate(path, false) ?? "")?.isDirectory()));
  command.nature = "changes";
}

function execute({ shell }: Command, { name, argv }: FindAction, list: (thorough: boolean) => string[]): void {
  shell.forItems(list, (paths) => {
    for (const path of paths) {
      const [cwd, file] = name.endsWith("dir") ? [dirname(path), `./${basename(path)}`] : [undefined, path];
      shell.run(
        argv.map((arg) => arg.split("{}").join(file)),
        { cwd },
      );
    }
  });
}

export const find: Family = {
  title: "Programs that act on what they find",
  programs: [
    {
      names: "find gfind",
      does: (command) => follow(command, command.args),
      examples: {
        "find . -name '*.pyc' -delete": "allow",
        "find . -name __pycache__ -type d -exec rm -rf {} +": "allow",
        "find . -name '*.txt' -delete": "lose-work",
        "find . -name .env -exec cat {} \\;": "credential",
        "find ~ -type f -delete": "wipe",
      },
    },
    {
      names: "fd fdfind",
      does(command) {
        const start = command.args.findIndex((arg) => /^(-[xX]|--exec(-batch)?)$/.test(arg));
        command.read(
          command.args.slice(1, start < 0 ? undefined : start).filter((arg) => arg.includes("/")),
          "name",
        );
        const argv = start < 0 ? [] : command.args.slice(start + 1);
        if (argv.length > 0) command.shell.run([...argv.filter((arg) => !/^\{.*\}$/.test(arg)), UNKNOWN]);
      },
      examples: { "fd -e js": "allow", "fd -e txt -x rm": "unresolved" },
    },
    {
      names: "xargs parallel",
      values: "-I -n -P -L -s -d -E -a -j --max-args --max-procs --delimiter --arg-file --jobs",
      leading: true,
      does(command) {
        const { shell, operands } = command;
        const inline = operands.indexOf(":::");
        const given = inline < 0 ? operands : operands.slice(0, inline);
        const argv = command.program === "parallel" && given.length === 1 ? words(given[0]) : given;
        const slot =
          command.value("-I --replace") ??
          (command.has("-i --replace") || command.program === "parallel" ? "{}" : undefined);
        const split =
          slot || command.has("-0 -d --null --delimiter") ? lines : (text: string) => words(text.replace(/["']/g, ""));
        const input = command.has("-a --arg-file") ? unknownOutput : shell.input;
        command.read(command.value("-a --arg-file"), "part");
        if (argv.length === 0) return input;
        shell.forItems(
          (thorough) => (inline < 0 ? split(input(thorough)) : operands.slice(inline + 1)),
          (items) => {
            const launch = { input: unknownOutput };
            if (!slot || !argv.some((arg) => arg.includes(slot)) || items.length === 0)
              shell.run([...argv, ...items], launch);
            else
              for (const item of items)
                shell.run(
                  argv.map((arg) => arg.split(slot).join(item)),
                  launch,
                );
          },
        );
        return unknownOutput;
      },
      examples: {
        "find . -name '*.pyc' -print0 | xargs -0 rm -f": "allow",
        "echo notes.txt | xargs -I{} rm {}": "lose-work",
        "cat list | xargs rm": "unresolved",
      },
    },
  ],
};
