import { countOf, listOf, oneLine } from "../../base/text/index.ts";
import type { CodeReview } from "./code/index.ts";
import { describeMatch } from "./code/match.ts";
import type { Finding, Review } from "./finding.ts";
import type { Applied, PlanReview, ProseFinding, ProseReview, Scan, ScanFinding } from "./index.ts";

type AnyReview = Review<Finding & Partial<ProseFinding & ScanFinding>> &
  Partial<Omit<PlanReview & ProseReview & Scan, "findings">>;

const line = (text: string): string => oneLine(text, 600);
const row = (label: string, items: string[], shown?: number): string[] =>
  items.length > 0 ? [line(`${label}: ${listOf(items, shown)}.`)] : [];

/** A review as text, for a terminal or for the model. Nothing in it can pass for a line of Belay's own. */
export function describeReview(review: AnyReview, maxFindings = Infinity): string {
  const {
    findings,
    skipped,
    notice,
    budget,
    priorArt = [],
    costs,
    newDependencies = [],
    advice,
    files,
    guidance,
  } = review;
  const listed = findings
    .slice(0, maxFindings)
    .flatMap(({ file, line: number, column, rule, message, example, family, advice }) => [
      line(`${file}:${number}${column ? `:${column}` : ""} [${rule}] ${message}`),
      ...(example?.split("\n").map((text, index) => `${index ? "     " : "   →"} ${line(text)}`) ?? []),
      ...(family ? [`    ${family}. Advice: ${advice}.`] : []),
    ]);
  if (findings.length > maxFindings) listed.push(`… and ${findings.length - maxFindings} more. Review less at a time.`);
  const unread = [...Map.groupBy(skipped, ({ reason }) => reason)].map(([reason, group]) =>
    line(
      `Not fully reviewed, as ${reason}: ${listOf(
        group.map(({ file }) => file),
        5,
      )}`,
    ),
  );
  const matches = matchLines(priorArt);
  const toSee = matches.length > 0 ? `, and ${countOf(matches.length, "place")} to look for prior art` : "";
  const count = `${findings.length === 0 ? "No findings" : countOf(findings.length, "finding")}${toSee}`;
  const summary = advice ? `${count} in ${countOf(files ?? 0, "file")}. Advice: ${advice}.` : `${count}.`;
  const sections = [
    budget ? budgetLines(budget) : [],
    listed,
    matches,
    [
      ...(costs ? costLines(costs) : []),
      ...row(
        "New dependencies",
        newDependencies.map(({ name, version, licence }) => `${name} (version: ${version}, licence: ${licence})`),
        20,
      ),
    ],
    unread,
    guidance ? [guidance] : [],
    [`${summary} ${notice}`],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

function budgetLines({ requirements, fewestFiles, additions, unlinked }: PlanReview["budget"]): string[] {
  const rows = requirements.flatMap(({ id, text, files, tests, inferred }) => {
    const names = (items: string[]): string =>
      line(items.map((name) => (inferred.includes(name) ? `${name} (by its words)` : name)).join(", ") || "none");
    return [line(`${id}: ${text}`), `    files: ${names(files)}`, `    tests: ${names(tests)}`];
  });
  const untested = requirements.filter(({ tests }) => tests.length === 0).map(({ id }) => id);
  return [
    ...rows,
    ...row("No test is linked to", untested, 20),
    ...(unlinked.length > 0
      ? [line(`Linked to no requirement: ${listOf(unlinked, 10)}. Add an id such as (R1) to each.`)]
      : []),
    ...(fewestFiles.length > 0 ? [line(`Fewest files: ${fewestFiles.join(", ")}`)] : []),
    ...(rows.length > 0 ? additions : []).map(({ kind, name, without }) =>
      line(`Without the ${kind} ${name}: ${without}`),
    ),
  ];
}

/** The matches that are not findings already. */
function matchLines(priorArt: PlanReview["priorArt"]): string[] {
  return priorArt.flatMap(({ symbol, matches }) =>
    matches
      .slice(matches[0]?.isCopy ? 1 : 0)
      .map((match) => line(`Before writing ${symbol}, see ${describeMatch(match)}`)),
  );
}

function costLines({
  files,
  lines,
  functions,
  cognitive,
  testCases,
  untestedBranches,
  clonedLines,
  clones,
  mutableGlobals,
}: CodeReview["costs"]): string[] {
  if (files === 0) return [];
  const longest = functions.toSorted((a, b) => b.lines - a.lines).slice(0, 3);
  const hardest = functions.slice(0, 3).filter(({ cognitive }) => cognitive > 0);
  return [
    `Size: ${countOf(functions.length, "function")} in ${countOf(files, "file")} of ${countOf(lines, "line")}, with ${countOf(clonedLines, "cloned line")} and ${countOf(mutableGlobals.length, "mutable global")}.`,
    `Complexity: cognitive ${cognitive}, cyclomatic ${testCases}. Running every branch takes up to ${countOf(testCases, "test case")}.`,
    ...(untestedBranches ? [`The change touches no test. Branches that it adds: ${untestedBranches}.`] : []),
    ...row(
      "Longest",
      longest.map(({ name, file, line, lines }) => `${name} (${file}:${line}, ${countOf(lines, "line")})`),
    ),
    ...row(
      "Hardest",
      hardest.map(({ name, file, line, cognitive }) => `${name} (${file}:${line}, cognitive ${cognitive})`),
    ),
    ...row(
      "Repeats",
      clones.map(
        ({ file, line, endLine, original, apart }) =>
          `${file}:${line}-${endLine} (${original.file}:${original.line}${apart ? `; ${apart}` : ""})`,
      ),
      5,
    ),
    ...row(
      "Mutable globals",
      mutableGlobals.map(({ name, file, line }) => `${name} (${file}:${line})`),
    ),
  ];
}

export function describeApplied({ file, outcome }: Applied): string {
  const words = {
    applied: "was rewritten, and reads back as written",
    unchanged: "has nothing to apply. What is left needs a rewrite",
    declined: "was left as it is: the answer was no",
    unanswered: "was left as it is: there is nobody to ask",
    drifted: "changed while the question was open, so nothing was written. Review it again",
  };
  return line(`${file} ${words[outcome]}.`);
}
