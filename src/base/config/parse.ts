import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import * as v from "valibot";
import { BelayError } from "../system/index.ts";
import { oneLine } from "../text/index.ts";

const MAX_LENGTH = 1_000_000;
const MAX_DEPTH = 500;

/** Reads a settings file against its schema. Comments and trailing commas are fine; anything unclear is an error. */
export function parseSettings<Schema extends v.GenericSchema>(
  file: string,
  text: string,
  schema: Schema,
): v.InferOutput<Schema> {
  const bad = (problem: string): BelayError => new BelayError(`${file}: ${problem}`, "Mend the file, then try again.");
  const lineOf = (offset: number): number => text.slice(0, offset).split("\n").length;
  if (text.length > MAX_LENGTH) throw bad("the file is over the limit of 1 MB.");
  if (text.includes("\0")) throw bad("the file is not UTF-8 text.");

  if (depthOf(text) > MAX_DEPTH) throw bad("it is nested too deeply.");

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error || tree?.type !== "object") {
    const cause = error ? printParseErrorCode(error.error).replace(/(?<=.)[A-Z]/g, " $&") : "it must be an object";
    throw bad(`line ${lineOf(error?.offset ?? 0)} is not valid JSON (${cause.toLowerCase()}).`);
  }
  const repeat = repeatedKey(tree);
  if (repeat) throw bad(`line ${lineOf(repeat.offset)} gives "${oneLine(repeat.value)}" a second time.`);

  const result = v.safeParse(schema, getNodeValue(tree));
  if (result.success) return result.output;
  throw bad(oneLine(describe(result.issues[0]), 400));
}

/** The parser recurses, and would overflow the stack. Brackets in strings count too, which the bound allows for. */
function depthOf(text: string): number {
  let [depth, deepest] = [0, 0];
  for (const [bracket] of text.matchAll(/[[\]{}]/g)) {
    depth = Math.max(0, depth + ("[{".includes(bracket) ? 1 : -1));
    deepest = Math.max(deepest, depth);
  }
  return deepest;
}

/** JSON lets the last of two equal keys win, which could drop a list of rules in silence. */
function repeatedKey(node: Node): Node | undefined {
  const seen = new Set<string>();
  for (const child of node.children ?? []) {
    const key = node.type === "object" ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    seen.add(key?.value);
    const inner = repeatedKey(child);
    if (inner) return inner;
  }
  return undefined;
}

function describe(issue: v.BaseIssue<unknown>): string {
  const key = `"${v.getDotPath(issue)}"`;
  if (issue.type === "strict_object" && issue.expected === "never") return `${key} is not a setting. ${issue.message}`;
  if (issue.expected === "Object") return `${key}: expected an object, found ${JSON.stringify(issue.input)}.`;
  if (issue.input === undefined) return `${key} is missing.`;
  const expected =
    issue.message.startsWith("Invalid") || issue.type === "strict_object" ? issue.expected : issue.message;
  return `${key}: expected ${expected}, found ${JSON.stringify(issue.input)}.`;
}
