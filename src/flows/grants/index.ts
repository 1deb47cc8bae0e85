export { addRules, type Change, importRules, listPermissions, revoke } from "./permissions.ts";
export { describeRule } from "./rules-file.ts";
