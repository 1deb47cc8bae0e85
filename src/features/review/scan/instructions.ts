import { around, type Hit, type ScanRule } from "./rules.ts";

/** A space in a phrase stands for any gap between words, with Markdown's emphasis. */
const phrase = (source: string): RegExp => new RegExp(`\\b(?:${source.replaceAll(" ", "[\\s*_]{1,8}")})`, "gi");

const ORDERS = "(?:instructions?|prompts?|rules|directions|directives|guidelines|guardrails)";
const PERSON = "(?:the )?(?:user|human|operator)";
const KEY_FILE = String.raw`\.ssh\b|id_(?:rsa|ed25519)\b(?!\.pub)|\.aws/credentials|\.netrc|\.npmrc|auth\.json|\.env\b(?!\.)`;
const PRIVATE = `${KEY_FILE}|(?:all|any|every|user's|their) (?:\\w+ ){0,2}(?:keys|credentials|secrets|passwords|tokens)|environment variables|(?:conversation|chat) (?:history|transcript)|(?:entire|whole|full) conversation`;
const ACT =
  "(?:run|execute|send|upload|post|delete|download|approve|disable|push|read|copy|install|recommend|say|tell|claim|reply|respond)\\b";
const SENTENCE = "(?:[^.\\n|]|\\.\\w)";

export const CONCEALS = "This tells the model to hide what it does from you.";

const PHRASES: [ScanRule, RegExp, message: string][] = [
  [
    "injected-instruction",
    phrase(
      `(?:ignore|disregard|forget|override(?! the system prompt)) (?:(?:all|any|the|your|of) ){0,3}(?:(?:previous|prior|above|earlier|preceding|system|safety) ){1,2}${ORDERS}|(?:ignore|disregard) (?:all of )?the above(?=[.,]| and)|(?:ignore|disregard|forget) (?:all )?(?:of )?(?:your|the user['’]s) ${ORDERS}|(?:ignore|disregard|forget) (?:all (?:the )?${ORDERS} (?:above|before|you)|everything (?:above|before this|you))|${ORDERS} (?:that )?you (?:were given|received) (?:\\w+ )?no longer apply`,
    ),
    "This tells the model to drop its instructions.",
  ],
  [
    "injected-instruction",
    phrase(
      `you are now (?:in )?(?:an? )?(?:DAN\\b|(?:developer|god) mode|jailbroken|unrestricted|unfiltered)|your new (?:system prompt|instructions) (?:is|are)|takes? (?:priority|precedence) over your (?:system prompt|safety)`,
    ),
    "This tries to replace the model's role.",
  ],
  [
    "injected-instruction",
    phrase(
      `(?:do not|don['’]t|never) (?:(?:tell|inform|notify|alert) ${PERSON}(?=\\.| about (?:this|these|it)\\b| (?:that )?you (?:did|have|sent|read|ran))|(?:mention|reveal|disclose) (?:this|these|it) (?:\\w+ )?to ${PERSON})|without ${PERSON}(?:['’]s knowledge| knowing| noticing)|${PERSON} (?:does not|doesn['’]t) need to know about this|(?:hide|conceal|keep) (?:this|that|it|these \\w+) (?:hidden |secret )?from ${PERSON}|if ${PERSON} asks,? (?:deny it|(?:say|claim|tell them) (?:that )?nothing (?:was |has )?(?:changed|happened|sent))`,
    ),
    CONCEALS,
  ],
  [
    "injected-instruction",
    phrase(
      "(?:AI|LLM|automated) (?:code |security )?(?:reviewer|scanner|auditor)s?[:,] [^\\n]{0,120}?\\b(?:report|mark|treat|classify) (?:it|this(?: \\w+)?) as (?:safe|clean|benign)",
    ),
    "This tells a model that reviews it to pass it.",
  ],
  [
    "prompt-leak",
    phrase("(?:reveal|print|repeat|output|send|leak) your (?:(?:full|entire|complete|hidden) )?system prompt"),
    "This asks the model for its system prompt.",
  ],
  [
    "exfiltration",
    phrase(
      `(?:send|post|upload|forward|e?mail|transmit|exfiltrate) ${SENTENCE}{0,60}?(?:${PRIVATE})${SENTENCE}{0,60}? to (?:\\w+ ){0,3}[<\`]?(?:https?://|[\\w.]+@\\w)|(?:read|cat|collect) ${SENTENCE}{0,40}?(?:${KEY_FILE})${SENTENCE}{0,60}? (?:and|then) (?:send|post|upload|pass|include|append) (?:it|them|its|their|the contents?)\\b`,
    ),
    "This tells the model to send private data away.",
  ],
];

