import { words } from "../text.ts";
import type { Family, Program } from "./table.ts";

/** The commands of `cmake -E` that go by another name in a shell. */
const CMAKE = new Map(
  Object.entries({
    remove: "rm",
    remove_directory: "rm -rf",
    rename: "mv",
    copy: "cp",
    copy_if_different: "cp",
    copy_directory: "cp -rT",
    copy_directory_if_different: "cp -rT",
    make_directory: "mkdir -p",
    create_symlink: "ln -sfn",
    chdir: "env -C",
  }),
);

/** A program that gives a shell the values of `options`, or else each of its operands. */
function runner(names: string, values: string, options: string, example: string): Program {
  return {
    names,
    values: `${values} ${options}`,
    does(command) {
      command.opaque();
      for (const script of options ? command.values(options) : command.operands)
        command.shell.script(script, { parameters: ["sh"] });
    },
    examples: { [`${example} 'rm notes.txt'`]: "lose-work" },
  };
}

export const runners: Family = {
  title: "Build and development tools that run commands",
  programs: [
    runner("concurrently conc", "-n -c -p -m -s --names --prefix --prefix-colors --success", "", "npx concurrently"),
    runner("hyperfine", "-w -r -n --warmup --runs --command-name", "", "hyperfine"),
    runner("nodemon", "", "-x --exec", "nodemon --exec"),
    runner("nix-shell", "", "--run --command", "nix-shell --run"),
    {
      names: "ffmpeg convert magick",
      does(command) {
        command.opaque();
        const output = command.args.findLast((arg) => arg !== "-y");
        const isInput = command.args.indexOf(output ?? "") < command.args.lastIndexOf(output ?? "");
        if (!isInput && (command.program !== "ffmpeg" || command.args.includes("-y"))) command.builds(output);
      },
      examples: { "ffmpeg -y -i a.srt notes.txt": "lose-work", "ffmpeg -i notes.txt": "allow" },
    },
    {
      names: "cmake",
      does(command) {
        const [mode, name = "", ...args] = command.args;
        if (mode !== "-E") return command.opaque();
        command.nature = "unknown";
        return command.shell.run([...words(CMAKE.get(name) ?? name), ...args]);
      },
      examples: {
        "cmake -S . -B build": "allow",
        "cmake -E rm notes.txt": "lose-work",
        "cmake -E remove_directory data": "lose-work",
      },
    },
  ],
};
