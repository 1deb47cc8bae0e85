export { resolveCall } from "../../base/effects/index.ts";
export { createGuard, type Guard, type GuardOptions, refusalText } from "./guard.ts";
