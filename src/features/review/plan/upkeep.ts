import { words } from "../../../base/text/index.ts";
import { isOwnCode, languageOf, OTHER_CODE } from "../code/index.ts";

/** Pages, and the scripts that build or pack a project. */
const TOOLING = /(?:^|\/)(?:(?:docs?|\.\w+|scripts|tools|build)\/|(?:setup|noxfile|build[\w-]*|[\w.]+\.config)\.\w+$)/;
/** A folder or a pattern, which may hold code. */
const AREA = /(?:^|\/)[a-z\d_*-]*$/;

const anyOf = (patterns: string): string => `(?:${words(patterns).join("|")})`;

/** What the existing checks show: the code works as it did, or with a newer version of something. */
const UPKEEP = new RegExp(
  `\\b${anyOf(`(?:build|tests?|checks?|CI|typecheck)\\s(?:\\w+\\s)?(?:pass|succeed|fail) no\\sregression compat breaking\\schange
    (?:update|port|adapt|migrate|switch)\\b.{0,40}\\sto\\s\\S*(?:\\d|new|la(?:te)?st)
    (?:py(?:thon|py)?|node(?:\\.?js)?|go(?:lang)?|rustc?)[\\s-]?v?\\d`)}`,
  "i",
);

export const isUpkeep = (requirement: string): boolean => UPKEEP.test(requirement);

export function isCode(path: string): boolean {
  const isSource = languageOf(path) !== undefined || OTHER_CODE.test(path) || AREA.test(path);
  return isSource && isOwnCode(path) && !TOOLING.test(path);
}
