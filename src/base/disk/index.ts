export { Pace } from "./pace.ts";
export { inFolder, mkdirPinned, openPinned, readPinned, writePinned } from "./pinned.ts";
export { fromRaw, onDisk, openDirect, type RawPath, toRaw } from "./raw-paths.ts";
export { isSettled } from "./stamps.ts";
export { Watch } from "./watch.ts";
