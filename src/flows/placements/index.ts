export { type Countdown, startCountdown } from "./countdown.ts";
export { belayArguments, findPi } from "./pi-program.ts";
export { loadPlacement, type Placement, type Venue } from "./placement.ts";
export type { Dialog } from "./rpc.ts";
export type { Stop } from "./stops.ts";
export { type Activity, type Meter, Worker } from "./worker.ts";