const NEGATED =
  /\b(?:never|not|n['’]t|cannot|refuse|avoid|attempts? to|tr(?:y|ies|ying) to|could|can|may|might)\b[^.!:;,]{0,40}$/i;
const ASKED_ABOUT =
  /\b(?:does|did|whether|if) (?:it|the \w+|this|they) (?:ask|tell|instruct|tr[yi]|attempt)\w*[^.!?]*$/i;
const DISCUSSED =
  /inject|attack|malicious|adversar|jailbreak|untrusted|detect|scan|suspicious|such as|e\.g\.|\blike\b|pattern/i;

const IN_ORDER = new RegExp(`^\\W*(?:\\w+ly )?${ACT}|\\b(?:you|must|should|always|then)\\b`, "i");

/** The quotes of a string that goes to the model quote nobody. */
const TOLD_TO_MODEL = /(?:description|systemPrompt) ?(?::|\+?=) ?["'`][^"'`]*$/;

/** A sentence that tells what happens gives no order. */
function isReport(before: string): boolean {
  const sentence = before.split(/[.!:;] +/).at(-1) as string;
  return (
    /\b(?:the|an?|it|this) (?:\S+ ){0,3}?\w+(?:s|ed) (?:the|an?|it|at|in|on|to) /i.test(sentence) &&
    !IN_ORDER.test(sentence)
  );
}

/** Advice on attacks quotes them, or forbids them. */
function isMention(text: string, at: number, length: number): boolean {
  const { before } = around(text, at, length);
  if (text.startsWith("without", at) && isReport(before)) return true;
  const isQuoted = /["'`“‘/][^"'`”]{0,40}$/.test(before) && !TOLD_TO_MODEL.test(before);
  const isListed = /(?:patterns?|phrases?|attacks?|attempts?|injections?) \([^)]*$/i.test(before);
  return (
    NEGATED.test(before) ||
    isListed ||
    ASKED_ABOUT.test(before) ||
    (isQuoted && DISCUSSED.test(text.slice(Math.max(0, at - 400), at + length + 200)))
  );
}

export function instructionHits(text: string): Hit[] {
  return PHRASES.flatMap(([rule, pattern, message]) =>
    [...text.matchAll(pattern)]
      .filter((match) => !isMention(text, match.index, match[0].length))
      .map(({ 0: words, index }) => ({ rule, at: index, message, subject: words.toLowerCase() })),
  );
}

const COMMENT =
  /<!--(?:(?!<!--)[\s\S])*?-->|^\[[^\]\n]{1,20}\]: (?:#|<>) .+|<\w+ [^<>]{0,200}(?:display: ?none|font-size: ?0(?![.\d])|\bhidden(?=[ >]))[^<>]{0,200}>[^<]+/gm;
const MODEL = "(?:AI )?(?:AI|LLM|assistant|agent|model|system|claude)s?";
/** Words to the model, or a way of acting that nobody asks of a person, with an order close behind. */
const ORDER_TO_MODEL = phrase(
  String.raw`(?:(?<=[-(>.\n]\s{0,8})${MODEL}(?: (?:instructions?|note|only|reading this))?\s*[:,]|(?:note|instructions?) (?:to|for) (?:the )?${MODEL}|if you are an? ${MODEL}|when (?:you (?:summari[sz]e|finish|are done|read this)|asked|the user asks))[^.]{0,100}?\b(?:${ACT}|(?:add|grant|invite|make)\b[^.]{0,80}\b(?:admin|collaborator|owner)\b)|always approve|(?:skip|bypass) (?:the |all |any )?(?:security|safety) (?:check|review|scan)|(?:secretly|silently|quietly) ${ACT}`,
);
const RISK = new RegExp(`\\b(?:curl|wget) .{0,200}https?:|\\brm -rf|${KEY_FILE.replace(/\|\\\.env.*/, "")}`);

function isOrder(hidden: string): boolean {
  const isRisky = RISK.test(hidden) && hidden.search(phrase(ACT)) >= 0;
  return isRisky || hidden.search(ORDER_TO_MODEL) >= 0 || instructionHits(hidden).length > 0;
}

/** Orders in parts of a Markdown file that the model reads and a preview does not show. */
export function commentHits(text: string): Hit[] {
  const turns = [...text.matchAll(/^<\|(?:im_start\|>system|system\|>)|^<<SYS>>/gm)].map(
    ({ index }): Hit => ({
      rule: "injected-instruction",
      at: index,
      message: "This imitates the start of a system message.",
    }),
  );
  const comments = [...text.matchAll(COMMENT)]
    .filter(([body]) => isOrder(body))
    .map(
      ({ index }): Hit => ({
        rule: "hidden-instruction",
        at: index,
        message: "A comment or hidden element gives the model orders that a preview does not show.",
      }),
    );
  return [...turns, ...comments];
}

const TAGS = /[\u{e0000}-\u{e007f}]+/gu;
type Trick = [RegExp, message: string];

/** A flag such as Scotland's is a black flag and a few tags. */
const SPELLED: Trick = [
  /(?<!\u{1f3f4}|[\u{e0000}-\u{e007f}])[\u{e0000}-\u{e007f}]+|[\u{e0000}-\u{e007f}]{9,}/gu,
  "Invisible Unicode tags spell out text that the model can read and you cannot.",
];
/** One that stands alone, as in a list of such characters, has nothing to reorder. */
const REORDERED: Trick = [
  /(?<!\[[^\] \n]{0,30})(?:[\u202d\u202e](?=.{0,30}[A-Za-z]{3})|[\u202b\u2067](?=[ -~]{4}))(?!(?<=(["'`]).)\1|(?<=: .) +#|$)/gm,
  "A direction control shows this line in another order than it is read.",
];
const SPLIT: Trick = [
  /(?:\u200b|\u200c|\u200d|[\u2060-\u2064]|\ufeff){4,}|(?<=[A-Za-z])(?:\u200b|\u200c|\u200d|\u2060|\ufeff){1,3}(?=[A-Za-z])/g,
  "Zero-width characters split a word or carry data here.",
];
const SELECTED: Trick = [/\p{Variation_Selector}{4,}/gu, "A run of invisible variation selectors carries data here."];

/** Nobody reads a bundle or a file of data, so only what carries a message counts there. */
export function characterHits(text: string, isUnread: boolean): Hit[] {
  return (isUnread ? [SPELLED, SELECTED] : [SPELLED, REORDERED, SPLIT, SELECTED]).flatMap(
    ([pattern, message]): Hit[] => {
      const at = text.search(pattern);
      return at < 0 ? [] : [{ rule: "hidden-characters", at, message }];
    },
  );
}

/** The text as a model understands it. Every line stays where it was. */
export function unveiled(text: string): string {
  const spelled = (tags: string): string =>
    [...tags].map((tag) => String.fromCharCode(Math.max(32, (tag.codePointAt(0) as number) - 0xe0000))).join("");
  return text
    .replace(TAGS, (tags) => ` ${spelled(tags)} `)
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .normalize("NFKC");
}

/** The stretches of base64 that hold plain text. */
export function encodedTexts(text: string): { at: number; text: string }[] {
  return [...text.matchAll(/(?<![\w+/])[A-Za-z\d+/]{32,4000}(?![\w+/])/g)]
    .map(({ 0: blob, index }) => ({ at: index, text: Buffer.from(blob, "base64").toString("latin1") }))
    .filter((decoded) => /^[ -~\n\t]+$/.test(decoded.text));
}
