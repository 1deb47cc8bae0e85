import type { Person } from "../../base/approval/index.ts";
import type { Call, Effect, Step } from "../../base/effects/index.ts";
import type { Judgement } from "../../base/policy/index.ts";
import { resolveCall } from "../../features/guard/index.ts";
import type { Checkpoints } from "../../features/undo/index.ts";
import { approvedEffects } from "./approved.ts";
import { type Clearance, clearCall } from "./ask.ts";
import { type GitCall, judgeCall } from "./errands.ts";
import { CallRecord } from "./record.ts";
import type { Session } from "./session.ts";

const UNJUDGED: Judgement = {
  verdict: "allow",
  rule: "guard-off",
  reason: "The guard is switched off.",
  effects: [],
  objections: [],
  lifted: [],
  readOnly: false,
};

export interface CallRequest extends GitCall {
  id: string;
  /** The call that made this one, such as a codemode script. */
  parent?: string;
  signal?: AbortSignal;
}

/** Leave to run one call. Whoever runs it must run exactly `call` or its errand, and then say how it ended. */
export interface Permit extends Pick<Clearance, "errand" | "outside"> {
  call: Call;
  /** What the person allowed beyond the default policy. */
  approved: Effect[];
  /** The programs that it runs, if the guard has looked. */
  steps: Step[] | undefined;
  /** `isCut` says that Pi left out some of the output. */
  finish(result: unknown, failed: boolean, isCut?: boolean): void;
}

/**
 * The path of every tool call: effects, verdict, approval, checkpoint, "started" in the ledger, then the run and
 * "finished". Any failure before the permit is returned, the ledger's included, throws, and the call does not run.
 */
export async function admitCall(
  session: Session,
  { id, parent, signal, ...asked }: CallRequest,
  person: Person | undefined,
): Promise<Permit> {
  const record = new CallRecord(session, id);
  let change: Awaited<ReturnType<Checkpoints["before"]>> | undefined;
  try {
    const call = resolveCall(session.places, asked);
    const guard = session.uses("guard") ? await session.guard() : undefined;
    const judged = guard ? await judgeCall(guard, call) : UNJUDGED;
    record.judged(call, parent, judged);

    const { judgement, ...how } = guard
      ? await clearCall({ session, guard, person, id, call, signal }, judged)
      : { judgement: judged };
    const approved = approvedEffects(session.places, call, judgement);

    const checkpoints = judgement.readOnly ? undefined : await session.checkpoints();
    change = await checkpoints?.before({ ...changeOf(call, approved), record: record.later });

    record.started(judgement, change?.checkpoint);
    guard?.starting(judgement);

    const finish: Permit["finish"] = (result, failed, isCut) => {
      change?.done();
      guard?.ran(judgement, failed, isCut);
      record.finished(result ?? null, failed);
    };
    return { call, approved, steps: judgement.steps, finish, ...how };
  } catch (error) {
    change?.done();
    record.refused(asked.tool, error);
    throw error;
  }
}

/** What a checkpoint must cover: a file tool's one file, and whatever an approved call is about to destroy. */
function changeOf({ tool, input }: Call, approved: Effect[]): { paths?: string[]; doomed: string[] } {
  return {
    paths: tool === "write" || tool === "edit" ? [String(input.path)] : undefined,
    doomed: approved.flatMap((effect) => (effect.kind === "write" || effect.kind === "delete" ? [effect.path] : [])),
  };
}
