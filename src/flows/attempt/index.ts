export { type Attempt, runAttempt } from "./attempt.ts";
export type { Finding } from "./finding.ts";
export { describeGround, draftOrder, surveyGround } from "./order.ts";
export type { Watcher } from "./progress.ts";
export { describeFinding, describeProgress } from "./report.ts";
export { verifyWorkspace } from "./verify-workspace.ts";
