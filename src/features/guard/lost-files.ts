import { relative, resolve } from "node:path";
import { type Discard, entriesIn, entryAt, matcher } from "../../base/effects/index.ts";
import type { Places } from "../../base/places/index.ts";
import { isInside } from "../../base/system/index.ts";
import { blobOf, Staged } from "./blobs.ts";
import type { Memory } from "./memory.ts";
import { inReach } from "./reach.ts";
import { buildFolderOf, cacheOf, isCacheEntry, isIgnoredOutput } from "./rebuildable.ts";
import type { Change, Repository } from "./repository.ts";

export interface Workspace {
  places: Places;
  memory: Memory;
  repository: Repository;
  /** Whether the sandbox has had to hide this dotenv file. What git has at its path then says nothing about it. */
  isKnownSecret?: (path: string) => boolean;
  /** What a file has held since someone other than the agent changed it. It is slow, so a first look goes without. */
  versionsOf?: (path: string) => string[];
}

/** A folder with more files at risk than this is named in their place. */
const MAX_NAMED = 100;
const MAX_PATHSPECS = 200;

/** Leftovers in a git folder that git makes again. */
const GIT_SCRATCH = /\.lock$|\/(FETCH_HEAD|ORIG_HEAD|COMMIT_EDITMSG|gc\.log|info\/exclude)$/;

/** For each path that would be deleted or replaced, the work under it that exists nowhere else. */
export async function lostFiles(workspace: Workspace, paths: string[]): Promise<Map<string, string[]>> {
  const { places, repository } = workspace;
  const lost = new Map<string, string[]>();
  const unsettled = new Set<string>();
  const staged = new Staged(places);
  for (const path of paths) {
    const cache = cacheOf(places.workspace, path);
    if (places.gitFolders.some((folder) => isInside(path, folder)))
      lost.set(path, GIT_SCRATCH.test(path) ? [] : [path]);
    else if (cache || foreignFiles(workspace, path, 0).length === 0) {
      if (cache) lost.set(path, movedWork(workspace, path));
      // Some projects commit their `node_modules`, and patch it.
      if (staged.mayTrackIn(cache ?? path) && !repository.nestedRoot(path)) unsettled.add(path);
    } else if (places.gitFolders.length > 0 && !repository.nestedRoot(path)) unsettled.add(path);
    else if (!buildFolderOf(places.workspace, path)) lost.set(path, foreignFiles(workspace, path));
  }
  if (unsettled.size === 0 || (await areCommitted(workspace, staged, [...unsettled]))) return lost;

  // Asked about a whole build folder, git names just the folder if it tracks nothing there.
  const wide = [...unsettled].map((path) => `:(literal)${buildFolderOf(places.workspace, path) ?? path}`);
  const changes = await repository.changes(places.workspace, wide.length > MAX_PATHSPECS ? [] : wide, true);
  for (const path of unsettled) {
    const near = [...changes, ...repositoriesIn(path)].filter(
      (change) => isInside(change.path, path) || isInside(path, change.path),
    );
    lost.set(
      path,
      near.flatMap((change) => lostIn(workspace, change, isInside(path, change.path) ? path : change.path)),
    );
  }
  return lost;
}

