import { DEPENDENT, PREPOSITION } from "./grammar.ts";
import type { Passage } from "./passages.ts";
import type { Better, PhraseRule } from "./phrases.ts";

/** What a rule found, at an offset in the source. */
export interface Remark {
  rule: string;
  at: number;
  length: number;
  message: string;
  /** A better way to write it. */
  example: string;
  /** Text that can take the place of these `length` characters as it is. */
  replacement?: string;
  /** It is worth an edit only in a short text, or among many other faults. */
  isSlight?: boolean;
}

const CONTEXT = 30;
const QUOTED = /"[^"\n]{1,80}"|“[^”\n]{1,80}”/g;
/** A modal verb in such a clause gives no order. Nor is one in capitals unclear: RFC 2119 defines it. */
const CLAUSE = /\b(?:when|whether|if|that|what|how|which|where)\s[^.,;:]*$/i;
const REPEATED = /(?<![\w'’./-])(the|a|to|of|and|for|with|are|be|from|or)\s{1,2}\1(?![\w'’/-]|[.:]\w)/gi;

/** A name such as "npm" keeps its small letter at the start of a sentence. These are no names. */
const OPENER = new RegExp(
  `^\\s+(?:[^\\sa-z]|(?:${DEPENDENT}|${PREPOSITION}|the|an?|this|these|it|they|you|your|we|there|all|any|each|some|most|no|not|only|both)\\b)`,
);

