export { decide } from "./decide.ts";
export { isWritable } from "./default.ts";
export { describeEffect } from "./describe.ts";
export type { Facts, Judgement, Objection, Verdict } from "./judgement.ts";
