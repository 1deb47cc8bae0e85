import { words } from "../../../base/text/index.ts";
import { isOwnCode, languageOf, OTHER_CODE } from "../code/index.ts";

/** Pages, and the scripts that build or pack a project. */
const TOOLING = /(?:^|\/)(?:(?:docs?|\.\w+|scripts|tools|build)\/|(?:setup|noxfile|build[\w-]*|[\w.]+\.config)\.\w+$)/;
/** A folder or a pattern, which may hold code. */
const AREA = /(?:^|\/)[a-z\d_*-]*$/;

const anyOf = (patterns: string): string => `(?:${words(patterns).join("|")})`;

/** Work that changes no behaviour, or that no test could show. */
const CHORE = new RegExp(
  `^\\W*${anyOf(`document chore renamed? moved? publish promote announce bump upgrade research investigate decide build ci
    tests? disable revert update regenerate`)}\\b(?! (?:an?|the) )|\\b${anyOf(`README changelog docs? docstrings? documentation blog typos? spelling
    refactor\\w* clean\\s?up simplif\\w+ deprecat\\w+ unused lint\\w* mypy typing type\\s(?:hints|annotations) imports
    warnings dependenc\\w+ deps? vendor\\w* embedded\\scop\\w+ reproducib\\w+ FTBFS efficient faster speed\\sup`)}\\b`,
  "i",
);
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

/** Whether a requirement, with these files behind it, asks for behaviour that a new test could show. */
export function needsTest({ text, files }: { text: string; files: string[] }): boolean {
  return !CHORE.test(text) && !isUpkeep(text) && (files.length === 0 || files.some(isCode));
}
