export { belayArguments, findPi } from "./pi-program.ts";
export { type Activity, type Stop, Worker } from "./worker.ts";
