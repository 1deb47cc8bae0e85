import type { Ledger } from "../../base/ledger/index.ts";
import {
  type Answer,
  answerFor,
  describeAnswer,
  hasWriter,
  type Node,
  recordOfReply,
  unansweredIn,
  type Witness,
} from "../../features/continuity/index.ts";
import { ancestorsOf, recordOf } from "./record.ts";

/**
 * The true answers to the calls that a branch leaves open, each with a line for the person. It runs nothing.
 * `parent` is the file that the session was forked from, whose record may be the one that knows.
 */
export async function answerCalls(
  ledger: Ledger,
  stream: string,
  { branch, parent }: { branch: readonly Node[]; parent: string | undefined },
): Promise<(Answer & { line: string })[]> {
  const unanswered = unansweredIn(branch);
  if (!unanswered) return [];
  let witness: Witness | undefined;
  for (const session of [{ stream, file: undefined }, ...ancestorsOf(parent)]) {
    const record = recordOfReply(ledger, session.stream, unanswered.leaves);
    if (!record) continue;
    const { workspace } = recordOf(ledger, session.stream);
    witness = {
      ...record,
      isLive: session.file !== undefined && hasWriter(session.file),
      // A checkpoint that cannot be read is no reason to keep the answer back.
      async changedSince(ids) {
        const { changedSince } = await import("../../features/undo/index.ts");
        const { ownWorkIn } = await import("../undo/index.ts");
        return changedSince(workspace, ownWorkIn(ledger, workspace), ids).catch(() => undefined);
      },
    };
    break;
  }
  const answers = [];
  for (const call of unanswered.calls) {
    const answer = await answerFor(call, witness);
    answers.push({ ...answer, line: describeAnswer(answer, call) });
  }
  return answers;
}
