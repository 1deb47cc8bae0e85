import { explain } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { type CommandResult, exited, type Trial, type Verification } from "../../features/verification/index.ts";
import type { Workbench } from "./workbench.ts";

/** A verification, or why there is none. */
export type Finding = Omit<Verification, "verdict"> & { verdict: Verification["verdict"] | "blocked" };

export function unverified(verdict: Finding["verdict"], reason: string, failing: CommandResult[] = []): Finding {
  return { verdict, reasons: [reason], files: [], checks: null, failing };
}

/** Why no work could be verified against this base, if that is so. */
export function obstacleIn({ failedSetup, checks }: Pick<Trial, "failedSetup" | "checks">): Finding | undefined {
  if (failedSetup) return unverified("blocked", `Set-up fails on the base: ${exited(failedSetup)}.`, [failedSetup]);
  const missing = checks.find(
    ({ exitCode, output }) => exitCode === 127 && /^bash: .*: command not found$/m.test(output),
  );
  return missing && unverified("blocked", `A check names a program that is not there: ${exited(missing)}.`, [missing]);
}

/** For whatever cut the work short: a limit, a signal, or an error such as a full disk. */
export function cutShort({ watcher: { signal }, running, ledger }: Workbench, error: unknown): Finding {
  const cause = oneLine(ledger.redact(explain(signal.aborted ? signal.reason : error)), 500);
  return unverified("blocked", running ? `${cause} \`${oneLine(ledger.redact(running))}\` was still running.` : cause);
}
