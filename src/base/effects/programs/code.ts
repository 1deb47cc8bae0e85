import { glob } from "../glob.ts";
import { UNKNOWN } from "../text.ts";
import type { Command } from "./command.ts";

/** A string may lack its closing quote, so that no search for one starts over. */
const STRING = String.raw`"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\[^]|[^"\\\n])*"?|'(?:\\[^]|[^'\\\n])*'?`;
const TOKENS = {
  "#": new RegExp(String.raw`(?:\b[rbf]{1,2})?(?:${STRING})|#.*`, "g"),
  "//": new RegExp(String.raw`${STRING}|\x60[^\x60]*\x60|\/\/.*`, "g"),
};

export type Comment = keyof typeof TOKENS;

/** Statements that give a module, or some of its functions, a name. */
const IMPORTS = [
  /\bfrom (?<from>[\w.]+) import (?<list>\([^()]{1,500}\)|[^;\n]+)/g,
  /\bimport (?<list>[\w., ]{1,200} as [\w., ]+)/g,
  /\bimport (?:\* as )?(?:(?<name>\w+)|\{(?<list>[^{}]{1,500})\}) from (?<from>§\d+)/g,
  /\b(?:const|let|var) ?(?:(?<name>\w+)|\{(?<list>[^{}]{1,500})\}) ?= ?(?:require|await import)\((?<from>§\d+)\)/g,
];

/** A call of a function. */
export interface Site {
  name: string;
  /** The module or variable that it is called on: empty for none, and `?` for any other expression. */
  owner: string;
  /** The expression before the dot. */
  receiver: string;
  args: string[];
  position: number;
}

/** Calls that give back the path they are given, or the parts joined. */
const PASSES = /^(?:.*\.)?(Path|PurePath|str|join|resolve|abspath|realpath|normpath|expanduser|r?glob)$/s;
const MAX_EXPRESSION = 500;

/** Source text with each string literal lifted out, so that what is only data never looks like a call. */
export class Code {
  readonly text: string;
  readonly #strings: string[] = [];
  /** The folders that it has entered so far, each from a position on. */
  readonly entered: { position: number; cwd: string }[] = [];
  readonly #command: Command;
  /** What each imported name stands for: a module, or a module's function. */
  readonly #imports = new Map<string, { from?: string; name: string }>();

