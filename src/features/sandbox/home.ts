import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { entryAt } from "../../base/effects/index.ts";
import { type Places, zoneOf } from "../../base/places/index.ts";
import { expandHome, realPath } from "../../base/system/index.ts";
import { type Access, type Overrides, standIn } from "./access.ts";
import { secretsInConfig, withoutSecrets } from "./git-secrets.ts";
import { mask, secretsAmong } from "./redaction.ts";
import { readSettings } from "./settings-file.ts";

/** What of the home folder's own arrangement a command needs, if tools are to act as they do for the person. */
export interface HomeView {
  overrides: Overrides;
  variables: NodeJS.ProcessEnv;
}

/** Where tools leave telemetry and logs, and fail if they cannot. */
const SCRATCH_FOLDERS = [".config", ".cache", ".local/share", ".local/state"];

/** Browsers that the person has installed for tests. Their tools would look in the private cache. */
const BROWSERS = { PLAYWRIGHT_BROWSERS_PATH: ".cache/ms-playwright", CYPRESS_CACHE_FOLDER: ".cache/Cypress" };

const NAMING_SECTION = /^[ \t]*\[(include|core|commit|init)\w*[\s\]].*(\r?\n(?![ \t]*\[).*)*/gim;
const GIT_PATH =
  /^\s*(?:\[.*?\])?\s*(path|excludesfile|attributesfile|hookspath|template|templatedir)\s*=\s*(?:"(.*)"|([^#;\n]*))/gim;

export function homeView(places: Places, env: NodeJS.ProcessEnv): HomeView {
  const inHome = (name: string): string => join(places.home, name);
  const browsers = Object.entries(BROWSERS).flatMap(([name, folder]) =>
    !env[name] && existsSync(inHome(folder)) ? [[name, inHome(folder)]] : [],
  );
  const git = gitFiles(places).files;
  // macOS cannot mount one thing in the place of another.
  if (process.platform === "darwin")
    return { overrides: git.map(([path]) => [path, "read"]), variables: Object.fromEntries(browsers) };

  const scratch = SCRATCH_FOLDERS.map(inHome).filter((folder) => zoneOf(places, folder) === "private");
  const pnpm = pnpmStore(places, env);
  return {
    overrides: [...scratch.map((folder) => [folder, "scratch"] as const), ...git, ...pnpm.overrides],
    variables: { ...Object.fromEntries(browsers), ...pnpm.variables },
  };
}

/** Makes git ignore these patterns in every repository, beside those that the person has it ignore everywhere. */
export function ignoreEverywhere(places: Places, patterns: readonly string[]): HomeView {
  if (patterns.length === 0) return { overrides: [], variables: {} };
  const own = gitFiles(places).excludes;
  const file = standIn([isPersons(places, realPath(own)) ? readSettings(own) : "", ...patterns, ""].join("\n"));
  return {
    overrides: [[file, "read"]],
    variables: { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.excludesFile", GIT_CONFIG_VALUE_0: file },
  };
}

/** pnpm refuses to change a `node_modules` that came from a store at another path, so the private one takes that path. */
function pnpmStore(places: Places, env: NodeJS.ProcessEnv): HomeView {
  const store = join(env.PNPM_HOME || join(env.XDG_DATA_HOME || join(places.home, ".local/share"), "pnpm"), "store");
  if (!existsSync(store) || !isPersons(places, realPath(store)))
    return { overrides: [], variables: { pnpm_config_store_dir: places.cache } };
  return {
    overrides: [
      [realPath(store), "cache"],
      // Before version 11 it has only a variable that npm warns about.
      [join(places.home, ".config/pnpm/rc"), { content: `store-dir=${store}\n` }],
    ],
    variables: { pnpm_config_store_dir: store },
  };
}

/** Masks the logins in the person's git config and the workspace's, for Pi's file tools, which read the real files. */
export function gitLoginMask(places: Places): (text: string) => string {
  const own = places.gitFolders.flatMap((folder) => ["config", "config.worktree"].map((name) => join(folder, name)));
  const logins = [...gitFiles(places).configs, ...own].flatMap((file) =>
    existsSync(file) && entryAt(realPath(file))?.isFile() ? secretsInConfig(readSettings(file)) : [],
  );
  const secrets = secretsAmong(logins.map((login) => ["SECRET", login]));
  return (text) => mask(text, secrets);
}

/** The person's own git config without its secrets, and what it names. Without these, commits get another author or skip hooks. */
function gitFiles(places: Places): { files: Overrides; excludes: string; configs: Set<string> } {
  let excludes = join(places.home, ".config/git/ignore");
  const files: [string, Access][] = [];
  const show = (path: string, access: Access): void => {
    const real = realPath(path);
    if (!isPersons(places, real)) return;
    for (const each of new Set([path, real])) if (isPersons(places, each)) files.push([each, access]);
  };
  const configs = new Set([".gitconfig", ".config/git/config"].map((name) => join(places.home, name)));
  for (const config of configs) {
    const real = existsSync(config) && realPath(config);
    if (!real || !entryAt(real)?.isFile() || !isPersons(places, real)) continue;
    const text = readSettings(config);
    const content = withoutSecrets(text);
    show(config, content === text ? "read" : { content });
    for (const [, key = "", quoted, bare = ""] of text.match(NAMING_SECTION)?.join("\n").matchAll(GIT_PATH) ?? []) {
      const path = expandHome(quoted ?? bare.trim(), places.home);
      if (key.toLowerCase() === "excludesfile" && path.startsWith("/")) excludes = path;
      if (key.toLowerCase() === "path") configs.add(resolve(dirname(config), path));
      else if (path.startsWith("/") && existsSync(path)) show(resolve(path), "read");
    }
  }
  return { files, excludes, configs };
}

/** It is no credential, and the agent cannot have written it. */
function isPersons(places: Places, path: string): boolean {
  return path !== places.home && ["outside", "private"].includes(zoneOf(places, path));
}
