import type { Passage } from "./passages.ts";
import { countWords } from "./sentences.ts";
import type { Remark } from "./words.ts";

/** A text is full of faults if it has one for each so many words, and a paragraph if it has so many faults. */
const FULL = { words: 100, faults: 3 };
/** In a text of no more words than this, one slight fault shows. */
const SHORT_WORDS = 200;

export interface Remarks {
  remarks: Remark[];
  /** Some slight faults were left out. */
  hasMore: boolean;
}

/** Leaves out a long text's few slight faults. `found` holds a list for each passage. */
export function withoutSlight(found: Remark[][], passages: Passage[]): Remarks {
  const all = found.flat();
  const firm = found.flatMap((some) => some.filter(({ isSlight }) => !isSlight || some.length >= FULL.faults));
  const words = (): number => passages.reduce((sum, { text }) => sum + countWords(text), 0);
  const hasMore = firm.length < all.length && words() > Math.max(SHORT_WORDS, all.length * FULL.words);
  return { remarks: hasMore ? firm : all, hasMore };
}
