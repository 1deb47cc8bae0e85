import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { agentFolder, errorCode, expandHome, readText } from "../system/index.ts";

/**
 * Every session file in Pi's session folders and in the folders directly under them, sorted by path. A project's own
 * `sessionDir` is not followed: a repository could point it at any folder.
 */
export function listSessionFiles(folders: readonly string[] = sessionFolders()): string[] {
  return [...new Set(folders.flatMap((folder) => filesIn(folder, 1)))].sort();
}

/** The default folder, and those that the user's environment and settings name. */
export function sessionFolders(): string[] {
  const named = [process.env.PI_CODING_AGENT_SESSION_DIR, configuredFolder()];
  const chosen = named.flatMap((folder) => (folder && typeof folder === "string" ? resolve(expandHome(folder)) : []));
  return [join(agentFolder(), "sessions"), ...chosen];
}

function configuredFolder(): unknown {
  try {
    return JSON.parse(readText(join(agentFolder(), "settings.json")) ?? "{}").sessionDir;
  } catch {
    // Pi also goes on without settings that it cannot read, and says so itself.
    return undefined;
  }
}

function filesIn(folder: string, depth: number): string[] {
  try {
    return readdirSync(folder).flatMap((name) => {
      if (name.endsWith(".jsonl")) return `${folder}/${name}`;
      return depth > 0 ? filesIn(`${folder}/${name}`, depth - 1) : [];
    });
  } catch (error) {
    // Pi too passes over a folder that it cannot list, such as one that `sudo pi` made.
    if (["ENOENT", "ENOTDIR", "EACCES", "ELOOP"].includes(errorCode(error) ?? "")) return [];
    throw error;
  }
}
