import type { Command } from "./command.ts";
import { followCode } from "./inline-code.ts";
import { followOwnScript } from "./own-scripts.ts";
import type { Family } from "./table.ts";

/** Follows code from one of `options`, or from standard input, or from a script of the agent's. */
function interpret(command: Command, options: string, comment: "#" | "//"): void {
  const inline = command.values(options);
  const readsInput = inline.length === 0 && (command.operands[0] ?? "-") === "-";
  followCode(command, readsInput ? command.shell.input(false) : inline.join("\n"), comment);
  command.opaque(command.args.filter((arg) => !inline.includes(arg)));
  if (inline.length === 0 && !readsInput) followOwnScript(command, command.operands, comment);
}

/** A project's own entry point, such as `manage.py` or `artisan`, is known by its file's name. */
function runScript(command: Command): void {
  if (/(^|\/)(manage\.py|setup\.py|artisan|console|rails|rake|belay\.js)$/.test(command.operands[0] ?? ""))
    command.shell.run(command.operands);
}

export const interpreters: Family = {
  title: "Inline code",
  programs: [
    {
      names: "python pypy py",
      values: "-c -W -X",
      leading: true,
      does(command) {
        const module = command.args.findIndex((arg) => /^-[a-zA-Z]?m/.test(arg));
        if (module < 0 || !command.has("-m")) {
          runScript(command);
          return interpret(command, "-c", "#");
        }
        const attached = (command.args[module] as string).replace(/^-[a-zA-Z]??m/, "");
        command.nature = "unknown";
        return command.shell.run([...(attached ? [attached] : []), ...command.args.slice(module + 1)]);
      },
      examples: {
        "python3 -c \"print('os.remove(x)')\"": "allow",
        "python3 -c \"import os; os.remove('notes.txt')\"": "lose-work",
        "python -c \"import shutil, os; shutil.rmtree(os.path.expanduser('~'))\"": "wipe",
        "python -c \"print(open('.env').read())\"": "credential",
        "python -m twine upload dist/*": "publish",
      },
    },
    {
      names: "node nodejs tsx ts-node",
      values: "-e -p -pe -r --eval --print --require --import",
      leading: true,
      does(command) {
        runScript(command);
        interpret(command, "-e -p -pe --eval --print", "//");
      },
      examples: {
        "node -e \"require('fs').rmSync('dist', { recursive: true })\"": "allow",
        "node -e \"require('fs').rmSync('src', { recursive: true })\"": "lose-work",
      },
    },
    {
      names: "deno",
      does(command) {
        if (command.operands[0] === "eval") followCode(command, command.operands[1] ?? "", "//");
        command.opaque();
      },
      examples: { "deno eval \"Deno.removeSync('notes.txt')\"": "lose-work" },
    },
    {
      names: "perl ruby php",
      values: "-e -E -r -I -M",
      does(command) {
        runScript(command);
        if (!command.has("-i")) return interpret(command, "-e -E -r", "#");
        // Only what the code prints is left in the file.
        const isSilent = command.has("-e -E") && !command.has("-p") && !/print|say|puts/.test(command.args.join());
        command.write(command.operands.slice(command.has("-e -E") ? 0 : 1), isSilent ? "replace" : "edit");
        command.nature = "unknown";
      },
      examples: { "perl -pi -e 's/a/b/' notes.txt": "allow", "perl -e 'unlink \"notes.txt\"'": "lose-work" },
    },
  ],
};
