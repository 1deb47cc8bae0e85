const LINTER =
  /(?:noqa|pylint: ?disable|eslint-disable|biome-ignore|nolint|allow\(clippy).{0,100}?(?:C901|too-many-branches|too-complex|[cC]omplexity|gocyclo|gocognit)|NOSONAR/;
const TUNED =
  /\bfor (?:performance|speed)\b|\bperformance[ -](?:critical|sensitive|reasons)|\bhot (?:path|loop)|\bunroll|\b(?:manually|hand)[ -](?:inlin|optimi)|#\[inline\(always|\bgoto \w+$/im;
const SHIFT = /[\w)\]!] ?(?:<<|>>>?)=?(?: ?\d| \()/g;
const LABELLED_JUMP = /\b(?:break|continue) '?\w+;?$/gm;

/**
 * Whether a function is as it is on purpose. Codecs, which shift bits, and loops that jump to labels are written in one
 * piece for speed. `head` is its first line and the one above.
 */
export function isExcused(head: string, source: string): boolean {
  const count = (pattern: RegExp): number => source.match(pattern)?.length ?? 0;
  return LINTER.test(head) || TUNED.test(head) || TUNED.test(source) || count(SHIFT) >= 3 || count(LABELLED_JUMP) >= 3;
}
