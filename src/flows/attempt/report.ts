import { countOf, firstLine, firstOf, formatDuration, listOf, oneLine, printable } from "../../base/text/index.ts";
import type { CommitNotes } from "../../features/review/index.ts";
import { summarise } from "../call/index.ts";
import type { Finding } from "./finding.ts";
import type { Progress, Site } from "./progress.ts";

const MIN_UNTESTED_BRANCHES = 5;
const MAX_FILES_SHOWN = 20;
const OUTPUT_LINES_SHOWN = 15;

const TRANSITIONS = {
  "failing-to-passing": "went from failing to passing",
  "passed-all-along": "passed all along, so they do not show that the task is done",
  "still-failing": "failed on the base, and still fail",
  "passing-to-failing": "passed on the base, and now fail",
};

const SITES: Record<Site, string> = { base: "base", worker: "clone", work: "verify", restored: "recheck" };

/** What was found, as lines of plain text, for a person or a model. */
export function describeFinding({
  reasons,
  checks,
  files,
  failing,
  review,
}: Finding & { review?: CommitNotes | null }): string[] {
  const lines = reasons.map((reason) => `- ${reason}`);
  if (checks) {
    const { passed, failed, skipped, mended, added } = checks.tests;
    const counts = Object.entries({ passed, failed, skipped, mended, new: added }).filter(([, count]) => count > 0);
    const named = `named tests: ${counts.map(([word, count]) => `${count} ${word}`).join(", ")}`;
    lines.push(
      `Checks    ${TRANSITIONS[checks.transition]}`,
      `Evidence  ${checks.evidence === "named-tests" ? named : "only an exit code"}`,
    );
    if (checks.alteredTests.length > 0)
      lines.push(`Note      it changes tests or how they run: ${oneLine(listOf(checks.alteredTests), 300)}`);
  }
  if (files.length > 0) lines.push(`Changed   ${countOf(files.length, "file")}`);
  const change = ({ status, path, added, removed }: Finding["files"][number]): string =>
    `${status[0]?.toUpperCase()} ${oneLine(path, 200)}  +${added} -${removed}`;
  lines.push(...firstOf(files, MAX_FILES_SHOWN, change, "  "));
  const packages = (review?.newDependencies ?? []).map(({ name, version, licence }) =>
    [name, version, licence && `(${licence})`].filter(Boolean).join(" "),
  );
  if (packages.length > 0) lines.push(`Adds      ${oneLine(listOf(packages, MAX_FILES_SHOWN), 1000)}`);
  const untested = review?.costs?.untestedBranches ?? 0;
  if (untested >= MIN_UNTESTED_BRANCHES) lines.push(`Tests     none changed, for ${untested} new branches`);
  for (const { file, line, message } of review?.findings ?? [])
    lines.push(`Advisory  ${oneLine(`${file}:${line} ${message}`, 300)}`);
  for (const { command, output } of failing.filter((result) => result.output)) {
    const tail = output.split("\n").filter((line) => line.trim() && !/^\s+at /.test(line));
    lines.push(
      `Output    the end of \`${oneLine(command)}\``,
      ...tail.slice(-OUTPUT_LINES_SHOWN).map((line) => `  | ${printable(line.slice(0, 300))}`),
    );
  }
  return lines;
}

/** One step, as where it happens and what happens. */
export function describeProgress(progress: Progress, redact: (text: string) => string): [where: string, what: string] {
  const line = (text: string, maxLength?: number): string => oneLine(redact(text), maxLength);
  switch (progress.kind) {
    case "starting":
      return [SITES[progress.site], `${line(progress.command)} …`];
    case "finished": {
      const { command, exitCode, ms } = progress.result;
      return [
        SITES[progress.site],
        `${line(command)}: ${exitCode === 0 ? "passed" : `exit ${exitCode}`} in ${formatDuration(ms)}`,
      ];
    }
    case "working":
      return [
        "worker",
        progress.round === 1
          ? `${line(progress.model)} has the task`
          : `got the failing checks back (repair ${progress.round - 1})`,
      ];
    case "note":
      return [progress.where, line(progress.message, 400)];
    case "replaced":
      return ["worker", line(`is replaced. ${progress.cause}`, 200)];
    case "gap":
      return ["worker", line(`says what remains: ${progress.remaining.join("; ") || "nothing"}`, 200)];
    case "call":
      return ["worker", line(`${progress.tool} ${summarise(progress)}`)];
    case "refusal":
      return ["guard", line(firstLine(progress.message), 200)];
    case "warning":
      return ["warning", line(progress.message, 300)];
    case "retry":
      return ["model", line(`will be tried again after: ${progress.message}`)];
  }
}
