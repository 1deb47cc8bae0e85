import { readFileSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { type RawPath, toRaw } from "../../base/disk/index.ts";
import { folderTest, type Index, readIndex } from "../../base/git-index/index.ts";
import { isCacheFolder } from "../../base/places/index.ts";

export function isInGit(path: RawPath): boolean {
  return /\/\.git(\/|$)/.test(path);
}

export function isCache(folder: RawPath, names: readonly RawPath[]): boolean {
  // A branch can have any name.
  if (isInGit(folder)) return false;
  return isCacheFolder(basename(folder), (mark) => names.includes(mark));
}

/** Some projects commit their `node_modules`, or keep one as a test's fixture. The index is read once, if need be. */
export function trackedFolders(workspace: string, git: string | undefined): (folder: RawPath) => boolean {
  let isTracked: ((folder: RawPath) => boolean) | undefined;
  return (folder) => {
    isTracked ??= folderTest(entriesIn(git));
    return isTracked(relative(toRaw(workspace), folder));
  };
}

function entriesIn(git: string | undefined): Index | undefined {
  const index = git && join(git, "index");
  if (!index || !statSync(index, { throwIfNoEntry: false })?.isFile()) return undefined;
  return readIndex(readFileSync(index))?.entries;
}
