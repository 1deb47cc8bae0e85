import { createScanner, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import * as v from "valibot";
import { BelayError } from "../system/index.ts";
import { oneLine } from "../text/index.ts";

export const MAX_LENGTH = 1_000_000;
const MAX_DEPTH = 500;
export const TOO_LARGE = "the file is over the limit of 1 MB.";

/** Reads a settings file against its schema. Comments and trailing commas are fine; anything unclear is an error. */
export function parseSettings<Schema extends v.GenericSchema>(
  file: string,
  text: string,
  schema: Schema,
): v.InferOutput<Schema> {
  const bad = (problem: string): BelayError => new BelayError(`${file}: ${problem}`, "Mend the file, then try again.");
  const lineOf = (offset: number): number => text.slice(0, offset).split("\n").length;
  if (text.length > MAX_LENGTH) throw bad(TOO_LARGE);
  // Bytes of another encoding were read as U+FFFD, and a rule with those would match nothing.
  const foreign = text.search(/[\0\ufffd]/);
  if (foreign >= 0) throw bad(`line ${lineOf(foreign)} is not UTF-8 text. Save the file as UTF-8.`);
  if (!text.trim()) throw bad("the file is empty. For no settings, write {} or remove it.");
  if (depthOf(text) > MAX_DEPTH) throw bad("it is nested too deeply.");

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error || tree?.type !== "object") {
    const cause = error ? causeOf(error, text) : "it must be an object";
    throw bad(`line ${lineOf(error?.offset ?? 0)} is not valid JSON (${cause}).`);
  }
  const repeat = repeatedKey(tree);
  if (repeat) throw bad(`line ${lineOf(repeat.offset)} gives "${oneLine(repeat.value)}" a second time.`);

  const result = v.safeParse(schema, getNodeValue(tree));
  if (result.success) return result.output;
  throw bad(oneLine(describe(result.issues[0]), 400));
}

function causeOf({ error, offset }: ParseError, text: string): string {
  const found = text.charAt(offset);
  if (/['‘’“”„]/.test(found)) return `use straight double quotes, not ${found}`;
  if (/[^\S \t\r\n]/.test(found)) return "use plain spaces, not those of a web page or an input method";
  if (printParseErrorCode(error) === "InvalidEscapeCharacter") return "write each backslash twice";
  return printParseErrorCode(error)
    .replace(/(?<=.)[A-Z]/g, " $&")
    .toLowerCase();
}

/** The parser recurses, and would overflow the stack. */
function depthOf(text: string): number {
  const scanner = createScanner(text, true);
  let [depth, deepest] = [0, 0];
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const first = text.charAt(scanner.getTokenOffset());
    depth = Math.max(0, depth + Number("[{".includes(first)) - Number("]}".includes(first)));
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
