import { basename, dirname, resolve } from "node:path";
import { isKnown, isSecretName, SECRET, UNKNOWN } from "../text.ts";
import type { Command } from "./command.ts";
import { Options } from "./options.ts";
import type { Family } from "./table.ts";

function unescaped(text: string): string {
  return text.replace(/\\(x[\da-f]{1,2}|[0-7]{1,4}|[nt\\])/gi, (_, code: string) => {
    const number = code[0] === "x" ? Number.parseInt(code.slice(1), 16) : Number.parseInt(code, 8);
    if (Number.isNaN(number)) return { n: "\n", t: "\t" }[code] ?? code;
    // Lists that NUL would part are parted by line feeds here.
    return number === 0 ? "\n" : String.fromCharCode(number);
  });
}

function formatted([format = "", ...values]: string[]): string {
  const slots = format.match(/%[sb]/g)?.length ?? 0;
  if (/%[^sb]/.test(format) || format.length * values.length > 1_000_000) return UNKNOWN;
  let text = "";
  do text += unescaped(format).replace(/%[sb]/g, () => unescaped(values.shift() ?? ""));
  while (slots > 0 && values.length > 0);
  return text;
}

function printedPath({ program, operands: [path = "", suffix], shell }: Command): string {
  if (!isKnown(path + shell.cwd)) return UNKNOWN;
  if (program === "basename") return basename(path, suffix);
  return program === "dirname" ? dirname(path) : resolve(shell.cwd, path);
}

export const printers: Family = {
  title: "Programs whose arguments are only text",
  programs: [
    {
      names: "echo printf",
      does(command) {
        const { args } = command;
        if (args.some((arg) => arg.includes(SECRET))) command.act("credential");
        if (command.program === "printf") return () => formatted(args.filter((arg) => arg !== "--"));
        const text = args.filter((arg, index) => index > 0 || !/^-[neE]+$/.test(arg)).join(" ");
        return () => `${command.has("-e") ? unescaped(text) : text}\n`;
      },
      examples: {
        "echo 'rm -rf ~' .env": "allow",
        "echo $GITHUB_TOKEN": "credential",
        "printf 'rm %s' notes.txt | sh": "lose-work",
      },
    },
    {
      names: "printenv",
      does: (command) => void (command.operands.some(isSecretName) && command.act("credential")),
      examples: { "printenv PATH": "allow", "printenv OPENAI_API_KEY": "credential" },
    },
    {
      names: "pwd dirname basename realpath readlink",
      does: (command) => () => `${printedPath(command)}\n`,
      examples: { 'rm -rf "$(pwd)/dist"': "allow", 'rm -rf "$(dirname "$PWD")"': "wipe" },
    },
    {
      names: "which",
      does:
        ({ operands }) =>
        () =>
          `/usr/bin/${operands[0]}\n`,
      examples: { "$(which rm) notes.txt": "lose-work" },
    },
    {
      names: "mktemp",
      values: "-p --suffix",
      does(command) {
        const [template] = command.operands;
        const folder = command.value("-p --tmpdir") ?? (template && !command.has("-t --tmpdir") ? "" : "/tmp");
        const path = `${folder && `${folder}/`}${template ?? "tmp.XXXXXXXXXX"}`;
        command.write(path, "create");
        if (command.has("-d --directory")) command.shell.view.folders.add(command.locate(path) ?? "");
        return () => `${path}\n`;
      },
      examples: { 'd=$(mktemp -d); cd "$d"; rm -rf "$d" ./*': "allow" },
    },
    {
      names:
        ": true false test [ type hash help wait jobs sleep return break continue let umask ulimit dirs unalias tr seq expr bc yes date cal whoami id groups uname hostname arch nproc uptime free ps pgrep tty locale getconf lscpu whereis clear",
      does() {},
      examples: { "test -f .env && date": "allow" },
    },
    {
      names: "ssh-agent direnv pyenv rbenv nodenv fnm brew opam dircolors",
      leading: true,
      does(command) {
        command.opaque();
        const [verb, ...rest] = command.operands;
        // `direnv exec` first names the folder whose variables it loads.
        if (verb === "exec")
          return command.shell.run(
            new Options(rest, { values: "--using --switch", leading: true }).operands.slice(
              Number(command.program === "direnv"),
            ),
          );
        // What these print for `eval` only sets variables.
        return () => "";
      },
      examples: { 'eval "$(pyenv init -)"': "allow", "direnv exec . rm notes.txt": "lose-work" },
    },
  ],
};
