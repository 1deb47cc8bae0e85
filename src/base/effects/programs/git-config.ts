import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Places } from "../../places/index.ts";
import { expandHome, readText } from "../../system/index.ts";

const MAX_INCLUDES = 3;

/** Settings that name a program for git to run, or more settings to load. */
export const RUNS_PROGRAM =
  /^(core\.(hookspath|fsmonitor|sshcommand|pager|editor|askpass|gitproxy)|alias\.|filter\.|include|credential|hook\.|init\.templatedir|sequence\.editor|diff\.external|gpg\..*program|.*\.(textconv|driver|command|cmd)$)/i;

/** What a git alias stands for. The files are read here because starting git would cost far more. */
export function aliasOf({ home, gitFolders }: Places, name: string): string | undefined {
  const files = [`${home}/.config/git/config`, `${home}/.gitconfig`, ...gitFolders.map((folder) => `${folder}/config`)];
  return files
    .flatMap((file) => settingsIn(file, home, 0))
    .findLast(([key]) => key === `alias.${name.toLowerCase()}`)?.[1];
}

function settingsIn(file: string, home: string, depth: number): [key: string, value: string][] {
  if (depth > MAX_INCLUDES || !statSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  let section = "";
  return (readText(file) ?? "")
    .replaceAll("\\\n", "")
    .split("\n")
    .flatMap((line) => {
      const [, header, name, raw = ""] = line.match(/^\s*(?:\[(\w+)[^\]]*\])?\s*(?:([\w-]+)\s*=\s*(.*))?/) ?? [];
      section = header?.toLowerCase() ?? section;
      const value = raw.trim().replace(/\\(["\\])|"/g, "$1");
      if (section.startsWith("include") && name === "path")
        return settingsIn(resolve(dirname(file), expandHome(value, home)), home, depth + 1);
      return name ? [[`${section}.${name.toLowerCase()}`, value]] : [];
    });
}

export function currentBranch({ gitFolders: [folder] }: Places): string | undefined {
  return folder && readText(`${folder}/HEAD`)?.match(/^ref: refs\/heads\/(.+)/)?.[1];
}
