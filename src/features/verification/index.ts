export { type Plan, planVerification, type Wishes } from "./plan.ts";
export { copyVenv, type Python, pythonOf, pythonVariables } from "./python.ts";
export { REPORTER } from "./results.ts";
export { outsideScope } from "./scope.ts";
export { openSetupCache } from "./setup-cache.ts";
export { type Checkout, type CommandResult, runSetup, type Trial } from "./trial.ts";
export { exited } from "./verdict.ts";
export {
  type BaseTrial,
  type Bench,
  fileChange,
  type Stage,
  tryBase,
  type Verification,
  verifyCommit,
} from "./verify.ts";