/** The work that `git reset --hard`, `git checkout`, `git clean` or their kin would lose. */
export async function discardedFiles(workspace: Workspace, discard: Discard): Promise<string[]> {
  const { what, cwd, targets, spared = [], after = [], saved = [] } = discard;
  const isUnstaged = after.some(({ did }) => did === "unstage");
  if (what === "edits" && !isUnstaged && targets.length > 0 && targets.every((target) => !/^:|[*?[\\]/.test(target))) {
    const files = targets.map((target) => resolve(cwd, target));
    const staged = new Staged(workspace.places);
    if (files.every((file) => addsNothingTo(workspace, file, staged.blobOf(file)))) return [];
  }
  const withIgnored = what === "ignored" || after.some(({ did }) => did === "add-ignored");
  const changes = await workspace.repository.changes(cwd, targets, withIgnored);
  return changes.flatMap((change) => {
    if (spared.some((pattern) => spares(pattern, change.path, cwd))) return [];
    if (!change.overlooked && saved.some((path) => isInside(change.path, path))) return [];
    // Going back to the index keeps what is staged.
    const isEdit = what === "edits" && change.state === "tracked" && change.edited;
    const paths =
      isEdit && !isOwnSince(workspace, change.path, change.indexed) ? [change.path] : inReach(discard, change);
    return [...new Set(paths)]
      .flatMap((path) => lostIn(workspace, change, path))
      .filter((path) => !spared.some((pattern) => pattern !== "*/" && spares(pattern, path, cwd)));
  });
}

/** Git is told to keep out of submodules and other repositories, so each counts as an untracked folder. */
function repositoriesIn(path: string): Change[] {
  const entries = entryAt(path)?.isDirectory() ? entriesIn(path) : [];
  if (entries.some(({ name }) => name === ".git")) return [{ path, state: "untracked", staged: false, edited: true }];
  const folders = entries.filter((entry) => entry.isDirectory() && !isCacheEntry(entry.name, false));
  return folders.flatMap(({ name }) => repositoriesIn(`${path}/${name}`));
}

/** The files at or under some paths, if they are few, without those that the session made and git does not track. */
function fewFilesIn({ memory }: Workspace, staged: Staged, tops: string[]): string[] | undefined {
  const files: string[] = [];
  const pending = [...tops];
  for (const [count, path] of pending.entries()) {
    if (count >= MAX_NAMED) return undefined;
    const stats = entryAt(path);
    if (!stats?.isDirectory()) {
      if (staged.mayTrack(path) || !memory.made(path, stats)) files.push(path);
    } else if (!isCacheEntry(path, true) || staged.mayTrackIn(path)) {
      for (const { name } of entriesIn(path)) pending.push(`${path}/${name}`);
    }
  }
  return files;
}

/** A short cut for a few clean files, which starts git once at most. */
async function areCommitted(workspace: Workspace, staged: Staged, tops: string[]): Promise<boolean> {
  const paths = fewFilesIn(workspace, staged, tops);
  if (!paths) return false;
  const blobs = paths.map((path) => staged.blobOf(path));
  if (!blobs.every((blob, at) => addsNothingTo(workspace, paths[at] as string, blob))) return false;
  if (paths.length === 0 || staged.isHead()) return true;
  const tree = await workspace.repository.ask(
    "ls-tree",
    "-z",
    "HEAD",
    "--",
    ...paths.map((path) => `:(literal)${path}`),
  );
  return paths.every((path, at) => tree?.includes(` ${blobs[at]}\t${relative(workspace.places.workspace, path)}\0`));
}

/** Whether a file holds nothing of the person's beyond what git has as `blob`. */
function addsNothingTo({ memory }: Workspace, path: string, blob: string | undefined): boolean {
  return blob !== undefined && (memory.changedSince(path, blob) || blobOf(path) === blob);
}

/** Whether every change to a file since git stored `blob` is the agent's, and so is what is staged for it. */
export function isOwnSince({ memory, versionsOf }: Workspace, path: string, blob = "", staged = blob): boolean {
  if (memory.changedSince(path, blob)) return true;
  const versions = versionsOf?.(path) ?? [];
  return versions.includes(blob) && versions.includes(staged);
}

function spares(pattern: string, path: string, cwd: string): boolean {
  if (pattern.endsWith("/") && !entryAt(path)?.isDirectory()) return false;
  const matches = matcher(pattern.replace(/^\/|\/$/g, ""));
  const name = path.slice(cwd.length + 1);
  return matches(name) || name.split("/").some(matches);
}

/** What is lost of `path`, which is the changed file or folder, or lies in it. */
function lostIn(workspace: Workspace, change: Change, path: string): string[] {
  const root = workspace.places.workspace;
  if (change.state === "tracked" ? isCacheEntry(path, false) : cacheOf(root, path)) return [];
  // Git merges only into clean files, so a conflict that arose during a call holds nothing uncommitted.
  if (change.conflicted && workspace.memory.wasChangedByCall(path)) return [];
  if (change.state === "tracked") {
    return (change.staged || change.edited) && !isOwnSince(workspace, path, change.committed, change.indexed)
      ? [path]
      : [];
  }
  const isOutput =
    change.state === "ignored" ? isIgnoredOutput(root, change.path) : buildFolderOf(root, change.path) === change.path;
  return isOutput ? movedWork(workspace, path) : foreignFiles(workspace, path);
}

function movedWork(workspace: Workspace, path: string): string[] {
  return workspace.memory.movedInto(path).flatMap((part) => foreignFiles(workspace, part));
}

/** The files at or under a path that are not caches and that this session did not make. */
export function foreignFiles({ memory }: Workspace, top: string, maxNamed = MAX_NAMED): string[] {
  const found: string[] = [];
  for (const pending = [top]; pending.length > 0; ) {
    const path = pending.pop() as string;
    const stats = entryAt(path);
    if (!stats || isCacheEntry(path, stats.isDirectory())) continue;
    if (stats.isDirectory()) for (const { name } of entriesIn(path)) pending.push(`${path}/${name}`);
    else if (!memory.made(path, stats) && found.push(path) > maxNamed) return [top];
  }
  return found.sort();
}
