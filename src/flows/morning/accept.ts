import { type Approval, type Person, type Question, requestApproval } from "../../base/approval/index.ts";
import { openRepository, type Repository } from "../../base/git/index.ts";
import { decisionStream, type Ledger, seal } from "../../base/ledger/index.ts";
import { BelayError, explain } from "../../base/system/index.ts";
import { countOf, firstLine, listOf, oneLine, shellWord } from "../../base/text/index.ts";
import { BaseTrials, type Finding, type Watcher } from "../attempt/index.ts";
import { applyChanges } from "../board/index.ts";
import { recordedAcceptances } from "./acceptances.ts";
import { boardCardOf, type Candidate, candidatesFor, objectionTo, objectionToBase } from "./candidates.ts";
import { currentBranch, isAncestor, isMerged, uncommittedAmong } from "./checkout.ts";
import { type Decider, mayUseHost, wasOnHost } from "./host.ts";
import { fastForward, prepareMerge } from "./merge.ts";

export interface AcceptRequest {
  /** With none, the verified cards of the newest journey and its retries. */
  cards: string[];
  /** The person has read the work, and takes it although the evidence leaves a doubt. */
  reviewed?: boolean;
}

/** Unless a card is `accepted`, nothing of it was merged. */
export interface Accepted {
  card: string;
  outcome: "accepted" | "conflict" | "refused" | "declined";
  reason: string;
  commit: string | null;
  target: string;
  merged: string | null;
  /** Where the target was, if this moved it. */
  before: string | null;
  conflicts: string[];
  /** The verification of the merge, if the target had moved. */
  recheck: (Finding & { receipt: string }) | null;
}

interface Run {
  ledger: Ledger;
  root: string;
  target: string;
  reviewed: boolean;
  /** Whether work that was done outside the sandbox may run there again. */
  mayLeave: boolean;
  approval: Approval & { by: Person["by"] };
  watcher: Watcher;
  bases: BaseTrials;
}

/** Asks once, then merges card by card. One that cannot be merged changes nothing, and stops only those that build on it. */
export async function acceptCards(
  ledger: Ledger,
  cwd: string,
  request: AcceptRequest,
  decider: Decider,
): Promise<Accepted[]> {
  const { person } = decider;
  const repository = await openRepository(cwd);
  const { root } = repository;
  const target = await currentBranch(repository);
  if (!target) throw new BelayError("HEAD is detached.", "Check out the branch that the work should go to.");
  const reviewed = request.reviewed === true;
  const results: Accepted[] = [];
  const offered: Candidate[] = [];
  for (const work of await candidatesFor(ledger, root, request.cards)) {
    const reason = await objectionTo(ledger, root, work, reviewed);
    if (reason) results.push(resultOf(work, target, { outcome: "refused", reason }));
    else offered.push(work);
  }
  if (offered.length === 0) return results;

  const stream = decisionStream(root);
  const works = offered.map(({ card, commit, receiptDigest }) => ({ card, commit, receiptDigest }));
  const approval = await requestApproval(ledger, stream, person, {
    question: questionFor(offered, target),
    subject: { target, reviewed, works },
    current: async () => ({ target: await currentBranch(repository), reviewed, works }),
  });
  const mayLeave = approval.outcome === "approved" && (await mayUseHost(ledger, root, offered, decider));
  const run = {
    ledger,
    root,
    target,
    reviewed,
    mayLeave,
    approval: { ...approval, by: person.by },
    watcher: decider,
    bases: new BaseTrials(),
  };
  const unapproved = approval.outcome === "drifted" ? "Another branch was checked out meanwhile." : "You said no.";
  for (const work of offered) {
    const result: Partial<Accepted> =
      approval.outcome === "approved"
        ? await acceptCard(run, work).catch((error) => ({ outcome: "refused", reason: explain(error) }))
        : { outcome: "declined", reason: unapproved };
    results.push(resultOf(work, target, result));
  }
  seal(ledger, stream);
  return results;
}

function resultOf({ card, commit }: Candidate, target: string, result: Partial<Accepted>): Accepted {
  return {
    card,
    outcome: "accepted",
    reason: "",
    commit: commit || null,
    target,
    merged: null,
    before: null,
    conflicts: [],
    recheck: null,
    ...result,
  };
}