  constructor(command: Command, source: string, comment: Comment) {
    this.#command = command;
    this.text = source.replace(TOKENS[comment], (token) => {
      if (token.startsWith(comment)) return "";
      const body = token.replace(/^[rbf]*("""|'''|["'`])([\s\S]*)\1$/, "$2").replace(/\\(["'\\])/g, "$1");
      return `§${this.#strings.push(/^(\w?f|`)/.test(token) ? body.replace(/\$?\{[^{}]*\}/g, UNKNOWN) : body) - 1}`;
    });
    for (const { groups = {} } of IMPORTS.flatMap((form) => [...this.text.matchAll(form)])) {
      const from = groups.from && this.#module(groups.from);
      if (from && groups.name) this.#imports.set(groups.name, { name: from });
      for (const item of groups.list?.split(",") ?? []) {
        const [, name, alias = name] = item.match(/^\W*(\w+)(?:(?: as |: ?)(\w+))?/) ?? [];
        if (name && alias && !this.#imports.has(alias)) this.#imports.set(alias, { from, name });
      }
    }
  }

  /** The calls of some functions, in order, under whatever names they were imported. */
  *calls(names: { has(name: string): boolean }): Generator<Site> {
    for (const { 0: call, 1: written = "", index } of this.text.matchAll(/\b(\w+) {0,9}(?:\(|(?=§))/g)) {
      const isBare = this.text[index - 1] !== ".";
      const imported = isBare ? this.#imports.get(written) : undefined;
      const name = imported?.from ? imported.name : written;
      if (!names.has(name)) continue;
      const before = this.text.slice(Math.max(0, index - MAX_EXPRESSION), index);
      if (before.endsWith("def ") || before.endsWith("function ")) continue;
      const after = this.text.slice(index + call.length, index + call.length + MAX_EXPRESSION);
      const args = split(call.endsWith("(") ? after : (after.split(/[;\n]/, 1)[0] as string), ",");
      const receiver = isBare ? "" : receiverOf(before);
      yield { name, owner: isBare ? (imported?.from ?? "") : this.#owner(receiver), receiver, args, position: index };
    }
  }

  #owner(receiver: string): string {
    const text = receiver.replace(/\.promises$/, "");
    const required = text.match(/(?:require|import|__import__)\((§\d+)\)$/)?.[1];
    const name = text.match(/\b\w+$/)?.[0] ?? "?";
    return required ? this.#module(required) : (this.#imports.get(name)?.name ?? name);
  }

  #module(written: string): string {
    const name = written[0] === "§" ? (this.#strings[Number(written.slice(1))] ?? "") : written;
    return name.replace(/^node:/, "").match(/^\w+/)?.[0] ?? "?";
  }

  /** The texts that an expression at `position` may stand for. */
  values(expression: string, position: number, depth = 0): string[] {
    const text = expression.trim();
    const { shell } = this.#command;
    const inner = (part: string, at = position): string[] => (depth > 5 ? [UNKNOWN] : this.values(part, at, depth + 1));
    const joined = (parts: string[], separator: string): string =>
      parts
        .map((part) => inner(part))
        .map((values) => (values.length === 1 ? values[0] : UNKNOWN))
        .join(separator);
    shell.view.spend(0.1);
    if (/^§\d+$/.test(text)) return [this.#strings[Number(text.slice(1))] ?? UNKNOWN];
    for (const [operator, separator] of [
      ["+", ""],
      ["/", "/"],
    ] as const) {
      const parts = split(text, operator);
      if (parts.length > 1) return [joined(parts, separator)];
    }
    if (/^\[.*\]$/s.test(text)) return split(text.slice(1, -1), ",").flatMap((part) => inner(part));
    if (/\b(mkdtemp|mkstemp|mktemp|Temporary(File|Directory)|NamedTemporaryFile)/.test(text))
      return ["/tmp/tmp.XXXXXXXXXX"];
    if (/(gettempdir|tmpdir)\(\)$/.test(text)) return ["/tmp"];
    if (/(home|homedir)\(\)$|env\.HOME$/.test(text)) return [shell.view.places.home];
    const cwd = this.entered.findLast((folder) => folder.position < position)?.cwd ?? shell.cwd;
    if (/cwd\(\)$/.test(text)) return [cwd];
    const name = text.match(/^(\w+)(\.name)?$/)?.[1];
    if (name) return inner(...this.#definition(name, position));
    const open = openingOf(text);
    const args = split(text.slice(open + 1, -1), ",");
    if (/(environ|environ\.get|getenv)$/.test(text.slice(0, open)))
      return [inner(args[0] ?? "")[0] === "HOME" ? shell.view.places.home : UNKNOWN];
    const callee = text.slice(0, Math.max(open, 0)).match(PASSES)?.[1];
    if (!callee) return [UNKNOWN];
    const receiver = text.slice(0, Math.max(open - callee.length - 1, 0));
    const isMethod = /^(r?glob|resolve|expanduser)$/.test(callee) && !/^(glob|(os\.)?path|require.*)?$/.test(receiver);
    const patterns = args.filter((arg) => !/^\s*\w+=/.test(arg));
    const path = isMethod
      ? [receiver, ...patterns].map((part) => joined([part], "")).join(callee === "rglob" ? "/**/" : "/")
      : joined(patterns, "/");
    if (callee.endsWith("glob")) return path.includes(UNKNOWN) ? [UNKNOWN] : glob(shell.view, cwd, path, true);
    return [callee === "expanduser" ? path.replace(/^~(?=\/|$)/, shell.view.places.home) : path];
  }

  /** The expression that last gave a variable its value, and where. */
  #definition(name: string, position: number): [string, number] {
    const forms = String.raw`(?:^|[;\n]|const |let |var )\s{0,40}(?:\w+, )?${name}\s*=(?!=)([^;\n]+)|\bfor\W+(?:const )?${name} (?:in|of) ([^:;\n]+)|\bwith ([^\n]{1,200}) as ${name}\b`;
    this.#command.shell.view.spend(this.text.length / 1000);
    const matches = [...this.text.matchAll(new RegExp(forms, "g"))];
    const match = matches.findLast(({ index }) => index < position) ?? matches.find((later) => later[2]);
    const text = (match?.[1] ?? match?.[2] ?? match?.[3] ?? "").slice(0, MAX_EXPRESSION);
    return [split(text, ",")[0] ?? "", match?.index ?? 0];
  }
}

/** Splits at a separator outside any brackets, and stops at a bracket that closes what `text` began inside. */
function split(text: string, separator: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const character of text) {
    if ("([{".includes(character)) depth++;
    if (")]}".includes(character) && --depth < 0) break;
    if (character === separator && depth === 0) parts.push("");
    else parts[parts.length - 1] += character;
  }
  return parts.filter((part) => part.trim());
}

/** Where the bracket opens that `text` ends by closing, or -1. */
function openingOf(text: string): number {
  let depth = 0;
  for (let index = text.length - 1; index >= 0; index--) {
    depth += Number(")]".includes(text[index] as string)) - Number("([".includes(text[index] as string));
    if (depth === 0) return index === text.length - 1 ? -1 : index;
  }
  return -1;
}

/** The `Path(…)` or variable before the dot that `text` ends with. */
function receiverOf(text: string): string {
  let start = text.length - 1;
  while (start > 0 && /[\w.)]/.test(text[start - 1] as string)) {
    start = text[start - 1] === ")" ? Math.max(openingOf(text.slice(0, start)), 0) : start - 1;
  }
  return text.slice(start, -1).replace(/^\((.*)\)$/s, "$1");
}
