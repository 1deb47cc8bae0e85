import { basename } from "node:path";
import { SHARED_TEMPORARY } from "../../places/index.ts";
import { type Output, unknownOutput, words } from "../text.ts";
import type { Command } from "./command.ts";
import { Options } from "./options.ts";
import type { Family } from "./table.ts";

/** Commands that put input into a window, also cut short or inside another command's argument. */
const TYPING = {
  tmux: /(^|[\s;{'"])(send(-[\w-]*)?|pas[\w-]*|pipe[\w-]*|so[\w-]{0,9})(\s|$)/,
  screen: /(^|[\s'"])(stuff|paste|process|exec|source)(\s|$)/,
  others: /(^| )(send[\w-]*|write[\w-]*|paste|prompt|key(down)?|type|pane run)( |$)|keystroke|key code/,
};

/** A key in the person's terminal could answer a dialog. The sandbox hides their terminals, and gives its own /tmp. */
function types(command: Command): void {
  if (command.shell.view.places.temporary === SHARED_TEMPORARY) command.act("keystrokes");
}

function tmux(command: Command): Output {
  const { operands, shell } = command;
  command.nature = "unknown";
  const server = basename(command.value("-L -S") ?? "default");
  const persons = ["default", basename(process.env.TMUX?.split(",")[0] ?? "")];
  const isOwn = /^[\w.-]+$/.test(server) && !persons.includes(server);
  if (!isOwn && (command.has("-C") || TYPING.tmux.test(operands.join(" ")))) types(command);

  const [verb = "", ...args] = operands;
  if (!/^(new|split|send|run)/.test(verb)) return unknownOutput;
  const rest = new Options(args, { values: "-s -t -n -c -x -y", leading: true }).operands;
  // Keys that are typed into a window need not be a command at all.
  if (verb.startsWith("send")) return shell.run(words(rest[0]));
  return rest.length === 1 ? shell.script(rest[0] ?? "", { parameters: ["sh"] }) : shell.run(rest);
}

export const terminals: Family = {
  title: "Terminals",
  programs: [
    {
      names: "tmux",
      values: "-L -S -f -c -T",
      leading: true,
      does: tmux,
      examples: { "tmux new -d -s dev 'npm start'": "allow", "tmux -L dev new -d 'rm notes.txt'": "lose-work" },
    },
    {
      names: "screen",
      values: "-s -S -t -c -p",
      leading: true,
      does(command) {
        command.nature = "unknown";
        if (command.has("-X") && TYPING.screen.test(command.operands.join(" "))) types(command);
        return command.shell.run(command.operands);
      },
      examples: { "screen -dmS a rm notes.txt": "lose-work" },
    },
    {
      names: "herdr zellij wezterm kitty kitten xdotool ydotool wtype osascript",
      does(command) {
        command.opaque();
        if (command.program === "wtype" || TYPING.others.test(command.args.join(" "))) types(command);
      },
      examples: { "herdr pane list": "allow" },
    },
  ],
};
