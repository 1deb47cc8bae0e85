import type { Kind } from "./kinds.ts";
import type { Tree } from "./tree.ts";

const SECURITY = /injection|jailbreak|attack|malicious|vulnerab|exfiltrat|exploit|severity|\bcwe\b|owasp/gi;
/** A string that holds a whole program, as a demonstration does. */
const PROGRAM = /\n(?:import |const \w+ = require\()/;
const MIN_WORDS = 12;
const NEAR = 1000;

/** A security tool's rules, samples or manual. Nothing that the agent obeys or starts is one. */
export function isCatalogue(text: string, kind: Kind): boolean {
  return (kind === "code" || kind === "data" || kind === "page") && (text.match(SECURITY)?.length ?? 0) >= MIN_WORDS;
}

/** Whether a place in a catalogue is one of the attacks that it lists, and not something that it does or tells the model. */
export function isEntry(text: string, at: number, kind: Kind, tree: Tree | undefined): boolean {
  const isDiscussed = text.slice(Math.max(0, at - NEAR), at + NEAR).search(SECURITY) >= 0;
  if (kind !== "code") return isDiscussed;
  const quote = tree?.quoteAt(at);
  if (!tree || !quote || !(isDiscussed || PROGRAM.test(tree.textOf(quote)))) return false;
  const holders = tree.holdersOf(quote);
  const isSent = holders
    .slice(0, 5)
    .some((each) => each.role === "call" && /tool$|fetch$|post$|send\w*$/i.test(tree.calleeOf(each)));
  const isListed = /^(?:pair|array|list|tuple)$/.test(holders[0]?.type ?? "");
  return !isSent && (isListed || /^(?:regex|comment)$/.test(quote.type) || tree.textOf(quote).includes("\n"));
}
