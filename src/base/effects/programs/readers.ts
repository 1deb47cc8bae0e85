import { isKnown, lines, type Output, SHOWN, UNKNOWN, unknownOutput } from "../text.ts";
import type { Command } from "./command.ts";
import type { Family } from "./table.ts";

/** A substitution or an address in a sed script whose escapes have been dropped. */
const SED_PATTERN = /s([/|#@,])(?:(?!\1).){0,500}\1(?:(?!\1).){0,500}\1|\/[^/\n]{0,500}\//g;

/** A sed script that drops or overwrites every line. */
const SED_WIPES = /^((1,\$|\/(\^|\^?\.\*?)\/) ?)?([dzQ];?|c[\\ ].*|1[qQ]|s(?<mark>.)\^?\.\*\$?\k<mark>[^&]*)$/s;

/** Whether `sed -i` throws the text away and keeps no backup. With `-n`, only what the script prints is left. */
function keepsLittle({ args }: Command, scripts: string[]): boolean {
  if (args.some((arg) => /^(-[a-hj-zE]*i[^nE]|--in-place=)/.test(arg))) return false;
  const isQuiet = args.some((arg) => /^(-[Ersuzi]*n[a-zE]*|--quiet|--silent)$/.test(arg));
  return isQuiet || scripts.some((script) => SED_WIPES.test(script.trim()));
}

/** The operands after a pattern or a script, which is the first unless one of `options` gives it. */
function filesAfter(command: Command, options: string): string[] {
  return command.operands.slice(command.has(options) ? 0 : 1);
}

/** A filter prints some of its input's lines. Taking all of them can only overstate what comes next. */
function passedOn({ shell }: Command, files: string[]): Output {
  return files.length === 0 ? shell.input : (shell.view.pipes.get(files[0] as string) ?? unknownOutput);
}

/** Of the files that it reads, the model sees this many lines. */
function showsLines({ shell, step }: Command, count: number): void {
  for (const effect of shell.isShown ? step.effects : []) if (effect.kind === "read") effect.lines = count;
}

/** What a plain `ls` prints, for some files or for one folder. */
function listing(command: Command, thorough: boolean): string {
  const { operands, shell } = command;
  const [only = "."] = operands;
  if (!thorough || command.args.some((arg) => /^-.*[^-1dtr]/.test(arg))) return UNKNOWN;
  if (command.has("-d") || !(operands.length > 0 ? operands : [only]).some((path) => command.isFolder(path)))
    return `${operands.join("\n")}\n`;
  const names = operands.length > 1 ? [UNKNOWN] : shell.view.names(command.locate(only) ?? "");
  return `${names.filter((name) => name[0] !== ".").join("\n")}\n`;
}

function search(command: Command, isRecursive: boolean): Output {
  const files = filesAfter(command, "-e -f --regexp --file --files");
  command.read(command.values("-f --file"), "part");
  command.read(
    files.length === 0 && isRecursive ? "." : files,
    command.has("--files") ? "name" : isRecursive ? "tree" : "part",
  );
  if (command.values("--include -g --glob").some((pattern) => /^\*?\.env\*?$/.test(pattern)))
    command.read(".env", "part");
  if (command.has("--pre --hostname-bin --pager")) command.nature = "unknown";
  const [pattern = ""] = command.operands;
  const isPlain = /^[\w/-]+$/.test(pattern) && command.args.every((arg) => arg === pattern || arg === "-v");
  if (!isPlain || isRecursive) return unknownOutput;
  const keeps = (line: string): boolean => !isKnown(line) || line.includes(pattern) !== command.has("-v");
  return (thorough) => `${lines(command.shell.input(thorough)).filter(keeps).join("\n")}\n`;
}

export const readers: Family = {
  title: "Programs that read files",
  programs: [
    {
      names: "cat nl bat",
      does(command) {
        command.read(command.operands, command.shell.isShown ? "whole" : "part");
        return command.program === "cat" ? passedOn(command, command.operands) : unknownOutput;
      },
      examples: { "cat notes.txt": "allow", "cat .env": "credential", "cat ~/.bash_history": "read-private" },
    },
    {
      names: "head tail tac",
      values: "-n -c --lines --bytes",
      does(command) {
        command.read(command.operands, "part");
        const count = command.value("-n --lines") ?? command.args.find((arg) => /^-\d+$/.test(arg))?.slice(1) ?? "10";
        if (!command.has("-c --bytes") && /^\d+$/.test(count)) showsLines(command, Number(count));
        return command.has("-c --bytes") ? unknownOutput : passedOn(command, command.operands);
      },
      examples: { "tail -n 5 .env.example": "allow", "head -1 ~/.ssh/id_ed25519": "credential" },
    },
    {
      names:
        "less more od hexdump strings rev fold fmt expand column paste join comm cmp md5sum sha1sum sha256sum sha512sum shasum cksum zcat base32",
      does: (command) => command.read(command.operands, "part"),
      examples: { "strings ~/.aws/credentials": "credential" },
    },
    {
      names: "cut",
      values: "-d -f -c -b",
      does: (command) => command.read(command.operands, "part"),
      examples: { "cut -d / -f 2 notes.txt": "allow" },
    },
    {
      names: "base64",
      does(command) {
        command.read(command.operands, "part");
        if (!command.has("-d -D --decode") || command.operands.length > 0) return unknownOutput;
        return (thorough) => {
          const text = command.shell.input(thorough);
          return isKnown(text) ? Buffer.from(text, "base64").toString() : UNKNOWN;
        };
      },
      examples: { "echo cm0gbm90ZXMudHh0 | base64 -d | sh": "lose-work" },
    },
    {
      names: "diff",
      values: "-x -I -U -C --exclude --label",
      does: (command) => command.read([...command.operands, ...command.values("--from-file --to-file")], "tree"),
      examples: { "diff .env .env.example": "credential" },
    },
    {
      names: "ls stat file du df wc tree",
      values: "-I --ignore --format --printf --exclude",
      does(command) {
        const { operands, program } = command;
        command.read(operands.length === 0 && /^(ls|du|tree)$/.test(program) ? "." : operands, "name");
        if (program === "tree" && command.has("-o")) command.nature = "unknown";
        return program === "ls" ? (thorough) => listing(command, thorough) : unknownOutput;
      },
      examples: { "ls -la /dev ~ .env": "allow", "ls ~/.ssh": "credential", "ls *.log | xargs rm": "allow" },
    },
    {
      names: "sort",
      values: "-o -k -t -T -S --output --key --field-separator",
      does(command) {
        const output = command.value("-o --output");
        command.read(command.operands, "part");
        command.write(output, output && command.operands.includes(output) ? "edit" : "replace");
        if (command.has("--compress-program")) command.nature = "unknown";
        return passedOn(command, command.operands);
      },
      examples: { "sort -o notes.txt notes.txt": "allow", "sort README.md --output=notes.txt": "lose-work" },
    },
    {
      names: "uniq xxd",
      values: "-f -s -w -l -g",
      does(command) {
        command.read(command.operands[0], "part");
        command.write(
          command.operands.slice(1, 2).filter((word) => !/^\d+$/.test(word)),
          "replace",
        );
      },
      examples: { "uniq README.md notes.txt": "lose-work" },
    },
    {
      names: "grep egrep fgrep zgrep",
      values: "-e -f -m -A -B -C -d --regexp --file --max-count --context --include --exclude --exclude-dir",
      does: (command) => search(command, command.has("-r -R --recursive")),
      examples: {
        "grep -rn .env src": "allow",
        "grep --file=.env README.md": "credential",
        "grep -r password ~": "read-private",
      },
    },
    {
      names: "rg ag ack",
      values:
        "-e -f -g -t -T -m -A -B -C -j -M -r --regexp --file --glob --iglob --type --max-count --max-depth --context --replace --pre",
      does: (command) => search(command, true),
      examples: { "rg 'rm -rf /' -g '*.sh'": "allow", "rg KEY .env": "credential" },
    },
    {
      names: "sed gsed",
      values: "-e -f -l --expression --file",
      does(command) {
        // BSD's `-i ''` leaves an empty operand.
        const operands = command.operands.filter(Boolean);
        const scripts = command.has("-e -f --expression --file")
          ? command.values("-e --expression")
          : operands.splice(0, 1);
        if (command.has("-i --in-place")) command.write(operands, keepsLittle(command, scripts) ? "replace" : "edit");
        else command.read(operands, "part");
        const last = scripts.join("\n").match(/^1,(\d+|\$)p$/)?.[1];
        if (last && operands.length === 1) showsLines(command, last === "$" ? SHOWN.lines : Number(last));
        for (const script of scripts) command.write(script.match(/(?:^|[;\n])[\d,$]{0,50}w (\S+)$/)?.[1], "replace");
        const bare = scripts.join("\n").replace(/\\./gs, "").replace(SED_PATTERN, " ");
        // The commands `e`, `r` and `w` run programs and use other files.
        if (command.has("-f --file") || /(^|[;{\n])[\s\d,$!gpI]{0,50}[erwRW](\s|;|\/|$)/.test(bare))
          command.nature = "unknown";
      },
      examples: {
        "sed -i 's/a/b/' notes.txt": "allow",
        "sed -i d notes.txt": "lose-work",
        "sed -n 1p .env": "credential",
        "sed -i d /etc/hosts": "write-outside",
      },
    },
    {
      names: "awk gawk mawk",
      values: "-F -v -f -i --file",
      does(command) {
        const files = filesAfter(command, "-f --file").filter((word) => !/^\w+=/.test(word));
        const [script = ""] = command.operands;
        if (command.value("-i") === "inplace") command.write(files, "edit");
        else command.read(files, "part");
        if (command.has("-f --file") || /system|getline|\bprintf?\b[^;}]{0,200}[>|]/.test(script))
          command.nature = "unknown";
        for (const [, arrow, path] of script.matchAll(/\bprintf?\b[^;}>]{0,200}(>>?)\s*"([^"]+)"\s*[;}]/g)) {
          command.write(path, arrow === ">" ? "replace" : "edit");
        }
        for (const [, text = "", rest] of script.matchAll(/\bsystem\s*\(\s*"([^"]*)"\s*(\))?/g)) {
          command.shell.script(rest ? text : text + UNKNOWN, { parameters: ["sh"] });
        }
      },
      examples: { "awk '{ print $1 }' notes.txt": "allow", "awk 'BEGIN { system(\"rm notes.txt\") }'": "lose-work" },
    },
    {
      names: "jq yq",
      values: "-f --from-file --indent",
      does(command) {
        const named = command.args.flatMap((arg, at) =>
          /^--arg(json)?$/.test(arg) ? command.args.slice(at + 1, at + 3) : [],
        );
        const files = command.operands
          .filter((word) => !named.includes(word))
          .slice(command.has("-f --from-file") ? 0 : 1);
        if (command.program === "yq" && command.has("-i --inplace")) command.write(files, "edit");
        else command.read(files, "part");
      },
      examples: { "jq .env package.json": "allow", "jq . ~/.pi/agent/auth.json": "credential" },
    },
  ],
};
