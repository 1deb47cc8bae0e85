import { listOf, oneLine, words } from "../../../base/text/index.ts";
import { isOwnCode, languageOf, OTHER_CODE } from "../code/index.ts";
import type { Linked } from "./links.ts";
import type { Requirement } from "./parts.ts";

/** Pages, the scripts that build or pack a project, and the files that only join others up. */
const SUPPORT =
  /(?:^|\/)(?:(?:docs?|\.\w+|scripts|tools|build)\/|(?:setup|noxfile|build[\w-]*|[\w.]+\.config|index|main|mod|lib|__init__|types?)\.\w+$)/;
/** A folder or a pattern, which may hold code. */
const AREA = /(?:^|\/)[a-z\d_*-]*$/;
/** What the existing checks show: the code works as it did, or with a newer version of something. */
const UPKEEP = new RegExp(
  `\\b(?:${words(`(?:build|tests?|suites?|checks?|CI|typecheck|lint)\\s(?:\\w+\\s)?(?:pass|succeed|fail) no\\sregression compat
    breaking\\schange (?:update|port|adapt|migrate|switch)\\b.{0,40}\\sto\\s\\S*(?:\\d|new|la(?:te)?st)
    (?:py(?:thon|py)?|node(?:\\.?js)?|go(?:lang)?|rustc?)[\\s-]?v?\\d`).join("|")})`,
  "i",
);

/** Something in the plan that does not add up. If it rests on words alone it is not sure, and is only a lead. */
export interface Gap {
  rule: string;
  line: number;
  message: string;
  isSure: boolean;
}

function isFeature({ kind, name }: Linked): boolean {
  const isSource = languageOf(name) !== undefined || OTHER_CODE.test(name) || AREA.test(name);
  return kind === "file" && isSource && isOwnCode(name) && !SUPPORT.test(name);
}

/** That two texts share no word proves little. A missing link is a gap only where the plan names most of the others. */
function namesLinks(items: Linked[]): boolean {
  return items.length > 0 && 2 * items.filter(({ isInferred }) => !isInferred).length >= items.length;
}

const codeOf = (items: Linked[]): Linked[] =>
  items.filter((item) => isFeature(item) || (item.kind !== "test" && !item.isInferred));

/** The files and tests that surely serve no requirement. */
export function unneededAmong(items: Linked[]): Linked[] {
  const tests = items.filter(({ kind }) => kind === "test");
  return [...(namesLinks(codeOf(items)) ? items.filter(isFeature) : []), ...(namesLinks(tests) ? tests : [])].filter(
    ({ serves, importers, unknown }) => serves.length + importers.length + unknown.length === 0,
  );
}

export function gapsOf(requirements: Requirement[], items: Linked[], isLoose: boolean): Gap[] {
  const sure = (rule: string, line: number, message: string): Gap => ({ rule, line, message, isSure: true });
  return [
    ...items.flatMap(({ name, line, unknown }) =>
      unknown.length > 0
        ? sure("unknown-requirement", line, `${name} names ${listOf(unknown)}, which the plan does not have.`)
        : [],
    ),
    ...unneededAmong(items).map(({ kind, name, line }) =>
      sure(
        `${kind}-unneeded`,
        line,
        `The ${kind} ${name} serves no requirement. Name the one that it serves, or drop it.`,
      ),
    ),
    ...unmetGaps(requirements, items, isLoose),
  ];
}

function unmetGaps(requirements: Requirement[], items: Linked[], isLoose: boolean): Gap[] {
  const rule = "requirement-unmet";
  const served = new Set(items.flatMap(({ serves }) => serves));
  const unmet = requirements.filter(({ id, text }) => !served.has(id) && !UPKEEP.test(text));
  const [first] = unmet;
  if (!first) return [];
  if (items.length === 0)
    return [
      { rule, line: first.line, message: "The plan names no file and no test for its requirements.", isSure: !isLoose },
    ];
  const code = codeOf(items);
  if (namesLinks(code.length > 0 ? code : items))
    return unmet.map(({ id, text, line }) => ({
      rule,
      line,
      message: `${id} has no file and no test behind it: ${text}`,
      isSure: true,
    }));
  const ids = listOf(
    unmet.map(({ id, text }) => `${id} (${oneLine(text, 40)})`),
    8,
  );
  const message = `Going by its words, nothing in the plan stands behind ${ids}. Add an id such as (${first.id}) to what does.`;
  return [{ rule, line: first.line, message, isSure: false }];
}
