import type { admitCall as admit } from "./call.ts";

export type { CallRequest, Permit } from "./call.ts";
export { attendedFolders } from "./folders.ts";
export { Session } from "./session.ts";
export { summarise } from "./summary.ts";

/** The tool-call path. It brings in the guard, so it loads with the first call and not at start-up. */
export const admitCall: typeof admit = async (...args) => (await import("./call.ts")).admitCall(...args);
