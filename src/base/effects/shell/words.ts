import { dirname, join } from "node:path";
import { expand as expandBraces } from "brace-expansion";
import { type ParsedScript, parse, type SyntaxNode, type Word, type WordPart } from "unbash";
import { escapeGlob } from "../glob.ts";
import { isKnown, LIMITS, type Output, UNKNOWN, Unparsed } from "../text.ts";
import type { View } from "../view.ts";
import { expandParameter } from "./parameters.ts";
import { lookUp, type State } from "./state.ts";

const MAX_BRACE_WORDS = 1000;

/** What expansion needs from the shell around it. */
export interface Scope {
  view: View;
  state: State;
  /** Follows a nested script, and gives what it prints. */
  substitute(script: ParsedScript | undefined): Output;
  /** The paths that a pattern matches. */
  glob(pattern: string): string[];
  /** Follows any scripts inside a node whose own value does not matter. */
  scan(node: SyntaxNode): void;
}

/** A stretch of a word. Between the values of `"$@"` or of an unquoted variable, a new argument starts. */
type Piece = { text: string; pattern?: string } | "break";

/** The arguments that a word becomes: braces, tilde, variables and substitutions, then splitting and globs. */
export function expandWord(word: Word, scope: Scope): string[] {
  if (!word.parts) return [word.text.startsWith("~") ? expandTilde(word.value, scope) : word.value];
  if (word.parts.length === 1 && word.parts[0]?.type === "SingleQuoted") return [word.value];
  const brace = word.parts.find((part) => part.type === "BraceExpansion");
  const variants = brace && braceVariants(word, brace, scope);
  if (variants) return bounded(variants, (variant) => expandWord(variant, scope));

  const fields: Exclude<Piece, "break">[][] = [[]];
  for (const piece of piecesOf(word, scope, false)) {
    if (piece === "break") fields.push([]);
    else fields.at(-1)?.push(piece);
  }
  return bounded(fields, (pieces) => {
    if (pieces.length === 0) return [];
    const text = joined(pieces);
    if (!pieces.some((piece) => piece.pattern)) return [text];
    const pattern = pieces.map((piece) => piece.pattern ?? escapeGlob(piece.text)).join("");
    const matches = scope.glob(pattern);
    return matches.length > 0 ? matches : [text];
  });
}

/** A word as one text, as in an assignment or a heredoc: it is neither split nor globbed. */
export function expandText(word: Pick<Word, "text" | "value" | "parts">, scope: Scope): string {
  if (!word.parts) return word.text.startsWith("~") ? expandTilde(word.value, scope) : word.value;
  return joined(piecesOf(word, scope, true));
}

/** Like `flatMap`, but it gives up before the result can fill the memory. */
export function bounded<T>(items: readonly T[], expand: (item: T) => string[]): string[] {
  const all: string[] = [];
  for (const item of items) {
    for (const text of expand(item)) all.push(text);
    if (all.length > LIMITS.words) throw new Unparsed(`it expands to more than ${LIMITS.words} words`);
  }
  return all;
}

function joined(pieces: Piece[]): string {
  let text = "";
  for (const piece of pieces) text += piece === "break" ? " " : piece.text;
  if (text.length > LIMITS.characters) throw new Unparsed(`it expands to more than ${LIMITS.characters} characters`);
  return text;
}

function piecesOf({ text, parts = [] }: Pick<Word, "text" | "parts">, scope: Scope, quoted: boolean): Piece[] {
  return parts.flatMap((part, index) => {
    // In `~*` or `~$name`, the tilde is only a character.
    if (
      index === 0 &&
      part.type === "Literal" &&
      text.startsWith("~") &&
      (parts.length === 1 || part.value.includes("/"))
    )
      return [{ text: expandTilde(part.value, scope) }];
    return partPieces(part, scope, quoted);
  });
}

