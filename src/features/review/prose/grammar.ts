import { words } from "../../../base/text/index.ts";

const anyOf = (list: string[]): string => `(?:${list.join("|")})`;

const VERBS = words(`
  accept add allow analyze append apply ask assign avoid back build calculate call capture change check choose clean clear
  click clone close collect commit compare compile compute configure confirm connect convert copy create define delete
  deploy describe detect disable disconnect discover document download drop edit emit enable enforce ensure enter
  execute explain export extract fetch find fix follow generate give go handle identify implement import improve include
  inspect install keep launch leave list load log look make mark merge move navigate omit open parse pass paste pick prefer press print
  provide publish pull push put read reboot rebuild record refactor refresh register reject reload remove rename render replace report resolve
  restart restore retry return review rewrite run save scan see select send set show sign skip specify split start stop store
  tighten test track try turn type update upload use validate verify visit wait write`);
const IRREGULAR = words("built chose found gave kept left made put ran read rebuilt rewrote sent set split wrote");

/** Common verbs of technical writing, as patterns: "copy", "copies" and "copied". */
export const BASE_VERB = anyOf(VERBS);
export const PRESENT_VERB = anyOf(VERBS.map((verb) => `${verb.replace(/y$/, "(?:y|i)")}e?s`));
export const PAST_VERB = anyOf([...IRREGULAR, "[a-z]{2,}ed"]);
export const AUXILIARY = anyOf(
  words("is are was were has have had does do did can cannot could will would must should may might \\w+n['’]t"),
);
/** Words that open a clause which cannot stand alone. */
export const DEPENDENT = anyOf(
  words(
    "if when whenever unless while because since although though once until whether where which who that so how what why",
  ),
);
export const PREPOSITION = anyOf(
  words(`about across after against as at before between by during for from in including inside into like of on over
    per than through to under using via with within without`),
);

/** A pattern that finds any of these as a whole word. */
export const wordPattern = (...patterns: string[]): RegExp =>
  new RegExp(`(?<![\\w-])${anyOf(patterns)}(?![\\w-])`, "i");

/** What follows a comma and starts like this is no item of a series. */
export const NO_ITEM = new RegExp(
  `^(?:${PREPOSITION}|${DEPENDENT}|and|or|but|then|such|each|all|both|especially|it|they|you|we)(?![\\w-])`,
  "i",
);

/** A verb that starts a sentence, unless what follows shows it to be a noun. */
export const IMPERATIVE = new RegExp(
  `^(?:(?:if|when|before|after|to)\\b[^,]{1,200}, +)?(?:(?:please|then|always|never) )?(?:do|don't|${BASE_VERB})\\s(?!\\s*(?:\\S+ ){0,2}${AUXILIARY}\\b|of\\b)`,
  "i",
);

const ENGLISH = / (?:the|of|and|to|is|with|for|that|you|this|are) /g;
/** Common words of French, Spanish, Portuguese, Italian, German and Dutch. */
const FOREIGN =
  / (?:le|la|les|des|du|une?|est|et|pour|dans|avec|de|el|los|las|para|con|que|não|uma|il|di|che|und|der|das|nicht|mit|het|een|van) /g;

/** Whether a text is in a language that shares some spellings with English, as French does "utilise". */
export function isForeign(text: string): boolean {
  const count = (words: RegExp): number => text.slice(0, 20_000).match(words)?.length ?? 0;
  const foreign = count(FOREIGN);
  return foreign >= 2 && foreign > count(ENGLISH);
}
