export { addRules, type Change, importRules, listPermissions, type Permissions, revoke } from "./permissions.ts";
export { describeRule } from "./rules-file.ts";
