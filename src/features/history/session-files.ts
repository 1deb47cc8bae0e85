import { accessSync, constants, existsSync, lstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { fromRaw, toRaw, Watch } from "../../base/disk/index.ts";
import { listSessionFiles, sessionFolders } from "../../base/transcript/index.ts";

/**
 * Pi's session files as they are on disk. Looking at each of them is most of a selective search, so a `lasting` one
 * watches their folders, and looks again only at what has changed. Where a watch cannot be trusted, it looks at all.
 */
export class SessionFiles {
  readonly #watch: Watch<string> | undefined;
  readonly #watched = new Set<string>();
  readonly #stats = new Map<string, Stats>();
  #listing: { of: string; paths: Set<string> } | undefined;

  constructor(lasting: boolean) {
    this.#watch = lasting ? new Watch(true) : undefined;
  }

  /** What `stat` gives is as fresh as the last call of this. */
  async list(): Promise<ReadonlySet<string>> {
    if (!this.#watch) return new Set(listSessionFiles());
    const changed = await this.#watch.take();
    const paths = [...(changed ?? [])].flatMap(([folder, names]) =>
      [...names].map((name) => `${folder}/${fromRaw(name)}`),
    );
    const folders = sessionFolders();
    const of = folders.map((folder) => `${folder} ${statSync(folder, { throwIfNoEntry: false })?.ino}`).join();
    const known = this.#listing;
    if (changed && known?.of === of && paths.every((path) => known.paths.has(path) && existsSync(path))) {
      for (const path of paths) this.#stats.delete(path);
      return known.paths;
    }
    for (const folder of this.#watched) this.#watch.remove(folder);
    this.#watched.clear();
    this.#stats.clear();
    for (const folder of folders) this.#add(folder, 1);
    this.#listing = { of, paths: new Set(listSessionFiles(folders)) };
    return this.#listing.paths;
  }

  stat(path: string): Stats | undefined {
    const known = this.#stats.get(path);
    if (known) return known;
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) return existsSync(path) ? statSync(path) : undefined;
    // A file with another name can change with no event in this folder.
    if (stats?.nlink === 1 && this.#watched.has(dirname(path))) this.#stats.set(path, stats);
    return stats;
  }

  close(): void {
    this.#watch?.close();
  }

  #add(folder: string, depth: number): void {
    const stats = listable(folder);
    if (!stats) return;
    this.#watch?.add(folder, toRaw(folder), stats.dev);
    this.#watched.add(folder);
    for (const name of depth > 0 ? readdirSync(folder) : [])
      if (!name.endsWith(".jsonl")) this.#add(`${folder}/${name}`, depth - 1);
  }
}

function listable(folder: string): Stats | undefined {
  try {
    accessSync(`${folder}/.`, constants.R_OK);
    return statSync(folder);
  } catch {
    return undefined;
  }
}
