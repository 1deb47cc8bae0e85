import { commitTree, git, mergeTrees, type Repository, tryGit, withStore } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { issueReceipt } from "../../base/receipt/index.ts";
import { explain } from "../../base/system/index.ts";
import { firstLine, oneLine } from "../../base/text/index.ts";
import { verifyCommit } from "../../features/verification/index.ts";
import {
  type BaseTrials,
  type Finding,
  newId,
  obstacleIn,
  surveyGround,
  type Watcher,
  Workbench,
} from "../attempt/index.ts";
import { readJourney } from "../journey/index.ts";
import type { Candidate } from "./candidates.ts";
import { currentBranch, groundOf, isAncestor } from "./checkout.ts";
import { wasOnHost } from "./host.ts";

/** The commit that the target branch could move to, with its own verification if that is not the attempt's. */
export type Merge =
  { conflicts: string[] } | { commit: string; recheck?: Finding & { receipt: string; receiptDigest: string } };

interface MergeOptions extends Watcher {
  isOnHost: boolean;
  /** Each merge is the next one's base. */
  bases: BaseTrials;
  passes(finding: Finding): boolean;
}

/** Makes and verifies the merge in a repository of Belay's own. If `passes`, the person's gets its objects, and no ref. */
export async function prepareMerge(
  ledger: Ledger,
  repository: Repository,
  work: Candidate,
  { isOnHost, bases, passes, signal, onProgress }: MergeOptions,
): Promise<Merge> {
  if (work.base === repository.head) return { commit: work.commit };
  const { conflicts } = await withStore(repository, (store) => mergeTrees(store, repository.head, work.commit));
  if (conflicts) return { conflicts };

  const id = newId();
  const { policy } = readJourney(ledger, work.journey);
  const placement = wasOnHost(work) && !isOnHost ? "sandbox" : work.placement;
  const ground = await surveyGround(repository.root, work.plan);
  await using bench = await Workbench.open({
    ...{ ...ground, signal, onProgress, ledger, id, stream: `verification:${id}`, repository, plan: work.plan },
    ...{ hosts: [...ground.hosts, ...policy.hosts], limits: policy.limits, placement },
  });
  const { store } = bench;
  const { tree } = await mergeTrees(store, repository.head, work.commit);
  // The same files with one parent, so that what the target has gained is not taken for the card's work.
  const flat = await commitTree(store, tree, [repository.head], messageOf(work));
  const isAhead = await isAncestor(store.folder, repository.head, work.commit);
  const commit = isAhead ? work.commit : await commitTree(store, tree, [repository.head, work.commit], messageOf(work));
  const base = await bases.of(bench);
  const finding =
    obstacleIn(base) ?? (await verifyCommit(bench, base, flat, (trial) => bases.add(bench, commit, trial)));
  const summary = {
    ...finding,
    card: work.card,
    of: work.attempt,
    base: repository.head,
    commit,
    tree,
    plan: work.plan,
  };
  const { receipt, reasons } = issueReceipt(ledger, id, [bench.stream], summary);
  if (passes(finding)) await store.deliver(commit);
  const receiptDigest = ledger.read(bench.stream, "receipt.issued")[0]?.payload.digest ?? "";
  return { commit, recheck: { ...finding, reasons, receipt, receiptDigest } };
}

function messageOf({ card, task, attempt }: Candidate): string {
  return `${oneLine(`Merge ${card}: ${firstLine(task)}`, 72)}\n\nBelay-Card: ${card}\nBelay-Attempt: ${attempt}\n`;
}

/** Moves the checked-out branch forward to `commit`. If git would lose a file by that, it changes nothing and says why. */
export async function fastForward(
  repository: Repository,
  target: string,
  commit: string,
  isOnHost: boolean,
): Promise<string | undefined> {
  const { root, head } = repository;
  if ((await currentBranch(repository)) !== target || (await git(root, ["rev-parse", "HEAD"])) !== head) {
    return "The checkout moved while the merge was verified. Accept again.";
  }
  const args = [
    "merge",
    "--ff-only",
    "--quiet",
    "--no-autostash",
    "--no-overwrite-ignore",
    "--no-squash",
    "--commit",
    commit,
  ];
  const options = {
    contained: groundOf(root, isOnHost).contained,
    env: { GIT_REFLOG_ACTION: "belay accept" },
  };
  const { exitCode, stderr } = await tryGit(root, args, options);
  return exitCode === 0
    ? undefined
    : `git would not merge it: ${oneLine(explain(stderr).replace(/^error: |Aborting/g, ""), 600)}`;
}
