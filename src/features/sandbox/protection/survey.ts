import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { fromRaw, isSettled, onDisk, Pace, type RawPath, toRaw, Watch } from "../../../base/disk/index.ts";
import { isAgentSetting, isCacheFolder, isEnvFile, type Places, zoneOf } from "../../../base/places/index.ts";
import { isInside } from "../../../base/system/index.ts";

/** A `.git` entry may be a folder, a file or a link. A git folder is any that git would take for one. */
export type Kind = "env-file" | "setting" | "git-entry" | "git-folder" | "socket";

/** Without a repository, the workspace may be a whole home folder. */
const MAX_DEPTH_WITHOUT_GIT = 4;
const GIT_DATA = ["objects", "refs", "logs", "lfs", "rr-cache"];

interface Folder {
  path: RawPath;
  depth: number;
  children: Map<RawPath, Folder>;
  stamp?: string;
  isCache?: boolean;
}

/** Knows where the files that the sandbox cares about are. It walks the workspace once, and then follows changes. */
export class Survey {
  readonly #places: Places;
  readonly #watch: Watch<Folder>;
  readonly #folders = new Set<Folder>();
  readonly #notes = new Map<Folder, [Kind, string][]>();
  readonly #pace = new Pace();
  #queue = Promise.resolve();

  constructor(places: Places, onChange: () => void) {
    this.#places = places;
    this.#watch = new Watch(true, onChange);
  }

  found(kind: Kind): string[] {
    return [...this.#notes.values()].flat().flatMap(([each, path]) => (each === kind ? [path] : []));
  }

  /** When this returns, all that happened before it was called is known. */
  refresh(): Promise<void> {
    this.#queue = this.#queue.catch(() => {}).then(() => this.#refresh());
    return this.#queue;
  }

  close(): void {
    this.#watch.close();
  }

  async #refresh(): Promise<void> {
    const changed = await this.#watch.take();
    const { workspace, gitFolders } = this.#places;
    if (this.#folders.size === 0) {
      const tops = [workspace, ...gitFolders.slice(-1).filter((folder) => !isInside(folder, workspace))];
      for (const path of tops) await this.#list({ path: toRaw(path), depth: 0, children: new Map() });
    } else if (changed) {
      for (const [folder, names] of changed) if (this.#folders.has(folder)) await this.#list(folder, names);
    } else {
      for (const folder of this.#folders) {
        if (folder.stamp === undefined || folder.stamp !== stampOf(folder)?.text) await this.#list(folder);
        else if (this.#pace.due) await this.#pace.rest();
      }
    }
  }

  /** Reads a folder, and those in it that are new or among `named`: such a one may be another of the same name. */
  async #list(folder: Folder, named?: Set<RawPath>): Promise<void> {
    if (this.#pace.due) await this.#pace.rest();
    const stamp = stampOf(folder);
    this.#folders.add(folder);
    if (stamp && !named) this.#watch.add(folder, folder.path, stamp.device);
    folder.stamp = stamp?.isSettled ? stamp.text : undefined;
    const entries = stamp ? entriesOf(folder) : [];
    const holds = (name: string): boolean => entries.some((entry) => entry.name === name);
    const isGit = holds("HEAD") && (holds("objects") || holds("commondir"));
    // Decided once, so that a command cannot hide a folder by marking it as a cache.
    folder.isCache ??= folder.depth > 0 && isCacheFolder("", holds);

    const notes: [Kind, string][] = isGit ? [["git-folder", fromRaw(folder.path)]] : [];
    const inner = new Set<RawPath>();
    const prefix = folder.path === "/" ? "" : folder.path;
    for (const entry of entries) {
      const kind = kindOf(entry);
      if (kind) notes.push([kind, fromRaw(`${prefix}/${entry.name}`)]);
      if (entry.isDirectory() && !folder.isCache && !(isGit && GIT_DATA.includes(entry.name))) inner.add(entry.name);
    }
    const own = notes.filter(([, path]) => zoneOf(this.#places, path) === "workspace");
    if (own.length > 0) this.#notes.set(folder, own);
    else this.#notes.delete(folder);

    for (const [name, child] of folder.children) {
      if (!inner.has(name) || named?.has(name)) this.#forget(folder, name, child);
    }
    for (const name of inner) {
      const child = { path: `${prefix}/${name}`, depth: folder.depth + 1, children: new Map() };
      if (folder.children.has(name) || !this.#enters(child, name)) continue;
      folder.children.set(name, child);
      await this.#list(child);
    }
  }

  #enters({ path, depth }: Folder, name: RawPath): boolean {
    if (depth > MAX_DEPTH_WITHOUT_GIT && this.#places.gitFolders.length === 0) return false;
    return !isCacheFolder(name, () => false) && zoneOf(this.#places, fromRaw(path)) === "workspace";
  }

  #forget(parent: Folder, name: RawPath, folder: Folder): void {
    for (const [each, child] of folder.children) this.#forget(folder, each, child);
    parent.children.delete(name);
    this.#folders.delete(folder);
    this.#notes.delete(folder);
    this.#watch.remove(folder);
  }
}

function kindOf(entry: Dirent): Kind | undefined {
  const { name } = entry;
  if (entry.isSocket()) return "socket";
  if (!name.startsWith(".")) return undefined;
  if (name === ".git") return "git-entry";
  if (isAgentSetting(name)) return "setting";
  // A Python environment may be called .env too.
  return isEnvFile(name) && !entry.isDirectory() ? "env-file" : undefined;
}

function stampOf({ path }: Folder): { text: string; device: number; isSettled: boolean } | undefined {
  try {
    const stats = lstatSync(onDisk(path));
    return stats.isDirectory()
      ? { text: `${stats.ino} ${stats.ctimeMs}`, device: stats.dev, isSettled: isSettled(stats) }
      : undefined;
  } catch {
    return undefined;
  }
}

function entriesOf({ path }: Folder): Dirent[] {
  try {
    return readdirSync(onDisk(path), { withFileTypes: true, encoding: "latin1" });
  } catch {
    // It has gone, or is closed to us.
    return [];
  }
}
