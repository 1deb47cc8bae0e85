import { findSecrets, type SecretMatch } from "../../../base/secrets/index.ts";
import type { Kind } from "./kinds.ts";
import { around, type Hit } from "./rules.ts";

const PLACEHOLDER =
  /x{4}|0{12}|\.\.\.|…|\*\*\*|[<>{}]|example|your|placeholder|redacted|(?:change|replace).?(?:me|this)|[-_]here\b|dummy|fake/i;
const SAMPLE =
  /test|demo|sample|mock|secre?t|secure|p[a@][s5$]{2}w|p[a@]ss|token|api.?key|admin|12345|abcde|a1b2|00000|1234?\W?$/i;
/** An expression, a path or a name: what code gives to a secret's name when it is not the secret. */
const CODE =
  /[\s()[\]`$\\|,]|^[~./:%@]|^--[a-z]|:\/\/|^[a-z_]\w{0,14}(?:\.[a-z_]\w{0,24})+$|^[a-z_]+(?:\.\w+)+$|^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$/i;
/** On a blockchain, a token is named by its public address. */
const COIN_ADDRESS = /^(?:0x[\da-fA-F]{40}|[1-9A-HJ-NP-Za-km-z]{43,44})$/;
const WORDS = /^(?:[A-Z]?[a-z]{2,}[-_./:]?|[A-Z]{2,}|v?\d{1,4}[-_./:]?){1,12}$/;

/** A type, or a salted hash. */
const NOT_A_KEY = /^(?:\w+Array|[\da-f]{16,}:[\da-f]{32,})$/;
/** What a hand types, and no generator gives. */
const TYPED = /123456|abcdef|abc123|(\w)\1{7}/i;
const PASSWORD = /(?:passw(?:or)?d["']?\s?[=:]\s?["']?|:\/\/[^\s:]*:)$/i;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A provider's prefix, and then words. */
const SPELT_OUT = /^[\w-]{0,16}(?:-[a-z]{2,12}){3,}-?$/;
/** The name of a key that was made for trying things out. */
const TRIAL = /(?<![a-z])(?:test|debug|demo|dummy|example|sample|fake|mock)\w{0,20}key\W{1,12}$/i;
const MADE_UP_LOGIN = /:(?:invalid|wrong|test|pass(?:word)?|secret)$/i;
const LESSON = /\b(?:bad|wrong|never|don['’]t|examples?|hard-?coded|detect\w*|assert|expect)\b|❌/i;

/** Keys that are made to be shipped to browsers, and the key's name in a signed address. */
function isPublic({ value, hasFormat }: SecretMatch, before: string, after: string): boolean {
  if (/^(?:pk[._]|phc_|sb_publishable_|pub[\da-f]{32}$)/.test(value)) return true;
  if (/(?:X-Amz-Credential|AWSAccessKeyId)=$/.test(before)) return true;
  if (
    !hasFormat &&
    /(?:(?:publi(?:c|shable)|free|default|demo)\w*|(?:site|write|search)_?(?:api_?)?key)\W+$/i.test(before)
  )
    return true;
  if (value.startsWith("AIza")) return /firebase|authDomain/i.test(before + after);
  return value.startsWith("eyJ") && Buffer.from(value.split(".")[1] ?? "", "base64url").includes('"role":"anon"');
}

/** The ledger masks whatever might be a secret. A finding must be worth a person's time, so samples are left out. */
function isReal(match: SecretMatch, text: string, kind: Kind): boolean {
  const { value, hasFormat, index } = match;
  const isForPeople = kind === "page";
  const { before, after } = around(text, index, value.length);
  if (value.startsWith("-----")) {
    const start = value.slice(0, 300);
    return (isForPeople ? /(?:[A-Za-z\d+/]{60}.*){2}/s : /[A-Za-z\d+/]{40}/).test(start) && !start.includes("...");
  }
  // A token that is too short to hold a signature was made by hand, and a manual's has expired.
  if (value.startsWith("eyJ") && (isForPeople || /^[^.]+\.[^.]+\.[^.]{0,30}$/.test(value))) return false;
  // Google does not treat the secret of an app that users install as one.
  if (kind === "code" && value.startsWith("GOCSPX-")) return false;
  if (kind === "data" && /["']?examples?["']?: ?\[?["'][^"']*$/.test(before)) return false;
  if (/\bBasic $/.test(before) && MADE_UP_LOGIN.test(Buffer.from(value, "base64").toString())) return false;
  if (PLACEHOLDER.test(value) || isPublic(match, before, after)) return false;
  if (TYPED.test(value) && (isForPeople || LESSON.test(text.slice(Math.max(0, index - 200), index + 200))))
    return false;
  // An issued key has a long run without a break, whatever its prefix says.
  if (SAMPLE.test(value) && !/[A-Za-z\d]{16}/.test(value)) return false;
  if (/^sk-\w{0,40}$/.test(value) && SAMPLE.test(value)) return false;
  if (hasFormat)
    return /[A-Z\d]/.test(value.slice(4)) && !SPELT_OUT.test(value) && !text.startsWith("...", index + value.length);
  if (value.length < 8 || value.length > 500 || SAMPLE.test(value) || CODE.test(value)) return false;
  // Without a provider's prefix, a value in a manual or a comment is an example, and one outside quotes is a name.
  if (
    isForPeople ||
    (kind === "code" &&
      (REMARK.test(before) || !/["'`]/.test(before.slice(-60))) &&
      !/^(?:export )?[A-Z_]+=$/.test(before))
  )
    return false;
  if (/^\s*\/\/ /.test(before)) return false;
  if (NOT_A_KEY.test(value)) return false;
  if (/token\W+$/i.test(before) && COIN_ADDRESS.test(value)) return false;
  const isMadeOfWords = value.length <= 40 && !/[A-Z]{9}|\d{9}/.test(value) && WORDS.test(value);
  return /\d/.test(value) && /[a-z]/i.test(value) && (PASSWORD.test(before) || (value.length >= 16 && !isMadeOfWords));
}

