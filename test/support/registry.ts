import { execFileSync } from "node:child_process";

export const npmSetting = (name) =>
  execFileSync("npm", ["config", "get", name], { cwd: "/", encoding: "utf8", stdio: "pipe" }).trim();

/** This machine's way to its registry, for a made-up home folder. */
export const REGISTRY_ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /_proxy$|CERT/i.test(name))),
  npm_config_userconfig: npmSetting("userconfig"),
  npm_config_cache: npmSetting("cache"),
  npm_config_prefer_offline: "true",
};
