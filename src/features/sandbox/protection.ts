import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Places, settingsOf, zoneOf } from "../../base/places/index.ts";
import { errorCode } from "../../base/system/index.ts";
import { coverEnvFiles } from "./env-files.ts";
import type { Access } from "./mounts.ts";

/** What must hold inside a workspace where an agent's commands run. */
export interface Protection {
  /** Called before each command. `isOpen` tells the `.env` files that it may use. */
  overrides(isOpen: (path: string) => boolean): Promise<[string, Access][]>;
  /** Called after each command. Undoes what no mount could prevent. */
  repair(): void;
  release(): void;
}

/** A worker's clone holds none of the person's `.env` files, and no Pi ever trusts its `.pi` folder. */
export function protectWorkspace(places: Places, { attended }: { attended: boolean }): Protection {
  const { workspace, gitFolders } = places;
  const piFolder = join(workspace, ".pi");
  const gitEntry = join(workspace, ".git");
  // This file would send git to another folder for its config and hooks, and a missing file cannot be mounted over.
  const redirects = gitFolders.map((folder) => join(folder, "commondir")).filter((file) => !existsSync(file));
  const made = new Set<string>();
  const envFileCovers = coverEnvFiles(places);

  return {
    async overrides(isOpen) {
      // Only what exists can be mounted read-only.
      for (const folder of [
        ...(attended ? [piFolder] : []),
        ...gitFolders.slice(-1).map((git) => join(git, "hooks")),
      ]) {
        if (makeFolder(folder)) made.add(folder);
      }
      const settings = [
        ...settingsOf(places),
        ...(gitFolders.includes(gitEntry) || !gitFolders.length ? [] : [gitEntry]),
      ];
      const readOnly = settings.filter((path) => zoneOf(places, path) === "workspace");
      const mounts = readOnly.map((path): [string, Access] => [path, "read"]);
      if (!attended) return mounts;
      if (isEmptyFolder(piFolder)) mounts.push([piFolder, "placeholder"]);
      return [...mounts, ...(await envFileCovers(isOpen))];
    },
    repair() {
      for (const file of redirects) rmSync(file, { force: true, recursive: true });
    },
    release() {
      for (const folder of made) {
        if (isEmptyFolder(folder)) rmdirSync(folder);
      }
    },
  };
}

function isEmptyFolder(path: string): boolean {
  return existsSync(`${path}/`) && readdirSync(path).length === 0;
}

/** Whether the folder had to be made. Where the user cannot make it, no command can. */
function makeFolder(folder: string): boolean {
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    if (["EEXIST", "EACCES", "EROFS"].includes(errorCode(error) ?? "")) return false;
    throw error;
  }
}
