export { gitLoginMask } from "./home.ts";
export type { Job } from "./jobs.ts";
export { configuredRegistries, type Network, openNetwork, remoteHosts } from "./network/index.ts";
export { explainRefusals, type ProjectAccess } from "./obstacles.ts";
export { type AddedRemotes, type KnownSecrets, personsRemotes, type SettingChange } from "./protection/index.ts";
export { proveSandbox, runContained } from "./sandbox.ts";
export { createShell, type Shell, type ShellOptions } from "./shell.ts";
