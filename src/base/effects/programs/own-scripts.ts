import { isEnvFile, zoneOf } from "../../places/index.ts";
import type { Effect } from "../effect.ts";
import { concatenated } from "../text.ts";
import type { Command } from "./command.ts";
import { followCode } from "./inline-code.ts";

// A script that the agent wrote is a command by another name. It has branches that this run never takes and arguments
// that only it understands, so of all that it might do, only what it spells out about files counts.

export type Language = "shell" | "#" | "//";

const SHEBANGS: [RegExp, Language][] = [
  [/^#!.{0,100}\b(python|ruby|perl)/, "#"],
  [/^#!.{0,100}\b(node|tsx|bun|deno)\b/, "//"],
  [/^(?!#!)|^#!.{0,100}\b(ba|z|da|k)?sh\b/, "shell"],
];

/** Follows the file that `argv` starts with, if the agent wrote it. With no `language`, its first line decides. */
export function followOwnScript(command: Command, argv: string[], language?: Language): void {
  const { shell } = command;
  const path = argv[0] && command.locate(argv[0]);
  if (!path || !shell.view.isOwnScript(path)) return;
  const source = concatenated(shell.view.textOf(path))(false);
  const kind = language ?? SHEBANGS.find(([line]) => line.test(source))?.[1];
  if (!kind || (!language && /^\x7fELF/.test(source))) return;
  shell.aside(
    path,
    (effect) => counts(command, effect),
    () => (kind === "shell" ? shell.script(source, { parameters: argv }) : followCode(command, source, kind)),
  );
}

function counts({ shell }: Command, effect: Effect): boolean {
  // A read shows that what is written back is an edit.
  if (effect.kind === "read") return zoneOf(shell.view.places, effect.path) === "workspace" && !isEnvFile(effect.path);
  if (effect.kind === "action") return effect.action === "authority" || effect.action === "keystrokes";
  return !["unresolved", "network", "push"].includes(effect.kind);
}
