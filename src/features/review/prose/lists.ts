import {
  AUXILIARY,
  BASE_VERB,
  DEPENDENT,
  NO_ITEM,
  PAST_VERB,
  PREPOSITION,
  PRESENT_VERB,
  wordPattern,
} from "./grammar.ts";
import { capital, type Outline, opening, type Span, spansBetween } from "./outline.ts";
import { countWords } from "./sentences.ts";

export interface List {
  count: number;
  example: string;
}

/** One way to read a sentence as a lead-in and a series. */
interface Reading {
  /** Where the first item starts, or -1 if the sentence has no such lead-in. */
  from: number;
  separator: RegExp;
  /** Whether these are surely the items of one series. The last is given without its "and" or "or". */
  fits(items: string[], isJoined: boolean): boolean;
}

/** The words that a series needs, by its number of items. Shorter ones read well as they are. */
const SERIES_WORDS = [Infinity, Infinity, Infinity, Infinity, 32, 20, 20, 22, 24];
/** A series with no "and" or "or" may only be a few illustrations, unless it has this many items. */
const UNJOINED_ITEMS = 7;
const TAIL_WORDS = 3;
const CONJUNCTION = /^(?:and|or) /;
const BREAK = /[;:] |[—–→]| --? /;
const HAS_AUXILIARY = wordPattern(AUXILIARY);
const HAS_DEPENDENT = wordPattern(DEPENDENT);
const HAS_PREPOSITION = wordPattern(PREPOSITION);
const CLAUSE = wordPattern(
  AUXILIARY,
  DEPENDENT,
  "but|not|e\\.g|i\\.e|etc|such|then|plus|rather",
  "\\w+(?:s|ed) (?:the|an?)",
);
const ACTION = new RegExp(`^(?:${PRESENT_VERB} (?!(?:for|of|and) )|${BASE_VERB} (?:the|an?|it) )`, "i");
/** A word under which the actions after it could stand, as in "Ask it to build, test and ship". */
const GOVERNOR = wordPattern(DEPENDENT, AUXILIARY, `to ${BASE_VERB}`, "not|never|lets?|helps?");
const SUBJECT = new RegExp(
  `^(?:I|We|It|This|(?:The|This|Each) (?:[\\w-]+ )?[\\w-]+|[\\ue000\\ue002]+) (?=(?:${PRESENT_VERB}|${PAST_VERB}) )`,
);
const BEFORE_STEPS = /^(?:[^,]+, )?(?:you|we|I)(?:['’]ll| will| must| should| can| need to| have to)+ |^To [^,]+, /i;
/** A reader must keep their place in steps, so this many want a list however short they are. One fewer do if "then" joins them. */
const STEPS = 5;
const FIRST_STEP = /^first,? /i;
const NEXT_STEP = new RegExp(
  `,? and (?:then|finally),? |, (?:(?:and|then|next|finally),? )?| and (?=${BASE_VERB} (?:the|an?|it)\\b[^,]*$)`,
  "g",
);
const SEQUENCE = /^(?:first|then|next|finally) /i;
const ARTICLE = /^(?:the|an?) /;
/** What opens with a verb in one form: a known verb, or any word with that ending before an object. */
const verbForm = (known: string, ending: string): RegExp =>
  new RegExp(`^(?:${known}|[a-z]+${ending} (?:the|an?|its?|your)) `, "i");
const BASE = verbForm(BASE_VERB, "(?<!s|ed|ing)");
const PRESENT = verbForm(PRESENT_VERB, "s");
const PAST = verbForm(PAST_VERB, "ed");
const INTRODUCER =
  /^(?:[^,]+, )??[^,]+?,? (?:includes?|including|such as|contains|covers|consists of|supports?|provides|offers|adds|requires|needs?|handles|involves)(?: for)? /;
/** All before the only article of the first item, as in "It touches the parser, the loader". */
const BEFORE_ARTICLE = /^\S+ (?:(?!(?:the|an?) )[^ ,]+ )+(?=(?:the|an?) (?:(?!(?:the|an?) )[^ ,]+ )*[^ ,]+, )/;

/** The sentence as a list, if it has one of the few shapes in which it is certain where each item starts and ends. */
export function listOf(outline: Outline): List | undefined {
  if (/[:?,;]$/.test(outline.text)) return undefined;
  return (
    numbered(outline) ??
    steps(outline) ??
    readingsOf(outline)
      .map((reading) => series(outline, reading))
      .find(Boolean)
  );
}

const listed = (lead: string, items: string[]): List => ({
  count: items.length,
  example: [lead.trim(), ...items].join("\n").trim(),
});

/** "Do this: (1) stop it, (2) copy it, and (3) start it." */
function numbered({ label, text, part }: Outline): List | undefined {
  const marks = [...text.matchAll(/(?<![^ ])\ue002{3}(?= )/g)]
    .map(({ index }) => index)
    .filter((at) => /^\([1-9a-i]\)$/.test(part(at, at + 3)));
  const order = marks.map((at) => part(at + 1, at + 2)).join("");
  if (marks.length < 3 || !("123456789".startsWith(order) || "abcdefghi".startsWith(order))) return undefined;
  const spans = marks.map((at, index): Span => [at + 3, marks[index + 1] ?? text.length]);
  const last = text.slice(spans.at(-1)?.[0]);
  const isSeparated = spans.slice(0, -1).every((span) => /(?:[,;]| and| or) +$/.test(text.slice(...span)));
  if (!isSeparated || BREAK.test(last) || (last.includes(", ") && !text.includes("; "))) return undefined;
  const lead = part(0, marks[0]).replace(/[\s:—–,]*$/, "");
  const items = spans.map((span, index) => `${index + 1}. ${part(...span).replace(/(?:[,;]? and|[,;.])$/, "")}`);
  return listed(lead ? `${label}${lead}:` : label, items);
}

/** "Open the settings, click Accounts, then choose a profile and then press Reset." */
function steps({ label, text, part }: Outline): List | undefined {
  const from = BEFORE_STEPS.exec(text)?.[0].length ?? 0;
  const spans = spansBetween(text, NEXT_STEP, from + (FIRST_STEP.exec(text.slice(from))?.[0].length ?? 0));
  const items = spans.map((span) => text.slice(...span).trim());
  const thens = text.match(/\bthen\b/g)?.length ?? 0;
  const isJoined = / (?:and|then|finally),? $/.test(text.slice(0, spans.at(-1)?.[0]));
  if (items.length < (thens > 1 ? STEPS - 1 : STEPS) || !isJoined || items.some((item) => BREAK.test(item)))
    return undefined;
  const isPlain = !standsOut(items.at(-1) as string, items.slice(1, -1), TAIL_WORDS) || thens > 0;
  if (!isPlain || !areActions(items, [BASE]) || items.some((item) => HAS_AUXILIARY.test(item))) return undefined;
  const lead = part(0, from).replace(/,$/, "");
  const lines = spans.map((span, index) => `${index + 1}. ${capital(part(...span).replace(/\.?$/, "."))}`);
  return listed(lead ? `${label}${lead}:` : label, lines);
}

function readingsOf({ label, text }: Outline): Reading[] {
  const after = (lead: RegExp): number => lead.exec(text)?.[0].length ?? -1;
  const unlessDependent = (from: number): number => (HAS_DEPENDENT.test(text.slice(0, Math.max(0, from))) ? -1 : from);
  const colon = after(/^.+?: +/);
  const announced = colon < 0 && label ? 0 : colon;
  const areNouns = (items: string[], isJoined: boolean): boolean => isJoined && areThings(items);
  return [
    {
      from: announced,
      separator: /; /g,
      fits: (items, isJoined) => isJoined || !items.some((item) => HAS_AUXILIARY.test(item)),
    },
    {
      from: Math.max(colon, 0),
      separator: /, /g,
      fits: (items, isJoined) => isJoined && areActions(items, [BASE, PRESENT]),
    },
    {
      from: colon,
      separator: /, /g,
      fits: (items, isJoined) =>
        (isJoined || items.length >= UNJOINED_ITEMS) && (areThings(items) || items.every((item) => ARTICLE.test(item))),
    },
    {
      from: after(SUBJECT),
      separator: /, /g,
      fits: (items, isJoined) => isJoined && areActions(items, [PRESENT, PAST]),
    },
    {
      from: after(BEFORE_STEPS),
      separator: /, /g,
      fits: (items, isJoined) => isJoined && areActions(items, [BASE]),
    },
    { from: unlessDependent(after(INTRODUCER)), separator: /, /g, fits: areNouns },
    {
      from: unlessDependent(after(BEFORE_ARTICLE)),
      separator: /, /g,
      fits: (items, isJoined) => areNouns(items, isJoined) && items.every((item) => ARTICLE.test(item)),
    },
  ];
}

/** An aside or a link counts as one word. */
const lengthOf = (item: string): number => countWords(item.replaceAll("\ue002", "x"));

/** Each item opens with a verb in the same form. */
function areActions(items: string[], forms: RegExp[]): boolean {
  const isParallel = forms.some((form) => items.every((item) => form.test(item)));
  return isParallel && !items.slice(0, -1).some((item) => GOVERNOR.test(item));
}

/** Whether an item has more to it than those in the middle, so that some of its words may belong to them all. */
function standsOut(item: string, middle: string[], margin: number): boolean {
  const areQualified = middle.filter((each) => HAS_PREPOSITION.test(each)).length * 3 >= middle.length;
  return lengthOf(item) > Math.max(...middle.map(lengthOf)) + margin || (!areQualified && HAS_PREPOSITION.test(item));
}

/** The items are plain phrases, and the first holds no lead-in of its own. */
function areThings(items: string[]): boolean {
  return (
    !standsOut(items[0] ?? "", items.slice(1, -1), 1) && !items.some((item) => CLAUSE.test(item) || ACTION.test(item))
  );
}

function series({ label, text, part }: Outline, { from, separator, fits }: Reading): List | undefined {
  if (from < 0) return undefined;
  const spans = spansBetween(text, separator, from);
  const parts = spans.map((span) => text.slice(...span).trim());
  const last = parts.pop() as string;
  const items = [...parts, last.replace(CONJUNCTION, "")].map((item) => item.replace(SEQUENCE, ""));
  const written = spans.map((span) => part(...span).replace(CONJUNCTION, ""));
  const size = items.reduce((sum, item) => sum + lengthOf(item), 0);
  const isLong = size >= (SERIES_WORDS[items.length] ?? items.length * 2.5);
  if (!isLong || items.some((item) => NO_ITEM.test(item) || BREAK.test(item))) return undefined;
  const isJoined = CONJUNCTION.test(last);
  if (written.some((item) => /^\(\w\)/.test(item)) || (!isJoined && / or /.test(last)) || !fits(items, isJoined))
    return undefined;

  // Only the writer knows whether the last words belong to the last item or to them all.
  if (!text.includes("; ") && standsOut(items.at(-1) as string, items.slice(1, -1), TAIL_WORDS)) {
    const example = `Give each item a line of its own, starting with ${written.slice(0, 2).map(opening).join(" and ")}.`;
    return { count: items.length, example };
  }
  const lead = part(0, from).replace(/ ?[:,]$/, "");
  // A pronoun is too little to lead a list, so each item repeats it.
  const subject = /^(?:I|We|It|This)$/.test(lead) ? `${lead} ` : "";
  const bullets = written.map((item, index) => {
    const own = index === written.length - 1 ? item.replace(/\.$/, "") : item;
    // A bare list reads as "and", so an "or" stays.
    const joint = last.startsWith("or ") && index === written.length - 2 ? ", or" : "";
    return `- ${subject}${/^\p{Lu}\p{Ll}/u.test(text) && !lead ? capital(own) : own}${joint}`;
  });
  return listed(lead && !subject ? `${label}${lead}:` : label, bullets);
}