function partPieces(part: WordPart, scope: Scope, quoted: boolean): Piece[] {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return [{ text: part.value }];
    case "AnsiCQuoted":
      return [{ text: part.value.split("\0")[0] as string }];
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts.length === 0 ? [{ text: "" }] : part.parts.flatMap((inner) => partPieces(inner, scope, true));
    case "Glob":
    case "ExtendedGlob":
      scope.scan(part);
      if (/[$`]/.test(part.text)) return [{ text: UNKNOWN }];
      // An extended pattern is taken to match any name.
      return [{ text: part.text, pattern: part.type === "Glob" ? part.text : "?*" }];
    case "BraceExpansion":
      scope.scan(part);
      return [{ text: quoted || part.text.length < 100 ? part.text : UNKNOWN }];
    case "SimpleExpansion": {
      const name = part.text.slice(1);
      const values = lookUp(scope.state, name) ?? [UNKNOWN];
      return valuePieces(name === "@" || name === "*" ? values : values.slice(0, 1), quoted, scope, name === "*");
    }
    case "ParameterExpansion":
      if (part.operation?.type === "Default" && part.operation.operator.endsWith("="))
        scope.view.defaulted.add(part.parameter);
      return valuePieces(
        expandParameter(part, scope.state, (word) => expandText(word, scope)),
        quoted,
        scope,
        (part.index?.text ?? part.parameter) === "*",
      );
    case "CommandExpansion":
      return valuePieces([scope.substitute(part.script)(true).trimEnd()], quoted, scope);
    case "ProcessSubstitution": {
      const path = `/dev/fd/${63 + scope.view.pipes.size}`;
      scope.view.pipes.set(path, scope.substitute(part.script));
      return [{ text: path }];
    }
    case "ArithmeticExpansion":
      scope.scan(part);
      return [{ text: UNKNOWN }];
  }
}

function valuePieces(values: string[], quoted: boolean, { state }: Scope, isStar = false): Piece[] {
  const separators = [...(lookUp(state, "IFS")?.[0] ?? "").slice(0, 20)];
  if (quoted && isStar) return [{ text: values.join(separators[0] ?? "") }];
  const split = (value: string): string[] =>
    separators.reduce((parts, mark) => parts.flatMap((part) => part.split(mark)), [value]);
  const texts = quoted ? values : bounded(values, (value) => (isKnown(separators.join("")) ? split(value) : [UNKNOWN]));
  return texts.flatMap((text, index): Piece[] => {
    const pattern = !quoted && /[*?[]/.test(text) ? text : undefined;
    const pieces = quoted || text ? [{ text, pattern }] : [];
    return index === 0 ? pieces : ["break", ...pieces];
  });
}

function expandTilde(text: string, { state, view }: Scope): string {
  const user = text.slice(1).split("/", 1)[0] as string;
  const rest = text.slice(user.length + 1);
  const variable = { "": "HOME", "+": "PWD", "-": "OLDPWD" }[user];
  if (typeof variable === "string") return (lookUp(state, variable)?.[0] ?? UNKNOWN) + rest;
  if (!/^[a-z_][\w-]*$/.test(user)) return text;
  if (user === process.env.USER) return view.places.home + rest;
  return (user === "root" ? "/root" : join(dirname(view.places.home), user)) + rest;
}

/** Bash expands braces in the source text, so each variant is parsed as a word of its own. */
function braceVariants(word: Word, brace: WordPart, { view }: Scope): Word[] | undefined {
  if (brace.text.length > MAX_BRACE_WORDS) throw new Unparsed("its braces are too long");
  const texts = expandBraces(brace.text, { max: MAX_BRACE_WORDS + 1 });
  if (texts.length === 1 && texts[0] === brace.text) return undefined;
  if (texts.length > MAX_BRACE_WORDS && !/^\{[-\d.]+\}$/.test(brace.text))
    throw new Unparsed("its braces make too many words");
  // The library drops an empty variant, as bash does where the braces are the whole word.
  if (/[{,][,}]/.test(brace.text)) texts.push("");
  const [before, after] = [word.text.slice(0, brace.pos - word.pos), word.text.slice(brace.end - word.pos)];
  const source = texts.map((text) => before + text + after).join(" ");
  view.spend(texts.length / 10 + source.length / 100);
  const script = parse(`: ${source}`);
  const command = script.commands[0]?.command;
  if (script.errors?.length || script.commands.length > 1 || command?.type !== "Command" || !isKnown(source)) {
    throw new Unparsed("its braces cannot be expanded");
  }
  return command.args.filter((arg) => arg.type === "Word");
}
