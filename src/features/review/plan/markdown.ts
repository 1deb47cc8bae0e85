import { languageOf, OTHER_CODE } from "../code/index.ts";

export const MAX_ITEMS = 500;
export const BULLET = /^\s*(?:[-*+]|\d+[.)]) +(?:\[.\] )?/;

const PARTS = [
  ["goal", /\bgoal\b/i],
  ["tests", /^(?!.*\bfiles\b).*\btest(?:s|ing)?\b|\btest files\b/i],
  ["requirements", /\b(?:requirements|(?:acceptance|success) criteria)\b/i],
  ["files", /\bfiles\b|\bfile (?:changes|list|map|structure)\b/i],
  ["symbols", /\bsymbols\b|^[\W\d]*(?:new |planned )?functions(?: to \w+| \(.*\))*\W*$/i],
  ["dependencies", /\bdependencies\b/i],
] as const;
type Part = (typeof PARTS)[number][0];

/** A heading of these kinds says what the work is not, or only what to read first. */
const ASIDE = /\b(?:out of scope|non-goals?|references?|related|not to|to read|unchanged)\b/i;
const NO_ITEM = /^[\W_]*(?:none|n\/a)[\W_]*$/i;
/** Under that heading, plans also list the work that must come first. */
const PACKAGE = /^`?(?!(?:task|story|phase|issue|[a-z])-?\d)[@\w][\w@/.^~<>=-]*`?(?:$|:| [—–(-])/i;
const PATH =
  /(?<=^|[\s`*(])(?:[\w.@~][\w.@[\]-]*\/(?:[\w.@[\]*/-]|\([a-z.-]+\))*(?:[\w/]|(?<=\/)\*\*?)|[\w.-]*\.[a-z]{1,6})(?=$|[\s`*,:;)])/;
/** A line that is only a label, such as `**Files:**`, is a heading below all others. */
const LABEL = /^(?:\*\*|__)([^*_\n]{1,60}?):?(?:\*\*|__):?\s*$|^([A-Z][\w /]{1,40}):\s*$/;
const LABEL_LEVEL = 7;

interface Section {
  level: number;
  title: string;
  lines: string[];
  fences: string[];
}

/** A plan's lists, from the headings, bullets, tables and file trees that people write them in. */
export function readMarkdown(source: string): unknown {
  const lists: Partial<Record<Part, (string | object)[]>> = {};
  function add(part: Part, items: (string | object)[]): void {
    // One item too many is enough to be refused.
    lists[part] = (lists[part] ?? []).concat(items).slice(0, MAX_ITEMS + 1);
  }
  let goal = /^# (.+)/m.exec(source)?.[1];
  const open: { level: number; part?: Part | "aside" }[] = [];
  const sections = sectionsOf(source);
  for (const section of sections) {
    const { level, title, lines } = section;
    while ((open.at(-1)?.level ?? 0) >= level && open.length > 0) open.pop();
    // A heading that is a file's name stands for that file, whatever words the name holds.
    const above = open.at(-1)?.part;
    const isFile = above === "files" && pathIn(title) !== undefined;
    const own = level > 1 && ASIDE.test(title) ? "aside" : PARTS.find(([, words]) => words.test(title))?.[0];
    const part = above === "aside" ? above : isFile ? undefined : (own ?? above);
    // The title of the whole plan says nothing of its sections.
    open.push({ level, part: level > 1 && part !== "goal" ? part : undefined });
    if (isFile) add("files", fileOf(title));
    else if (own === "goal") goal = lines.join(" ").trim();
    else if (part && part !== "goal" && part !== "aside") add(part, itemsOf(part, section));
  }
  const text = sections.flatMap(({ title, lines }) => [title, ...lines]);
  return { goal, ...lists, files: lists.files?.length ? lists.files : mentionedIn(text, lists.tests) };
}

