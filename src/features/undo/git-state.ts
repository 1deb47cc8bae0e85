import { basename, dirname } from "node:path";
import type { RawPath } from "../../base/disk/index.ts";
import { type Index, parseIndex } from "../../base/git-index/index.ts";
import { isInside } from "../../base/system/index.ts";
import type { View } from "./view.ts";

/** What a file in a git folder is to undo. */
export type GitRole =
  /** Locks, caches and notes of the last command. */
  | "noise"
  /** Put back if it is missing or damaged, and never removed: a later commit of the person's may need it. */
  | "object"
  /** Put back only if it is missing: reflogs, which still lead to an undone commit, and other worktrees' state. */
  | "spare"
  | "refs"
  | "index"
  | "file";

const ROLES: [RegExp, GitRole][] = [
  [/\.lock$|^(FETCH_HEAD|ORIG_HEAD|COMMIT_EDITMSG|gc\.(log|pid)|info\/refs|fsmonitor--daemon.*)$/, "noise"],
  [/^objects\/(info\/(packs|commit-graph)|pack\/multi-pack-index|(.*\/)?\.?tmp[_-])/, "noise"],
  [/^(objects\/info\/alternates|logs\/refs\/stash)$/, "file"],
  [/^(lfs\/)?objects(\/|$)|^sharedindex\./, "object"],
  [/^(refs|worktrees|modules)$|^(logs|lfs|rr-cache)(\/|$)/, "spare"],
  [/^refs\/|^packed-refs$/, "refs"],
  [/^index$/, "index"],
];

/** What the worktrees of one repository share, beside objects and refs. */
const SHARED = /^(config|shallow|logs\/refs\/stash|(hooks|info|reftable)(\/.*)?)$/;

/** `own` is the workspace's git folder, if it has one. */
export function roleOf(git: RawPath, name: RawPath, own: RawPath | undefined): GitRole {
  const role = ROLES.find(([pattern]) => pattern.test(name))?.[1] ?? "file";
  if (role === "noise" || role === "object" || git === own) return role;
  if (basename(dirname(git)) === "worktrees") return "spare";
  const common = own !== undefined && isInside(own, `${git}/worktrees`);
  return common && role !== "refs" && !SHARED.test(name) ? "spare" : role;
}

/** Every ref, whether it is packed or has a file of its own, so that packing them changes nothing. */
export function refsOf(view: View, git: RawPath): ReadonlyMap<RawPath, string> | undefined {
  const folder = view.at(git);
  if (folder === undefined) return undefined;
  const parts = [`${git}/refs`, `${git}/packed-refs`].map((path) => view.at(path));
  return view.once(`refs ${JSON.stringify(parts)}`, () => {
    const packed = (view.text(`${git}/packed-refs`) ?? "").matchAll(/^([0-9a-f]+) (refs\/.+)$/gm);
    // A name becomes a path when it is restored, and a command can write any text into this file.
    const safe = [...packed].filter(([, , name = ""]) => !/\.\.|\/\/|\/\.|\/$|\0/.test(name));
    const refs = new Map(safe.map(([, value = "", name = ""]) => [name, value]));
    const collect = (name: RawPath): void => {
      const value = name.endsWith(".lock") ? undefined : view.text(`${git}/${name}`);
      if (value !== undefined) refs.set(name, value.trim());
      for (const child of view.listing(view.at(`${git}/${name}`)).keys()) collect(`${name}/${child}`);
    };
    collect("refs");
    return refs;
  });
}

/** Undefined if the index can only be treated as a whole file. */
export function indexOf(view: View, git: RawPath): Index | undefined {
  const entry = view.at(`${git}/index`);
  if (entry === null) return new Map();
  if (entry?.kind !== "file") return undefined;
  return view.once(`index ${entry.id}`, () => parseIndex(view.bytes(`${git}/index`) as Buffer));
}

/** The git folders whose HEAD names this branch: the repository's own, or those of its linked worktrees. */
export function checkoutsOf(view: View, git: RawPath, ref: RawPath): RawPath[] {
  const linked = [...view.listing(view.at(`${git}/worktrees`)).keys()].map((name) => `${git}/worktrees/${name}`);
  return [git, ...linked].filter((folder) => view.text(`${folder}/HEAD`)?.trim() === `ref: ${ref}`);
}

/** `packed-refs` without these refs, and without the line that may follow each to give a tag's commit. */
export function withoutPacked(text: string, names: ReadonlySet<RawPath>): string {
  return text.replace(/^[0-9a-f]+ (.+)\n(\^.*\n)?/gm, (lines, name) => (names.has(name) ? "" : lines));
}
