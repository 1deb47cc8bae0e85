import { type Draft, emptyDraft, MAX_ITEMS } from "./parts.ts";
import {
  described,
  idsIn,
  namesAddedIn,
  namesChangedIn,
  pathIn,
  requirementIn,
  sourcesIn,
  symbolIn,
  testIn,
  treeOf,
} from "./phrases.ts";
import { type Entry, type Section, sectionsOf } from "./sections.ts";

const PARTS = [
  // What the work is not, and what is only to be read first.
  [
    "aside",
    /\b(?:out of scope|non-goals?|(?:reference|related|unchanged) files|files (?:not to|to read))\b|^\W*references\W*$/i,
  ],
  ["goal", /\bgoal\b|^objective$/i],
  ["tests", /^(?!.*\bfiles\b).*\btest(?:s|ing)?\b|\btest files\b/i],
  ["requirements", /\b(?:requirements|(?:acceptance|success|exit) criteria|definition of done|done when)\b/i],
  ["files", /\bfiles\b|\bfile (?:changes|list|map|structure)\b/i],
  ["symbols", /\bsymbols\b|^[\W\d]*(?:new |planned |add (?:\w+ )?)?functions(?: to \w+| \(.*\))*\W*$/i],
  ["dependencies", /\bdependencies\b/i],
] as const;

