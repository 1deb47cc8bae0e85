import type { Fields, Lane, Problem } from "./card.ts";
import { checkLimit, MAX_LINES } from "./limits.ts";
import { flagNamed, type Key, keyNamed, laneNamed, priorityNamed } from "./words.ts";

/** Where the headings, cards and fields are in a file. Lines are counted from 0 here. */
export interface Outline {
  /** Each with its own line ending. */
  lines: string[];
  sections: Section[];
  items: Item[];
  problems: Problem[];
  /** The line after which nothing may be added: Obsidian's settings, or a fence or comment that never ends. */
  end: number;
}

export interface Section {
  line: number;
  level: number;
  name: string;
  /** Whether this heading itself names the lane. The three values may also come from a heading above it. */
  isLane: boolean;
  lane?: Lane;
  priority?: Fields["priority"];
  flag?: Fields["flag"];
  /** Whether a list item with no checkbox is a card here. */
  isList: boolean;
  /** After its last line that is not blank. */
  end: number;
}

export interface Mention {
  key: Key;
  value: string;
  line: number;
  /** The text that says it, if that is only a part of the line. */
  inline?: string;
}

export interface Item {
  line: number;
  /** After its last line, with those of the items nested in it. */
  end: number;
  /** The indentation and the bullet. */
  lead: string;
  box?: string;
  title: string;
  bodyLines: number[];
  mentions: Mention[];
  section: Section;
  outer?: Item;
  /** The first item that is nested in it. */
  inner?: Item;
  isInConflict: boolean;
}

/** A list item that later lines may belong to. */
interface Open {
  indent: number;
  /** The card that this is, or is inside. */
  item?: Item;
  isCard?: boolean;
  key?: Key;
}

/** Of a title or a field. A body's lines can be longer. */
export const MAX_LINE = 4000;
/** Before a checkbox, a word processor's bullet will do, and the space may be missing. */
export const BULLET =
  /^(\s*(?:(?:[-*+]|\d{1,9}[.)])\s+|[-*+•–—]\s*(?=\[[ xX]?\]\s)))(?:\[([^\]]?)\](?:\s+|$|(?=\p{L})))?(.*)$/su;
