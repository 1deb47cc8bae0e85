import { basename, dirname } from "node:path";
import { escapeGlob, glob } from "../glob.ts";
import { isKnown, UNKNOWN } from "../text.ts";
import { entryAt } from "../view.ts";
import type { Command } from "./command.ts";
import { appliesPatch } from "./git-exports.ts";
import type { Family } from "./table.ts";

const TARGET = "-t --target-directory";
const KEEPS = "-n -b --no-clobber --backup";

/** Each source of `cp`, `mv` or `ln`, with the path that it lands on. */
function pairs(command: Command): [source: string, target: string][] {
  const sources = [...command.operands];
  const folder = command.value(TARGET);
  const target = folder ?? (sources.length > 1 ? (sources.pop() as string) : ".");
  const isInto = folder || sources.length > 1 || (!command.has("-T --no-target-directory") && command.isFolder(target));
  if (!isInto) return sources.map((source) => [source, target]);
  return sources.flatMap((source) =>
    namesOf(command, source, target).map((name): [string, string] => [source, `${target}/${name}`]),
  );
}

/** A pattern that matches nothing yet may match what the call has made unseen, under any name that `folder` holds. */
function namesOf(command: Command, source: string, folder: string): string[] {
  const { view, cwd } = command.shell;
  const name = basename(source);
  if (!view.hasUnseenFiles || !/[*?[]/.test(name) || command.exists(source)) return [name];
  return [name, ...glob(view, cwd, `${escapeGlob(folder)}/${name}`).map((path) => basename(path))];
}

/** Takes files away from where they are. They live on in `target`, if that lasts. */
export function moveInto(command: Command, sources: string[], target: string | undefined): void {
  const landing = target && target !== "-" ? command.locate(target, false) : undefined;
  const movedTo = landing && command.isFleeting(landing) ? undefined : landing;
  command.delete(sources, { recursive: true, movedTo });
  if (movedTo) command.shell.view.moved.add(movedTo);
}

/** A folder that is copied over another replaces only the files that both hold. */
export function copy(command: Command, source: string, target: string, keeps = false): void {
  const { view } = command.shell;
  const from = command.locate(source);
  if (from && command.isFolder(source) && command.isFolder(target)) {
    for (const name of view.names(from)) copy(command, `${source}/${name}`, `${target}/${name}`, keeps);
    return;
  }
  command.write(target, keeps ? "create" : "replace", from ? view.textOf(from) : []);
  if (!command.isFolder(source)) return;
  view.folders.add(command.locate(target) ?? "");
  view.hasUnseenFiles = true;
}

export const files: Family = {
  title: "Programs that change files",
  programs: [
    {
      names: "rm unlink rimraf del-cli trash trash-put",
      does(command) {
        const recursive = command.has("-r -R --recursive") || !["rm", "unlink"].includes(command.program);
        const forced = command.has("-f --force") || command.program === "rimraf";
        const { view, cwd } = command.shell;
        // These two expand patterns themselves.
        const expands = (path: string): boolean =>
          /^(rimraf|del-cli)$/.test(command.program) && path.includes("*") && isKnown(path + cwd);
        for (const path of command.operands.flatMap((word) => (expands(word) ? glob(view, cwd, word, true) : word))) {
          // Without `-r`, a folder stays.
          if (!recursive && entryAt(command.locate(path, false) ?? "")?.isDirectory()) continue;
          const empties = recursive ? view.starred.get(path) : undefined;
          command.delete(path, { recursive, forced, empties });
        }
        command.nature = "changes";
      },
      examples: {
        "rm -rf node_modules dist docs": "allow",
        "rm -rf src": "lose-work",
        'rm -rf "$TARGET"': "unresolved",
        "rm ~/Documents/tax.txt": "write-outside",
        "rm -rf ~": "wipe",
        "rm -rf .git": "wipe",
      },
    },
    {
      names: "gio",
      does(command) {
        const [verb, ...paths] = command.operands;
        command.opaque();
        if (verb === "trash" || verb === "remove") command.delete(paths, { recursive: true });
      },
      examples: { "gio trash notes.txt": "lose-work" },
    },
    {
      names: "shred",
      values: "-n -s --iterations --size",
      does: (command) => command.delete(command.operands.map((path) => command.locate(path) ?? path)),
      examples: { "shred -u notes.txt": "lose-work", "shred /dev/sda": "format-disk" },
    },
    {
      names: "mv",
      values: `${TARGET} -S --suffix`,
      does(command) {
        for (const [source, target] of pairs(command)) {
          const { view } = command.shell;
          // Under a new name, a secret would no longer be known for one.
          command.read(source, "part");
          command.write(target, command.has(KEEPS) ? "create" : "replace", view.textOf(command.locate(source) ?? ""));
          moveInto(command, [source], target);
          view.hasUnseenFiles ||= command.isFolder(source);
        }
      },
      examples: {
        "mv notes.txt docs/": "allow",
        "mv README.md notes.txt": "lose-work",
        "mv notes.txt old && rm old": "lose-work",
      },
    },
    {
      names: "cp install",
      values: `${TARGET} -S -m -o -g --suffix --mode --owner --group`,
      does(command) {
        if (command.program === "install" && command.has("-d")) return command.write(command.operands, "create");
        for (const [source, target] of pairs(command)) {
          command.read(source, "tree");
          copy(command, source, target, command.has(KEEPS));
        }
      },
      examples: {
        "cp notes.txt /tmp/": "allow",
        "cp .env.example .env": "lose-work",
        "cp ~/.ssh/id_ed25519 key": "credential",
      },
    },
    {
      names: "ln",
      values: `${TARGET} -S`,
      does(command) {
        const isSymbolic = command.has("-s --symbolic");
        const [only = "", last = ""] = command.operands;
        const links = command.has("-n") && command.operands.length === 2 ? [[only, last] as const] : pairs(command);
        for (const [source, link] of links) {
          const path = command.locate(link, false);
          if (isSymbolic) command.within(dirname(link)).read(source, "name");
          else command.read(source, "part");
          if (!path) return command.write(link, "create");
          if (command.has("-f --force") && entryAt(path)) command.delete(link);
          command.emit({ kind: "write", path, how: "create" });
          if (isKnown(source))
            command.shell.view.links.set(path, isSymbolic ? source : (command.locate(source) ?? UNKNOWN));
        }
      },
      examples: {
        "ln -s src lib": "allow",
        "ln -sf README.md notes.txt": "lose-work",
        "ln -s ~ h && rm -rf h/": "wipe",
      },
    },
    {
      names: "mkdir touch mkfifo rmdir",
      values: "-m -d -r -t --mode --date --reference",
      does(command) {
        // `rmdir` removes only what is empty, so it loses nothing.
        if (command.program === "rmdir") return command.write(command.operands, "edit");
        command.write(
          command.operands.filter((path) => !command.isFolder(path)),
          "create",
        );
        command.nature = "changes";
        for (const path of command.program === "mkdir" ? command.operands : []) {
          for (let folder = command.locate(path) ?? "/"; folder !== "/"; folder = dirname(folder))
            command.shell.view.folders.add(folder);
        }
      },
      examples: { "mkdir -p a/b && touch a/b/c": "allow", "touch ~/x": "write-outside", "mkdir .pi": "settings" },
    },
    {
      names: "tee sponge",
      does(command) {
        const { view, input } = command.shell;
        for (const path of command.operands) {
          // `sponge` is for writing back what a pipeline has read.
          const isRewrite = command.program === "sponge" && view.piped.has(command.locate(path) ?? "");
          command.write(path, command.has("-a --append") || isRewrite ? "edit" : "replace", [input]);
        }
        return input;
      },
      examples: {
        "echo x | tee -a notes.txt": "allow",
        "echo x | tee notes.txt": "lose-work",
        "sort notes.txt | sponge notes.txt": "allow",
        "echo x | sponge notes.txt": "lose-work",
      },
    },
    {
      names: "truncate",
      values: "-s -r --size --reference",
      does: (command) =>
        command.write(command.operands, command.value("-s --size")?.startsWith("+") ? "edit" : "replace"),
      examples: { "truncate -s 0 data/app.db": "lose-work" },
    },
    {
      names: "dd",
      does(command) {
        const operand = (name: string): string | undefined =>
          command.operands
            .findLast((word) => word.startsWith(name))
            ?.slice(name.length)
            .replace(/^~(?=\/)/, command.shell.view.places.home);
        command.read(operand("if="), "part");
        command.write(operand("of="), "replace");
      },
      examples: { "dd if=/dev/zero of=blank bs=1k count=1": "allow", "dd if=/dev/zero of=/dev/nvme0n1": "format-disk" },
    },
    {
      names: "chmod chown chgrp chattr setfacl",
      does(command) {
        // A mode such as `-x` reads as an option, and then every operand is a file.
        const hasMode = !command.has("--reference") && !command.args.some((arg) => /^-[rwxXsti]+$/.test(arg));
        command.write(command.operands.slice(hasMode ? 1 : 0), command.has("-R --recursive") ? "tree-mode" : "mode");
      },
      examples: {
        "chmod +x src/app.js": "allow",
        "chmod -x .git/hooks/pre-commit": "settings",
        "chmod -R 777 /": "wipe",
      },
    },
    {
      names: "patch",
      values: "-p -i -d -o -F -r --input --directory --output",
      does(command) {
        const there = command.within(command.value("-d --directory"));
        there.read([...command.values("-i --input"), ...command.operands.slice(1)], "part");
        there.write(command.operands[0] ?? ".", "edit");
        there.write(command.value("-o --output"), "replace");
        const patches = [...command.values("-i --input"), ...command.operands.slice(1)];
        if (!command.has("--dry-run -o --output")) appliesPatch(there, command.has("-R --reverse"), patches);
        command.nature = "unknown";
      },
      examples: { "patch -p1 < fix.patch": "allow", "patch /etc/hosts fix.patch": "write-outside" },
    },
  ],
};