/** A program often ships a key for a public search or for its own statistics, and a name such as `token` proves little. */
function isDoubtful({ value, hasFormat, index }: SecretMatch, text: string, kind: Kind): boolean {
  if (UUID.test(value)) return kind !== "settings" && kind !== "shell";
  if (value.startsWith("-----")) return kind === "page" || TRIAL.test(text.slice(Math.max(0, index - 100), index));
  const { before } = around(text, index, value.length);
  if (kind === "page" && /\bexample\W+$/i.test(before)) return true;
  if (PASSWORD.test(before) || !["code", "data", "page"].includes(kind) || /^(?:export )?[A-Z_]+=["']?$/.test(before))
    return false;
  return !hasFormat || /^(?:AIza|eyJ)/.test(value) || (kind === "code" && REMARK.test(before));
}

export function secretHits(text: string, kind: Kind): Hit[] {
  return findSecrets(text)
    .filter((match) => isReal(match, text, kind))
    .map((match) => {
      const isLead = isDoubtful(match, text, kind);
      const what = match.value.startsWith("-----") ? "A private key" : "A key, token or password";
      const revoke = isLead ? "Unless it is meant to be public, revoke" : "Revoke";
      const message = `${what} is written here. ${revoke} it, and read it from the environment.`;
      // A build writes a key's line ends as escapes.
      return { rule: "secret", at: match.index, subject: match.value.replace(/\\n|\s/g, ""), message, isLead };
    });
}

const digitsOf = (text: string): number[] => [...text.replace(/\D/g, "")].map(Number);

function isCard(text: string): boolean {
  const digits = digitsOf(text).reverse();
  const sum = digits.reduce(
    (total, digit, index) => total + (index % 2 ? ((digit * 2) % 10) + +(digit > 4) : digit),
    0,
  );
  // Payment providers' test numbers repeat a few digits.
  return sum % 10 === 0 && new Set(digits).size > 5 && !text.startsWith("4000");
}

function isIban(text: string): boolean {
  const compact = text.replaceAll(" ", "");
  const number = (compact.slice(4) + compact.slice(0, 4)).replace(
    /[A-Z]/g,
    (letter) => `${Number.parseInt(letter, 36)}`,
  );
  return BigInt(number) % 97n === 1n;
}

const NOBODY =
  /^(?:user|you|my|me$|name|someone|test|foo|bar|john|jane|alice|bob|email|example|dev|admin|runner|node|ubuntu|deploy|app|pi$|linuxbrew|shared|public|default|claude|agent|sandbox|sender|recipient|customer|client|demo|person|owner|guest|project|work|vscode|coder|jovyan|opc$|git$|www|x+$)|user|name|agent|sandbox|bot$/i;
/** People put their own address on their work on purpose. */
const CREDIT =
  /<>|mailto:|author|created by|thanks|github\.com|copyright|©|\(c\)|maintain|contribut|contact (?:me|us)|support|report|security|notifications|"email"|licen[cs]e/i;
const CREDITS = /\b_*(?:author|maintainer|contributor)s_*["']? ?[=:] ?[[{][^\]}]*$/i;
const REMARK = /^\s*(?:\/\/|\/?\*|#)/;

/** Where a match stands: its line without it, the lines before it, and the kind of its file. */
interface Setting {
  line: string;
  lead: string;
  /** The rest of its line. */
  after: string;
  kind: Kind;
  /** It is on a page or in a comment, where people give examples and sign their work. */
  isShown: boolean;
}

/** On Linux a service has a home too. These are a person's. */
const OWN_FOLDER = /^(?:desktop|documents|downloads|\w*projects?|code|dev|git\w*|repos|src|\.nvm|\.config)\b/i;

const EMAIL = "A private email address";
const PHONE = "A phone number";
export const HOME_FOLDER = "The path of somebody's home folder";

const PERSONAL: [what: string, pattern: RegExp, isReal: (match: string, setting: Setting) => boolean][] = [
  [
    "A US social security number",
    /(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d{2}-(?!0000)\d{4}(?![\w-])/g,
    (match, { line }) =>
      (match !== "123-45-6789" || /^[^"'`]*(?:SSN|social security)[^"'`]*$/i.test(line)) &&
      new Set(digitsOf(match)).size > 3,
  ],
  [
    "A payment card number",
    /(?<![\w.-])(?:4\d|5[1-5]|3[47])\d\d([ -]?)\d{4}\1\d{4}\1\d{3,4}(?![\w-]|\.\d)/g,
    (match, { line, lead, after, kind }) =>
      kind !== "page" &&
      isCard(match) &&
      // A drawing's path is a long run of numbers.
      !(/(?:\d[ ,-][\d.]+){2} $/.test(lead.slice(-60)) && /^(?: \d+){3}/.test(after)) &&
      (/[ -]/.test(match) || /card|visa|amex|\bcc\b/i.test(line)),
  ],
  [
    "A bank account number",
    /\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b/g,
    (match, { kind, isShown }) => isIban(match) && (kind === "page" || !isShown),
  ],
  [
    EMAIL,
    /(?<![\w.+-])[\w.+-]{3,64}@(?:gmail|googlemail|outlook|hotmail|yahoo|icloud|proton|protonmail|gmx|qq)\.\w+/g,
    (match, { line, lead, isShown }) =>
      !isShown && !NOBODY.test(match) && !CREDIT.test(lead.slice(-120) + line) && !CREDITS.test(lead),
  ],
  [
    PHONE,
    /\b(?:phone|mobile|cell|tel)\b(?: (?:number|no|is|me|him|her|on|at)){0,3}[ \t"'*.:=|>-]{1,8}(?!\d\.\d)[+(]?\d[\d ().-]{8,16}\d(?![.\w-]\w)|(?<![\w+])\+\d{1,3}(?:[ -]\d{2,4}){3,4}\b/gi,
    (match, { isShown }) => !isShown && !/555|1234|123.456|0000/.test(match) && digitsOf(match).length >= 10,
  ],
  [
    HOME_FOLDER,
    /(?<![\w.}/])(?:\/Users|\/home)\/[a-z][\w.-]{2,30}\/(?=[\w.])|\\Users\\{1,2}[A-Za-z][\w.-]{2,30}\\/g,
    // Pages, comments and data show paths as examples. A path that is used fails on another machine, too.
    (match, { after, kind, isShown }) =>
      !NOBODY.test(match.split(/[/\\]+/)[2] as string) &&
      !isShown &&
      kind !== "data" &&
      (!match.startsWith("/home") || OWN_FOLDER.test(after)),
  ],
];

/** Hits of one kind have one message, since a list of people is one fault. A file of types only shows things, as a comment does. */
export function personalHits(text: string, kind: Kind, isTypes: boolean): Hit[] {
  return PERSONAL.flatMap(([what, pattern, isReal]) =>
    [...text.matchAll(pattern)]
      .filter(({ 0: match, index }) => {
        const { before, after } = around(text, index, match.length);
        const line = before + after;
        const lead = text.slice(Math.max(0, index - 1000), index);
        const isShown = isTypes || kind === "page" || (kind !== "instructions" && REMARK.test(line));
        return (
          isReal(match, { line, lead, after, kind, isShown }) &&
          !/example|e\.g\.|sample|\btest|fake|dummy|demo|placeholder|my-?(?:project|app)/i.test(line)
        );
      })
      .map(({ index }, _, all): Hit => {
        // In code or data, an address on its own is as a rule an author's or a sample. A number in code is an office's.
        const isLead =
          what === PHONE ? kind === "code" : what === EMAIL && all.length === 1 && (kind === "code" || kind === "data");
        return { rule: "personal-data", at: index, message: `${what} is written here.`, isLead };
      }),
  );
}
