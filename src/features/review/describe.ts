import { countOf, listOf, oneLine } from "../../base/text/index.ts";
import type { CodeReview } from "./code/index.ts";
import type { Finding, Review, Skipped } from "./finding.ts";
import type { Applied, PlanReview, ProseFinding, ProseReview, Scan, ScanFinding } from "./index.ts";

type AnyReview = Review | CodeReview | PlanReview | ProseReview | Scan;

const line = (text: string): string => oneLine(text, 600);
const row = (label: string, items: string[], shown?: number): string[] =>
  items.length > 0 ? [line(`${label}: ${listOf(items, shown)}.`)] : [];

/** A review as text, for a terminal or for the model. Nothing in it can pass for a line of Belay's own. */
export function describeReview(review: AnyReview, maxFindings = Infinity): string {
  const { findings, skipped, notice } = review;
  const leads = "leads" in review ? review.leads : [];
  const listed = findings.slice(0, maxFindings).flatMap(findingLines);
  if (findings.length > maxFindings) listed.push(`… and ${findings.length - maxFindings} more. Review less at a time.`);
  const toSee = leads.length > 0 ? `, and ${countOf(leads.length, "lead")} to check` : "";
  const count = `${findings.length === 0 ? "No findings" : countOf(findings.length, "finding")}${toSee}`;
  const caveat = skipped.length > 0 && "advice" in review && review.advice === "accept" ? ", for what was read" : "";
  const summary =
    "advice" in review
      ? `${count} in ${countOf(review.files, "file")}. Advice: ${review.advice}${caveat}.`
      : `${count}.`;
  const sections = [
    "budget" in review ? budgetLines(review.budget) : [],
    listed,
    leads.slice(0, maxFindings).map(({ file, line: number, message }) => line(`${file}:${number} (lead) ${message}`)),
    "costs" in review ? [...costLines(review.costs), ...dependencyLines(review.newDependencies)] : [],
    skippedLines(skipped),
    "guidance" in review && review.guidance ? [review.guidance] : [],
    [`${summary} ${notice}`],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

function findingLines(finding: Finding | ProseFinding | ScanFinding): string[] {
  const { file, line: number, column, rule, message } = finding;
  const example = "example" in finding ? finding.example.split("\n") : [];
  return [
    line(`${file}:${number}${column ? `:${column}` : ""} [${rule}] ${message}`),
    ...example.map((text, index) => `${index ? "     " : "   →"} ${line(text)}`),
    ...("family" in finding ? [`    ${finding.family}. Advice: ${finding.advice}.`] : []),
  ];
}

function skippedLines(skipped: Skipped[]): string[] {
  return [...Map.groupBy(skipped, ({ reason }) => reason)].map(([reason, group]) => {
    const files = group.map(({ file }) => file);
    return line(`Not fully reviewed, as ${reason}: ${listOf(files, 5)}`);
  });
}

function dependencyLines(added: CodeReview["newDependencies"] = []): string[] {
  const each = added.map(({ name, version, licence }) => `${name} (version: ${version}, licence: ${licence})`);
  return row("New dependencies", each, 20);
}

function budgetLines({ counts, requirements, fewestFiles, additions, unlinked }: PlanReview["budget"]): string[] {
  const rows = requirements.flatMap(({ id, text, files, tests, inferred }) => {
    function names(label: string, items: string[]): string[] {
      const { named = [], guessed = [] } = Object.groupBy(items, (name) =>
        inferred.includes(name) ? "guessed" : "named",
      );
      const short = (some: string[]): string =>
        listOf(
          some.map((name) => oneLine(name, 80)),
          4,
        );
      const lists = [short(named), guessed.length > 0 && `${short(guessed)} (by words)`].filter(Boolean);
      return lists.length > 0 ? [`    ${label}: ${lists.join("; ")}`] : [];
    }
    const behind = [...names("files", files), ...names("tests", tests)];
    return [line(`${id}: ${text}`), ...(behind.length > 0 ? behind : ["    nothing"])];
  });
  const read = Object.entries({
    requirement: requirements.length,
    file: counts.file,
    symbol: counts.symbol,
    test: counts.test,
  });
  const untested = requirements.filter(({ tests }) => tests.length === 0).map(({ id }) => id);
  return [
    `The plan has ${read.map(([noun, count]) => countOf(count, noun)).join(", ")}.`,
    ...rows,
    ...row("No test is linked to", untested, 20),
    ...row("Linked to no requirement", unlinked, 10),
    ...row(
      "Fewest files",
      fewestFiles.length === counts.file && counts.file > 3 ? [`all ${counts.file}`] : fewestFiles,
      50,
    ),
    ...additions.flatMap(({ kind, name, without }) =>
      without ? line(`Without the ${kind} ${oneLine(name, 80)}: ${without}`) : [],
    ),
  ];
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
    unchanged: "has nothing to apply. Any finding that is left needs a rewrite",
    declined: "was left as it is: the answer was no",
    unanswered: "was left as it is: there is nobody to ask",
    drifted: "changed while the question was open, so nothing was written. Review it again",
  };
  return line(`${file} ${words[outcome]}.`);
}
