export { type Attempt, runAttempt } from "./attempt.ts";
export { BaseTrials } from "./base-trials.ts";
export { nameTasks, ownBranches } from "./card.ts";
export { claimCard, hasLease, LEASE_MS } from "./claim.ts";
export { PLAIN_ROLE } from "./envelope.ts";
export { type Finding, obstacleIn } from "./finding.ts";
export {
  type Assignment,
  type Attendant,
  type Conductor,
  describeGround,
  type Order,
  personOf,
  surveyGround,
} from "./order.ts";
export type { Watcher } from "./progress.ts";
export { describeFinding, describeProgress } from "./report.ts";
export { confirmUncontained } from "./uncontained.ts";
export { verifyWorkspace } from "./verify-workspace.ts";
export { attemptFolder, newId, Workbench } from "./workbench.ts";
