import * as v from "valibot";
import { isNode, LineCounter, parseDocument } from "yaml";
import { BelayError, explain } from "../../../base/system/index.ts";
import { type Draft, invalid, MAX_ITEMS } from "./parts.ts";
import { described, requirementIn, symbolIn, testIn } from "./phrases.ts";

const text = v.pipe(v.string(), v.trim(), v.nonEmpty(), v.maxLength(100_000));
const id = v.union([text, v.pipe(v.number(), v.transform(String))]);
const some = v.optional(
  v.pipe(
    v.union([id, v.array(id)]),
    v.transform((value) => [value].flat()),
  ),
  [],
);

/** A list whose items are objects, or lines of text that `expand` turns into them. */
function list<Entries extends v.ObjectEntries>(entries: Entries, expand: (line: string) => object) {
  const item = v.pipe(
    v.unknown(),
    v.transform((value) => {
      // YAML reads the line `src/cart.ts: why` as an object.
      const [pair, ...others] = typeof value === "object" ? Object.entries(value ?? {}) : [];
      if (pair && others.length === 0 && !(pair[0] in entries) && typeof pair[1] === "string")
        return expand(pair.join(": "));
      return typeof value === "string" ? expand(value.trim()) : value;
    }),
    v.strictObject(entries),
  );
  return v.nullish(v.pipe(v.array(item), v.maxLength(MAX_ITEMS)), []);
}

const common = { purpose: v.optional(text), requirements: some };
const planSchema = v.strictObject({
  goal: v.optional(v.string(), ""),
  requirements: list({ id: v.optional(id), text }, requirementIn),
  files: list({ path: text, imports: some, ...common }, (line) => {
    const { head, ...rest } = described(line);
    return { path: head, ...rest };
  }),
  symbols: list(
    {
      name: v.optional(text),
      signature: v.optional(text),
      body: v.optional(text),
      file: v.optional(text),
      uses: some,
      ...common,
    },
    symbolIn,
  ),
  tests: list({ path: v.optional(text), name: v.optional(text), ...common }, testIn),
  dependencies: list({ name: text, ...common }, (line) => {
    const { head, ...rest } = described(line);
    return { name: head, ...rest };
  }),
});

/** A plan that a tool or the flags give as data. `lineOf` says where a file has an item. */
export function draftOf(value: unknown, lineOf: (part: string, index: number) => number = () => 1): Draft {
  const result = v.safeParse(planSchema, value);
  if (!result.success) {
    const [issue] = result.issues;
    const key = v.getDotPath(issue) ?? "it";
    if (issue.expected === "never") throw invalid(`${key} is not one of its fields.`);
    if (issue.type === "max_length") throw invalid(`${key} is too long: its limit is ${issue.requirement}.`);
    const isMissing = issue.input === undefined || issue.input === "";
    throw invalid(isMissing ? `${key} is missing.` : `${key} must be ${issue.expected ?? "some text"}.`);
  }
  const { goal, ...lists } = result.output;
  if (lists.symbols.some(({ name, signature, body }) => !(name ?? signature ?? body)))
    throw invalid("a symbol has no name, signature or body.");
  if (lists.tests.some(({ name, path }) => !(name ?? path))) throw invalid("a test has no name or path.");
  const placed = Object.entries(lists).map(([part, items]) => [
    part,
    items.map((item, index) => ({ ...item, line: lineOf(part, index) })),
  ]);
  return { goal, ...Object.fromEntries(placed) };
}

/** JSON is YAML too. */
export function readYaml(name: string, source: string): Draft {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, logLevel: "error" });
  let value: unknown;
  try {
    if (document.errors[0]) throw document.errors[0];
    value = document.toJS();
  } catch (error) {
    const cause = explain(error).split(":\n")[0];
    throw new BelayError(`${name} is not valid JSON or YAML: ${cause}.`, "Mend the file, then try again.");
  }
  return draftOf(value, (part, index) => {
    const node = document.getIn([part, index], true);
    return isNode(node) && node.range ? lineCounter.linePos(node.range[0]).line : 1;
  });
}
