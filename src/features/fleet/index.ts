export { HEARTBEATS_PER_TIMEOUT, serveQueue, type Task } from "./intake.ts";
export { type Ending, Queue } from "./queue.ts";
export { type Server, takeApiKey } from "./server.ts";
export { fits, openSigned, sign } from "./signed.ts";
