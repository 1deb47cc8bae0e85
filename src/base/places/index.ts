import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { agentFolder, isInside, pathFolders, readText, realPath, stateFolder, workFolder } from "../system/index.ts";
import * as known from "./known.ts";

export { isCacheFolder } from "./caches.ts";
export { matchesHost } from "./hosts.ts";
export { GIT_SETTINGS } from "./known.ts";

/** What a path is to the policy. The guard's verdicts and the sandbox's mounts are both made from these. */
export type Zone =
  | "workspace"
  /** The session's own temporary folder and package caches. */
  | "temporary"
  /** Readable, and outside the workspace. */
  | "outside"
  /** Readable only with the person's leave: the home folder's dot-entries, and a worker's original checkout. */
  | "private"
  | "credential"
  /** Belay's own state. */
  | "state";

export interface Places {
  workspace: string;
  home: string;
  /** Pi's agent folder. */
  agent: string;
  /** The folder on the host that a contained command sees as /tmp. */
  temporary: string;
  cache: string;
  /** The workspace's git folders, which lie outside it in a linked worktree or a submodule. */
  gitFolders: string[];
  /** What Pi sends the model to read, such as its docs and the loaded skills. */
  readable: string[];
  /** Folders and files with a zone of their own. The deepest one that holds a path decides. */
  areas: ReadonlyMap<string, Zone>;
}

export interface PlacesOptions extends Pick<Places, "workspace" | "temporary" | "cache"> {
  /** More to keep readable, such as Pi's docs and the loaded skills. */
  readable?: readonly string[];
  /** More to keep private. */
  hidden?: readonly string[];
}

export const SHARED_TEMPORARY = "/tmp";

/** In a folder of skills, the one place where the agent may write. Pi loads nothing from it. */
const SKILL_DRAFTS = ".drafts";

export function describePlaces({ workspace, temporary, cache, readable = [], hidden = [] }: PlacesOptions): Places {
  const home = realPath(homedir());
  const agent = agentFolder();
  const areas = new Map<string, Zone>([["/", "outside"]]);
  const mark = (zone: Zone, paths: readonly string[], under = "/"): void => {
    for (const path of paths.map((name) => resolve(under, name))) {
      areas.set(path, zone);
      if (existsSync(path)) areas.set(realPath(path), zone);
    }
  };
  const gitFolders = gitFoldersOf(workspace);
  const installs = installFolders(home, hidden).filter((folder) => !isInside(folder, workspace));

  mark("outside", [home, ...installs, ...readable.filter((path) => !isInside(path, workspace))]);
  mark("outside", known.HOME_READABLE, home);
  mark("outside", known.AGENT_READABLE, agent);
  mark("private", [agent, ...hidden]);
  mark("workspace", [workspace, ...gitFolders]);
  mark("temporary", [temporary, cache]);
  // Not through `mark`, which follows links: a repository could make one that leads anywhere.
  for (const folder of [realPath(join(agent, "skills")), join(workspace, ".pi/skills")])
    areas.set(join(folder, SKILL_DRAFTS), "temporary");
  mark("credential", known.SYSTEM_CREDENTIALS);
  mark("credential", known.HOME_CREDENTIALS, home);
  mark("credential", known.AGENT_CREDENTIALS, agent);
  mark("state", [stateFolder(), workFolder()]);
  return {
    workspace,
    home,
    agent,
    temporary,
    cache,
    gitFolders,
    readable: readable.map((path) => realPath(path)),
    areas,
  };
}

/** The zone of an absolute path whose links have been followed. */
export function zoneOf({ areas, home }: Places, path: string): Zone {
  for (let folder = path; ; folder = dirname(folder)) {
    const zone = areas.get(folder);
    if (zone) return zone;
    if (dirname(folder) === home && basename(folder).startsWith(".")) return "private";
  }
}

/**
 * Where a path that the agent names lies on the host. Its /tmp is the session's own folder, apart from areas that
 * really are under the host's /tmp, such as a workspace there.
 */
