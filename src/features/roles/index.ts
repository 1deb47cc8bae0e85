// A part learns the active role with `activeRole(ctx.sessionManager.getBranch())`.
// A tool that is registered with `defaultActive: false` is switched on for the roles that name it, and for no others.
// A role that cannot work without a package says `requires: pi-web-access`, and is refused with the install command.
export { activeRole, PI_AGENTS_ENTRY, ROLE_ENTRY, type RoleMark, roleMarkOf } from "./activity.ts";
export {
  type Catalogue,
  describeUntrusted,
  findRole,
  isTrustedFolder,
  loadRoles,
  type Project,
  readRole,
  roleFolder,
  troublesOf,
} from "./load.ts";
export { findModel, modelName } from "./model.ts";
export { type ParsedRole, parseRole } from "./parse.ts";
export {
  delegatesTo,
  describeProblem,
  ORIGINS,
  type Origin,
  type Role,
  type ThinkingLevel,
} from "./role.ts";
export { allowsTool, DELEGATE_TOOL, missingTools, toolsOf } from "./tools.ts";