function questionFor(works: Candidate[], target: string): Question {
  return {
    title: `Merge ${countOf(works.length, "card")} into ${oneLine(target)}?`,
    details: works.flatMap(({ card, commit, verdict, files, task, reasons }) => [
      `${card}  ${verdict} at ${commit.slice(0, 10)}, ${countOf(files.length, "file")}: ${oneLine(firstLine(task), 80)}`,
      ...reasons.map((reason) => `  ${oneLine(reason, 1000)}`),
    ]),
  };
}

async function acceptCard(run: Run, work: Candidate): Promise<Partial<Accepted>> {
  const { ledger, root, target, watcher } = run;
  watcher.signal.throwIfAborted();
  const repository = await openRepository(root);
  // So a second run finishes one that was cut off after the merge.
  if (work.base !== repository.head && (await isMerged(repository, work.commit))) {
    return {
      merged: repository.head,
      reason: `It was already in ${target}. ${await complete(run, work, repository.head, [])}`.trim(),
    };
  }
  const objection =
    (await objectionTo(ledger, root, work, run.reviewed)) ?? (await objectionToBase(ledger, repository, work));
  return objection ? { outcome: "refused", reason: objection } : merge(run, repository, work);
}

async function merge(run: Run, repository: Repository, work: Candidate): Promise<Partial<Accepted>> {
  const { ledger, target, reviewed, watcher, bases } = run;
  const passes = ({ verdict }: Finding): boolean => verdict === "verified" || (reviewed && verdict === "needs-review");
  const retry = `\`belay retry ${shellWord(work.card)}\` does it again from ${target} as it is now.`;
  const isOnHost = run.mayLeave && wasOnHost(work);
  // Git would refuse too, but only after the checks have run.
  const inTheWay = await uncommittedAmong(
    repository.root,
    work.files.map(({ path }) => path),
    isOnHost,
  );
  if (inTheWay.length > 0) {
    const reason = `It would overwrite your uncommitted ${listOf(inTheWay, 10)}. Commit or stash that, and accept again.`;
    return { outcome: "refused", reason };
  }
  const onProgress: Watcher["onProgress"] = (progress) => watcher.onProgress(progress, work.card);
  const merge = await prepareMerge(ledger, repository, work, { ...watcher, onProgress, isOnHost, bases, passes });
  if ("conflicts" in merge) {
    const reason = `It conflicts with ${target} in ${listOf(merge.conflicts, 10) || "its folders"}. ${retry}`;
    return { outcome: "conflict", conflicts: merge.conflicts, reason };
  }
  const { commit, recheck = null } = merge;
  if (recheck && !passes(recheck)) {
    return {
      outcome: "refused",
      recheck,
      reason: `${target} has moved, and the merge's verdict is ${recheck.verdict}. ${retry}`,
    };
  }
  watcher.signal.throwIfAborted();
  const refusal = await fastForward(repository, target, commit, isOnHost);
  if (refusal) return { outcome: "refused", recheck, reason: refusal };
  const reason = await complete(run, work, commit, recheck ? [recheck.receiptDigest] : []);
  return { merged: commit, before: repository.head, recheck, reason };
}

/** The work is merged by now, so a failure here is only a remark. */
async function complete(
  { ledger, root, target, approval }: Run,
  work: Candidate,
  merged: string,
  more: string[],
): Promise<string> {
  const { card, attempt, commit } = work;
  const stream = decisionStream(root);
  try {
    const last = recordedAcceptances(ledger, root).get(attempt);
    if (last?.target !== target || !(await isAncestor(root, last.merged, merged))) {
      const receipts = [work.receiptDigest, ...more];
      ledger.append(stream, "card.accepted", {
        card,
        attempt,
        commit,
        target,
        merged,
        receipts,
        approval: approval.digest,
      });
    }
    const onBoard = boardCardOf(root, work);
    if (!onBoard || onBoard.lane === "Done") return "";
    const author = { by: "person", approval: { by: approval.by, digest: approval.digest }, session: stream } as const;
    const { board } = await applyChanges(ledger, root, author, [{ action: "move", id: card, lane: "Done" }]);
    const parts = board.cards.filter(({ parent }) => parent && parent === onBoard.parent);
    const isWhole = parts.length > 0 && parts.every(({ lane }) => lane === "Done");
    return isWhole
      ? `All parts of ${onBoard.parent} are done: \`belay board close ${onBoard.parent}\` completes it.`
      : "";
  } catch (error) {
    return `The card could not be completed, so accept it again: ${explain(error)}`;
  }
}
