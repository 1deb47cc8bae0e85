import { clip, words } from "../../../base/text/index.ts";
import { countWords, type Passage, sentencesOf } from "./passages.ts";
import type { Remark } from "./words.ts";

export interface Limits {
  instructionWords: number;
  descriptionWords: number;
  paragraphSentences: number;
  isConditionFirst: boolean;
}

const WALL_WORDS = 150;
const LIST_WORDS = 25;
const LIST_ITEMS = 5;
const VERBS = words(`
  add apply ask avoid call change check choose clear click close configure connect copy create define delete disable
  disconnect do don't edit enable ensure enter give include install keep leave make move omit open pass prefer press
  provide put read remove rename replace restart run save see select send set specify start stop tighten try turn type
  update use verify wait write`).join("|");
/** A verb that starts a sentence, unless what follows shows it to be a noun. */
const IMPERATIVE = new RegExp(
  `^(?:(?:if|when|before|after|to)\\b[^,]{1,200}, +)?(?:(?:please|then|always|never) )?(?:${VERBS})\\s(?!\\s*(?:\\w+ )?(?:is|are|was|can|has|have|will)\\b)`,
  "i",
);
const CONDITION =
  /(?<!\b(?:even|as|see|check|ask|determine|and|or|but|know))\s+((?:only )?(?:if|unless|when)\s(?!(?:needed|necessary|possible|any|available|required|present)\b)[^,;:()—]{8,200}?)[.!]$/;
/** A short sentence without one of these breaks no rule. */
const SUSPECT = /\s(?:if|unless|when)\s|\(3\)/;
const JOINT = /;\s+|\s+[—–]\s+|,\s+(?=(?:and|but|so|which|while|because|then)\s)/g;

/** The rules on sentences and paragraphs. */
export function structureRemarks(passage: Passage, source: string, limits: Limits): Remark[] {
  const sentences = sentencesOf(passage);
  const counts = sentences.map(({ text }) => countWords(text));
  const remarks = sentences.flatMap((sentence, index) => {
    const count = counts[index] as number;
    const isPlain = count <= limits.instructionWords && count < LIST_WORDS && !SUSPECT.test(sentence.text);
    return isPlain ? [] : sentenceRemarks(sentence, count, source, limits);
  });
  const count = counts.reduce((sum, each) => sum + each, 0);
  const middle = sentences[sentences.length >> 1];
  if (middle && sentences.length > 2 && (count > WALL_WORDS || sentences.length > limits.paragraphSentences)) {
    remarks.push({
      rule: "wall-of-text",
      at: sentences[0]?.at ?? passage.at,
      length: passage.text.trim().length,
      message: `This paragraph has ${count} words in ${sentences.length} sentences.`,
      example: `Give each point a paragraph. One could start at "${clip(shown(source, middle), 60)}"`,
    });
  }
  return remarks;
}

function shown(source: string, { at, text }: Passage, from = 0, to = text.length): string {
  return source
    .slice(at + from, at + to)
    .replace(/\s+/g, " ")
    .trim();
}

const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

