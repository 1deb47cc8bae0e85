import { isIdList } from "./phrases.ts";

export const BULLET = /^\s*(?:[-*+]|\d+[.)]) +(?:\[.\] )?/;
/** A line that is only a label, such as `**Files:**`, is a heading below all others. */
const LABEL = /^(?:\*\*|__)([^*_\n]{1,60}?):?(?:\*\*|__):?$|^([A-Z][\w /]{1,40}):$/;
const LABEL_LEVEL = 7;
/** Some planning tools mark their sections with tags. */
const TAG = /^\s*<(\/)?(objective|files|requirements|\w+_criteria)>(?:([^<]+)<\/\2>)?$/;
const UNDERLINE = /^(?:={3,}|-{3,})$/;
const RULE = /^\s*\|?[\s:]*-[\s|:-]*$/;

/** A line of text with those that continue it, a list's item without its bullet, or a table's row. */
export interface Entry {
  text: string;
  line: number;
  /** For an item or a row: how far it is indented. */
  depth?: number;
}

export interface Section {
  level: number;
  title: Entry;
  entries: Entry[];
  blocks: (Entry & { language: string })[];
}

/** Markdown as its headings, each with what stands under it. Front matter is left out. */
export function sectionsOf(source: string): Section[] {
  const open = (level: number, text: string, line: number): Section => ({
    level,
    title: { text, line },
    entries: [],
    blocks: [],
  });
  const sections = [open(0, "", 1)];
  const lines = source.split("\n").map((line) => line.trimEnd());
  for (let at = lines[0] === "---" ? lines.indexOf("---", 1) + 1 : 0; at < lines.length; at++) {
    const [text, line] = [lines[at] as string, at + 1];
    const { entries, blocks } = sections.at(-1) as Section;
    const [, indent = "", fence, language = ""] = /^(\s*)(`{3,}(?!.*`)|~{3,})\s*(\w*)/.exec(text) ?? [];
    const [, hashes, title = LABEL.exec(text)?.slice(1).join("")] = /^(#{1,6}) (.*)/.exec(text) ?? [];
    const [, closes, tag, inline] = TAG.exec(text) ?? [];
    const last = entries.at(-1);
    if (fence) {
      while (++at < lines.length && !lines[at]?.trimStart().startsWith(fence));
      const code = lines.slice(line, at).map((each) => (each.startsWith(indent) ? each.slice(indent.length) : each));
      blocks.push({ text: code.join("\n"), line: line + 1, language });
    } else if (tag !== undefined) {
      const inner = inline?.split(",").map((each) => ({ text: each.trim(), line, depth: 0 })) ?? [];
      if (!closes) sections.push({ ...open(2, tag.replaceAll("_", " "), line), entries: inner });
      if (closes || inline) sections.push(open(2, "", line));
    } else if (/^\w/.test(text) && !lines[at - 1] && !BULLET.test(text) && UNDERLINE.test(lines[line] ?? ""))
      sections.push(open(lines[++at]?.startsWith("=") ? 1 : 2, text, line));
    else if (title !== undefined) sections.push(open(hashes?.length ?? LABEL_LEVEL, title, line));
    else if (BULLET.test(text)) entries.push({ text: text.replace(BULLET, ""), line, depth: text.search(/\S/) });
    else if (text.trimStart().startsWith("|")) {
      const isHead = RULE.test(text) || (lines[line]?.includes("|") && RULE.test(lines[line]));
      if (!isHead) entries.push({ text: rowOf(text), line, depth: 0 });
    } else if (last && text.startsWith(" ") && lines[at - 1]) last.text += ` ${text.trim()}`;
    else if (text) entries.push({ text: text.trim(), line });
  }
  return sections;
}

/** A row as a list's item would say it. A later cell that holds only ids names requirements. */
function rowOf(line: string): string {
  const cells = line.split("|").map((cell) => cell.trim());
  return cells
    .filter(Boolean)
    .map((cell, index) => (index > 0 && isIdList(cell) ? `(${cell})` : cell))
    .join(": ");
}
