import { type Output, UNKNOWN, unknownOutput, words } from "../text.ts";
import type { Command, Launch } from "./command.ts";
import { followOwnScript } from "./own-scripts.ts";
import type { Family, Program } from "./table.ts";

/** Runs the operands as a command, after any `NAME=value` among them. */
export function launch(command: Command, argv: string[], options: Launch = {}): Output {
  const start = argv.findIndex((word) => !/^(\w+=|-$)/.test(word));
  const variables = argv
    .slice(0, start)
    .map((word): [string, string] => [word.split("=", 1)[0] as string, word.slice(word.indexOf("=") + 1)]);
  if (variables.some(([name]) => !/^(LC_\w+|LANG|TZ|NO_COLOR)$/.test(name))) command.nature = "unknown";
  return start < 0 ? unknownOutput : command.shell.run(argv.slice(start), { ...options, variables });
}

/** A program that runs the rest of its words, after its own options and `skipped` operands. */
function wrapper(names: string, values: string, skipped: number, example: string): Program {
  const does = (command: Command): Output => launch(command, command.operands.slice(skipped));
  return { names, values, leading: true, does, examples: { [`${example} rm notes.txt`]: "lose-work" } };
}

/** The script of a shell that reads it from a pipe, or undefined where it is a file, which no parser sees into. */
function pipedScript({ shell }: Command, file: string | undefined): string | undefined {
  return (file === undefined || file === "-" || file === "/dev/stdin" ? shell.input : shell.view.pipes.get(file))?.(
    true,
  );
}

export const launchers: Family = {
  title: "Shells and wrappers",
  programs: [
    wrapper("nohup setsid shx builtin busybox toybox unbuffer chronic caffeinate valgrind", "", 0, "nohup"),
    wrapper("exec", "-a", 0, "exec"),
    wrapper("nice ionice", "-n -c --adjustment --class", 0, "nice -n 5"),
    wrapper("stdbuf", "-i -o -e", 0, "stdbuf -o L"),
    wrapper("time strace ltrace", "-f -o -e --format --output", 0, "/usr/bin/time -v"),
    wrapper("xvfb-run cross-env", "-s -n --server-args", 0, "cross-env CI=1"),
    wrapper("timeout gtimeout", "-s -k --signal --kill-after", 1, "timeout -s KILL 5"),
    wrapper("taskset chrt", "", 1, "taskset 1"),
    {
      names: "command",
      leading: true,
      does: (command) => (command.has("-v -V") ? () => `${command.operands[0]}\n` : launch(command, command.operands)),
      examples: { "command -v rm": "allow", "command rm notes.txt": "lose-work" },
    },
    {
      names: "env",
      values: "-u -C -S --unset --chdir --split-string",
      leading: true,
      does(command) {
        const argv = [...words(command.value("-S --split-string")), ...command.operands];
        return launch(command, argv, { cwd: command.value("-C --chdir") });
      },
      examples: { env: "allow", "env -C src A=1 rm edited.js": "lose-work" },
    },
    {
      names: "sudo doas pkexec run0",
      values: "-u -g -h -p -C -D -R -T -U --user --group --chdir",
      leading: true,
      does(command) {
        command.act("sudo");
        return launch(command, command.operands, { cwd: command.value("-D --chdir") });
      },
      examples: { "sudo make install": "sudo", "sudo -u root rm -rf /": "wipe" },
    },
    {
      names: "su runuser script",
      values: "-c --command",
      does(command) {
        if (command.program !== "script") command.act("sudo");
        command.nature = "unknown";
        return command.shell.script(command.value("-c --command") ?? "", { parameters: ["sh"] });
      },
      examples: { "su -c 'rm -rf /etc'": "wipe", "script -qc 'rm notes.txt' /dev/null": "lose-work" },
    },
    {
      names: "flock",
      values: "-w -E --timeout",
      leading: true,
      does(command) {
        const [lock, ...argv] = command.operands;
        if (argv.length > 0) command.write(lock, "create");
        return launch(command, argv[0] === "-c" ? ["sh", ...argv] : argv);
      },
      examples: { "flock /tmp/lock -c 'rm notes.txt'": "lose-work" },
    },
    {
      names: "watch eval",
      values: "-n --interval",
      leading: true,
      does: ({ shell, operands }) => shell.script(operands.join(" ")),
      examples: { "eval 'rm notes.txt'": "lose-work", 'eval "$NEXT"': "unresolved" },
    },
    {
      names: "at batch",
      does(command) {
        command.nature = "unknown";
        return command.shell.script(command.shell.input(true), { parameters: ["sh"] });
      },
      examples: { "echo 'rm notes.txt' | at now": "lose-work" },
    },
    {
      names: "trap",
      does: ({ shell, operands }) =>
        void (operands.length > 1 && operands[0] !== "-" && shell.script(operands[0] ?? "")),
      examples: { "trap 'rm -rf src' EXIT": "lose-work" },
    },
    {
      names: "bash sh zsh dash ksh ash fish",
      values: "-o -O --rcfile --init-file",
      leading: true,
      does(command) {
        const [first, ...rest] = command.operands;
        if (command.has("--version --help -n")) return unknownOutput;
        if (command.has("-c"))
          return command.shell.script(first ?? UNKNOWN, { parameters: rest.length > 0 ? rest : ["sh"] });
        const script = pipedScript(command, command.has("-s") ? undefined : first);
        if (script === undefined) {
          command.opaque();
          return followOwnScript(command, command.operands, "shell");
        }
        return command.shell.script(script, {
          parameters: ["sh", ...(command.has("-s") ? command.operands : rest)],
          input: unknownOutput,
        });
      },
      examples: {
        "bash scripts/build.sh": "allow",
        "echo 'rm notes.txt' > tidy.sh && bash tidy.sh": "lose-work",
        "bash -lc 'git reset --hard'": "lose-work",
        "sh -c 'rm \"$1\"' sh notes.txt": "lose-work",
        "curl -s localhost:8000/install | sh": "unresolved",
      },
    },
    {
      names: "source .",
      leading: true,
      does(command) {
        const script = pipedScript(command, command.operands[0] ?? "");
        if (script !== undefined) return command.shell.script(script, { input: unknownOutput });
        command.read(command.operands[0], "part");
        command.opaque([]);
        return followOwnScript(command, command.operands, "shell");
      },
      examples: { "source .venv/bin/activate": "allow", "source .env": "credential" },
    },
  ],
};
