export { changedBy, changedSince } from "./changed.ts";
export { type Checkpoints, createCheckpoints } from "./checkpoints.ts";
export { workspaceWithCheckpoints } from "./history.ts";
export { formatListed, listCheckpoints } from "./list.ts";
export { formatResult, NO_CHECKPOINTS, noteForModel } from "./messages.ts";
export type { OwnWork, Period } from "./own-work.ts";
export { previewUndo, undo } from "./undo.ts";
