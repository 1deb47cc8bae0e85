import { dirname, join } from "node:path";
import type { RawPath } from "../../base/disk/index.ts";
import { stagedState } from "../../base/git-index/index.ts";
import { isInGit } from "./caches.ts";
import { type Entry, UNREADABLE } from "./entry.ts";
import { indexOf, refsOf, roleOf } from "./git-state.ts";
import { ancestorsOf, type View } from "./view.ts";

/** One thing that can change, and be put back, by itself. `git` is the git folder that it belongs to. */
export type Item =
  | { kind: "file" | "object" | "spare"; path: RawPath; git?: RawPath }
  | { kind: "ref" | "staged"; path: RawPath; git: RawPath; name: RawPath };

/** An entry for a path, or text for a ref or a staged path. Null if there is none. */
export type Value = Entry | string | null;

export interface Change {
  item: Item;
  before: Value;
  after: Value;
}

/** Undefined if the view cannot tell. */
export function valueAt(view: View, item: Item): Value | undefined {
  if (item.kind === "ref") {
    const refs = refsOf(view, item.git);
    return refs && (refs.get(item.name) ?? null);
  }
  if (item.kind !== "staged") return view.at(item.path);
  const index = indexOf(view, item.git);
  return index && stagedState(index.get(item.name));
}

/** A folder's contents are items of their own, so two folders differ only by mode. */
export function isSame(a: Value | undefined, b: Value | undefined): boolean {
  return essence(a) === essence(b);
}

/** A value without what does not matter to a person, such as the times of a file. */
export function essence(value: Value | undefined): string | null | undefined {
  if (typeof value !== "object" || value === null) return value;
  if (value.kind === "file") return `file ${value.mode} ${value.id}`;
  return value.kind === "folder" ? `folder ${value.mode}` : JSON.stringify(value);
}

export function kindOf(value: Value | undefined): Entry["kind"] | undefined {
  return typeof value === "object" ? value?.kind : undefined;
}

/** What differs between two views, in the terms in which it can be put back. */
export function changesBetween(before: View, after: View, ownGit: RawPath | undefined): Change[] {
  const changes = new Map<RawPath, Change>();
  const gitFolderOf = gitFolderFinder(before, after);
  const compared = new Set<string>();

  const compare = (item: Item): void => {
    const change = { item, before: valueAt(before, item), after: valueAt(after, item) };
    // What a call has put out of sight, in a folder that can no longer be read, it may have changed first.
    if (item.kind === "file" && change.before && change.after === undefined) change.after = UNREADABLE;
    if (change.before === undefined || change.after === undefined || isSame(change.before, change.after)) return;
    if (isPlaceholder(item.path, before, after)) return;
    if (matters(change as Change)) changes.set(item.path, change as Change);
  };

  for (const path of differingPaths(before, after)) {
    const git = gitFolderOf(path);
    const role = git ? roleOf(git, path.slice(git.length + 1), ownGit) : "file";
    if (role === "noise") continue;
    if (role !== "refs" && role !== "index") compare({ kind: role, path, git });
    else if (git && !compared.has(`${role} ${git}`)) {
      compared.add(`${role} ${git}`);
      const [old, now] = [before, after].map((view) => (role === "refs" ? refsOf : indexOf)(view, git));
      if (!old || !now) compare({ kind: "file", path, git });
      for (const name of new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])])) {
        if (role === "refs") compare({ kind: "ref", path: `${git}/${name}`, git, name });
        else compare({ kind: "staged", path: `${git}/index/${name}`, git, name });
      }
    }
  }
  return [...changes.values()];
}

/** The sandbox makes these folders, empty, to mount them read-only. Removing one would lift that protection. */
function isPlaceholder(path: RawPath, ...views: View[]): boolean {
  const isEmpty = (view: View, entry = view.at(path)): boolean =>
    entry === null || (entry?.kind === "folder" && view.listing(entry).size === 0);
  return /\/(\.pi|\.git\/hooks)$/.test(path) && views.every((view) => isEmpty(view));
}

function matters({ item, before, after }: Change): boolean {
  if (kindOf(before) === "skipped" || (before === null && kindOf(after) === "skipped")) return false;
  if (item.kind === "object") return before !== null;
  // A remote-tracking ref says what the remote has. Undo cannot take back a push, and must not pretend to.
  const onlyIfGone = item.kind === "spare" || (item.kind === "ref" && item.name.startsWith("refs/remotes/"));
  return !onlyIfGone || after === null;
}

/** Folders with the same id hold the same things, so the walk goes only where something changed. */
function differingPaths(before: View, after: View): Set<RawPath> {
  const paths = new Set<RawPath>();
  const walk = (path: RawPath, old: Entry | null | undefined, now: Entry | null | undefined): void => {
    if (!isSame(old, now)) paths.add(path);
    if (old?.kind === "folder" && now?.kind === "folder" && old.id === now.id) return;
    const [olds, nows] = [before.listing(old), after.listing(now)];
    for (const name of new Set([...olds.keys(), ...nows.keys()]))
      walk(join(path, name), olds.get(name), nows.get(name));
  };
  for (const root of before.roots) walk(root, before.at(root), after.at(root));
  return paths;
}

function gitFolderFinder(before: View, after: View): (path: RawPath) => RawPath | undefined {
  const found = new Map<RawPath, RawPath | undefined>();
  // A bare repository among the project's files, such as a test's fixture, is only files.
  const isGit = (folder: RawPath): boolean =>
    (isInGit(folder) || before.roots.includes(folder) || before.roots.includes(dirname(dirname(folder)))) &&
    (before.isGitFolder(folder) || after.isGitFolder(folder));
  return (path) => {
    const parent = dirname(path);
    if (!found.has(parent)) found.set(parent, ancestorsOf(path).find(isGit));
    return found.get(parent);
  };
}
