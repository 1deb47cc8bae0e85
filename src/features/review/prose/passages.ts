import MarkdownIt from "markdown-it";
import { lineStarts } from "../finding.ts";

/** Stands for each character of code or of an address, so that the whole counts as one word and matches no rule. */
const OPAQUE = "\ue000";

/** A stretch of prose. `text` is as long as its source, with all that is not prose masked. */
export interface Passage {
  at: number;
  text: string;
  /** A heading or a row of a table is no sentence, so only its words are reviewed. */
  isFragment: boolean;
}

const parser = new MarkdownIt({ html: true }).disable(["inline", "linkify", "replacements", "smartquotes"]);
const FRONT_MATTER = /^(---|\+\+\+) *\n[\s\S]*?\n(?:\1|\.\.\.) *(?=\n|$)/;
const NOT_WORDS =
  /(?<!`)(`{1,3})(?!`)[\s\S]{1,2000}?(?<!`)\1(?!`)|\b(?:[a-z]{2,10}:\/\/|www\.)[^\s<>)\]]*[^\s<>)\].,;:!?]|\$\$[^$]{1,2000}\$\$/g;
const UNSEEN = /<!--[\s\S]{0,2000}?-->|!\[[^\]]{0,300}\]\([^)]{0,2000}\)|<\/?[a-zA-Z][^<>]{0,500}>|^[ \t>]+/gm;
/** Links and emphasis are masked as \ue001, which is no word, and belongs to the sentence that it touches. */
const MARKUP = /\]\([^)]{0,2000}\)|\]\[[^\]]{0,100}\]|[*[\]]/g;

const blank = (text: string): string => text.replace(/[^\n]/g, " ");

export function passagesOf(source: string): Passage[] {
  const text = source
    .replaceAll("\r\n", " \n")
    .replaceAll("\r", "\n")
    .replaceAll("\u00a0", " ")
    .replace(FRONT_MATTER, blank);
  const starts = lineStarts(text);
  return parser.parse(text, {}).flatMap(({ type, map }) => {
    if (!map || !["paragraph_open", "heading_open", "tr_open"].includes(type)) return [];
    const at = starts[map[0]] as number;
    const masked = text
      .slice(at, starts[map[1]])
      .replace(NOT_WORDS, (code) => OPAQUE.repeat(code.length))
      .replace(/^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]|#{1,6}) +)+(?:\[[ xX]\] )?/, blank)
      .replace(UNSEEN, blank)
      .replace(MARKUP, (markup) => "\ue001".repeat(markup.length));
    // Lines that each start with a label, such as `Name: value`, are no running text.
    const labels = masked.match(/^ *[^\s:][^\n:]{0,30}:[\s\ue001]/gm)?.length ?? 0;
    return [
      {
        at,
        text: masked,
        isFragment: type !== "paragraph_open" || labels > 2 || /^ *(import|export) |^ *\|/.test(masked),
      },
    ];
  });
}

const END =
  /(?<!\b(?:e\.g|i\.e|vs|cf|Mr|Mrs|Dr|St|No|Fig|approx|[A-Z]))[.!?]["'”’)_\ue001]*(?=\s+[^\sa-z]|\s+[a-z]{2}|\s*$)|[。！？]|:(?= *\n)|\n(?= *(?:[^\w\s\ue000\ue001("'“]|\d+[.)]) )/g;

export function sentencesOf({ at, text }: Passage): Passage[] {
  const ends = [...text.matchAll(END)].map(({ 0: mark, index }) => index + mark.length);
  return [...ends, text.length].flatMap((end, index) => {
    const part = text.slice(ends[index - 1] ?? 0, end);
    const sentence = part.trim();
    return sentence ? [{ at: at + end - part.trimStart().length, text: sentence, isFragment: false }] : [];
  });
}

export function countWords(text: string): number {
  return text.match(/[\p{L}\p{N}\ue000]\S*/gu)?.length ?? 0;
}
