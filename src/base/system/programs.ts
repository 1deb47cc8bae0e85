import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { isInside, packageRoot, realPath, workspaceOf } from "./paths.ts";

export function pathFolders(path = process.env.PATH ?? ""): string[] {
  return path.split(delimiter).filter((folder) => isAbsolute(folder));
}

/**
 * PATH without the folders that the agent can write, such as a project's `node_modules/.bin`. Whatever Belay runs
 * outside the sandbox is found here, so a planted `git` never runs. Belay's own checkout is as trusted as Belay.
 */
export function trustedFolders(cwd: string = process.cwd()): string[] {
  const workspace = workspaceOf(cwd);
  if (isInside(realPath(homedir()), workspace) || workspace === packageRoot()) return pathFolders();
  return pathFolders().filter((folder) => !isInside(folder, workspace) && !isInside(realPath(folder), workspace));
}

export function findProgram(name: string, folders: string[] = trustedFolders()): string | undefined {
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
