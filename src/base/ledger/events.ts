import type { PlacesOptions } from "../places/index.ts";

/** One event, named so that no other can pass for it. */
export interface Citation {
  stream: string;
  seq: number;
  hash: string;
}

export interface Limits {
  maxTurns: number;
  maxTimeMs: number;
  maxSilenceMs: number;
  maxCostUsd: number;
}

/** All that one attempt is allowed to do. One worker's session can spend it. */
export interface Envelope {
  attempt: string;
  card: string;
  cardDigest: string;
  repository: string;
  base: string;
  scope: string[];
  setup: string[];
  checks: string[];
  limits: Limits;
  expires: number;
  /** The worker's clone and folders, and what it may and may not see beside them. */
  places: PlacesOptions;
}

/** Every type of event, with its payload. docs/formats.md describes the streams that hold them. */
export interface Events {
  "session.started": { cwd: string; mode: string; file: string | null; attempt: string | null };
  "limit.reached": { reason: string };
  "session.ended": { reason: string };
  /** Lines of Pi's session file from `line` on, as id and digest. `end` is the byte offset after the last. */
  "entries.cited": { file: string; line: number; end: number; entries: [id: string, digest: string][] };
  "request.started": { purpose: "turn" | "compaction" | "summary"; model: string; leaf: string | null };
  "request.finished": { stopReason: string; tokens: number; costUsd: number; error?: string };
  "call.judged": {
    call: string;
    parent?: string;
    tool: string;
    summary: string;
    inputDigest: string;
    verdict: string;
    rule: string;
    reason: string;
  };
  "call.refused": { call: string; tool: string; reason: string };
  "call.started": { call: string; checkpoint?: string };
  "call.finished": { call: string; failed: boolean; ms: number; resultDigest: string };
  "approval.answered": {
    question: string;
    digest: string;
    outcome: "approved" | "declined" | "unanswered" | "drifted";
    by: "dialog" | "terminal" | "flag" | "nobody";
    choice?: string;
    note?: string;
  };
  "checkpoint.taken": { checkpoint: string; workspace: string; label: string };
  "undo.applied": { checkpoint: string; undoneBy: string; workspace: string; files: number };
  /** `key` is the digest of the name of an effect and its target. */
  "grant.added": { id: string; key: string; project: string; rule: string; description: string };
  "grant.revoked": { id: string };
  "card.claimed": { card: string; attempt: string; task: string };
  "card.released": { card: string; attempt: string };
  "envelope.issued": Envelope & { digest: string };
  "envelope.spent": { session: string };
  "worker.stopped": { round: number; cause: string; turns: number; costUsd: number };
  "command.finished": { on: string; commit: string; command: string; exitCode: number; ms: number; output: string };
  "branch.created": { branch: string; commit: string };
  "receipt.issued": { id: string; verdict: string; digest: string };
  /** In the host's stream: the head of another stream, signed. */
  "stream.sealed": Citation & { signature: string };
  /** In the host's stream: its own signed head was missing when it was next written. */
  "tail.lost": { detail: string };
}

export type EventType = keyof Events;

export type Draft<T extends EventType = EventType> = { [K in T]: { type: K; payload: Events[K] } }[T];

export type Event<T extends EventType = EventType> = Draft<T> & Citation & { time: number };
