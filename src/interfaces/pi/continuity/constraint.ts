import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Person, requestApproval } from "../../../base/approval/index.ts";
import { BelayError } from "../../../base/system/index.ts";
import {
  addConstraint,
  formatConstraints,
  listConstraints,
  revokeConstraint,
  wordingOf,
} from "../../../features/continuity/index.ts";
import type { Session } from "../../../flows/call/index.ts";
import { tell } from "../host.ts";

/** `/constraint [list | add TEXT | revoke ID]`. Words that start with no verb are a rule to add. */
export async function constraintCommand(
  { ledger, workspace }: Session,
  person: Person | undefined,
  args: string,
  ctx: ExtensionContext,
): Promise<void> {
  const id = args.match(/^(?:revoke|remove)(?:\s+(\S+))?$/)?.[1];
  if (/^(list)?$/.test(args)) {
    tell(ctx, formatConstraints(listConstraints(ledger, workspace)), "info");
  } else if (id || /^(revoke\b|remove$)/.test(args)) {
    const revoked = await revokeConstraint(ledger, workspace, id ?? args.replace(/^\w+\s*/, ""), person);
    tell(ctx, revoked ? `Revoked ${formatConstraints([revoked])}` : "Nothing was revoked.", "info");
  } else if (/^(?!add$)[a-z?-]+(\s+c[0-9a-f]{6})?$/i.test(args)) {
    // Such as "help" or "delete ID": a command that was guessed, and no rule.
    throw new BelayError("Usage: /constraint [list | add TEXT | revoke ID]");
  } else {
    const added = addConstraint(ledger, workspace, args.replace(/^add(\s+|$)/, ""), "person");
    tell(ctx, `In force in this project: ${formatConstraints([added])}`, "info");
  }
}

/** A model's proposal binds nobody until a person says yes. */
export async function proposeTool(
  { ledger, stream, workspace }: Session,
  person: Person | undefined,
  proposal: string,
): Promise<string> {
  const text = wordingOf(ledger, proposal);
  const question = { title: "Make this a standing constraint of the project?", details: [text] };
  const { outcome } = await requestApproval(ledger, stream, person, { question, subject: { workspace, text } });
  if (outcome === "approved") return `It is in force, as ${addConstraint(ledger, workspace, text, "model").id}.`;
  return outcome === "declined" ? "The user said no." : "Nobody is here to accept it. Name it in your answer.";
}
