import { attemptStream } from "../../base/envelope/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { isAlive } from "../../base/system/index.ts";
import type { AttemptRecord } from "./attempt-record.ts";
import { type CardRecord, type JourneyRecord, listJourneys, readJourney, stateOf } from "./record.ts";

/** A claimed card, and how its worker is doing. */
export interface LiveClaim {
  card: string;
  title: string;
  journey: string;
  attempt: string;
  role: string;
  since: number;
  costUsd: number;
  /** `preparing`: no worker has the task yet. `waiting`: for the provider. `quiet`: nothing recorded for longer than its limit. */
  liveness: "preparing" | "working" | "verifying" | "waiting" | "quiet" | "gone";
  model: string | null;
  pid: number | null;
  /** When the attempt or its worker last recorded anything. */
  lastSeen: number;
  /** Its newest tool call. */
  doing: string;
}

export function runningJourneys(ledger: Ledger, root: string): JourneyRecord[] {
  return listJourneys(ledger, root)
    .filter((id) => stateOf(ledger, id) === "running")
    .map((id) => readJourney(ledger, id));
}

export function liveClaims(ledger: Ledger, root: string): LiveClaim[] {
  return runningJourneys(ledger, root).flatMap((journey) =>
    journey.cards.flatMap((card) => {
      const attempt = card.attempts.at(-1);
      return card.state === "running" && attempt ? [describeClaim(ledger, journey, card, attempt)] : [];
    }),
  );
}

function describeClaim(ledger: Ledger, journey: JourneyRecord, card: CardRecord, record: AttemptRecord): LiveClaim {
  const { attempt, started, costUsd, sessions } = record;
  const stream = attemptStream(attempt);
  const worker = ledger.last(stream, "worker.started")?.payload;
  const remote = ledger.last(stream, "worker.heard")?.payload;
  const lastSeen = Math.max(started, ...[stream, ...sessions].map((each) => ledger.lastWritten(each)));
  const call = worker && ledger.last(worker.session, "call.judged")?.payload;
  const asked = (worker && ledger.last(worker.session, "request.started")?.time) ?? 0;
  const isVerifying = (ledger.last(stream, "worker.stopped")?.time ?? 0) > asked;
  const resumes = Math.max(0, ...journey.pauses.map(({ until }) => until));
  const liveness = (): LiveClaim["liveness"] => {
    if (!worker) return remote ? "working" : "preparing";
    if (!isAlive(worker.process)) return "gone";
    if (!ledger.last(stream, "task.sent")) return "preparing";
    if (isVerifying) return "verifying";
    if (resumes > Date.now()) return "waiting";
    return Date.now() - Math.max(lastSeen, resumes) > journey.policy.limits.maxSilenceMs ? "quiet" : "working";
  };
  return {
    ...{ card: card.id, title: card.title, journey: journey.id, attempt, role: card.role, since: started, costUsd },
    liveness: liveness(),
    model: worker?.model ?? (remote?.model || null),
    pid: worker?.process.pid ?? null,
    lastSeen,
    doing: call ? `${call.tool} ${call.summary}` : (remote?.doing ?? ""),
  };
}
