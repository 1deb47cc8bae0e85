import { isManifest, isOwnCode } from "../code/index.ts";

/** Pages, settings, and the scripts that build or pack a project. */
const NO_CODE =
  /(?:^|\/)(?:docs?|\.\w+|scripts|tools)\/|(?:^|\/)(?:[A-Z]+|Makefile|\.[\w.]+|(?:setup|noxfile|build|[\w.]+\.config)\.\w+)$|\.(?:md|rst|txt|adoc|ya?ml|toml|cfg|ini|json|lock|sum|in|html|css|svg|png|\d)$/;
/** Work that changes no behaviour, or that no test could show. */
const CHORE =
  /^\W*(?:docs?|document|chore|refactor|rename|publish|promote|announce|bump|upgrade|research|investigate|decide|build|ci|tests?)\b(?! (?:an?|the) )|\b(?:README|changelog|documentation|blog|typos?|spelling|refactor\w*|deprecat\w+|unused|lint\w*|type (?:hints|annotations)|FTBFS|efficient|faster|speed up)\b/i;
/** What the existing checks show: the code works as it did, or with a newer version of something. */
const UPKEEP =
  /\b(?:build|tests?|checks?|CI|typecheck) (?:\w+ )?(?:pass|succeed|fail)|\bno regressions?\b|\bcompatib\w+|\b(?:update|port|adapt|migrate|switch)\b.{0,40} to \S*(?:\d|new|la(?:te)?st)|\b(?:python|node(?:\.?js)?|go(?:lang)?|rustc?) ?v?\d/i;

export const isUpkeep = (requirement: string): boolean => UPKEEP.test(requirement);

export const isCode = (path: string): boolean => isOwnCode(path) && !isManifest(path) && !NO_CODE.test(path);

/** Whether a requirement, with these files behind it, asks for behaviour that a new test could show. */
export function needsTest({ text, files }: { text: string; files: string[] }): boolean {
  return !CHORE.test(text) && !isUpkeep(text) && (files.length === 0 || files.some(isCode));
}
