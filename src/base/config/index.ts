import { lstatSync, statSync } from "node:fs";
import { join } from "node:path";
import { BelayError, readText, stateFolder } from "../system/index.ts";
import { MAX_LENGTH, parseSettings, TOO_LARGE } from "./parse.ts";
import { type ProjectConfig, projectSchema, type UserConfig, userSchema } from "./schema.ts";

export * as fields from "./fields/index.ts";
export { hostKey } from "./fields/index.ts";
export { parseSettings } from "./parse.ts";
export type { Rule } from "./rules.ts";
export { projectSchema, userSchema };

export const PROJECT_CONFIG = ".pi/belay.json";

export type Config = UserConfig;

export function userConfigFile(): string {
  return join(stateFolder(), "config.json");
}

/** The user's config, tightened by that of each project. A bad file throws, so it never means a weaker policy. */
export function loadConfig(...projects: string[]): Config {
  const user = parseSettings(userConfigFile(), readSettings(userConfigFile()) ?? "{}", userSchema);
  const tighter = projects.map((project) => {
    const file = join(project, PROJECT_CONFIG);
    return parseProjectConfig(file, readSettings(file));
  });
  const lowest = (name: keyof Config["limits"]): number | undefined =>
    [user, ...tighter].flatMap(({ limits }) => limits[name] ?? []).sort((a, b) => a - b)[0];
  return {
    ...user,
    limits: { maxTurns: lowest("maxTurns"), maxTime: lowest("maxTime"), maxSilence: lowest("maxSilence") },
    profile: tighter.some((project) => project.profile === "strict") ? "strict" : user.profile,
    rules: [...user.rules, ...tighter.flatMap((project) => project.rules)],
  };
}

export function parseProjectConfig(file: string, text: string | undefined): ProjectConfig {
  return parseSettings(file, text ?? "{}", projectSchema);
}

/** A repository can make its config a link to a device or a pipe, which would never finish being read. */
function readSettings(file: string): string | undefined {
  if (!lstatSync(file, { throwIfNoEntry: false })) return undefined;
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new BelayError(`${file} is a link that leads nowhere.`, "Mend the link, or remove it.");
  if (!stats.isFile()) throw new BelayError(`${file} is not a file.`, "Remove it, or make it a JSON file.");
  if (stats.size > MAX_LENGTH) throw new BelayError(`${file}: ${TOO_LARGE}`);
  return readText(file);
}
