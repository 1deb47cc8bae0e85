import type { Person } from "../../base/approval/index.ts";
import type { Call, Effect, Step } from "../../base/effects/index.ts";
import type { Events } from "../../base/ledger/index.ts";
import type { Judgement } from "../../base/policy/index.ts";
import { digestOf, explain } from "../../base/system/index.ts";
import { clip } from "../../base/text/index.ts";
import { holdResult } from "../../features/continuity/index.ts";
import { resolveCall } from "../../features/guard/index.ts";
import { approvedEffects } from "./approved.ts";
import { type Clearance, clearCall } from "./ask.ts";
import { type GitCall, judgeCall } from "./errands.ts";
import type { Session } from "./session.ts";
import { summarise } from "./summary.ts";

/** Pi's file holds the whole input, and the ledger its digest. */
const MAX_SUMMARY_LENGTH = 2000;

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
  const { tool } = asked;
  /** A verdict that nobody will be asked about is recorded with what follows it, which saves a sync. */
  let pending: Events["call.judged"] | undefined;
  const recordVerdict = (): void => pending && session.record("call.judged", pending);
  try {
    const call = resolveCall(session.places, asked);
    const guard = session.uses("guard") ? await session.guard() : undefined;
    const judged = guard ? await judgeCall(guard, call) : UNJUDGED;
    const { verdict, rule, reason } = judged;
    const summary = clip(session.ledger.redact(summarise(call)), MAX_SUMMARY_LENGTH);
    const verdictEvent = { call: id, parent, tool, summary, inputDigest: digestOf(call.input), verdict, rule, reason };
    if (verdict === "allow" && judged.lifted.length === 0 && !asked.commit) pending = verdictEvent;
    else session.record("call.judged", verdictEvent);

    const { judgement, ...how } = guard
      ? await clearCall({ session, guard, person, id, call, signal }, judged)
      : { judgement: judged };
    const approved = approvedEffects(session.places, call, judgement);

    const change = judgement.readOnly
      ? undefined
      : await (await session.checkpoints())?.before(changeOf(call, approved));
    try {
      const start = (): void => {
        recordVerdict();
        session.record("call.started", { call: id, checkpoint: change?.checkpoint });
      };
      // No side effect may outlast the line of Pi's file that asked for it.
      if (judgement.readOnly) session.ledger.transaction(start);
      else session.transcript.cite(start);
      pending = undefined;
    } catch (error) {
      change?.done();
      throw error;
    }
    guard?.starting(judgement);
    const started = performance.now();

    const finish: Permit["finish"] = (result, failed, isCut) => {
      change?.done();
      guard?.ran(judgement, failed, isCut);
      const ms = Math.round(performance.now() - started);
      const { file } = session.transcript;
      if (file && (session.envelope || session.uses("continuity"))) holdResult(session.stream, file, result ?? null);
      session.record("call.finished", { call: id, failed, ms, resultDigest: digestOf(result ?? null) });
    };
    return { call, approved, steps: judgement.steps, finish, ...how };
  } catch (error) {
    recordVerdict();
    session.record("call.refused", { call: id, tool, reason: explain(error) });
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
