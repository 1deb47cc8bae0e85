import type { Effect, Step } from "../effects/index.ts";

export type Verdict = "allow" | "hold" | "ask" | "deny";

export interface Objection {
  verdict: Exclude<Verdict, "allow">;
  rule: string;
  reason: string;
  advice: string;
  effect: Effect;
  /** Absolute paths, or names such as stashes, that would be lost. */
  atRisk: string[];
  /** Names the effect and its target, whatever the wording. Grants and sticky refusals use it. */
  key: string;
  /** False where "always" would be meaningless or unsafe, such as for an unresolved target. */
  grantable: boolean;
}

export interface Judgement {
  verdict: Verdict;
  rule: string;
  reason: string;
  /** Absent for a call that was not judged. */
  steps?: Step[];
  effects: Effect[];
  /** Strictest first. */
  objections: Objection[];
  /** Effects that a user's rule or a grant let through. */
  lifted: Effect[];
  /** Known to change nothing, so no checkpoint is needed. */
  readOnly: boolean;
}

/** What the state of the workspace says about a call's effects. */
export interface Facts {
  /** For each effect that would destroy something that exists nowhere else, what that is. */
  losses: ReadonlyMap<Effect, string[]>;
  /** The dotenv files that it reads which hold the person's secrets. */
  secrets: ReadonlySet<string>;
  /** The board's file, once that is in use. */
  board?: string;
}
