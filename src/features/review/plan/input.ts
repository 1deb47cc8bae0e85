import * as v from "valibot";
import { parse as parseYaml } from "yaml";
import { BelayError, explain } from "../../../base/system/index.ts";
import { oneLine } from "../../../base/text/index.ts";

const MAX_ITEMS = 500;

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

/** `src/cart.ts: why (R1, R2)` */
function described(line: string): { head: string; purpose?: string; requirements: string[] } {
  const tag = /\s*[([]((?:[A-Z]+-?\d+[, ]*)+)[)\]]\.?$/.exec(line.slice(-200));
  const rest = tag ? line.slice(0, -tag[0].length) : line;
  const [, head = rest, purpose] =
    /^`([^`]+)`(?:[\s:—–-]+(.+))?$/s.exec(rest) ?? /^([^()]+?)(?::| [—–-]) (.+)$/s.exec(rest) ?? [];
  return { head, purpose, requirements: tag?.[1]?.match(/[^, ]+/g) ?? [] };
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
  return { ...result.output, requirements };
}

const BULLET = /^\s*(?:[-*+]|\d+[.)]) +(?:\[.\] )?/;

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

const HEADINGS = [
  ["goal", /\bgoal\b/i],
  ["tests", /\btest(?:s|ing)?\b/i],
  ["requirements", /\b(?:requirements|acceptance criteria)\b/i],
  ["files", /\bfiles\b/i],
  ["symbols", /\bsymbols\b/i],
  ["dependencies", /\bdependencies\b/i],
] as const;
const NO_ITEM = /^[\W_]*(?:none|n\/a)[\W_]*$/i;
/** Under that heading, plans also list the work that must come first. */
const PACKAGE = /^(?!(?:task|story|phase|issue|[a-z])-?\d)[@\w][\w@/.^~<>=-]*$/i;

function readMarkdown(source: string): unknown {
  const lists: Record<string, string[]> = {};
  let goal = /^# (.+)/m.exec(source)?.[1];
  let parent: { level: number; part?: string } = { level: 0 };
  for (const section of source.replace(/^ *```[\s\S]*?^ *```/gm, "").split(/^(?=#{1,6} )/m)) {
    const [heading = "", ...lines] = section.replace(/\n +(?![ *+-]|\d+[.)] )/g, " ").split("\n");
    const level = heading.startsWith("#") ? heading.indexOf(" ") : 0;
    const own = level > 0 ? HEADINGS.find(([, words]) => words.test(heading))?.[0] : undefined;
    const part = own ?? (level > parent.level && parent.level > 1 ? parent.part : undefined);
    if (own || level <= parent.level) parent = { level, part: own };
    if (own === "goal") goal = lines.join(" ").trim();
    else if (part && part !== "goal")
      lists[part] = (lists[part] ?? []).concat(itemsOf(part, lines)).slice(0, MAX_ITEMS + 1);
  }
  return { goal, ...lists };
}

function itemsOf(part: string, lines: string[]): string[] {
  const bullets = lines.filter((line) => BULLET.test(line));
  const indent = (line = ""): number => line.search(/\S/);
  const items: string[] = [];
  for (const line of bullets) {
    // The items under a requirement are its details.
    const isDetail = part === "requirements" && indent(line) > indent(bullets[0]);
    items.push([...(isDetail ? [items.pop()] : []), line.replace(BULLET, "")].join(" "));
  }
  return items
    .filter(
      (item) => item.trim() && !NO_ITEM.test(item) && (part !== "dependencies" || PACKAGE.test(described(item).head)),
    )
    .map((item) => (part === "files" ? item.replace(/^[^`./]{1,30}(?=`[^` ]*[./][^` ]*`)/, "") : item));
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
