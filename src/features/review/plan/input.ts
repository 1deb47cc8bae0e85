import * as v from "valibot";
import { parse as parseYaml } from "yaml";
import { BelayError, explain } from "../../../base/system/index.ts";
import { oneLine } from "../../../base/text/index.ts";
import { BULLET, MAX_ITEMS, readMarkdown } from "./markdown.ts";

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

const TAG = / ?[([](?:[A-Z]{1,8}-?\d{1,6}[, ]{0,3}){1,50}[)\]](?:\.$)?/g;

/** `src/cart.ts: why (R1, R2)` */
function described(line: string): { head: string; purpose?: string; requirements: string[] } {
  const rest = line.replace(TAG, " ").replace(/ +:/, ":").trim() || line;
  const [, head = rest, purpose] =
    /^`([^`]+)`(?:[\s:—–-]+(.+))?$/s.exec(rest) ?? /^([^()]+?)(?::| [—–-]) (.+)$/s.exec(rest) ?? [];
  return {
    head,
    purpose,
    requirements:
      line
        .match(TAG)
        ?.join()
        .match(/[\w-]+/g) ?? [],
  };
}

const common = { purpose: v.optional(text), requirements: some };
const planSchema = v.strictObject({
  goal: v.optional(v.string(), ""),
  requirements: list({ id: v.optional(id), text }, (line) => {
    const [, name, rest = line] = /^\**([A-Z]+-?\d+)\**[:.)]\** +(.+)/s.exec(line) ?? [];
    return { id: name, text: rest };
  }),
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
    (line) => {
      const { head, ...rest } = described(line);
      return { [head.includes("(") ? "signature" : "name"]: head, ...rest };
    },
  ),
  tests: list({ path: v.optional(text), name: v.optional(text), ...common }, (line) => {
    const { head, ...rest } = described(line);
    return { [/^\S+\.\w+$/.test(head) ? "path" : "name"]: head, ...rest };
  }),
  dependencies: list({ name: text, ...common }, (line) => {
    const { head, ...rest } = described(line);
    return { name: head, ...rest };
  }),
});

type Parsed = v.InferOutput<typeof planSchema>;

export interface Plan extends Omit<Parsed, "requirements"> {
  requirements: { id: string; text: string }[];
}

export function parsePlan(value: unknown): Plan {
  const bad = (problem: string): BelayError =>
    new BelayError(
      `The plan is not valid: ${oneLine(problem, 200)}`,
      "A plan has a goal, and lists of requirements, files, symbols, tests and dependencies.",
    );
  const result = v.safeParse(planSchema, value);
  if (!result.success) {
    const [issue] = result.issues;
    const key = v.getDotPath(issue) ?? "it";
    if (issue.expected === "never") throw bad(`${key} is not one of its fields.`);
    if (issue.type === "max_length") throw bad(`${key} is too long: its limit is ${issue.requirement}.`);
    const isMissing = issue.input === undefined || issue.input === "";
    throw bad(isMissing ? `${key} is missing.` : `${key} must be ${issue.expected ?? "some text"}.`);
  }
  const requirements = result.output.requirements.map((each, index) => ({
    id: each.id ?? `R${index + 1}`,
    text: each.text,
  }));
  const repeated = requirements.find(({ id }, index) => requirements.findIndex((other) => other.id === id) < index);
  if (repeated) throw bad(`two requirements are called ${repeated.id}.`);
  if (result.output.symbols.some(({ name, signature, body }) => !(name ?? signature ?? body)))
    throw bad("a symbol has no name, signature or body.");
  if (result.output.tests.some(({ name, path }) => !(name ?? path))) throw bad("a test has no name or path.");
  // A plan in steps may come back to a file.
  const files = [...Map.groupBy(result.output.files, ({ path }) => path)].map(([path, items]) => ({
    path,
    purpose: items.flatMap(({ purpose }) => purpose ?? []).join(" "),
    imports: items.flatMap(({ imports }) => imports),
    requirements: items.flatMap((item) => item.requirements),
  }));
  return { ...result.output, requirements, files };
}

/** A plan's file: JSON, YAML, or Markdown with a list under a heading for each part. */
export function readPlan(name: string, source: string): unknown {
  const isData = /\.(?:json|ya?ml)$/i.test(name) || !/^#{1,6} /m.test(source) || /^(?:\{|[a-z]+:)/m.test(source);
  if (isData && !/\.(?:md|markdown)$/i.test(name)) {
    try {
      return parseYaml(source, { logLevel: "error" });
    } catch (error) {
      throw new BelayError(
        `${name} is not valid JSON or YAML: ${explain(error).split(":\n")[0]}.`,
        "Mend the file, then try again.",
      );
    }
  }
  return readMarkdown(source);
}

/** Each sentence or list item of a card is a requirement. Its scope and its checks stand behind them all. */
export function planOfCard({
  title,
  body,
  scope,
  checks,
}: {
  title: string;
  body: string;
  scope: string[];
  checks: string[];
}): unknown {
  const listed = [...body.matchAll(/^[-* ]{0,9}files\**:(.+)/gim)].flatMap(
    ([, list = ""]) => list.match(/[^\s`,*]+/g) ?? [],
  );
  const items = body
    .replace(/^[-* ]{0,9}(?:files|tags|id|blocked by)\**:.*/gim, "")
    .replace(/\*\*[\w ]{1,20}(?:\*\*:|:\*\*) /g, "")
    .split(/\n(?=[ \t]*(?:[-*+]|\d+[.)]) )|\n\n|(?<=[.!?])\s+(?=[A-Z`])/)
    .map((part) => part.replace(BULLET, "").replace(/\s+/g, " ").trim());
  const sentences = items.filter((item) => item && !item.endsWith(":"));
  const requirements = (sentences.length > 0 ? sentences : [title]).map((each, index) => ({
    id: `R${index + 1}`,
    text: each,
  }));
  const ids = requirements.map((each) => each.id);
  // A name in code counts as planned only where the card asks for it to be made.
  const named = `${title}\n${body}`.matchAll(
    /\b(?:add|create|write|implement|introduce)\b[^`.\n]{0,30}`([A-Za-z_]\w*(?:\([^`]*)?)`/gi,
  );
  return {
    goal: title,
    requirements,
    files: [...scope, ...listed].map((path) => ({ path, requirements: ids })),
    tests: checks.map((name) => ({ name, requirements: ids })),
    symbols: [...named].map(([, symbol]) => symbol),
  };
}