/** These rules hold also for a phrase that stands alone, as "etc." and a project's terms often do. */
const EVERYWHERE = ["vague", "modal", "project-term"];
const NAMING = /\b(?:words?|phrases?|terms?|say|write|avoid)(?: like| such as)?:?[\s\ue001]+$/i;
/** Where a phrase, which starts at \ue002, is meant literally or cannot be replaced. */
const OTHER_SENSE = new RegExp(
  [
    /\ue002in order to\s+(?:the|an?|each|every|all|its|their|not)\b/,
    /\b(?:(?:put|sort|arrang|keep|kept)\w*(?: \S+){0,3}|is|are|be|ha(?:ve|s|d)|needs?|wants?|used?)\s\ue002in order to/,
    /\b(?:run|appl|process|execut|read|call|list)\w*(?: \S+){0,2} \w+s\s\ue002in order to/,
    /\b(?:the|an?|its|our|your|each)\s\ue002prior to|\ue002leverages\s+(?:are|were|have|of|in|for)\b/,
    /\ue002prior to (?:\S+ ){1,3}(?:being|having)\b/,
    /\bto(?: \S+){1,3}\s\ue002in order to|\ue002in order to(?: \S+){1,3} to\b/,
    /[a-z]ing [^.,]{1,40},\s\ue002please/,
    /\b(?:these|those|them)\s\ue002in order to|\ue002(?:it|please)[\w'’ ]+ that:/,
    /\ue002seamless (?:transcri|loop|textur|til|playback|pattern|audio|video)/,
    /\ue002in the event that\s+(?!th|an?\b|any|you|it|we|no|some)/,
    /\ue002approximately(?!\s+[\d\ue000])/,
    /\ue002at the end of the day(?!,)/,
    /\ue002(?:to leverage|utili[sz]ed?)\s+using/,
    /(?:front|back|high|low)\s\ue002end/,
    /(?:%|fully|under|over)\s\ue002utili/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);

/** Whether a phrase is talked about or is a name, rather than used. */
function isMentioned(before: string, phrase: string, after: string, isBody: boolean): boolean {
  const isMarked = /(?:^|\s)(?:['‘_]|\ue001)$/.test(before) && /^(?:['’_]|\ue001(?!\ue001))/.test(after);
  const isName =
    /\s[A-Z][^I]/.test(phrase) || (/^[A-Z](?![' ’])/.test(phrase) && /(?:^|\s)[a-z]+[ \ue001]+$/.test(before));
  const opens = /(?:[|,:/(→]|\.\ue001)[\s\ue001]*$/.test(before) || (!isBody && /^[\s\ue001]*$/.test(before));
  const isAlone = opens && /^[.!?\ue001]*\s*(?:$|[|,/()→]|->)/.test(after);
  return isMarked || isName || isAlone || NAMING.test(before);
}

const keyOf = (phrase: string): string => phrase.toLowerCase().replaceAll("’", "'").replace(/\s+/g, " ");

/** One pass finds every phrase. An `allowed` term, and any phrase inside one, is left alone. */
export function createWordRules(
  rules: PhraseRule[],
  allowed: string[],
): (passage: Passage, source: string) => Remark[] {
  const known = new Map<string, [PhraseRule, Better] | undefined>();
  for (const rule of rules) for (const [phrase, better] of rule.phrases) known.set(keyOf(phrase), [rule, better]);
  for (const term of allowed) known.set(keyOf(term), undefined);
  const choices = [...known.keys()]
    .sort((a, b) => b.length - a.length)
    .map((key) =>
      key
        .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
        .replaceAll(" ", "\\s+")
        .replaceAll("'", "['’]"),
    );
  const pattern = new RegExp(
    `(?<![\\w\\u00c0-\\u024f./-])(?:${choices.join("|")})(?![\\w\\u00c0-\\u024f/(-]|\\.\\w)`,
    "g",
  );

  return ({ at, text, isBody }, source) => {
    // Words in quotation marks are somebody else's, or are being talked about.
    const own = text.replace(QUOTED, (quoted) => "\ue000".repeat(quoted.length));
    const line = source.slice(at, at + text.length);
    const remarks: Remark[] = [];
    // A long pattern that ignores case is slow to compile. Only this capital has a longer small letter.
    const small = own.replaceAll("İ", "i").toLowerCase();
    // `matchAll` would copy the pattern for each passage.
    for (let match = pattern.exec(small); match; match = pattern.exec(small)) {
      const [index, found] = [match.index, own.slice(match.index, pattern.lastIndex)];
      const [rule, better] = known.get(keyOf(found)) ?? [];
      if (!rule || !better) continue;
      const before = own.slice(Math.max(0, index - 80), index);
      const after = own.slice(index + found.length, index + found.length + 80);
      if (rule.rule === "modal" && (found === found.toUpperCase() || CLAUSE.test(before))) continue;
      if (!EVERYWHERE.includes(rule.rule) && isMentioned(before, found, after, isBody)) continue;
      if (OTHER_SENSE.test(`${before.slice(-50)}\ue002${found}${after.slice(0, 50)}`)) continue;
      const message = `"${found.replace(/\s+/g, " ")}" ${rule.fault}.`;
      // At the start of a sentence, a wordy phrase that can simply be replaced has no other sense.
      const isSlight = rule.isSlight && !(rule.rule === "wordy" && better.fits && /^[A-Z]/.test(found));
      remarks.push({ rule: rule.rule, at: at + index, message, isSlight, ...improve(line, index, found, better) });
    }
    for (const { 0: found, 1: word = "", index } of own.matchAll(REPEATED)) {
      if (/[A-Z]/.test(found.slice(1))) continue;
      // "to to" is as often a slip for "to do".
      const once = /^to$/i.test(word) ? { text: '"to", or "to do"', fits: false } : { text: word, fits: true };
      const better = improve(line, index, found, once);
      remarks.push({ rule: "repeated-word", at: at + index, message: `"${word}" is written twice.`, ...better });
    }
    return remarks;
  };
}

function adviceOf({ text }: Better): string {
  if (!text) return "Leave it out.";
  return text.startsWith("say ") ? `Leave it out, or ${text}.` : `Write instead: ${text}`;
}

function improve(
  text: string,
  index: number,
  found: string,
  better: Better,
): Pick<Remark, "length" | "example" | "replacement"> {
  const following = text.slice(index + found.length, index + found.length + 200);
  // A phrase can be dropped only where its sentence goes on, and with a word that can take its capital.
  const canDrop = /^[A-Z]/.test(found) ? OPENER.test(following) : /^\s+\S/.test(following);
  if (!better.fits || (!better.text && !canDrop)) return { length: found.length, example: adviceOf(better) };
  // Where a phrase is dropped, the next word takes its place.
  const next = better.text ? "" : (following.match(/^\s+[a-z]+(?=[\s,])|^\s+/)?.[0] ?? "");
  const words = better.text || next.trim();
  const replacement = /^[A-Z]/.test(found) ? words.charAt(0).toUpperCase() + words.slice(1) : words;
  const before = text.slice(Math.max(0, index - CONTEXT), index).replace(index > CONTEXT ? /^\S*/ : /^/, "");
  const after = following
    .slice(next.length, next.length + CONTEXT)
    .replace(following.length > CONTEXT ? /\s\S*$/ : /$/, "");
  const [head, tail] = [index > CONTEXT ? "…" : "", following.trimEnd().length > next.length + after.length ? "…" : ""];
  const example = head + (before + replacement + after).replace(/\s+/g, " ").trim() + tail;
  // Markup inside the phrase would be lost, and "an" may no longer suit the word after it.
  const isSafe = keyOf(text.slice(index, index + found.length)) === keyOf(found) && !/\ban? $/i.test(before);
  const length = found.length + next.length;
  // A line that ended inside the phrase ends after it.
  const gap = /\s*\n\s*/.exec(text.slice(index, index + length))?.[0];
  if (isSafe && gap && replacement && /^ \p{L}/u.test(following.slice(next.length)))
    return { length: length + 1, example, replacement: replacement + gap };
  return { length, example, replacement: isSafe ? replacement : undefined };
}
