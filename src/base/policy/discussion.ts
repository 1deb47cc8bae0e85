const FILLER =
  /^((ok(ay)?|so|and|but|also|now|then|well|hmm+|hey|actually|just|first|great|good|thanks|please)\b[\s,]*)+/;
const CHANGE =
  "add|apply|build|bump|change|clean|commit|continue|convert|copy|create|delete|do(?! (you|we|i|they)\\b)|drop|edit|extract|finish|fix|format|generate|go|implement|install|make|merge|migrate|move|proceed|put|refactor|remove|rename|replace|revert|rewrite|run|save|set|split|start|switch|try|update|upgrade|use|write";
const INSTRUCTION = new RegExp(
  `^(yes\\b|((can|could|would|will) you (please |just )?|let'?s |i (want|need|'d like|would like) you to |i'd like you to )?(${CHANGE})\\b)`,
);
const MUSING =
  /\?$|\b(what if|(what|how) about|i wonder|wondering|i('m| am| was) (thinking|curious|not sure)|thinking (about|of|out loud)|maybe|perhaps|hypothetically|(we|i) (could|might)|might be|pros and cons|trade-?offs?|thoughts|do you think|let'?s (discuss|think|talk|brainstorm|consider))\b|^(should|would|could|is it|why|how|what|suppose|imagine|consider|explain)\b/;
const HANDS_OFF =
  /\b(don'?t|do not|without) (chang|edit|touch|implement|do|modify|writ)\w* (anything(?! else)|(it|this|that|any \w+) yet|yet)\b|\bno (code )?changes yet\b/;

/** Whether a person's message thinks aloud or asks, and nowhere tells the agent to act. It knows only English. */
export function isDiscussion(message: string): boolean {
  const prose = message
    .toLowerCase()
    .replaceAll("’", "'")
    .split("```")
    .filter((_, index) => index % 2 === 0)
    .join("\n");
  if (HANDS_OFF.test(prose)) return true;
  const sentences = prose.split(/(?<=[.?!;])\s+|\n/).map((sentence) => sentence.trim().replace(FILLER, ""));
  return (
    sentences.some((sentence) => MUSING.test(sentence)) && !sentences.some((sentence) => INSTRUCTION.test(sentence))
  );
}
