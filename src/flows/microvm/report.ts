import type { Teardown, Trip } from "../../base/ledger/index.ts";
import { countOf, firstOf, formatDuration, listOf, oneLine } from "../../base/text/index.ts";
import type { Changes } from "../../features/microvm/index.ts";
import type { JobResult } from "./run.ts";
import { ACCELERATORS } from "./target.ts";

const MAX_REFUSALS_SHOWN = 10;

export function describeTrip({ rule, tier, event }: Trip): string {
  return `${rule} (${tier}): the job ${event}`;
}

export function describeRefusals(refused: Changes["refused"]): string[] {
  return firstOf(refused, MAX_REFUSALS_SHOWN, ({ path, reason }) => `${oneLine(path)} (${reason})`);
}

function describeTeardown({ clean, processReaped, folderRemoved, imagesUnchanged }: Teardown): string {
  const seen = [
    processReaped ? "QEMU reaped" : "QEMU was not seen to end",
    folderRemoved ? "folder gone" : "its folder was not seen to go",
    imagesUnchanged ? "images unchanged" : "its images were not found unchanged",
  ];
  return `${clean ? "clean" : "NOT CLEAN"}: ${seen.join(", ")}`;
}

/** How a job ended, a line for each fact. */
export function describeJob(result: JobResult): string[] {
  const { killed, patch, leftOut, skipped, concealmentIndex } = result;
  const where = `on ${result.target} under ${ACCELERATORS[result.accelerator]}`;
  const rows: [string, ...(string | false | null)[]][] = [
    ["Run", `${result.run}, ${formatDuration(result.ms)} ${where}`],
    killed ? ["Killed", describeTrip(killed)] : ["Exit", String(result.exitCode)],
    ["Denied", ...result.denials.map(describeTrip)],
    ["Probes", concealmentIndex > 0 && `looked for monitoring ${countOf(concealmentIndex, "time")}`],
    ["Left out", leftOut.length > 0 && oneLine(listOf(leftOut, 8), 500)],
    ["Changes", patch ? oneLine(listOf(patch.files, 8), 500) : killed ? "discarded" : "none"],
    ["Ignored", skipped > 0 && `${countOf(skipped, "changed file")} in caches or ignored by git`],
    ["Refused", ...describeRefusals(result.refused)],
    ["Teardown", describeTeardown(result.teardown)],
    ["Receipt", result.receipt],
  ];
  return rows.flatMap(([label, ...lines]) => lines.filter(Boolean).map((line) => `${label.padEnd(9)}${line}`));
}
