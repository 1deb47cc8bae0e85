import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gitList } from "../../base/git/index.ts";
import { isEnvFile, type Places, settingsOf, zoneOf } from "../../base/places/index.ts";
import { errorCode } from "../../base/system/index.ts";
import type { Access } from "./mounts.ts";

/** What must hold inside a workspace where an agent's commands run. */
export interface Protection {
  /** Called before each command. */
  overrides(): Promise<[string, Access][]>;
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
  let envFiles: Promise<EnvFiles> | undefined;

  return {
    async overrides() {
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
      if (!attended) return readOnly.map((path) => [path, "read"]);
      envFiles ??= findEnvFiles(places);
      const { tracked, untracked } = await envFiles;
      const atTop = readdirSync(workspace).map((name) => join(workspace, name));
      const secret = [...untracked, ...atTop].filter((path) => isEnvFile(path) && !tracked.includes(path));
      return [
        ...readOnly.map((path): [string, Access] => [path, "read"]),
        ...(isEmptyFolder(piFolder) ? [[piFolder, "placeholder"] satisfies [string, Access]] : []),
        // A Python environment may be called .env too.
        ...secret.filter((path) => !existsSync(`${path}/`)).map((path): [string, Access] => [path, "hidden"]),
      ];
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

interface EnvFiles {
  tracked: string[];
  untracked: string[];
}

async function findEnvFiles({ workspace, gitFolders }: Places): Promise<EnvFiles> {
  if (gitFolders.length === 0) return { tracked: [], untracked: [] };
  const skipped = ["node_modules", ".venv", "target"].map((folder) => `--exclude=${folder}/`);
  const lines = await gitList(workspace, ["ls-files", "-zt", "--cached", "--others", ...skipped, ":(glob)**/.env*"]);
  const paths = (untracked: boolean): string[] =>
    lines.filter((line) => line.startsWith("?") === untracked).map((line) => join(workspace, line.slice(2)));
  return { tracked: paths(false), untracked: paths(true) };
}
