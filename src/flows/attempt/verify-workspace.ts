import { join } from "node:path";
import { git } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { ENV_FILE_PATTERNS } from "../../base/places/index.ts";
import { issueReceipt } from "../../base/receipt/index.ts";
import { tryBase, verifyCommit } from "../../features/verification/index.ts";
import { cutShort, type Finding, obstacleIn, unverified } from "./finding.ts";
import type { Ground } from "./order.ts";
import type { Watcher } from "./progress.ts";
import { newId, Workbench } from "./workbench.ts";

const STALE = "The work changed while it was being verified, so this result is about the files as they were.";

export interface WorkspaceVerification extends Finding {
  base: string;
  /** The id of the git tree that was verified. `git write-tree` gives the same id once the work is staged. */
  tree: string;
  plan: Ground["plan"];
  receipt: string;
}

/** Verifies the uncommitted work in the person's checkout, as for an attempt. It changes nothing there. */
export async function verifyWorkspace(
  ledger: Ledger,
  ground: Ground,
  watcher: Watcher,
): Promise<WorkspaceVerification> {
  const id = newId();
  await using bench = await Workbench.open({ ...ground, ...watcher, ledger, id, stream: `verification:${id}` });
  // If the placement does not work, it explains that better than git.
  const { commit, tree } = await snapshot(bench).finally(() => bench.ready);
  let finding = await verify(bench, commit).catch((error) => cutShort(bench, error));
  if (finding.checks && (await snapshot(bench)).tree !== tree) {
    const verdict = finding.verdict === "verified" ? "needs-review" : finding.verdict;
    finding = { ...finding, verdict, reasons: [STALE, ...finding.reasons] };
  }
  const summary = { ...finding, base: ground.repository.head, tree, plan: ground.plan };
  return issueReceipt(ledger, id, [bench.stream], summary);
}

async function snapshot(bench: Workbench): Promise<{ commit: string; tree: string }> {
  const here = { workspace: bench.store.source.root, temporary: bench.folder, cache: join(bench.folder, "cache") };
  const commit = await bench.snapshot(here, {
    message: "Uncommitted work",
    exclude: ENV_FILE_PATTERNS,
    readOnly: true,
  });
  return { commit, tree: await git(bench.store.folder, ["rev-parse", `${commit}^{tree}`]) };
}

async function verify(bench: Workbench, commit: string): Promise<Finding> {
  if (commit === bench.store.source.head) return unverified("failed", "Nothing changed: there is no uncommitted work.");
  const base = await tryBase(bench);
  return obstacleIn(base) ?? verifyCommit(bench, base, commit);
}
