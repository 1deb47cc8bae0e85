import type { Action } from "../effect.ts";
import { type Output, words } from "../text.ts";
import type { Command } from "./command.ts";
import type { Syntax } from "./options.ts";

/** Commands, each with the rule that it falls under in the example project, or "allow". They run as tests. */
type Examples = Record<string, string>;

/** Programs whose arguments name files, hosts or other commands. One is taken to change only what `does` says. */
export interface Program extends Syntax {
  names: string;
  /** Gives what it prints, where that is worth knowing. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most entries have nothing to return
  does(command: Command): Output | void;
  examples: Examples;
}

/** A use of some programs that is one action, whatever else its arguments say. The first that fits decides. */
export interface Use {
  names: string;
  /** Its leading operands. `a|b` is either, `*` is any text, and `…` is any number of operands. */
  words?: string;
  /** One of these options must be there. */
  flags?: string;
  /** None of these options may be there. */
  unless?: string;
  /** Its arguments, joined by spaces, must hold this. */
  text?: RegExp;
  is: Action | "harmless";
  example: string;
}

export interface Family {
  title: string;
  programs?: Program[];
  uses?: Use[];
}

/** With these, a program only says what it would do. */
const REHEARSAL = /^(--help|--dry-?run(=(true|client|server))?)$/;

const compiled = new Map<string, (RegExp | undefined)[]>();

export function fits(use: Use, command: Command): boolean {
  const { args } = command;
  // Some programs spell long options with one dash.
  const has = (names: string): boolean => command.has(names) || words(names).some((name) => args.includes(name));
  if (!startsWith(args, 0, patternsOf(use.words ?? ""), false)) return false;
  if ((use.flags && !has(use.flags)) || (use.unless && has(use.unless))) return false;
  return (use.text?.test(args.join(" ")) ?? true) && !args.some((arg) => REHEARSAL.test(arg));
}

function patternsOf(text: string): (RegExp | undefined)[] {
  const toPattern = (word: string): RegExp | undefined =>
    word === "…" ? undefined : new RegExp(`^(${word.replaceAll(".", "\\.").replaceAll("*", ".*")})$`, "s");
  if (!compiled.has(text)) compiled.set(text, words(text).map(toPattern));
  return compiled.get(text) ?? [];
}

/** A word that follows an option may be its value, so it may be passed over. That spares listing every option. */
function startsWith(args: string[], from: number, patterns: (RegExp | undefined)[], anywhere: boolean): boolean {
  if (patterns.length === 0) return true;
  const [pattern, ...rest] = patterns;
  if (!pattern) return startsWith(args, from, rest, true);
  for (let index = from; index < Math.min(args.length, 200); index++) {
    const arg = args[index] as string;
    if (/^[-+]/.test(arg)) continue;
    if (pattern.test(arg) && startsWith(args, index + 1, rest, false)) return true;
    if (!anywhere && !/^-[^=]*$/.test(args[index - 1] ?? "")) return false;
  }
  return false;
}