function sentenceRemarks(sentence: Passage, count: number, source: string, limits: Limits): Remark[] {
  const { at, text } = sentence;
  const remarks: Remark[] = [];
  const remark = (rule: string, message: string, example: string): unknown =>
    remarks.push({ rule, at, length: text.length, message, example });
  const part = (from: number, to?: number): string => shown(source, sentence, from, to);
  const isInstruction = IMPERATIVE.test(text.replaceAll("\ue001", ""));
  const limit = isInstruction ? limits.instructionWords : limits.descriptionWords;

  const cuts = count >= LIST_WORDS || text.includes("(3)") ? listCuts(text) : undefined;
  if (cuts) {
    const items = cuts.map(
      ([, start], index) =>
        `- ${part(start, cuts[index + 1]?.[0]).replace(/^(?:and|or) |[.,;]$|[,;]? (?:and|or)$/g, "")}`,
    );
    const lead = part(0, cuts[0]?.[0]).replace(/:$/, "");
    remark(
      "list-in-sentence",
      `These ${items.length} items would read better as a list.`,
      [`${lead}:`, ...items].join("\n"),
    );
  }
  if (count > limit && (!cuts || limits.isConditionFirst)) {
    const distance = (match: RegExpExecArray): number => Math.abs(match.index - text.length / 2);
    const [joint] = [...outsideBrackets(text).matchAll(JOINT)]
      .filter((each) => distance(each) < text.length / 3)
      .sort((a, b) => distance(a) - distance(b));
    const rest =
      joint &&
      part(joint.index + joint[0].length)
        .replace(/^and /, "")
        .replace(/^which /, "this ");
    const example =
      joint && rest
        ? `${part(0, joint.index)}. ${capital(rest)}`
        : `Give each idea a sentence. End the first near "${words(part(0, text.length >> 1))
            .slice(-5)
            .join(" ")}".`;
    remark(
      "long-sentence",
      `This ${isInstruction ? "instruction" : "sentence"} has ${count} words. Keep to ${limit}.`,
      example,
    );
  }
  const condition =
    limits.isConditionFirst &&
    isInstruction &&
    !/^(?:if|when)\b|[;:]|, (?:and|or|but) /i.test(text) &&
    CONDITION.exec(text);
  if (condition) {
    const action = part(0, condition.index).replace(/,$/, "");
    const example = `${capital(part(condition.index, text.length - 1))}, ${action.charAt(0).toLowerCase()}${action.slice(1)}.`;
    remark("condition-last", "The reader may act before reaching the condition. Put it first.", example);
  }
  return remarks;
}

function outsideBrackets(text: string): string {
  return text.replace(/\([^()]{0,300}\)/g, (aside) => "_".repeat(aside.length));
}

/** Where each item of a run-in list starts, as the start and the end of what comes before it. */
function listCuts(text: string): [number, number][] | undefined {
  const spans = (pattern: RegExp, within: string): [number, number][] =>
    [...within.matchAll(pattern)].map(({ 0: mark, index }) => [index, index + mark.length]);
  if (/\(1\).+\(2\).+\(3\)/s.test(text.slice(0, 2000))) return spans(/\(\d\)/g, text);
  const plain = outsideBrackets(text);
  const colon = plain.search(/:\s/);
  const semicolons = spans(/;\s/g, plain);
  const commas = spans(/,\s/g, plain).filter(([start]) => start > colon);
  const cuts = colon > 0 && semicolons.length >= 2 && (semicolons[0]?.[0] ?? 0) > colon ? semicolons : commas;
  const first = cuts[0]?.[0] ?? 0;
  const items = cuts.map(([, start], index) => plain.slice(start, cuts[index + 1]?.[0]).trim());
  if (cuts === commas) {
    const isSeries = /^(?:and|or)\s|\s(?:and|or)\s/.test(items.at(-1) ?? "") && !plain.includes(";");
    const isClause = (item: string, index: number): boolean =>
      /^(?:which|with|but|so|because|while|if|when|including|such as|e\.g)\b/.test(item) ||
      (index < items.length - 1 && /^(?:and|or)\s/.test(item));
    // A series of single words reads well as it is.
    const phrases = items.filter((item) => countWords(item) >= 2).length;
    if (!isSeries || items.length < LIST_ITEMS - 1 || items.some(isClause) || phrases < items.length * 0.7)
      return undefined;
    if (/^(?:if|when|for|in|after|before|with|by|to)\b/i.test(text) && colon < 0) return undefined;
  }
  if (colon > 0) return [[colon, colon + 1], ...cuts];
  // With no colon, the first item is taken to be as long as the second.
  const head = [...plain.slice(0, first).matchAll(/\S+/g)].slice(1).at(-countWords(items[0] ?? ""));
  return head && [[head.index, head.index], ...cuts];
}
