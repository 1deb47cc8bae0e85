import { AUXILIARY, BASE_VERB, DEPENDENT, IMPERATIVE, PREPOSITION, PRESENT_VERB, wordPattern } from "./grammar.ts";
import { capital, type Outline } from "./outline.ts";
import { countWords } from "./sentences.ts";

const MIN_WORDS = 6;
const JOINT = /; +(?:and )?|: +| +(?:[—–]|--) +|, +(?:and +|(?=(?:but|so|which means) ))/g;
const NOUN = `(?:the|an?|each|every|this|these|its|your)(?: (?!${DEPENDENT} )[\\w\\ue000-]+){1,3}`;
/** What surely starts a clause that can stand alone: a subject and then its verb. */
const STATEMENT = new RegExp(
  `^(?:(?:but|so|then|otherwise|however|instead),? )?(?:${[
    "which means ",
    "(?:it|they|we|you|there)\\b",
    `(?:this|these|\\ue000+|${NOUN}) ${AUXILIARY} `,
    `(?:this|\\ue000+) ${PRESENT_VERB} `,
  ].join("|")})`,
);
const HAS_VERB = wordPattern(AUXILIARY, PRESENT_VERB, "it|we|you|they");
/** What follows one of these may still be under it. */
const SCOPE = wordPattern(
  "if|when|whenever|unless|while|because|since|although|though|once|whether|in case|provided|assuming|as long as",
  "^(?:as|after|before|given|until)",
);
const ORDER = new RegExp(`^(?:do not |never |(?:then )?${BASE_VERB} (?:the|an?|it) )`);
const ANNOUNCES = new RegExp(`following|\\b(?:${AUXILIARY}|${DEPENDENT}|${PREPOSITION}|this|these|follows)$`);
const CONDITION = /(?<=[\w\ue000\ue002]),? +((?:if|unless|when) [^,;:—–]{8,200})\.$/;
/** After these, a condition may belong to something other than the order itself. */
const NOT_SIMPLE = wordPattern(
  DEPENDENT,
  AUXILIARY,
  PRESENT_VERB,
  "to (?!the|an?|your)[a-z]+",
  "[a-z]{3,}(?:ing|ed)",
  "and|or|but|even|only|as|except|especially|not|never|don't|sure",
  "add|allow|fix|implement|improve|refactor|report|return|emit",
  "ask|avoid|check|choose|confirm|define|describe|detect|document|ensure|explain|handle|identify|see|specify|test|verify",
);

/** Whether a full stop can stand for the joint between these two. */
function isClauseEnd(before: string, joint: string, after: string): boolean {
  const mark = joint.trim().charAt(0);
  const isOrder = IMPERATIVE.test(before);
  if (!isOrder && !HAS_VERB.test(before)) return false;
  const stands = STATEMENT.test(after) || (isOrder && mark === ";" && ORDER.test(after));
  if (mark === ";") return stands;
  // Nor may the joint be in an aside, in a series or under a condition.
  if (!stands || /: |[—–]| -- /.test(before) || SCOPE.test(before)) return false;
  if (mark === ":") return !ANNOUNCES.test(before) && !/; |, (?:and|or) /.test(after);
  return mark === ","
    ? !joint.includes("and") || !(isOrder || /, | that /.test(before) || /, (?!and |or |which )/.test(after))
    : !/[—–]| -- /.test(after);
}

/** The sentence as several, each within the limit, if it can be cut between whole clauses. */
export function splitOf({ label, text, part }: Outline, limit: number): string | undefined {
  // To cut one of several semicolons would break up parallel clauses.
  if (text.split("; ").length > 2) return undefined;
  const pieces: string[] = [];
  let start = 0;
  for (const { 0: joint, index } of text.matchAll(JOINT)) {
    const isLong = Math.min(countWords(part(start, index)), countWords(part(index))) >= MIN_WORDS;
    if (!isLong || !isClauseEnd(text.slice(start, index), joint, text.slice(index + joint.length))) continue;
    pieces.push(`${part(start, index)}.`);
    start = index + joint.length;
    if (countWords(part(start)) <= limit) break;
  }
  pieces.push(part(start));
  if (pieces.some((piece) => countWords(piece) > limit) || pieces.length < 2) return undefined;
  return label + pieces.map((piece, index) => (index ? capital(piece.replace(/^which/, "this")) : piece)).join(" ");
}

/** A simple order with the condition that ends it moved to the front. */
export function conditionFirst({ label, text, part }: Outline): string | undefined {
  const found = CONDITION.exec(text);
  if (!found) return undefined;
  const action = text.slice(0, found.index);
  const clause = found[1] as string;
  const isOwn = /^[A-Za-z][a-z]+ [^,;:—–]+$/.test(action) && !action.includes(" - ") && !NOT_SIMPLE.test(action);
  const isWhole = countWords(clause) > 3 && !/ (?:and|or|but|so|to|-|instead|without) /.test(clause);
  if (!isOwn || !isWhole || !/[^)]\.$/.test(part(0))) return undefined;
  const order = part(0, found.index);
  const condition = part(found.index, text.length - 1).replace(/^, /, "");
  return `${label}${capital(condition)}, ${order.charAt(0).toLowerCase()}${order.slice(1)}.`;
}
