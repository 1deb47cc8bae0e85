import { type Person, quoted, requestApproval } from "../../base/approval/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { countOf, formatDuration } from "../../base/text/index.ts";
import { savedTarget, saveTarget } from "../../features/microvm/index.ts";
import { offerPatch } from "./patches.ts";
import { describeJob } from "./report.ts";
import { DEFAULT_LIMITS, runJob } from "./run.ts";
import { chosenTarget, describeProbe, openTarget } from "./target.ts";

const MAX_SHOWN_LENGTH = 20_000;

/** A session, and whoever can be asked in it. */
export interface Attended {
  ledger: Ledger;
  stream: string;
  person: Person | undefined;
  onProgress(step: string): void;
}

/** Asks whether the model may ask for VMs in this session. A yes also settles the target, and prepares its guest. */
export async function switchOn({ ledger, stream, person, onProgress }: Attended): Promise<boolean> {
  const choice = savedTarget() ?? {};
  const target = openTarget(choice);
  const probe = await target.probe();
  const question = {
    title: "Let the model ask to run commands in a throwaway VM?",
    details: [...describeProbe(target, probe), "This lasts for the session, and you are asked before each run."],
  };
  const { outcome } = await requestApproval(ledger, stream, person, { question, subject: choice });
  if (outcome === "unanswered") throw new BelayError("Isolation stays off: there is nobody to confirm it.");
  if (outcome !== "approved") return false;
  saveTarget(choice);
  if (!probe.guest) await target.prepare({}, onProgress);
  return true;
}

/** Runs a command that the model wrote if the person agrees, and says for the model how it went. */
export async function runForModel(
  { ledger, stream, person, onProgress }: Attended,
  request: { command: string; loopback: boolean; cwd: string },
  signal: AbortSignal,
): Promise<{ text: string; failed: boolean }> {
  const { command, loopback, cwd } = request;
  const question = {
    title: `Run this in a throwaway VM on ${chosenTarget().name}?`,
    details: [
      `It gets a copy of the workspace without its secrets, ${loopback ? "only its own loopback" : "no network"}, and ${formatDuration(DEFAULT_LIMITS.maxTimeMs)}.`,
      ...quoted(command),
    ],
  };
  const current = () => ({ ...request, target: savedTarget() });
  const { outcome } = await requestApproval(ledger, stream, person, { question, subject: current(), current });
  if (outcome !== "approved") {
    const why = { declined: "the person said no", unanswered: "there is nobody to ask", drifted: "the target changed" };
    throw new BelayError(`Belay refused this call: ${why[outcome]}.`, "Nothing was run.");
  }

  const result = await runJob({ ledger, for: stream, cwd, command: [command], loopback, signal, onProgress });
  const lines = [...[result.stdout, result.stderr].map(endOf), ...describeJob(result)];
  if (result.patch) {
    const applied = await offerPatch(ledger, result.run, person).catch(
      (error: Error) => void lines.push(error.message),
    );
    lines.push(
      applied
        ? `The person applied the changes to ${countOf(applied.length, "file")}.`
        : "The changes were not applied.",
    );
  }
  return { text: lines.filter(Boolean).join("\n"), failed: result.verdict !== "finished" };
}

function endOf(output: string): string {
  const end = output.slice(-MAX_SHOWN_LENGTH).toWellFormed();
  return output.length > MAX_SHOWN_LENGTH ? `[the start is cut]\n${end}` : end;
}