const FIELD = /^[*_]{0,2}([a-z][a-z -]{1,12})[*_]{0,2} ?(?:::|[:：])(?:\*\*(?=\s|$))?\s*(.*)$/is;
const HEADING = /^ {0,3}(#{1,6})(?:\s+|(?=\p{Lu})(?<=##))(.*)$/su;
const RULE = /^ {0,3}(?:(?:- *){3,}|(?:\* *){3,}|(?:_ *){3,})$/;
const FENCE = /^(?:`{3,}(?!`)(?=[^`]*$)|~{3,})/;
const CONFLICT = /^(?:<{7}|={7}$|>{7}|\|{7})/;
/** Nearly every card's line is as Belay writes it, and this is much quicker to match. */
const USUAL = /^([^<:\u2300-\uffff]*[^\s<:\u2300-\uffff]) (<!-- id: ([\w-]+) -->)$/;
const INLINE =
  /<!--\s*(id):([^<>]{0,200})-->|[[(]([\w -]{2,12})::((?:[^[\]()]|\[[^[\]]*\]|\([^()]*\)){0,500})[\])]|(🆔|⛔)\ufe0f? *([\w-]+(?: *, *[\w-]+)*)(?=\s*(?:$|[#^<[\p{So}]))|([🔺⏫🔼🔽⏬])\ufe0f?/giu;

export function outlineOf(text: string): Outline {
  if (text.length > MAX_LINES) checkLimit("lines", text.split(/(?:\r\n?|\n)(?!$)/, MAX_LINES + 1).length);
  const lines = text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
  let section: Section = { line: -1, level: 0, name: "", isLane: false, isList: false, end: 0 };
  const outline: Outline = { lines, sections: [section], items: [], problems: [], end: lines.length };
  const above = [section];
  const open: Open[] = [];
  let verbatim: { line: number; closer: Closer } | undefined;
  let isInConflict = false;

  for (let at = afterFrontMatter(lines); at < lines.length; at++) {
    const line = (lines[at] as string).trimEnd();
    if (!line) continue;
    const content = line.trimStart();
    const indent = widthOf(line.slice(0, line.length - content.length));
    if (verbatim && open.length > 0 && indent <= (open.at(-1) as Open).indent) verbatim = undefined;
    if (verbatim) {
      if (verbatim.closer(content)) verbatim = undefined;
      extend(at)?.bodyLines.push(at);
      continue;
    }
    if (CONFLICT.test(line) && (isInConflict || line.startsWith("<"))) {
      if (!isInConflict) outline.problems.push({ line: at + 1, message: "a merge conflict starts here" });
      isInConflict = !line.startsWith(">");
      // The two sides may differ in the fields of the card above.
      if (/^\s/.test(lines[at + 1] ?? "") && open[0]?.item) open[0].item.isInConflict = true;
      section.end = at + 1;
      continue;
    }

    const bullet = RULE.test(line) ? null : BULLET.exec(line);
    const isOutdented = indent <= (open.at(-1)?.indent ?? -1);
    // As in Markdown, a line right under an item goes on with its text.
    const isLazy =
      isOutdented && !bullet && open.at(-1)?.item?.end === at && /^[\p{L}\p{N}]/u.test(content) && !underline(at);
    while (!isLazy && open.length > 0 && indent <= (open.at(-1) as Open).indent) open.pop();
    const closer = bullet ? undefined : closerOf(content);
    if (closer) verbatim = { line: at, closer };
    if (content.startsWith("%% kanban:settings")) outline.end = at;
    if (at >= outline.end) break;

    if (bullet) readBullet(at, indent, bullet);
    else if (open.length > 0) readText(at, content, closer || isLazy ? undefined : open.at(-1));
    else if (!RULE.test(line)) at += readHeading(at, line);
  }
  if (verbatim && open.length === 0 && verbatim.line < outline.end) {
    outline.end = verbatim.line;
    outline.problems.push({
      line: verbatim.line + 1,
      message: "this block is never closed, so no card after it is read",
    });
  }
  for (const { outer, end } of outline.items.toReversed()) if (outer) outer.end = Math.max(outer.end, end);
  return outline;

  /** Makes the line a part of the innermost open card, and returns that. */
  function extend(at: number): Item | undefined {
    section.end = at + 1;
    const innermost = open.at(-1)?.item;
    if (innermost) innermost.end = at + 1;
    return innermost;
  }

  function underline(at: number): string | undefined {
    return /^(={2,}|-{2,})\s*$/.exec(isInConflict ? "" : (lines[at + 1] ?? ""))?.[1];
  }

  // Matches are taken apart by index, which is several times quicker than by iteration in code that runs only once.
  function readBullet(at: number, indent: number, { 1: lead = "", 2: box, 3: rest = "" }: RegExpExecArray): void {
    const outer = extend(at);
    const holder = open.at(-1);
    if (rest && (box !== undefined || (!holder && section.isList))) {
      const mentions: Mention[] = [];
      const title = withoutInline(rest, at, mentions);
      const item: Item = {
        line: at,
        end: at + 1,
        lead,
        box,
        title,
        bodyLines: [],
        mentions,
        section,
        outer,
        isInConflict,
      };
      checkLimit("cards", outline.items.push(item));
      if (outer) outer.inner ??= item;
      open.push({ indent, item, isCard: true });
      return;
    }
    const { 1: name, 2: value = "" } = (holder?.isCard && FIELD.exec(rest)) || [];
    const key = name ? keyNamed(name) : undefined;
    if (key) outer?.mentions.push({ key, value, line: at });
    else readText(at, rest, holder);
    open.push({ indent, item: outer, key });
  }

  function readText(at: number, content: string, holder: Open | undefined): void {
    const item = extend(at);
    if (!item) return;
    if (holder?.key) return void item.mentions.push({ key: holder.key, value: content, line: at });
    const hasFields = holder?.isCard && /::|<!--/.test(content) && !content.startsWith("\\");
    const { 1: name, 2: value = "" } = (hasFields && FIELD.exec(content)) || [];
    const key = name ? keyNamed(name) : undefined;
    if (key) item.mentions.push({ key, value, line: at });
    else if (!hasFields || withoutInline(content, at, item.mentions)) item.bodyLines.push(at);
  }

  /** Returns how many more lines the heading takes. */
  function readHeading(at: number, line: string): number {
    const [, hashes, text = line] = HEADING.exec(line) ?? [];
    const rule = hashes || verbatim ? undefined : underline(at);
    if (!hashes && !rule) {
      // This is how Obsidian's Kanban marks the lane of finished cards.
      if (line === "**Complete**") Object.assign(section, { lane: "Done", isLane: true });
      section.end = at + 1;
      return 0;
    }
    const level = hashes?.length ?? (rule?.startsWith("=") ? 1 : 2);
    while ((above.at(-1) as Section).level >= level) above.pop();
    section = sectionOf(at, level, text, above.at(-1) as Section);
    section.end += rule ? 1 : 0;
    above.push(section);
    outline.sections.push(section);
    return rule ? 1 : 0;
  }
}

function sectionOf(line: number, level: number, name: string, outer: Section): Section {
  const word = name.slice(0, 200).replace(/\(.*\)|^\d+[.)]/g, "");
  const lane = laneNamed(word);
  const flag = flagNamed(word);
  const priority = /\p{L}/u.test(word) ? priorityNamed(/\bP[0-3]\b/.exec(name)?.[0] ?? word) : undefined;
  return {
    line,
    level,
    name,
    isLane: lane !== undefined,
    lane: lane ?? outer.lane,
    flag: flag ?? (lane ? undefined : outer.flag),
    priority: priority ?? (lane ? undefined : outer.priority),
    isList: lane !== undefined,
    end: line + 1,
  };
}

/** Takes the fields that Belay knows out of a line, except those that a code span only quotes. */
function withoutInline(text: string, line: number, mentions: Mention[]): string {
  if (text.length > MAX_LINE) return text;
  const { 1: title, 2: inline, 3: value } = USUAL.exec(text) ?? [];
  if (title && value) {
    mentions.push({ key: "id", value, line, inline });
    return title;
  }
  const rest = text.replace(INLINE, (inline: string, ...groups: (string | undefined)[]) => {
    const [name, value = name] = groups.slice(0, 7).filter((group) => group !== undefined);
    const key = groups[6] ? "priority" : keyNamed(name as string);
    const isQuoted = text.includes("`") && groups[0] === undefined && isInCode(text, Number(groups[7]));
    if (!key || isQuoted) return inline;
    mentions.push({ key, value: (value as string).trim(), line, inline });
    return "\0";
  });
  return rest === text ? text : rest.replace(/ \0+(?=\s|$)|\0/g, "").trim();
}

function isInCode(text: string, offset: number): boolean {
  return text.slice(0, offset).split("`").length % 2 === 0 && text.includes("`", offset);
}

type Closer = (content: string) => boolean;

/** What ends the fence or the comment that this line leaves open. */
function closerOf(content: string): Closer | undefined {
  const fence = FENCE.exec(content)?.[0];
  if (fence) return (later) => later.startsWith(fence) && /^(?:`+|~+)$/.test(later);
  if (content.startsWith("<!--") && !content.includes("-->")) return (later) => later.includes("-->");
  return content.startsWith("%%") && !content.includes("%%", 2) ? (later) => later.includes("%%") : undefined;
}

function afterFrontMatter(lines: string[]): number {
  if (lines[0]?.trimEnd() !== "---") return 0;
  const end = lines.findIndex((line, at) => at > 0 && /^(---\s*$|## |- \[.\])/.test(line));
  return lines[end]?.startsWith("---") ? end + 1 : 0;
}

export function widthOf(space: string): number {
  if (!space.includes("\t")) return space.length;
  return [...space].reduce((width, character) => (character === "\t" ? width + 4 - (width % 4) : width + 1), 0);
}
