import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Person, quoted, requestApproval } from "../../base/approval/index.ts";
import type { Events, Ledger } from "../../base/ledger/index.ts";
import { BelayError, digestOf, explain, sha256 } from "../../base/system/index.ts";
import { firstOf, oneLine } from "../../base/text/index.ts";
import { type Draft, type DraftFile, type Remark, textIn } from "./draft.ts";
import { installedUnder, swapIn, writeDraft } from "./swap.ts";

type Kind = Events["resource.installed"]["kind"];

const MAX_REMARKS = 50;
const STAKES: Record<Kind, string> = {
  role: "A role sets the prompt, the model and the tools of the sessions that use it.",
  skill: "Models will follow its instructions, and may run its scripts.",
  extension: "An extension runs inside Pi with all your rights, OUTSIDE the guard and the sandbox.",
};

/** Files that are to go into a real folder of Pi's, with what the checks found. */
export interface Proposal {
  kind: Kind;
  name: string;
  folder: string;
  draft: Draft;
  remarks: Remark[];
}

export interface Installer {
  ledger: Ledger;
  stream: string;
  person: Person | undefined;
}

export function describeRemarks(remarks: Remark[]): string[] {
  const sorted = remarks.toSorted((a, b) => a.severity.localeCompare(b.severity));
  return firstOf(sorted, MAX_REMARKS, ({ severity, message }) => `${severity}: ${oneLine(message, 600)}`);
}

export function hasError(remarks: Remark[]): boolean {
  return remarks.some(({ severity }) => severity === "error");
}

/** Shows the person what `propose` gives, and installs those very bytes if it still gives them after their yes. */
export async function install(
  { ledger, stream, person }: Installer,
  propose: () => Promise<Proposal>,
): Promise<string> {
  const proposal = await propose();
  const { kind, name, folder, draft, remarks } = proposal;
  if (hasError(remarks)) throw new BelayError(["Nothing was installed.", ...describeRemarks(remarks)].join("\n"));
  const installed = installedUnder(folder, draft);
  const changed: Draft = new Map([...draft].filter(([path, file]) => stamp(file) !== stamp(installed.get(path))));
  if (changed.size === 0) return `The ${kind} ${name} is already installed exactly so, in ${folder}.`;

  const subject = subjectOf(proposal);
  const details = [
    `Folder: ${oneLine(folder, 4096)}${existsSync(folder) ? " (its other files stay)" : ""}`,
    STAKES[kind],
    ...(remarks.length > 0 ? ["Advice:", ...describeRemarks(remarks).map((line) => `  ${line}`)] : []),
    ...[...changed].flatMap(([path, file]) => showFile(path, file, installed.has(path))),
  ];
  const { outcome, note, digest } = await requestApproval(ledger, stream, person, {
    question: { title: `Install the ${kind} ${name}?`, details, choices: ["Install"] },
    subject,
    current: () => propose().then(subjectOf, () => null),
  });
  const causes = {
    declined: `the person said no${note ? `: ${note}` : "."}`,
    unanswered: "nobody is here to approve it.",
    drifted: "the draft or the installed files changed while the person was deciding. Save again.",
  };
  if (outcome !== "approved") throw new BelayError(`Nothing was installed: ${causes[outcome]}`);

  const replaced: Draft = new Map([...installed].filter(([path]) => changed.has(path)));
  const copy = join(ledger.folder, "replaced", digest.slice(0, 16));
  // The ledger's lock makes sessions take turns, and a swap that cannot be recorded does not start.
  ledger.transaction(() => {
    if (digestOf(subjectOf(proposal)) !== digest) throw new BelayError(`Nothing was installed: ${causes.drifted}`);
    const files = [...changed].map(([path, { bytes }]): [string, string] => [path, sha256(bytes)]);
    ledger.append(stream, "resource.installed", { kind, name, folder, files, approval: digest });
    try {
      writeDraft(copy, replaced);
      swapIn(folder, changed);
    } catch (error) {
      throw new BelayError(`Nothing was installed: ${explain(error)}`);
    }
  });
  const kept = replaced.size > 0 ? ` The person can find what it replaced in ${copy}.` : "";
  return `Installed the ${kind} ${name} in ${folder}: ${[...changed.keys()].join(", ")}.${kept}`;
}

function stamp(file: DraftFile | undefined): string | null {
  return file ? `${sha256(file.bytes)} ${file.executable}` : null;
}

function subjectOf({ folder, draft }: Proposal): unknown {
  const installed = installedUnder(folder, draft);
  return [folder, [...draft].map(([path, file]) => [path, stamp(file), stamp(installed.get(path))])];
}

function showFile(path: string, { bytes, executable }: DraftFile, replaces: boolean): string[] {
  const text = textIn(bytes);
  const heading = `${replaces ? "Replaces" : "New"}${executable ? ", executable" : ""}: ${path}`;
  const unseen = `  NOT SHOWN: ${bytes.length} bytes that are not text, SHA-256 ${sha256(bytes)}`;
  return ["", heading, ...(text === undefined ? [unseen] : quoted(text.replace(/\n$/, "")))];
}
