import { createReadStream, createWriteStream, existsSync, renameSync, rmSync } from "node:fs";
import { Ledger, type Problem } from "../../base/ledger/index.ts";
import { BelayError, errorCode } from "../../base/system/index.ts";
import { countOf, formatBytes, oneLine, parseSize } from "../../base/text/index.ts";
import { exportEvidence, importEvidence, parseAge } from "../../features/history/index.ts";
import { personAtTerminal, printJson } from "./terminal.ts";

const MAX_SHOWN = 10;

function showProblems(problems: Problem[], write = console.log): void {
  for (const { kind, at, message } of problems.slice(0, MAX_SHOWN))
    write(`  ${oneLine(`${kind}: ${at}: ${message}.`, 1000)}`);
  if (problems.length > MAX_SHOWN) write("  Pass --json for the rest.");
}

function fileError(error: unknown, file: string, verb: string): unknown {
  const isOfFile = ["ENOENT", "EISDIR", "EACCES", "ENOTDIR", "EROFS"].includes(errorCode(error) ?? "");
  return isOfFile ? new BelayError(`${oneLine(file, 300)} cannot be ${verb} (${errorCode(error)}).`) : error;
}

export async function exportCommand(
  file: string | undefined,
  flags: { stream?: string[]; json?: boolean },
): Promise<void> {
  const path = file === "-" ? undefined : file;
  if (!path && (process.stdout.isTTY || flags.json)) {
    throw new BelayError("An export needs a file, or a pipe of its own.", "Name one: belay export evidence.belay");
  }
  if (path && existsSync(path))
    throw new BelayError(`${oneLine(path, 300)} exists already.`, "Remove it, or name another.");
  using ledger = new Ledger();
  const draft = path && `${path}.${process.pid}.tmp`;
  try {
    const open = () => (draft ? createWriteStream(draft, { flags: "wx", mode: 0o600, flush: true }) : process.stdout);
    const result = await exportEvidence(ledger, flags.stream ?? [], open);
    if (draft) renameSync(draft, path);
    const { host, streams, events, receipts, problems } = result;
    process.exitCode = problems.length > 0 ? 1 : 0;
    if (flags.json) return printJson({ file: path, ...result });
    console.error(
      `Exported ${countOf(events, "event")} in ${countOf(streams, "stream")}, and ${countOf(receipts, "receipt")}, as host ${host}.`,
    );
    if (problems.length > 0) console.error("Left out, because it does not verify:");
    showProblems(problems, console.error);
  } catch (error) {
    throw fileError(error, path ?? "The export", "written");
  } finally {
    if (draft && existsSync(draft)) rmSync(draft);
  }
}

export async function importCommand(files: string[], { host, json }: { host?: string; json?: boolean }): Promise<void> {
  using ledger = new Ledger();
  const imports = [];
  for (const file of files) {
    const merged = await importEvidence(ledger, file === "-" ? process.stdin : createReadStream(file), host).catch(
      (error) => {
        throw error instanceof BelayError
          ? new BelayError(`${oneLine(file, 300)}: ${error.message}`)
          : fileError(error, file, "read");
      },
    );
    imports.push({ file, ...merged });
    if (json) continue;
    const { from, imported, added, streams, problems } = merged;
    const taken = `${countOf(added, "new event")} in ${countOf(streams, "stream")}, from host ${from}.`;
    console.log(`${oneLine(file, 300)}: ${imported ? taken : "refused, and nothing of it was imported."}`);
    showProblems(problems);
  }
  const problems = imports.flatMap((each) => each.problems);
  process.exitCode = problems.length > 0 ? 1 : 0;
  if (json) printJson({ digest: imports.at(-1)?.digest, problems, imports });
}

/** A bare number could as well mean megabytes, and would purge all that can go. */
function bytesIn(text: string): number {
  const bytes = parseSize(text);
  if (bytes >= 0 && /[a-z]/i.test(text)) return bytes;
  throw new BelayError(`"${oneLine(text)}" is not a size.`, "Give one with its unit, like 500M or 2G.");
}

interface GcFlags {
  olderThan: string;
  maxSize?: string;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

export async function gcCommand({ olderThan, maxSize, dryRun, yes, json }: GcFlags): Promise<void> {
  const { collectGarbage, describePurge } = await import("../../flows/history/index.ts");
  const olderThanMs = parseAge(olderThan.trim());
  if (olderThanMs === undefined)
    throw new BelayError(`"${oneLine(olderThan)}" is not an age.`, "Give one like 90d, 2w or 12h.");
  const maxBytes = maxSize === undefined ? undefined : bytesIn(maxSize);
  using ledger = new Ledger();
  const result = await collectGarbage(ledger, { olderThanMs, maxBytes, dryRun }, personAtTerminal(yes));
  const { outcome, before, after, purged, packed, checkpoints, kept, overLimit } = result;
  process.exitCode = outcome === "declined" || overLimit ? 1 : 0;
  if (json) return printJson(result);
  if (outcome === "declined") return console.log("Nothing was changed.");

  const verb = (done: string, planned: string): string => (dryRun ? `Would ${planned}` : done);
  if (purged.length === 0) console.log("Nothing to purge.");
  else if (dryRun) console.log(["Would purge:", ...describePurge(purged)].join("\n"));
  else console.log(`Purged ${countOf(purged.length, "item")}.`);
  if (packed.events > 0)
    console.log(
      `${verb("Compressed", "compress")} ${countOf(packed.events, "event")}, saving ${formatBytes(packed.bytes)}.`,
    );
  if (checkpoints > 0)
    console.log(`${verb("Dropped", "drop")} ${countOf(checkpoints, "checkpoint")} past undo's own limit.`);
  for (const [reason, names] of Map.groupBy(kept, (each) => each.reason)) {
    const more = names.length > 1 ? ` and ${names.length - 1} more` : "";
    console.log(`Kept ${oneLine(names[0]?.name ?? "", 300)}${more}: ${reason}.`);
  }
  const change = dryRun ? `that would be about ${formatBytes(after)}` : `it was ${formatBytes(before)}`;
  const none = `no space ${dryRun ? "would be" : "was"} freed`;
  console.log(`Belay stores ${formatBytes(dryRun ? before : after)}; ${after < before ? change : none}.`);
  if (overLimit)
    console.log("That is over the limit. The rest is still needed, or is the chains that keep the ledger verifiable.");
}
