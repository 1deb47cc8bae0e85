export { canonicalJson, digestOf, sha256 } from "./digest.ts";
export { forgetVariables, personsEnvironment, withholdVariables } from "./environment.ts";
export { BelayError, errorCode, explain } from "./errors.ts";
export { readText, removeTree, writeDurably } from "./files.ts";
export { linesOf } from "./lines.ts";
export { isAlive, markOf, type ProcessMark } from "./liveness.ts";
export {
  agentFolder,
  belayCommand,
  belayVersion,
  expandHome,
  findUp,
  isInside,
  packageRoot,
  realPath,
  setAsideFolder,
  stateFolder,
  workFolder,
  workspaceOf,
} from "./paths.ts";
export { type Command, killGroup, type Outcome, type Run, run } from "./process.ts";
export { findProgram, pathFolders, trustedFolders } from "./programs.ts";
export { oneAtATime, pause, until } from "./waiting.ts";