export function hostPath({ areas, temporary }: Places, path: string): string {
  if (!isInside(path, SHARED_TEMPORARY)) return path;
  for (let folder = path; folder !== "/"; folder = dirname(folder)) {
    if (areas.has(folder)) return path;
  }
  return temporary + path.slice(SHARED_TEMPORARY.length);
}

const ENV_TEMPLATES = ["example", "sample", "template", "dist", "defaults", "schema"];

/** `isEnvFile` as the lines of a .gitignore file. */
export const ENV_FILE_PATTERNS = [".env", ".env.*", ...ENV_TEMPLATES.map((ending) => `!.env*.${ending}`)];

/** Whether a file's name is that of a dotenv file, and not of a template for one. Tracked ones hold no secret. */
export function isEnvFile(path: string): boolean {
  const name = basename(path);
  return /^\.env(\.|$)/.test(name) && !ENV_TEMPLATES.some((ending) => name.endsWith(`.${ending}`));
}

/** Whether a path, at any depth, holds an agent's settings or tells git what to run. The agent never changes these. */
export function isSetting(places: Places, path: string): boolean {
  const { workspace, agent } = places;
  if (zoneOf(places, path) === "temporary") return false;
  if (settingsOf(places).some((setting) => isInside(path, setting))) return true;
  // The workspace itself may lie in an agent's folder, as a worker's clone does.
  const own = isInside(path, workspace) && !isInside(agent, workspace);
  if (!own && isInside(path, agent)) return true;
  const names = (own ? path.slice(workspace.length) : path).split("/");
  const inGit = names.includes(".git") ? names.slice(names.indexOf(".git")) : [];
  if (!inGit.includes("refs") && inGit.some((name) => known.GIT_SETTINGS.includes(name))) return true;
  return isAgentSetting(names.join("/"));
}

/** For a path relative to a workspace. */
export function isAgentSetting(path: string): boolean {
  return path.split("/").some((name) => known.AGENT_SETTINGS.includes(name));
}

/** The settings at the top of the workspace and of its git folders. They need not exist. */
export function settingsOf({ workspace, gitFolders }: Places): string[] {
  const settings = [...known.AGENT_SETTINGS, ...known.HOOK_FOLDERS].map(
    (name) => `${workspace === "/" ? "" : workspace}/${name}`,
  );
  for (const folder of gitFolders) for (const name of known.GIT_SETTINGS) settings.push(`${folder}/${name}`);
  return settings;
}

/** The git folder, and the common one that a linked worktree shares. */
function gitFoldersOf(workspace: string): string[] {
  const entry = join(workspace, ".git");
  if (existsSync(join(entry, "HEAD"))) return [realPath(entry)];
  const pointer = existsSync(join(entry, "/")) ? undefined : readText(entry)?.match(/^gitdir: (.+)/)?.[1];
  if (!pointer) return [];
  const folder = realPath(resolve(workspace, pointer));
  // The agent can write this pointer where there was no repository, so it counts only if the folder points back.
  const back = readText(join(folder, "gitdir"))?.trim();
  const worktree = readText(join(folder, "config"))?.match(/^\s*worktree = (.+)/m)?.[1];
  if (worktree && realPath(resolve(folder, worktree)) === workspace) return [folder];
  if (!back || realPath(resolve(folder, back)) !== entry || basename(dirname(folder)) !== "worktrees") return [];
  return [folder, dirname(dirname(folder))];
}

/** Where the programs on PATH are installed, so that a toolchain in an unusual place still works when contained. */
function installFolders(home: string, hidden: readonly string[]): string[] {
  const folders = pathFolders().filter(
    (folder) => !hidden.some((path) => isInside(folder, path) || isInside(realPath(folder), path)),
  );
  const isShared = (folder: string): boolean =>
    [SHARED_TEMPORARY, home, join(home, ".local"), agentFolder()].some((shared) => isInside(shared, folder));
  return [dirname(process.execPath), ...folders]
    .map((folder) => {
      // A prefix with lib/ beside bin/ is an installation. Any other folder beside a bin/ may be somebody's data.
      const prefix = dirname(folder);
      return existsSync(join(prefix, "lib")) && !isShared(prefix) ? prefix : folder;
    })
    .filter((folder) => !isShared(folder));
}
