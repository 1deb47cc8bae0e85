import { languageOf, OTHER_CODE } from "../code/index.ts";
import { MAX_ITEMS } from "./parts.ts";

const ID = String.raw`[A-Z]{1,8}-?\d{1,6}(?:\.\d{1,3})?`;
const RANGE = new RegExp(String.raw`\b(${ID})(?: ?(?:[–—-]|\.\.|to) ?(?:[A-Z]{1,8}-?)?(\d{1,6}))?\b`, "g");
const LEAD_IN = String.raw`\b(?:[Cc]overs|[Ss]atisfies|[Rr]equirements?):? `;
/** What may be a list of ids: all that is in brackets, or what follows a word such as "covers". */
const TAG = new RegExp(String.raw` ?[([][^()[\]]{2,300}[)\]](?:\.$)?|${LEAD_IN}(?:[A-Z\d ,&–—-]|and ){2,300}`, "g");
const BETWEEN_IDS = new RegExp(String.raw`${LEAD_IN}|\band\b|[\s,;&.()[\]]`, "g");
const MAX_TAGS = 20;
const NUMBERED = new RegExp(String.raw`^[^\w\`]{0,4}(${ID})\**(?:[:.)]| [—–-])\** +(.+)`, "s");

const PATH =
  /(?<=^|[\s`*(])(?:[\w.@~][\w.@[\]-]*\/(?:[\w.@[\]*/-]|\([a-z.-]+\))*(?:[\w/]|(?<=\/)\*\*?)|[\w.-]*\.[a-z]{1,6})(?=$|[\s`*,:;)])/;
/** Outside a code span, a small letter and a folder with no dot tell a path from "React/Next.js" or an address. */
const SOURCE =
  /(?<=`)[\w.@/[\]-]{1,200}\.\w+(?=[`:])|(?<=^|[\s(*])[a-z_][\w-]{0,50}\/[\w./-]{1,200}\.\w+(?![\w/-]|\.\w)/g;
const NAME = "`[A-Za-z_$][\\w$]*(?:\\([^`]{0,300})?`";
const ADDED = new RegExp(
  String.raw`\b(?:add|create|write|implement|introduce|define|need|new)s?\b([^\`.\n]{0,30})(${NAME}(?:(?:,|,? and) ${NAME}){0,20})`,
  "gi",
);
const CHANGED =
  /\b(?:update|modify|change|edit|fix|refactor|rewrite|extend|replace)s? (?:the )?(?:existing )?(?:function |method )?[`*]{0,3}(?:[\w$]+(?:\.|::)){0,3}([\w$]+)/gi;
/** "Add a call to `save()`" adds no function. */
const ELSEWHERE =
  /\b(?:to|in|into|for|of|from|with|on|after|before|above|below|near|beside|inside|under|like|using|calls?|tests?|imports?)\b/i;

export function isIdList(text: string): boolean {
  return /\d/.test(text) && text.replace(RANGE, "").replace(BETWEEN_IDS, "") === "";
}

/** The requirements that a line names, as in `(R1, R3)`, `[FR-001 – FR-003]` or "covers R2". */
export function idsIn(line: string): string[] {
  const tags = (line.match(TAG) ?? []).filter(isIdList).slice(0, MAX_TAGS);
  const ids = [...tags.join().matchAll(RANGE)].flatMap(([, id = "", last]) => {
    const [, kind, first = ""] = /^(.*?)(\d+)$/.exec(id) ?? [];
    const length = Math.max(1, Math.min(MAX_ITEMS, Number(last ?? first) - Number(first) + 1));
    return Array.from({ length }, (_, step) => kind + String(Number(first) + step).padStart(first.length, "0"));
  });
  return [...new Set(ids)].slice(0, MAX_ITEMS);
}

/** `src/cart.ts: why (R1, R2)` */
export function described(line: string): { head: string; purpose?: string; requirements: string[] } {
  const rest =
    line
      .replace(TAG, (tag) => (isIdList(tag) ? " " : tag))
      .replace(/(?<! ) +:/, ":")
      .trim() || line;
  const [, head = rest, purpose] =
    /^`([^`]+)`(?:[\s:—–-]+(.+))?$/s.exec(rest) ?? /^([^()]+?)(?::| [—–-]) (.+)$/s.exec(rest) ?? [];
  return { head, purpose, requirements: idsIn(line) };
}

/** `R1: Refund an order` */
export function requirementIn(line: string): { id?: string; text: string } {
  const [, id, text = line] = NUMBERED.exec(line) ?? [];
  return { id, text };
}

/** The path that a line is about: the first in a code span, or else the first of all. */
export function pathIn(line: string): string | undefined {
  const start = line.slice(0, 300);
  const quoted = start.match(/(?<=`)[^`\s]+(?=`)/g)?.map((span) => PATH.exec(span)?.[0]);
  return quoted?.find(Boolean) ?? PATH.exec(start)?.[0];
}

/** The source files that a line names in code spans, or by a path with a folder. */
export function sourcesIn(line: string): string[] {
  const paths = line.match(SOURCE) ?? [];
  return paths.filter((path) => languageOf(path) || OTHER_CODE.test(path));
}

/** The names in code spans that a line asks to be made. One plain word, such as `timeout`, is as likely an option. */
export function namesAddedIn(line: string): string[] {
  return [...line.matchAll(ADDED)]
    .flatMap(([, between = "", spans = ""]) => (ELSEWHERE.test(between) ? [] : spans.split("`")))
    .filter((span) => /\(|[a-z][A-Z]|[a-z]_/.test(span));
}

/** The words that a line says are to be changed. Any of them may name a function. */
export function namesChangedIn(line: string): string[] {
  return [...line.matchAll(CHANGED)].map(([, name]) => name as string);
}

/** The files of a list or a drawn tree, each with its folders and its comment, and with its place among the lines. */
export function treeOf(block: string): { path: string; note: string; index: number }[] {
  const folders: { depth: number; name: string }[] = [];
  return block.split("\n").flatMap((line, index) => {
    const [, lead = "", name, note = ""] = /^([\s│├└─|`+*-]*)(\S*)[\s#/←<-]*(.*)/.exec(line.slice(0, 500)) ?? [];
    if (!name) return [];
    while ((folders.at(-1)?.depth ?? -1) >= lead.length) folders.pop();
    if (name.endsWith("/")) folders.push({ depth: lead.length, name });
    const path = folders.map((folder) => folder.name).join("") + name;
    return /\w\.\w+$/.test(name) && pathIn(path) === path ? { path, note, index } : [];
  });
}

export function symbolIn(line: string): {
  name?: string;
  signature?: string;
  purpose?: string;
  requirements: string[];
} {
  const { head, ...rest } = described(line.replace(/^\*\*(`[^`]+`)[^*]{0,20}\*\*/, "$1"));
  return { [head.includes("(") ? "signature" : "name"]: head, ...rest };
}

export function testIn(line: string): { path?: string; name?: string; purpose?: string; requirements: string[] } {
  const { head, ...rest } = described(line);
  return { [/^\S+\.\w+$/.test(head) ? "path" : "name"]: head, ...rest };
}
