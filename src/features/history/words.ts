import { BelayError } from "../../base/system/index.ts";

const MAX_QUERY_LENGTH = 1000;
const SNIPPET = { before: 60, length: 240 };

/** Text as it is compared: without case, width or the kind and amount of white space. */
export function fold(text: string): string {
  return flatten(text.normalize("NFKC")).toLowerCase().replaceAll("ς", "σ");
}

function flatten(text: string): string {
  return text.toWellFormed().replace(/[\s\0]{2,}|[^\S ]|\0/g, " ");
}

/** What an entry must hold: each word of the query, and each part in double quotes as a whole. The longest is first. */
export function termsOf(query: string): string[] {
  if (query.length > MAX_QUERY_LENGTH) {
    throw new BelayError(`The text to find is over the limit of ${MAX_QUERY_LENGTH} characters.`, "Give a part of it.");
  }
  return [...fold(query).matchAll(/["“„]([^"“”]+)["”“](?!\S)|\S+/g)]
    .map(([word, phrase]) => phrase ?? word)
    .sort((a, b) => [...b].length - [...a].length);
}

/** The text around the first place that holds `term`, on one line. */
export function snippetOf(text: string, term = ""): string {
  const folded = fold(text);
  // Places in the folded text are places in the original only while folding keeps its length.
  const shown =
    [flatten(text), flatten(text.normalize("NFKC"))].find(({ length }) => length === folded.length) ?? folded;
  const start = Math.max(0, folded.indexOf(term) - SNIPPET.before);
  const end = start + SNIPPET.length;
  return `${start > 0 ? "…" : ""}${shown.slice(start, end).toWellFormed().trim()}${end < shown.length ? "…" : ""}`;
}
