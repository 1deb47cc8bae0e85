import { randomBytes } from "node:crypto";
import { type Person, requestApproval } from "../../base/approval/index.ts";
import { type Events, type Ledger, projectStream, seal } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";

/** Every request carries them all. */
const MAX_LENGTH = 2000;
const MAX_COUNT = 100;

export type Constraint = Events["constraint.added"] & { time: number };

function streamOf(project: string): string {
  return projectStream("constraints", project);
}

/** Oldest first. They are read from the ledger each time, so that a change reaches running sessions. */
export function listConstraints(ledger: Ledger, project: string): Constraint[] {
  const stream = streamOf(project);
  const revoked = new Set(ledger.read(stream, "constraint.revoked").map(({ payload }) => payload.id));
  return ledger
    .read(stream, "constraint.added")
    .filter(({ payload }) => !revoked.has(payload.id))
    .map(({ payload, time }) => ({ ...payload, time }));
}

/** The words of the constraints in force in a project, which is named by the real path of its workspace. */
export function constraintsInForce(ledger: Ledger, project: string): string[] {
  return listConstraints(ledger, project).map(({ text }) => text);
}

/** A rule as it will be stored, and as the model will get it. */
export function wordingOf(ledger: Ledger, words: string): string {
  const text = ledger.redact(words.trim().replace(/\s+/g, " "));
  if (!text) throw new BelayError("A constraint needs words.", "For example: Never change the public API.");
  if (text.length <= MAX_LENGTH) return text;
  throw new BelayError(`A constraint can have ${MAX_LENGTH} characters at most.`, "Put longer guidance in AGENTS.md.");
}

/** Adding one that is in force changes nothing. */
export function addConstraint(ledger: Ledger, project: string, words: string, by: Constraint["by"]): Constraint {
  const text = wordingOf(ledger, words);
  const constraint = ledger.transaction(() => {
    const standing = listConstraints(ledger, project);
    const same = standing.find((each) => each.text === text);
    if (same) return same;
    if (standing.length >= MAX_COUNT)
      throw new BelayError(`A project can have ${MAX_COUNT} constraints at most.`, "Revoke one first.");
    const added = { id: `c${randomBytes(3).toString("hex")}`, project, text, by };
    ledger.append(streamOf(project), "constraint.added", added);
    return { ...added, time: Date.now() };
  });
  seal(ledger, streamOf(project));
  return constraint;
}

/** Asks the person, and gives the constraint if they revoked it. */
export async function revokeConstraint(
  ledger: Ledger,
  project: string,
  id: string,
  person: Person | undefined,
): Promise<Constraint | undefined> {
  const stream = streamOf(project);
  const constraint = listConstraints(ledger, project).find((each) => each.id === id);
  if (!constraint)
    throw new BelayError(`No constraint of this project has the id "${oneLine(id)}".`, "List them to see their ids.");
  const question = { title: "Revoke this constraint?", details: [constraint.text] };
  const { outcome } = await requestApproval(ledger, stream, person, { question, subject: constraint });
  if (outcome === "approved") ledger.append(stream, "constraint.revoked", { id });
  seal(ledger, stream);
  if (outcome === "unanswered")
    throw new BelayError("Only a person can revoke a constraint.", `Run \`belay constraint revoke ${id}\`.`);
  return outcome === "approved" ? constraint : undefined;
}

export function formatConstraints(constraints: readonly Constraint[]): string {
  const lines = constraints.map(({ id, text }) => `${id}  ${oneLine(text, MAX_LENGTH)}`);
  return lines.join("\n") || "This project has no standing constraints.";
}
