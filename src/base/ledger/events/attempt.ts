import type { Rule } from "../../config/index.ts";
import type { PlacesOptions } from "../../places/index.ts";
import type { ProcessMark } from "../../system/index.ts";

export interface Limits {
  maxTurns: number;
  maxTimeMs: number;
  maxSilenceMs: number;
  maxCostUsd: number;
}

/** All that one worker is allowed to do. One session can spend it. */
export interface Envelope {
  journey: string;
  attempt: string;
  /** Counts the attempt's workers from 1. Only the newest one's envelope holds. */
  worker: number;
  card: string;
  cardDigest: string;
  /** The file that holds the card, and its digest when the card was last seen there. Null for a plain task. */
  board: { file: string; digest: string } | null;
  repository: string;
  base: string;
  branch: string;
  /** In words, where the worker must stop. */
  stop: string | null;
  role: string;
  /** The roles that it may ask for. */
  cast: string[];
  /** It takes over from another, and may change nothing until it has said what remains. */
  isReplacement: boolean;
  scope: string[];
  setup: string[];
  checks: string[];
  limits: Limits;
  expires: number;
  /** The worker's clone and folders, and what it may and may not see beside them. */
  places: PlacesOptions;
  /** For its commands only. They name folders that it can write, so Pi itself must not have them. */
  variables?: Record<string, string>;
  /** The person's standing constraints, which the worker shows to its model. */
  constraints: string[];
  /** The keys of effects that the person allowed ahead. */
  grants?: string[];
  /** More hosts that its commands may reach. */
  hosts?: string[];
  /** It can only tighten the config's. */
  profile?: "default" | "strict";
  /** A coordinator's rules, which also only tighten the config's. */
  rules?: Rule[];
  /** Its questions become dialogs, which the runner passes to the person. */
  attended?: boolean;
  /** Its commands run on the host, with no sandbox. */
  uncontained?: boolean;
  /** Its tools run in a VM. */
  vm?: { loopback: boolean };
}

/** Something that a worker was refused, and that a person could allow for a retry. */
export interface Grantable {
  kind: "effect" | "host";
  key: string;
  description: string;
}

export interface AttemptEvents {
  "card.claimed": { card: string; attempt: string; task: string; journey: string; process: ProcessMark };
  /** The ids that plain tasks were given. */
  "cards.named": { cards: string[] };
  "card.released": { card: string; attempt: string };
  "envelope.issued": Envelope & { digest: string };
  "envelope.spent": { session: string; worker: number };
  "envelope.revoked": { reason: string };
  /** The checks did not run on the base again: this stream's events say how they fared. */
  "base.reused": { stream: string };
  "worker.started": { session: string; model: string; role: string; process: ProcessMark };
  /** From here on the clone holds the work, also that of the attempt that this one comes `after`. */
  "task.sent": { after?: string };
  "worker.replaced": { cause: string };
  /** What a replacement says is left. `tree` is the work as it found it. */
  "gap.stated": { remaining: string[]; tree: string };
  /** In a worker's session, beside `call.refused`. */
  "grant.wanted": { call: string; wanted: Grantable[] };
  /** The receipt's summary. It counts once `receipt.issued` follows. */
  "attempt.finished": { verdict: string };
  "worker.stopped": { round: number; cause: string; turns: number; costUsd: number };
  "command.finished": { on: string; commit: string; command: string; exitCode: number; ms: number; output: string };
  "branch.created": { branch: string; commit: string };
}
