export type { CommitNotes } from "./code/commits.ts";
export { describeApplied, describeReview } from "./describe.ts";
export { type Reach, readSource } from "./files.ts";
export type { Review } from "./finding.ts";
export type { PlanRequest, PlanReview } from "./plan/plan.ts";
export type { Applied } from "./prose/apply.ts";
export { MODES, type Mode } from "./prose/modes.ts";
export type { ProseFinding, ProseReview } from "./prose/prose.ts";
export { toSarif } from "./sarif.ts";
export type { ScanFinding } from "./scan/findings.ts";
export type { Scan } from "./scan/scan.ts";

/** Each review loads its own libraries, and only when it is used. */
function lazy<Args extends unknown[], Result>(
  load: () => Promise<(...args: Args) => Promise<Result>>,
): (...args: Args) => Promise<Result> {
  return async (...args) => (await load())(...args);
}

export const scanPaths = lazy(async () => (await import("./scan/scan.ts")).scanPaths);
export const scanTexts = lazy(async () => (await import("./scan/scan.ts")).scanTexts);
export const scanInstalled = lazy(async () => (await import("./scan/installed.ts")).scanInstalled);
export const reviewProse = lazy(async () => (await import("./prose/prose.ts")).reviewProse);
export const applyProse = lazy(async () => (await import("./prose/apply.ts")).applyProse);
export const reviewPlan = lazy(async () => (await import("./plan/plan.ts")).reviewPlan);
export const reviewCode = lazy(async () => (await import("./code/code.ts")).reviewCode);
export const noteCommits = lazy(async () => (await import("./code/commits.ts")).noteCommits);
