import MarkdownIt from "markdown-it";
import { lineStarts } from "../finding.ts";

/** Stands for each character of code or of an address, so that the whole counts as one word and matches no rule. */
const OPAQUE = "\ue000";

/** A stretch of prose. `text` is as long as its source, with all that is not prose masked. */
export interface Stretch {
  at: number;
  text: string;
}

export interface Passage extends Stretch {
  /** A heading or a row of a table is no sentence, so only its words are reviewed. */
  isFragment: boolean;
  /** It is a paragraph, and is in no list or quotation. */
  isBody: boolean;
}

const parser = new MarkdownIt({ html: true }).disable(["inline", "linkify", "replacements", "smartquotes"]);
const FRONT_MATTER = /^(---|\+\+\+) *\n[\s\S]*?\n(?:\1|\.\.\.) *(?=\n|$)/;
const NOT_WORDS =
  /(?<!`)(`{1,3})(?!`)[\s\S]{1,2000}?(?<!`)\1(?!`)|\b(?:[a-z]{2,10}:\/\/|www\.)[^\s<>)\]]*[^\s<>)\].,;:!?]|\$\$[^$]{1,2000}\$\$/g;
const UNSEEN = /<!--[\s\S]{0,2000}?-->|^[ \t>]+/gm;
/** Links, images, tags and emphasis are masked as \ue001, which is no word, and belongs to the sentence that it touches. */
const MARKUP =
  /!\[[^\]]{0,300}\]\([^)]{0,2000}\)|<\/?[a-zA-Z][^<>]{0,500}>|\[\^\w{1,30}\]|\]\([^)]{0,2000}\)|\]\[[^\]]{0,100}\]|[*[\]]/g;
/** Code that no fence holds, as happens when fences are nested: a drawn tree, columns, statements or keys. */
const CODE = /[\u2500-\u257f]|\S {3,}(?:#|\/\/) |(?:[{}]|\);) *$|^ *(?:import|export) |^ *"[\w-]+": |\\n\\n/m;
/** The wording of a licence or a pledge is not the writer's to change. */
const LEGAL =
  /\b(?:hereby|warranties|merchantability|be (?:held )?liable|copyright (?:notice|holder|owner|\d{4})|licensor|harassment-free|sanctions|(?:under|with) the License|open source\s+license|is free software|General Public\s+License)/i;
const LEGAL_TITLE =
  /code of conduct|contributor covenant|certificate of origin|\blicen[cs]e(?: agreement)?\s*$|terms of (?:use|service)/i;
/** What announces writing that is shown as a warning. */
const BAD_WRITING =
  /\b(?:(?:words?|phrases?|terms?|language) to (?:avoid|watch|cut)|(?:avoid|banned|forbidden|overused|filler)\b.{0,20}\b(?:words?|phrases?|terms?|language)|buzzwords?|clich[eé]s?|slop|(?:don't|do not|never) (?:say|write)\W*$)|^[\W_]*(?:before|bad|wrong|instead of)\b(?: \(.{0,40}\)| example)?[\W_]*$/i;

/** A longer table is data, which a script has most likely written. */
const MAX_TABLE_ROWS = 100;

const blank = (text: string): string => text.replace(/[^\n]/g, " ");

/** The writer's own prose: all but code, legal wording and samples of bad writing. */
export function passagesOf(source: string): Passage[] {
  const text = source
    .replaceAll("\r\n", " \n")
    .replaceAll("\r", "\n")
    .replaceAll("\u00a0", " ")
    .replace(FRONT_MATTER, blank);
  const starts = lineStarts(text);
  const passages: Passage[] = [];
  let [isLegal, isAnnounced, dataEnd] = [false, false, 0];
  for (const { type, map, level } of parser.parse(text, {})) {
    if (map && type === "table_open" && map[1] - map[0] > MAX_TABLE_ROWS) dataEnd = map[1];
    if (!map || map[0] < dataEnd || !["paragraph_open", "heading_open", "tr_open"].includes(type)) continue;
    const at = starts[map[0]] as number;
    const masked = text
      .slice(at, starts[map[1]])
      .replace(NOT_WORDS, (code) => OPAQUE.repeat(code.length))
      .replace(/^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]|#{1,6}) +)+(?:\[[ xX]\] )?/, blank)
      .replace(UNSEEN, blank)
      .replace(MARKUP, (markup) => "\ue001".repeat(markup.length));
    const isBody = type === "paragraph_open" && level === 0;
    if (type === "heading_open") isLegal = LEGAL_TITLE.test(masked);
    if (level === 0) isAnnounced = masked.length < 200 && BAD_WRITING.test(masked.trim());
    if (isLegal || (isAnnounced && level > 0) || CODE.test(masked) || LEGAL.test(masked)) continue;
    passages.push({ at, text: masked, isBody, isFragment: type !== "paragraph_open" || /^ *\|/m.test(masked) });
  }
  return passages;
}
