export { formatAnswer, isRecorded } from "./answer.ts";
export { collectGarbage, describePurge } from "./gc.ts";
export { graphOf } from "./graph.ts";
export { why } from "./why.ts";