const NO_ITEM = /^\P{L}*(?:(?:none|n\/a)\P{L}*)?$/iu;
/** Under that heading, plans also list the work that must come first. */
const PACKAGE = /^`?(?!(?:task|story|phase|issue|[a-z])-?\d)[@\w][\w@/.^~<>=-]*`?(?:$|:| [—–(-])/i;
const ADDS = /^\W*(?:create|add|new|implement)\b/i;
const SIGNATURE = /^`([\w$]+\([^`]*\)(?:: | -> )[^`]+)`/;
const BARE_FILE = /\b[A-Z][a-z]+file\b|\b(?:README|LICENSE|CHANGELOG)\b/;

/** What the headings above a section make of it. */
interface Place {
  level: number;
  part?: (typeof PARTS)[number][0];
  file?: string;
  requirement?: string;
}

/** A plan from the headings, bullets, tables, file trees and code that people write one in. */
export function readMarkdown(source: string): Draft {
  const draft = emptyDraft();
  const mentioned = new Map<string, Entry>();
  const places: Place[] = [{ level: -1 }];
  for (const section of sectionsOf(source)) {
    while ((places.at(-1) as Place).level >= section.level) places.pop();
    const place = enter(section, places.at(-1) as Place, draft);
    // The title of the whole plan says nothing of its sections.
    places.push(section.level > 1 && place.part !== "goal" ? place : { level: section.level });
    if (place.part === "aside") continue;
    readLists(section, place, draft);
    if (place.part !== "tests") readCode(section, place, draft);
    for (const entry of [section.title, ...section.entries])
      for (const path of sourcesIn(entry.text)) if (!mentioned.has(path)) mentioned.set(path, entry);
    if (Object.values(draft).some((list) => Array.isArray(list) && list.length > MAX_ITEMS)) break;
  }
  if (draft.files.length === 0) draft.files = [...mentioned].map(([path, entry]) => fileOf(path, entry));
  return draft;
}

/** A heading can itself be an item: a file, or a requirement with an id. */
function enter({ level, title }: Section, above: Place, draft: Draft): Place {
  const [here, path, { id, text }] = [{ ...above, level }, pathIn(title.text), requirementIn(title.text)];
  if (level === 1) draft.goal ||= title.text;
  if (above.part === "aside") return here;
  if (above.part === "requirements" && id) {
    draft.requirements.push({ id, text, line: title.line });
    return { level, requirement: id };
  }
  if (above.part === "files" && path) {
    draft.files.push(fileOf(path, title, above));
    return { ...here, part: undefined, file: path };
  }
  const [own] = PARTS.find(([, words]) => words.test(title.text.slice(0, 200))) ?? [];
  // The criteria under a requirement are its details.
  const part = own === "requirements" && above.requirement ? undefined : (own ?? above.part);
  return { ...here, part, file: sourcesIn(title.text)[0] ?? above.file };
}

function fileOf(path: string, { text, line }: Entry, place?: Place): Draft["files"][number] {
  return { path, line, imports: [], purpose: text.replace(path, ""), requirements: linksOf(text, place) };
}

const linksOf = (text: string, place?: Place): string[] => [
  ...idsIn(text),
  ...(place?.requirement ? [place.requirement] : []),
];

/** A list's items and a table's rows. With `isDetail`, what is indented under an item is part of it. */
function itemsOf(entries: Entry[], isDetail?: (entry: Entry, item: Entry) => boolean): Entry[] {
  const groups: [Entry, ...Entry[]][] = [];
  for (const entry of entries.filter(({ depth }) => depth !== undefined)) {
    const group = groups.at(-1);
    if (group && Number(entry.depth) > Number(group[0].depth) && isDetail?.(entry, group[0])) group.push(entry);
    else groups.push([entry]);
  }
  return groups
    .slice(0, MAX_ITEMS + 1)
    .map((group) => ({ ...group[0], text: group.map(({ text }) => text).join(" ") }));
}

/** What stands under a file is its detail, unless it is a file too. */
function isFileDetail({ text }: Entry, item: Entry): boolean {
  const path = pathIn(text);
  const isFile = path && /^[`*]*(?:(?:create|modify|update|test)\W*)?$/i.test(text.slice(0, text.indexOf(path)));
  return pathIn(item.text) !== undefined && !isFile;
}

/** The cases under a test are its details, unless they name requirements or files of their own. */
const isTestDetail = ({ text }: Entry): boolean => idsIn(text).length === 0 && sourcesIn(text).length === 0;

function readLists({ entries: all, blocks }: Section, place: Place, draft: Draft): void {
  const entries = all.filter(({ text }) => !NO_ITEM.test(text));
  const orLines = (items: Entry[]): Entry[] => (items.length > 0 ? items : entries.slice(0, MAX_ITEMS + 1));
  switch (place.part) {
    case "goal":
      draft.goal = entries.map(({ text }) => text).join(" ") || draft.goal;
      break;
    case "requirements":
      for (const { text, line } of itemsOf(entries, () => true))
        draft.requirements.push({ ...requirementIn(text), line });
      break;
    case "files":
      for (const item of orLines(itemsOf(entries, isFileDetail))) {
        const path = pathIn(item.text) ?? BARE_FILE.exec(item.text)?.[0];
        if (path) draft.files.push(fileOf(path, item, place));
      }
      for (const { text, line } of blocks)
        for (const { path, note, index } of treeOf(text))
          draft.files.push(fileOf(path, { text: note, line: line + index }, place));
      break;
    case "tests": {
      const commands = blocks.flatMap(
        ({ text, line }) => text.match(/\w.*/)?.map((first) => ({ text: first, line })) ?? [],
      );
      for (const { text, line } of entries.length > 0 ? orLines(itemsOf(entries, isTestDetail)) : commands)
        draft.tests.push({ ...testIn(text), line, requirements: linksOf(text, place) });
      break;
    }
    case "symbols":
      for (const { text, line } of itemsOf(entries, () => true))
        draft.symbols.push({ ...symbolIn(text), line, file: place.file, uses: [] });
      break;
    case "dependencies":
      for (const { text, line } of itemsOf(entries).filter((item) => PACKAGE.test(item.text))) {
        const { head, ...rest } = described(text);
        draft.dependencies.push({ name: head, line, ...rest });
      }
  }
}

/** The names that a section asks to add, and the code that it shows. */
function readCode({ title, entries, blocks }: Section, { part, file: headed }: Place, draft: Draft): void {
  const blank = { uses: [], requirements: [] };
  let file = headed;
  let isAdding = false;
  for (const { text, line, depth } of part === "symbols" ? [] : entries) {
    if (part === "files" && depth === 0) file = sourcesIn(text)[0];
    if (!depth) isAdding = ADDS.test(text);
    // The signatures under "Create this file" are its functions.
    const listed = depth && isAdding ? SIGNATURE.exec(text)?.slice(1) : undefined;
    for (const name of listed ?? namesAddedIn(text))
      draft.symbols.push({ ...symbolIn(`\`${name}\``), ...blank, line, file, source: "added" });
  }
  const edits = [title, ...entries].flatMap(({ text }) => namesChangedIn(text));
  for (const { text, line, language } of blocks.filter((block) => block.text.trim())) {
    const source = part === "symbols" ? undefined : "shown";
    const lines = text.trim().split("\n");
    if (!source && lines.length > 1 && lines.every((each) => /^[\w$]+\([^{}]*$/.test(each)))
      draft.symbols.push(...lines.map((signature, at) => ({ ...blank, signature, line: line + at, file: headed })));
    else if (language || !source)
      draft.symbols.push({ ...blank, body: text, line, file: headed, language, source, edits });
  }
}
