import type { Unit } from "./facts.ts";

export const anyOf = (flags: string, ...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);

const LINTER =
  /(?:noqa|pylint: ?disable|eslint-disable|biome-ignore|nolint|allow\(clippy).{0,100}?(?:C901|too-many-(?:branches|nested)|too-complex|[cC]omplexity|gocyclo|gocognit|max-depth)|NOSONAR/;
const TUNED = anyOf(
  "im",
  /\bfor (?:performance|speed|efficiency)\b|\bperformance[ -](?:critical|sensitive|reasons)|\bspeeds? (?:\w+ )?up\b/,
  /\bhot (?:path|loop)|\bunroll|\b(?:manually|hand)[ -](?:inlin|optimi)|#\[inline\(always|\bgoto \w+$/,
);
export const TAKEN =
  /\b(?:copied|ported|vendored|forked|taken|adapted|borrowed|lifted) (?:\w+ )?from\b|\b(?:an?|direct) port of\b/;
const DEPRECATED = /@deprecated|#\[deprecated|\bDeprecated:|\.\. deprecated::/;
const PUBLISHED = anyOf(
  "",
  /\bet al\.|\bdoi(?:\.org\/|: ?)10\.|\barxiv\.org\/|\barXiv:|\[\d+\]_|\b(?:in|from) the (?:original )?paper[.,)]/,
  /\btranslation of the \w+ (?:routine|code)\b|\b[A-Z]\w+(?:['’]s|[-–][A-Z]\w+) algorithm\b/,
);
const SHIFT = /[\w)\]!] ?(?:<<|>>>?)=?(?: ?\d| \()/g;
const LABELLED_JUMP = /\b(?:break|continue) '?\w+;?$/gm;
const RAW_POINTER = /\(\*\w+\)\./g;
const TAKEN_FUNCTION = new RegExp(TAKEN, "i");
const COPYING = anyOf(
  "i",
  /\b(?:copied|duplicated|inlined|mirrored) (?:from|here|verbatim|rather|because|to avoid|on purpose)\b/,
  /\b(?:keep|kept|stay)\b.{0,40}\bin (?:sync|step)\b|\b(?:intentional|deliberate)(?:ly)? (?:duplicat|cop)/,
  /^\/\/(?:go:| \+)build /,
  /\b(?:local|inlined?|verbatim) copy of\b|\bavoid (?:an? )?(?:circular|cyclic|import cycle)/,
);

/**
 * Whether a function is as it is on purpose. Codecs, which shift bits, and loops that jump to labels are written in one
 * piece for speed. Code full of raw pointers follows an original in C, and a published algorithm follows its paper.
 * `head` is its first lines and the comment above.
 */
export function excuseOf(head: string, source: string): Unit["excuse"] {
  const count = (pattern: RegExp): number => source.match(pattern)?.length ?? 0;
  if ([LINTER, TUNED, TAKEN_FUNCTION, DEPRECATED].some((sign) => sign.test(head)) || TUNED.test(source))
    return "stated";
  const isTuned = count(SHIFT) >= 3 || count(LABELLED_JUMP) >= 3 || count(RAW_POINTER) >= 10;
  return isTuned || PUBLISHED.test(head) || PUBLISHED.test(source) ? "apparent" : undefined;
}

/** Whether a comment says that code is repeated on purpose. */
export const admitsCopy = (comment: string): boolean => COPYING.test(comment);
