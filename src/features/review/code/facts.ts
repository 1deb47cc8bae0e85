/** Raise this when the same text would give other facts. Caches of other versions are not used. */
export const FACTS_VERSION = 31;

/** A function with a name, or one that no other holds. Functions without a name count towards the one around them. */
export interface Unit {
  name: string;
  line: number;
  endLine: number;
  /** Without those of the named functions inside it. */
  lines: number;
  isExported: boolean;
  isTest: boolean;
  /** It is part of a type, an object or another function, so other code cannot simply call it. */
  isMember?: true;
  /** An overload or a declaration, which has no body. */
  isSignature?: true;
  /** Its author says that it is meant, copied or tuned for speed, or it looks tuned or follows a paper. */
  excuse?: "stated" | "apparent";
  /** Each parameter's type as written, or "". */
  parameters: string[];
  returns: string;
  cognitive: number;
  cyclomatic: number;
  /** The sum, over its conditions and loops, of how many others each is inside. Callbacks, cases, Go's error checks, and guards and conditional values near the top do not count. */
  tangle: number;
  /** The most conditions and loops that are each inside the last, and how many lines down the innermost is. */
  deepest: { depth: number; down: number };
  /** Some of the names that it calls. */
  calls: string[];
  /** The top-level names of its file that it uses. */
  uses: string[];
  print: Print;
}

/** The smallest hashes of a set, in order, as three characters each. A cache of these loads far faster than arrays. */
export type Sample = string;

/** What is left of a function's code when names, literals, comments and layout are taken away. */
export interface Print {
  tokens: number;
  /** Equal for two functions that differ only by a consistent renaming, and in their literals. */
  shape: number;
  /** A sample of the hashes of its runs of tokens. */
  runs: Sample;
  /** A sample of the hashes of the members, callees, types and literals that it uses. */
  terms: Sample;
  /** Equal for two functions that differ only in the names of their own variables. */
  text: number;
}

export interface Global {
  name: string;
  line: number;
  writers: string[];
}

/** What a top-level name stands for: an import or a type of its own, some code with the names that it uses, or state that changes. */
export type Meaning = { name: string } & ({ from: string } | { text: number; uses: string[] } | { changes: true });

/** All that the reviews know of a file. It depends on nothing but the file's text and language. */
export interface Facts {
  lines: number;
  isPartial: boolean;
  /** It is a copy, was compiled or is deprecated, so nobody improves it. */
  isDerived?: true;
  /** A comment says that some of its code is repeated on purpose. */
  isCopying?: true;
  /** A program that stands alone: it has a `#!` line, and imports nothing from beside it. */
  isScript?: true;
  meanings: Meaning[];
  units: Unit[];
  /** Exported types, classes and values. */
  exports: { name: string; line: number }[];
  /** The modules that it imports. */
  imports: string[];
  globals: Global[];
  /** For each stretch of statements that is long enough to be a clone: its hash, first line and last line. */
  stretches: number[];
}
