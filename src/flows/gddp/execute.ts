import type { Person } from "../../base/approval/index.ts";
import { attemptStream } from "../../base/envelope/index.ts";
import { commitTree, createBranch, openRepository, type Repository, tryGit, withStore } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError, explain } from "../../base/system/index.ts";
import { firstLine, oneLine } from "../../base/text/index.ts";
import { branchOf, checksOf, type Packet, taskOf } from "../../features/gddp/index.ts";
import { type Attempt, surveyGround, type Watcher } from "../attempt/index.ts";
import { type JourneyRequest, startJourney } from "../journey/index.ts";

/** What GDDP reads. It ignores the keys after `error`. */
export interface Handoff {
  schema: "gddp.local_result.v1";
  result_commit_sha: string | null;
  result_ref: string | null;
  expected_base_commit_sha: string | null;
  worktree_path: string | null;
  /** Present exactly when the executor must exit with a failure. */
  error?: string;
  belay_verdict?: Attempt["verdict"];
  belay_reasons?: string[];
  belay_receipt?: string;
  belay_receipt_digest?: string;
}

interface Execution extends Watcher, Pick<JourneyRequest, "policy" | "setup" | "scope"> {
  person: Person;
}

function handoffOf(packet: Packet | undefined, known: Partial<Handoff>): Handoff {
  return {
    schema: "gddp.local_result.v1",
    result_commit_sha: null,
    result_ref: null,
    expected_base_commit_sha: packet?.expected_base_commit_sha ?? null,
    worktree_path: null,
    ...known,
  };
}

/** Runs a packet as a journey of one task. It throws if no worker could start, or the work could not be saved. */
export async function execute(ledger: Ledger, cwd: string, packet: Packet, execution: Execution): Promise<Handoff> {
  const { policy, setup, scope, ...desk } = execution;
  const repository = await repositoryFor(cwd, packet);
  const base = repository.head;
  const checks = checksOf(packet, (await surveyGround(cwd, { base })).plan.checks);
  const request = { tasks: [taskOf(packet)], base, checks, setup, scope, policy, isDispatched: true };
  const quiet = { ...desk, attendant: undefined, isInPi: false, show() {}, async showBoard() {} };
  const departure = await startJourney(ledger, cwd, request, quiet);
  const card = departure.kind === "ended" ? departure.journey.cards[0] : undefined;
  const attempt = card?.attempts.at(-1)?.result;
  if (!attempt) return handoffOf(packet, { error: card?.reasons[0] ?? "Nothing was started." });

  const error = errorOf(ledger, attempt, desk.signal);
  const commit = attempt.commit ?? (error ? null : await emptyCommit(repository, attempt));
  return handoffOf(packet, {
    result_commit_sha: commit,
    result_ref: commit && (await createBranch(repository, branchOf(packet), commit)),
    worktree_path: attempt.kept?.folder ?? null,
    error,
    belay_verdict: attempt.verdict,
    belay_reasons: attempt.reasons,
    belay_receipt: attempt.receipt,
    belay_receipt_digest: ledger.last(attemptStream(attempt.attempt), "receipt.issued")?.payload.digest,
  });
}

/** With the packet's base as its head. */
async function repositoryFor(cwd: string, packet: Packet): Promise<Repository> {
  const repository = await openRepository(cwd).catch((error) => {
    throw new BelayError(firstLine(error.message), "Name the repository with --repository.");
  });
  const { root } = repository;
  if ((await tryGit(root, ["check-ref-format", `refs/heads/${branchOf(packet)}`])).exitCode !== 0)
    throw new BelayError(
      `The packet's execution_attempt_id is wrong: git takes no branch ${oneLine(branchOf(packet))}.`,
    );
  const sha = packet.expected_base_commit_sha.toLowerCase();
  const head = (await tryGit(root, ["rev-parse", "--verify", "--quiet", `${sha}^{commit}`])).stdout.toString().trim();
  if (head.startsWith(sha)) return { ...repository, head };
  throw new BelayError("The packet's expected_base_commit_sha is no commit of the repository.", "Fetch it first.");
}

/** GDDP looks for a failed login in this text, so it never quotes a check, a test or their output. */
function errorOf(
  ledger: Ledger,
  { attempt, commit, checks, failing, reasons }: Attempt,
  signal: AbortSignal,
): string | undefined {
  if (signal.aborted) return "It was stopped. Any work so far is on the branch that the handoff names.";
  const commands = ledger.read(attemptStream(attempt), "command.finished").map(({ payload }) => payload);
  // A worker that was stopped while it mended a failure has no newer result.
  const failedBefore = !checks && commands.some(({ on, exitCode }) => on === "work" && exitCode !== 0);
  if (failing.length > 0 || failedBefore) return "A check or the set-up failed. The handoff's belay_reasons say which.";
  if (commit || reasons[0] === "Nothing changed.") return undefined;
  return reasons[0]?.replace(/ `.*` was still running\.$/, "");
}

/** The worker found nothing to do, and the checks pass as it is. Whether that is enough is for GDDP to judge. */
function emptyCommit(repository: Repository, { task, attempt }: Attempt): Promise<string> {
  const message = `${oneLine(firstLine(task), 72)}\n\nBelay-Attempt: ${attempt}\n`;
  return withStore(repository, async (store) => {
    const commit = await commitTree(store, `${repository.head}^{tree}`, [repository.head], message);
    await store.deliver(commit);
    return commit;
  });
}

/** For what `execute` or the packet's reader threw. If the work could not be saved, the error names its clone. */
export function failedHandoff(packet: Packet | undefined, error: unknown): Handoff {
  const kept = explain(error).match(/^The worker's files are kept in (.+)$/m)?.[1];
  return handoffOf(packet, { worktree_path: kept ?? null, error: explain(error) });
}
