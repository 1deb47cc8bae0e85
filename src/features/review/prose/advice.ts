import { AUXILIARY, NO_ITEM, PRESENT_VERB, wordPattern } from "./grammar.ts";
import { type Outline, opening, spansBetween } from "./outline.ts";
import { countWords } from "./sentences.ts";

const MIN_WORDS = 6;
/** Where a sentence may turn to another idea. */
const TURN = /[;:] +| *(?:—| – | --? ) *|, +(?=(?:but|so|which|because|since|then|although|whereas) )/g;
const NO_IDEA =
  /^(?:not|or|and|both|e\.?g|i\.?e|such|for example|so that|but (?:not|also|how|rather|an?))\b|^[\ue002-]|^an? .*, .*, |^which .*, (?:and|or) /;
/** The start of a clause that runs to the end of its sentence. */
const LAST_CLAUSE =
  /(?<=\S )(?:(?<!only |is |not )(?:because|so that|although|whereas)|(?<=, )(?:while|where|unless|and (?:it|they|we|you|this|there))) (?=[^,;:]*$)/g;
/** A condition that ends at the sentence's only comma. */
const CONDITION = /^(?:If|When) [^,;:]+, (?!this |that |it is )(?=[^,]+$)/;
const HAS_VERB = wordPattern(AUXILIARY, PRESENT_VERB, "^(?:which|because|then|it|they|you|we)");

/** For a sentence that only its writer can safely reword: the part to take out of it. */
export function adviceOn(outline: Outline, excess: number): string | undefined {
  return onParts(outline) ?? onSeries(outline) ?? onAside(outline, excess) ?? onTurn(outline);
}

/** For a sentence that must be shorter though it has no clear turn: the part that could most easily go elsewhere. */
export function lastResort(outline: Outline): string | undefined {
  return onClause(outline) ?? onCondition(outline);
}

function onClause({ text, part }: Outline): string | undefined {
  const at = [...text.matchAll(LAST_CLAUSE)]
    .map(({ index }) => index)
    .find((each) => Math.min(countWords(part(0, each)), countWords(part(each))) >= MIN_WORDS);
  return at && !CONDITION.test(text) ? `Say the part from ${opening(part(at))} in a sentence of its own.` : undefined;
}

function onCondition({ text, part }: Outline): string | undefined {
  const [condition = ""] = CONDITION.exec(text) ?? [];
  return countWords(condition) >= MIN_WORDS
    ? `Describe the case in one sentence, and go on: ${opening(`In that case, ${part(condition.length)}`)}`
    : undefined;
}

function onParts({ text, part }: Outline): string | undefined {
  const [, ...others] = spansBetween(text, /; /g).map((span) => opening(part(...span)));
  return others.length > 1
    ? `Give each part between semicolons a sentence or a line of a list: ${others.slice(0, 2).join(", ")}.`
    : undefined;
}

function onSeries({ text, part }: Outline): string | undefined {
  for (const [from, to] of spansBetween(text, TURN)) {
    const items = spansBetween(text.slice(0, to), /, /g, from).map((span) => part(...span));
    const joined = items.findIndex((item) => /^(?:and|or) /.test(item));
    const end = joined < 0 ? items.length - 1 : joined;
    const middle = items.slice(end - 3, end);
    // A list of a few short names would take little out of the sentence.
    const isSlight = countWords(middle.join(" ")) < MIN_WORDS + 1;
    if (isSlight || end < (joined < 0 ? 5 : 4) || middle.some((item) => NO_ITEM.test(item))) continue;
    return `Make a list of the series that holds ${middle.slice(0, 2).map(opening).join(" and ")}.`;
  }
  return undefined;
}

function onAside({ text, part }: Outline, excess: number): string | undefined {
  const aside = [...text.matchAll(/\ue002+/g)]
    .map(({ 0: mask, index }) => part(index, index + mask.length))
    .find((each) => /^\(.*\)$/.test(each) && countWords(each) >= Math.max(excess, MIN_WORDS));
  return aside && `Give the aside ${opening(aside.slice(1, -1))} a sentence of its own.`;
}

function onTurn({ text, part }: Outline): string | undefined {
  const hasAside = text.split(/—| – | --? /).length > 2;
  const distance = (at: number): number => Math.abs(at - text.length / 2);
  const [turn] = spansBetween(text, TURN)
    .filter(([from, to]) => HAS_VERB.test(text.slice(from, to)) && !NO_IDEA.test(text.slice(from)))
    .map(([from]) => from)
    .filter((at) => !(hasAside && /[—–-] *$/.test(text.slice(0, at))))
    .filter((at) => !isInSeries(text, at))
    .filter((at) => !(text.startsWith("then ", at) && /\b(?:if|when)\b/i.test(text)))
    .filter((at) => !/^(?:if|when) [^,]*, +$/i.test(text.slice(0, at)))
    .filter((at) => Math.min(countWords(part(0, at)), countWords(part(at))) >= MIN_WORDS)
    .sort((a, b) => distance(a) - distance(b));
  return turn ? `Give each idea a sentence. Reword the part from ${opening(part(turn))} to stand alone.` : undefined;
}

/** Whether a turn only opens a series, or starts an aside or a clause after which the sentence takes up its thread again. */
function isInSeries(text: string, at: number): boolean {
  const rest = text.slice(at);
  if (/^(?:which|but|because|since|although) /.test(rest)) return rest.includes(", ");
  return /: +$/.test(text.slice(0, at)) && /, .*, (?:and|or) /.test(rest);
}
