import { existsSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { BelayError } from "./errors.ts";

const MAX_LINKS = 40;

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function isInside(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/" || folder === "/");
}

export function expandHome(path: string, home: string = homedir()): string {
  return path === "~" || path.startsWith("~/") ? home + path.slice(1) : path;
}

/** Where an absolute path leads once links are followed, also when its end, or a link's target, does not exist yet. */
export function realPath(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  if (links > MAX_LINKS) throw new BelayError(`${path} leads through a loop of links.`);
  const parent = realPath(dirname(path), links);
  const entry = join(parent, basename(path));
  const target = linkTarget(entry);
  if (target === undefined) return entry;
  return realPath(isAbsolute(target) ? target : `${parent}/${target}`, links + 1);
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** The nearest folder, from `start` up, that holds `name`. */
export function findUp(start: string, name: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, name))) return folder;
    if (folder === "/") return undefined;
  }
}

/** The git work tree that holds `cwd`, or `cwd` itself where there is none. */
export function workspaceOf(cwd: string): string {
  const folder = realPath(resolve(cwd));
  return findUp(folder, ".git") ?? folder;
}

/** The folder of the `pi-belay` package that is running. */
export function packageRoot(): string {
  return findUp(import.meta.dirname, "extension.ts") ?? dirname(import.meta.dirname);
}

/** The words that start this very Belay. */
export function belayCommand(...args: string[]): [string, ...string[]] {
  return [process.execPath, join(packageRoot(), "bin/belay.js"), ...args];
}

export function belayVersion(): string {
  return JSON.parse(readFileSync(join(packageRoot(), "package.json"), "utf8")).version;
}

let lastAgentFolder = { named: "", real: "" };

/** Pi's agent folder, found as Pi finds it. Each call of a tool asks for it several times. */
export function agentFolder(): string {
  const named = resolve(expandHome(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"));
  if (named !== lastAgentFolder.named) lastAgentFolder = { named, real: realPath(named) };
  return lastAgentFolder.real;
}

/** Belay's state: the ledger, the key, receipts and the user's config. No tool can reach it. */
export function stateFolder(): string {
  return join(agentFolder(), "belay");
}

/** Clones and package caches. They are kept apart from the state because contained commands write to them. */
export function workFolder(): string {
  return join(agentFolder(), "belay-work");
}

/** Where what a command made without leave is kept, under its full path, in case that it was wanted. */
export function setAsideFolder(): string {
  return join(stateFolder(), "set-aside", new Date().toISOString().slice(0, 19).replaceAll(":", ""));
}