function sectionsOf(source: string): Section[] {
  const sections: Section[] = [{ level: 0, title: "", lines: [], fences: [] }];
  let fence: string | undefined;
  for (const line of source.split("\n")) {
    const { lines, fences } = sections.at(-1) as Section;
    const mark = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    const [, hashes, title] = /^(#{1,6}) (.*)/.exec(line) ?? [];
    const label = LABEL.exec(line)?.slice(1).join("");
    if (fence !== undefined) {
      if (mark?.startsWith(fence)) fence = undefined;
      else fences[fences.length - 1] += `${line}\n`;
    } else if (mark) {
      fence = mark;
      fences.push("");
    } else if (hashes || label) {
      sections.push({ level: hashes?.length ?? LABEL_LEVEL, title: title ?? label ?? "", lines: [], fences: [] });
    } else if (/^ +\S/.test(line) && !BULLET.test(line) && lines.at(-1) && !/^\s*\|/.test(line)) {
      lines[lines.length - 1] += ` ${line.trim()}`;
    } else lines.push(line.trimEnd());
  }
  return sections;
}

function itemsOf(part: Exclude<Part, "goal">, { lines, fences }: Section): (string | object)[] {
  const bullets = lines.filter((line) => BULLET.test(line));
  const indent = (line = ""): number => line.search(/\S/);
  const top = indent(bullets[0]);
  const listed: string[][] = [];
  for (const line of bullets) {
    const [text, last] = [line.replace(BULLET, ""), listed.at(-1)];
    // The items under a requirement are its details, and so are those under a file, unless they are files.
    const isDetail = (): boolean =>
      part === "files" ? Boolean(pathIn(last?.[0] ?? "")) && !startsWithPath(text) : part === "requirements";
    if (indent(line) > top && isDetail()) last?.push(text);
    else listed.push([text]);
  }
  const items = [...listed.map((texts) => texts.join(" ")), ...rowsOf(lines)].filter(
    (item) => item.trim() && !NO_ITEM.test(item),
  );
  const written = items.length > 0 ? items : lines.filter((line) => /\w/.test(line) && !NO_ITEM.test(line));
  if (part === "files") return [...written, ...fences.flatMap(treeOf)].flatMap(fileOf);
  if (part === "symbols") return [...items, ...fences.filter((body) => body.trim()).map((body) => ({ body }))];
  if (part === "tests") return written.length > 0 ? written : fences.flatMap((fence) => /\w.*/.exec(fence) ?? []);
  return part === "dependencies" ? items.filter((item) => PACKAGE.test(item)) : items;
}

/** The rows of tables, each as its cells with colons between. A row above a rule is a table's head. */
function rowsOf(lines: string[]): string[] {
  const isRule = (line = ""): boolean => /^[\s|:-]*$/.test(line) && line.includes("|") && line.includes("-");
  return lines
    .filter((line, at) => /^\s*\|/.test(line) && !isRule(line) && !isRule(lines[at + 1]))
    .map((line) =>
      line
        .split("|")
        .map((cell) => cell.trim())
        .filter(Boolean)
        .join(": "),
    );
}

/** The files of a list or a drawn tree, each with its folders and its comment. */
function treeOf(fence: string): string[] {
  const folders: { depth: number; name: string }[] = [];
  return fence.split("\n").flatMap((line) => {
    const [, lead = "", name, rest = ""] = /^([\s│├└─|`+*-]*)(\S+)[\s#/←<-]*(.*)/.exec(line) ?? [];
    if (!name) return [];
    while ((folders.at(-1)?.depth ?? -1) >= lead.length) folders.pop();
    if (name.endsWith("/")) folders.push({ depth: lead.length, name });
    const path = folders.map((folder) => folder.name).join("") + name;
    return /\w\.\w+$/.test(name) && pathIn(name) === name ? `\`${path}\` ${rest}` : [];
  });
}

function pathIn(text: string): string | undefined {
  const start = text.slice(0, 300);
  const quoted = start.match(/(?<=`)[^`\s]+(?=`)/g)?.map((span) => PATH.exec(span)?.[0]);
  return quoted?.find(Boolean) ?? PATH.exec(start)?.[0];
}

function startsWithPath(line: string): boolean {
  const path = pathIn(line);
  return path !== undefined && /^[`*]*(?:(?:create|modify|update|test)\W*)?$/i.test(line.slice(0, line.indexOf(path)));
}

/** An item that names a file, as `path: what follows it`. */
function fileOf(item: string): string[] {
  const path = pathIn(item) ?? /\b[A-Z][a-z]+file\b|\b(?:README|LICENSE|CHANGELOG)\b/.exec(item)?.[0];
  const rest = path && item.slice(item.indexOf(path) + path.length).replace(/^(?::[\d-]+)?[\s`*:—–-]*/, "");
  return path ? [`\`${path}\` ${rest}`] : [];
}

/** Where a plan has no list of files, those that its text names in code spans. */
function mentionedIn(lines: string[], tests: (string | object)[] = []): string[] {
  const paths = lines.flatMap((line) => line.match(/(?<=`)[\w.@/[\]-]+\.\w+(?=[`:])/g) ?? []);
  const isListed = (path: string): boolean => tests.some((test) => String(test).includes(path));
  return [...new Set(paths)].filter((path) => (languageOf(path) || OTHER_CODE.test(path)) && !isListed(path));
}
