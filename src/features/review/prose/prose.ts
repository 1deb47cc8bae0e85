import { join, relative, resolve } from "node:path";
import { PROJECT_CONFIG, parseProjectConfig } from "../../../base/config/index.ts";
import { createRedactor } from "../../../base/secrets/index.ts";
import { BelayError, isInside, workspaceOf } from "../../../base/system/index.ts";
import { clip } from "../../../base/text/index.ts";
import { listFiles, type Reach, readSource, shownPath, withLineFeeds } from "../files.ts";
import { type Finding, locator, onceEach, type Review, reviewOf, type Skipped } from "../finding.ts";
import { isForeign } from "./grammar.ts";
import { GUIDANCE, type Mode } from "./modes.ts";
import { type Passage, passagesOf } from "./passages.ts";
import { ALWAYS, CONTROLLED } from "./phrases.ts";
import { type Remarks, withoutSlight } from "./slight.ts";
import { type Limits, structureRemarks } from "./structure.ts";
import { whyUnedited } from "./unedited.ts";
import { createWordRules } from "./words.ts";

export const MAX_MEGABYTES = 8;
const MAX_EXAMPLE_LENGTH = 1000;
const MIN_COPY_LENGTH = 60;
const MARKDOWN = /\.(?:md|mdx|markdown)$/i;
const LENIENT: Limits = {
  instructionWords: 40,
  descriptionWords: 40,
  paragraphSentences: Infinity,
  isControlled: false,
};
const SIMPLE: Limits = { ...LENIENT, instructionWords: 20, descriptionWords: 25, isControlled: true };
const PROFILES: Partial<Record<Mode, Limits>> = { simple: SIMPLE, ste: { ...SIMPLE, paragraphSentences: 6 } };

export interface ProseFinding extends Finding {
  example: string;
  /** Whether applying the review would mend it. */
  fixable: boolean;
}

export interface ProseReview extends Review<ProseFinding> {
  mode: Mode;
  /** For the model: how to rewrite the text in this mode. */
  guidance?: string;
}

export interface ProseRequest {
  paths?: readonly string[];
  /** Text that is in no file, by the name to show for it. */
  texts?: Readonly<Record<string, string>>;
  mode?: Mode;
}

/** The mode's rules and the project's own terms, as a function from Markdown to what they find in it. */
export async function createReviewer(reach: Reach, mode: Mode): Promise<(source: string) => Remarks> {
  const file = join(workspaceOf(reach.cwd), PROJECT_CONFIG);
  const settings = await readSource(reach, file, 1);
  const { allow, replace } = parseProjectConfig(file, typeof settings === "string" ? settings : undefined).terms;
  const phrases = new Map(Object.entries(replace).map(([term, text]) => [term, { text, fits: true }]));
  const limits = PROFILES[mode];
  const own = { rule: "project-term", fault: "is not this project's term", phrases };
  const wordRemarks = createWordRules([...ALWAYS, ...(limits ? CONTROLLED : []), own], allow);
  return (source) => {
    const isMostlyEnglish = !isForeign(source);
    const isEnglish = (passage: Passage): boolean => isMostlyEnglish && !isForeign(passage.text);
    const passages = passagesOf(source);
    const remarks = passages.map((passage) => [
      ...wordRemarks(passage, source).filter(
        ({ rule, at, length, replacement }) =>
          replacement !== source.slice(at, at + length) && (rule === own.rule || isEnglish(passage)),
      ),
      ...(passage.isFragment ? [] : structureRemarks(passage, source, limits ?? LENIENT)),
    ]);
    return limits ? { remarks: remarks.flat(), hasMore: false } : withoutSlight(remarks, passages);
  };
}

/** A finding with the words that it is about. */
type Placed = ProseFinding & { words: string };

/** A sentence that was pasted into several pages is one finding. */
function withoutCopies(all: Placed[]): ProseFinding[] {
  return onceEach(all, ({ message, words }) => `${message}\0${words}`).map(({ words: _, ...found }) => found);
}

/** It only reads. */
export async function reviewProse(
  { paths = [], texts = {}, mode = "default" }: ProseRequest,
  reach: Reach,
): Promise<ProseReview> {
  const remarksOn = await createReviewer(reach, mode);
  const redact = createRedactor();
  const skipped: Skipped[] = [];
  const findings: Placed[][] = [];
  function review(file: string, text: string): void {
    if (text.length > MAX_MEGABYTES * 2 ** 20)
      throw new BelayError(`The text is over ${MAX_MEGABYTES} MB.`, "Review it in parts.");
    const locate = locator(text);
    const { remarks, hasMore } = remarksOn(text);
    if (hasMore) skipped.push({ file, reason: "only the simple mode lists a long text's few slight faults" });
    findings.push(
      remarks.map(({ rule, at, length, message, example, replacement }) => ({
        rule,
        file,
        ...locate(at),
        level: "note",
        message,
        example: clip(redact(example), MAX_EXAMPLE_LENGTH),
        fixable: replacement !== undefined,
        words: text.slice(at, at + Math.max(length, MIN_COPY_LENGTH)),
      })),
    );
  }
  for (const [name, text] of Object.entries(texts)) review(name, withLineFeeds(text));
  const named = new Set(paths.map((path) => resolve(reach.cwd, path)));
  const innerFirst = [...named].sort((a, b) => b.length - a.length);
  const below = (path: string): string => relative(innerFirst.find((root) => isInside(path, root)) ?? path, path);
  for (const path of await listFiles(reach, paths, skipped, (name) => MARKDOWN.test(name))) {
    const reason = named.has(path) ? undefined : whyUnedited(path, below(path));
    const text = reason ? { file: shownPath(reach, path), reason } : await readSource(reach, path, MAX_MEGABYTES);
    if (typeof text === "string") review(shownPath(reach, path), text);
    else skipped.push(text);
  }
  if (findings.length === 0) {
    const [first] = skipped;
    throw new BelayError(first ? `${first.file} was not read: ${first.reason}.` : "There is no Markdown file there.");
  }
  return { ...reviewOf(withoutCopies(findings.flat()), skipped), mode, guidance: GUIDANCE[mode] };
}
