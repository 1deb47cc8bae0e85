import { join } from "node:path";
import { git } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { ENV_FILE_PATTERNS } from "../../base/places/index.ts";
import { issueReceipt } from "../../base/receipt/index.ts";
import { tryBase, verifyCommit } from "../../features/verification/index.ts";
import { BY_PRODUCTS } from "./clone.ts";
import { type Ground, withDeadline } from "./order.ts";
import type { Watcher } from "./progress.ts";
import { type Finding, setupFails, unverified } from "./rounds.ts";
import { newId, Workbench } from "./workbench.ts";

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
  const { repository, plan } = ground;
  const id = newId();
  const stream = `verification:${id}`;
  const signal = withDeadline(watcher.signal, ground.limits);
  const bench = await Workbench.open({
    ...ground,
    ...watcher,
    signal,
    id,
    record: (command) => ledger.append(stream, "command.finished", command),
  });
  try {
    const here = { workspace: repository.root, temporary: bench.folder, cache: join(bench.folder, "cache") };
    const exclude = [...BY_PRODUCTS, ...ENV_FILE_PATTERNS];
    const commit = await bench.snapshot(here, { message: "Uncommitted work", exclude, readOnly: true });
    const finding =
      commit === repository.head
        ? unverified("failed", "Nothing changed: there is no uncommitted work.")
        : await verify(bench, commit);
    const summary = {
      ...finding,
      base: repository.head,
      tree: await git(bench.store.folder, ["rev-parse", `${commit}^{tree}`]),
      plan,
    };
    return { ...JSON.parse(ledger.redactedJson(summary)), receipt: issueReceipt(ledger, id, [stream], summary) };
  } finally {
    await bench.close({ keep: false });
  }
}

async function verify(bench: Workbench, commit: string): Promise<Finding> {
  const base = await tryBase(bench);
  return base.failedSetup ? setupFails(base.failedSetup) : verifyCommit(bench, base, commit);
}
