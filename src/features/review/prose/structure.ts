import { adviceOn, lastResort } from "./advice.ts";
import { IMPERATIVE } from "./grammar.ts";
import { listOf } from "./lists.ts";
import { labelLength, opening, outlineOf, shown } from "./outline.ts";
import type { Stretch } from "./passages.ts";
import { countWords, runsOf, sentencesOf } from "./sentences.ts";
import { conditionFirst, splitOf } from "./splits.ts";
import type { Remark } from "./words.ts";

export interface Limits {
  instructionWords: number;
  descriptionWords: number;
  paragraphSentences: number;
  /** The limits have no margin, and a condition must come first. */
  isControlled: boolean;
}

const WALL_WORDS = 150;
/** A sentence with no more words than this, and nothing `SUSPECT`, breaks no rule. */
const SHORT_WORDS = 20;
const SUSPECT = /\s(?:if|unless|when|then)\s|\([3c]\)|(?:,[^,]{1,40}){4}/;
/** Outside the controlled modes, a sentence with no place to cut it may pass the limit by this much. */
const MARGIN_WORDS = 5;
/** With fewer words than these, a sentence, a sentence with a series and a paragraph are often clear as they are. */
const SURELY_LONG = { sentence: 48, series: 35, paragraph: 170, uncut: 70 };
const MODEL =
  'Give each idea a sentence. For example, "The job, which ran out of disk, failed" becomes "The job ran out of disk. It failed."';
/** A sentence that leans on the one before it cannot start a paragraph. */
const FOLLOWS_ON =
  /^\(|^(?:\w+ ){0,2}(?:this|that|these|those|it|its|they|them)\b|^(?:But|And|So|However|Otherwise|For example)\b|\b(?:thus|hence|therefore|instead)\b/i;
const NEW_POINT =
  /^(?:Second(?:ly)?|Third(?:ly)?|Another|A second|Finally|Separately|Next|Unlike|Meanwhile|(?:I|We) also|One more|There (?:is|are) (?:also|another|one more))\b/;
const ASIDE = /\([^()]{0,2000}\)/g;
const QUOTATION = /(?<!\w)"[^"]{1,2000}"|“[^“”]{1,2000}”/g;

/** The rules on sentences and paragraphs. */
export function structureRemarks(passage: Stretch, source: string, limits: Limits): Remark[] {
  if (countWords(passage.text) <= limits.paragraphSentences && isShort(passage.text)) return [];
  // A quotation is somebody else's, and counts as one word. Its own full stop may end the sentence.
  const text = passage.text.replace(QUOTATION, (quoted, index) =>
    /^[.!?].(?!\s*[a-z,;:])/.test(passage.text.slice(index + quoted.length - 2, index + quoted.length + 9))
      ? `${"\ue000".repeat(quoted.length - 1)}.`
      : "\ue000".repeat(quoted.length),
  );
  return runsOf({ at: passage.at, text }).flatMap((run) => {
    const sentences = sentencesOf(run);
    const remarks = sentences.flatMap((each) => (isShort(each.text) ? [] : sentenceRemarks(each, source, limits)));
    return [...remarks, ...wallRemarks(run, sentences, source, limits)];
  });
}

const isShort = (text: string): boolean => countWords(text) <= SHORT_WORDS && !SUSPECT.test(text);

function wallRemarks({ at, text }: Stretch, sentences: Stretch[], source: string, limits: Limits): Remark[] {
  const count = countWords(text);
  const half = sentences.length >> 1;
  const middle =
    sentences.slice(2, -1).find((each) => NEW_POINT.test(each.text)) ??
    [half, half + 1, half - 1 || half, half + 2]
      .map((index) => sentences[index])
      .find((each) => each && !FOLLOWS_ON.test(each.text)) ??
    sentences[half];
  if (!middle || sentences.length < 3 || (count <= WALL_WORDS && sentences.length <= limits.paragraphSentences))
    return [];
  const message =
    count > WALL_WORDS
      ? `This paragraph has ${count} words. Keep to ${WALL_WORDS}.`
      : `This paragraph has ${sentences.length} sentences. Keep to ${limits.paragraphSentences}.`;
  const example = `Give each point a paragraph. One could start at ${opening(shown(source, middle.at, middle.at + middle.text.length))}`;
  return [{ rule: "wall-of-text", at, length: text.length, message, example, isSlight: count < SURELY_LONG.paragraph }];
}

function sentenceRemarks(sentence: Stretch, source: string, limits: Limits): Remark[] {
  const { at, text } = sentence;
  const remarks: Remark[] = [];
  const remark = (rule: string, message: string, example: string, isSlight = false): unknown =>
    remarks.push({ rule, at, length: text.length, message, example, isSlight });
  const body = text.slice(labelLength(text));
  const count = countWords(body);
  const isInstruction = IMPERATIVE.test(body.replaceAll("\ue001", ""));
  const limit = isInstruction ? limits.instructionWords : limits.descriptionWords;
  const outline = outlineOf(sentence, source);

  const list = outline && listOf(outline);
  const listed = list?.example;
  if (list) {
    const message = `These ${list.count} items would read better as a list.`;
    remark("list-in-sentence", message, list.example, count < SURELY_LONG.series);
  }
  if (count > limit && (!listed || limits.isControlled)) {
    const rewrite = listed ?? (outline && splitOf(outline, limit));
    const message = `This ${isInstruction ? "instruction" : "sentence"} has ${count} words. Keep to ${limit}.`;
    const isHeavy = weightOf(body) > limit;
    const example =
      rewrite ?? (outline && (isHeavy || limits.isControlled) ? adviceOn(outline, count - limit) : undefined);
    // With no place to cut it, it may be a run of lines or a template's branches.
    const isSlight = count < SURELY_LONG[example ? "sentence" : "uncut"] || text.includes("{{");
    if (example || limits.isControlled || weightOf(body) > limit + MARGIN_WORDS)
      remark("long-sentence", message, example ?? (outline && lastResort(outline)) ?? MODEL, isSlight);
  }
  const reordered = limits.isControlled && isInstruction && outline && conditionFirst(outline);
  if (reordered) remark("condition-last", "The reader may act before reaching the condition. Put it first.", reordered);
  return remarks;
}

/** Its words without the asides, or none if it is only a run of names, numbers or titles. */
function weightOf(text: string): number {
  const count = countWords(text.replace(ASIDE, ""));
  const isSentence = /[.!?:;]/.test(text.slice(-8)) || (text.match(/ [a-z]/g)?.length ?? 0) > count * 0.75;
  return isSentence && count > text.split(/[,|·•]\s/).length * 3 ? count : 0;
}
