import type { ProcessMark } from "../../system/index.ts";
import type { Limits } from "./attempt.ts";

/** A role that may work, and its model. Without a model, it is Pi's default when the journey starts. */
export interface CastMember {
  role: string;
  model?: string;
  thinking?: string;
}

/** What a person lets Belay dispatch. */
export interface Policy {
  cast: CastMember[];
  repositories: string[];
  placement: string;
  concurrency: number;
  maxRisk: "low" | "medium" | "high";
  profile: "default" | "strict";
  hosts: string[];
  /** For each card. */
  limits: Limits;
  repairs: number;
  replacements: number;
  /** For a whole journey. */
  maxCostUsd: number;
  maxTimeMs: number;
  maxSteps: number;
  expires: number;
}

export type Mode = "attended" | "autonomous";

export interface QueuedCard {
  id: string;
  title: string;
  /** Of the card as the person approved it. */
  digest: string;
  role: string;
  after: string[];
}

export interface JourneyEvents {
  /** In a checkout's dispatch stream. */
  "journey.listed": { journey: string };
  "policy.set": Policy;
  "policy.revoked": Record<string, never>;

  "journey.started": {
    repository: string;
    base: string;
    source: "board" | "tasks";
    cards: QueuedCard[];
    isRetry?: boolean;
    /** Of the file that holds the tasks and commands, unmasked. */
    itineraryDigest: string;
  };
  /** A process takes the journey on: at its start, when it is detached, and when it is resumed. */
  "runner.started": { process: ProcessMark; policy: Policy; mode: Mode; step: boolean; standing: boolean };
  /** The machine or the terminal is going down. What that stops is not finished, and a later runner takes it over. */
  "runner.interrupted": { reason: string };
  /** The runner's claims hold for another lease. */
  "lease.renewed": Record<string, never>;
  "step.started": { card: string; attempt: string; base: string };
  /** The card gets no attempt, or its attempt ended with no receipt. */
  "card.held": { card: string; reason: string };
  "role.refused": { card: string; role: string };
  "queue.paused": { until: number; reason: string };
  /** Of one card, or with null of the journey. */
  "stop.requested": { card: string | null; reason: string };
  "journey.ended": { state: "finished" | "stopped" | "limit" | "error"; reason: string };
}
