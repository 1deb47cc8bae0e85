import { Readable } from "node:stream";
import { branchOf } from "../../base/branches/index.ts";
import { attemptStream } from "../../base/envelope/index.ts";
import { createBranch, git } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { issueReceipt } from "../../base/receipt/index.ts";
import { BelayError, digestOf } from "../../base/system/index.ts";
import { importEvidence } from "../../features/history/index.ts";
import type { Attempt, Order } from "../attempt/index.ts";
import { changeOf, countCost, type Errand, objectionTo } from "./follow.ts";
import { CALLED_OFF, type Result } from "./messages.ts";
import type { Remote } from "./remote.ts";

/** An import holds its database's lock while it waits, so a second one in this process could never get it. */
const imports = new WeakMap<Ledger, Promise<unknown>>();

/** Makes a trusted worker's result this host's own: its evidence, its commit on a branch, and a receipt that names the worker's. */
export async function takeIn(errand: Errand, remote: Remote, host: string, result: Result): Promise<Attempt> {
  const { ledger, order, conductor, attempt, sent } = errand;
  const stream = attemptStream(attempt);
  const theirs = result.receipt.summary as Omit<Attempt, "receipt">;
  if (result.envelope !== sent.digest) throw new BelayError(`The result from ${host} answers another envelope.`);
  countCost(errand, theirs.costUsd);
  if (result.evidence !== null) await merge(ledger, host, result.evidence);
  else {
    const message = `The evidence is too large to send. Run \`belay export ${stream}\` on the worker ${host}.`;
    conductor.onProgress({ kind: "warning", message });
  }
  const { commit, kept } = theirs;
  if (commit) await remote.collect(attempt, commit, order.repository);
  const branch = commit && (await branchFor(order, commit));

  if (isOver(ledger, attempt)) throw new BelayError(`The result from ${host} came too late.`);
  const worker = { host, receipt: digestOf(result.receipt) };
  const summary = { ...theirs, ...ruling(errand, theirs), branch, worker };
  if (kept) summary.kept = { ...kept, folder: `${kept.folder} on the worker ${host}` };
  ledger.transaction(() => {
    ledger.append(stream, "result.received", { ...worker, denials: result.denials, replacements: result.replacements });
    if (branch && commit) ledger.append(stream, "branch.created", { branch, commit });
    ledger.append(stream, "attempt.finished", summary);
  });
  return { ...issueReceipt(ledger, attempt, [stream], summary), branch };
}

export function isOver(ledger: Ledger, attempt: string): boolean {
  return ledger.events(attemptStream(attempt), { types: ["envelope.revoked", "receipt.issued"] }).length > 0;
}

/** The worker cannot see the board, nor why it was called off. */
function ruling(
  { conductor }: Errand,
  { verdict, reasons }: Omit<Attempt, "receipt">,
): Pick<Attempt, "verdict" | "reasons"> {
  const change = changeOf(conductor);
  if (change) return { verdict: "blocked", reasons: [change] };
  const cause = objectionTo(conductor) ?? CALLED_OFF;
  return { verdict, reasons: reasons.map((reason) => reason.replace(CALLED_OFF, () => cause)) };
}

async function merge(ledger: Ledger, host: string, evidence: string): Promise<void> {
  const start = () => importEvidence(ledger, Readable.from([Buffer.from(evidence, "base64")]), host);
  const merging = (imports.get(ledger) ?? Promise.resolve()).then(start, start);
  imports.set(ledger, merging);
  const { imported, problems } = await merging;
  if (!imported) throw new BelayError(`The evidence from ${host} does not check out: ${problems[0]?.message}.`);
}

/** A runner that was cut off may have made it already. */
async function branchFor({ repository, card }: Order, commit: string): Promise<string> {
  const name = branchOf(card.id);
  const args = ["for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", `--points-at=${commit}`];
  return (await git(repository.root, [...args, `refs/heads/${name}*`])) || createBranch(repository, name, commit);
}
