export { describeCollation, describeStart, describeTrusted, describeWorkers } from "./describe.ts";
export type { Desk } from "./desk.ts";
export type { Models, StartRequest } from "./plan.ts";
export { Post } from "./post.ts";
export { type Collation, promptWorker, readWorker, waitForWorker } from "./prompt.ts";
export { findWorker, listWorkers } from "./roster.ts";
export { startWorker } from "./start.ts";
export { trustRepositories, untrustRepository } from "./trust.ts";
