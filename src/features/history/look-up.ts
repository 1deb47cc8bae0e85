import type { IndexDatabase } from "./database.ts";

const TRIGRAM = 3;
const PROBE = { trigrams: 10, depth: 30, kept: 3 };
/** Reading this many entries is quicker than walking the lists of a phrase's common trigrams. */
const FEW = 50;
/** By a short term's length: the share of all entries that can be read in the time that walking its lists takes. */
const SHARE_READ: Record<number, number> = { 1: 1 / 8, 2: 1 / 200 };

/** How to find the entries that hold some terms: an FTS5 query, and the terms that are left to check in their text. */
export interface LookUp {
  match: string;
  unchecked: string[];
}

/** `terms` has the longest first. The choice decides only how long a search takes, never what it finds. */
export function lookUp(index: IndexDatabase, terms: string[]): LookUp {
  const short = terms.filter((term) => [...term].length < TRIGRAM);
  const long = terms.filter((term) => !short.includes(term));
  const rare = rarestTrigrams(index, long).join(" AND ");
  if (rare && nthMatch(index, rare, FEW) === undefined) return { match: rare, unchecked: terms };

  const parts = long.map(quote);
  const entries = Number(index.sql("SELECT max(number) AS last FROM entries").get()?.last);
  const unchecked: string[] = [];
  for (const term of short) {
    const readable = Math.ceil(entries * (SHARE_READ[[...term].length] ?? 0));
    if (parts.length > 0 && nthMatch(index, parts.join(" AND "), readable) === undefined) unchecked.push(term);
    else parts.push(`(${startingWith(index, term)})`);
  }
  return { match: parts.join(" AND "), unchecked };
}

/** The later a trigram's first few entries come, the rarer it is. */
function rarestTrigrams(index: IndexDatabase, terms: string[]): string[] {
  const trigrams = terms.flatMap((term) =>
    [...term]
      .map((_, place, letters) => letters.slice(place, place + TRIGRAM))
      .filter(({ length }) => length === TRIGRAM),
  );
  const all = [...new Set(trigrams.map((letters) => quote(letters.join(""))))];
  // Each probe costs, and neighbours tell much the same, so the probes are spread over the terms.
  const stride = Math.ceil(all.length / PROBE.trigrams);
  return all
    .filter((_, place) => place % stride === 0)
    .map((trigram) => ({ trigram, reach: nthMatch(index, trigram, PROBE.depth) ?? Number.MAX_SAFE_INTEGER }))
    .sort((a, b) => b.reach - a.reach)
    .slice(0, PROBE.kept)
    .map(({ trigram }) => trigram);
}

function nthMatch(index: IndexDatabase, match: string, offset: number): number | undefined {
  const select = index.sql("SELECT rowid AS number FROM texts WHERE texts MATCH ? LIMIT 1 OFFSET ?");
  return select.get(match, offset)?.number as number | undefined;
}

/** A term of one or two characters is any of the trigrams that start with it. */
function startingWith(index: IndexDatabase, term: string): string {
  const rows = index.sql("SELECT term FROM trigrams WHERE term >= ? AND term <= ?").all(term, `${term}\u{10ffff}`);
  return [term, ...rows.map((row) => String(row.term))].map(quote).join(" OR ");
}

function quote(phrase: string): string {
  return `"${phrase.replaceAll('"', '""')}"`;
}
