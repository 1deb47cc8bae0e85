import { fstatSync, lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { fromRaw, onDisk, openDirect, Pace, type RawPath, toRaw, Watch } from "../../base/disk/index.ts";
import { BelayError, errorCode, oneAtATime, sha256, stateFolder, workFolder } from "../../base/system/index.ts";
import { isCache } from "./caches.ts";
import { type Entry, type Listing, UNREADABLE } from "./entry.ts";
import type { Limits } from "./limits.ts";
import type { Store } from "./store.ts";

/** Up to this many entries, looking at all of them is too quick to feel, and is surer than events. */
const SMALL_TREE = 1000;
const PACK = /\/objects\/pack\/pack-[0-9a-f]+\.(pack|idx)$/;

/** Files below this share of a scan's room are read as they are found. The rest wait, and are read smallest first. */
const SMALL_SHARE = 1 / 8192;
const SKIPPED: Entry = { kind: "skipped" };

/** Only folders are kept in memory. What is known of their files is in their listings, in the store. */
interface Folder {
  parent?: Folder;
  children: Map<RawPath, Folder>;
  /** How many entries it has. */
  size: number;
  /** What was last saved for it, maybe by an earlier session. */
  entry?: Entry;
  /** How it looked then. Empty if that does not prove that it is unchanged. */
  stamp: string;
  /** The same for all its entries. Undefined until this tree has saved it. */
  digest?: string;
}

/** An entry, or a function that gives it once the large files have been read. */
type Draft = Entry | (() => Entry);

type Found = Stats | "unreadable";

interface Scan {
  /** Whether to look into folders in which no change was reported. */
  isThorough(): boolean;
  /** The folders in which one was, and those above them. */
  changed: Set<Folder>;
  /** The bytes that may still be read. */
  room: number;
  large: { size: number; read(): Promise<void> }[];
}

export interface TreeOptions {
  limits: Limits;
  /** Keeps the tree current between scans, and remembers it for the next session. */
  lasting?: boolean;
  signal?: AbortSignal;
  /** Whether git tracks files in a folder that looks like a cache. */
  isTracked?: (folder: RawPath) => boolean;
  onUnsaved?: (path: RawPath) => void;
}

export class TooManyFiles extends BelayError {}

/** A path and all that is under it, saved again on each scan where it has changed. */
export class Tree {
  readonly #store: Store;
  readonly #options: TreeOptions;
  readonly #path: RawPath;
  readonly #watch: Watch<Folder>;
  readonly #pace: Pace;
  readonly #own = [stateFolder(), workFolder()].map(toRaw);
  #root: Folder | undefined;
  #size = 1;
  /** The entry from the last scan, if that one ran to its end. */
  #scanned: Entry | undefined;
  readonly #inTurn = oneAtATime();

  constructor(store: Store, path: RawPath, options: TreeOptions) {
    this.#store = store;
    this.#options = options;
    this.#path = path;
    this.#watch = new Watch(options.lasting ?? false);
    this.#pace = new Pace(options.signal);
  }

  /** While `hurried` is true, a large tree is looked at only where the kernel has reported a change. */
  scan(hurried: () => boolean = () => false): Promise<Entry | null> {
    return this.#inTurn(() => this.#scan(hurried));
  }

  close(): void {
    this.#watch.close();
  }

  async #scan(hurried: () => boolean): Promise<Entry | null> {
    const previous = this.#scanned;
    this.#scanned = undefined;
    const reported = await this.#watch.take();
    const stats = statsOf(this.#path);
    const saved = this.#root?.entry;
    // A session can sit idle for so long that what it saved has been pruned.
    if (!isFolder(stats) || (saved?.kind === "folder" && !this.#store.contents.has(saved.id))) {
      if (this.#root) this.#empty(this.#root);
      this.#root = undefined;
    }
    if (!stats) return null;

    const mayHurry = reported && previous && this.#size > SMALL_TREE;
    const isThorough = (): boolean => !mayHurry || !hurried();
    const scan: Scan = { isThorough, changed: new Set(), room: this.#options.limits.scanBytes, large: [] };
    for (const folder of reported?.keys() ?? [])
      for (let at: Folder | undefined = folder; at; at = at.parent) scan.changed.add(at);
    let draft: Draft;
    if (isFolder(stats)) {
      this.#root ??= newFolder(undefined, this.#store.lastScan(this.#path));
      draft = await this.#folder(scan, this.#path, stats, this.#root);
    } else draft = await this.#leaf(scan, this.#path, stats);
    for (const { read } of scan.large.sort((a, b) => a.size - b.size)) await read();

    const entry = finish(draft);
    if (this.#options.lasting && entry !== previous) this.#store.saveScan(this.#path, entry);
    this.#scanned = entry;
    return entry;
  }

  async #folder(scan: Scan, path: RawPath, stats: Stats, folder: Folder): Promise<Draft> {
    const stamp = stampOf(stats);
    const isSame = stamp !== "" && stamp === folder.stamp;
    const { entry } = folder;
    if (isSame && entry && (entry.kind !== "folder" || !(scan.changed.has(folder) || scan.isThorough()))) return entry;

    // A folder that was removed and made again needs a new watch, and only its stamp tells.
    if (!isSame) this.#watch.add(folder, path, stats.dev);
    const names = namesIn(path);
    if (!names || this.#isSkipped(path, names, folder)) {
      this.#empty(folder);
      return Object.assign(folder, { stamp, entry: names ? SKIPPED : UNREADABLE }).entry;
    }
    this.#resize(folder, names.length);
    const found = new Map<RawPath, Found>();
    for (const name of names) {
      if (this.#pace.due) await this.#pace.rest();
      const child = statsOf(`${path}/${name}`);
      if (child) found.set(name, child);
    }

    let listing: Listing | undefined;
    const old = (name: RawPath): Entry | undefined => {
      listing ??= this.#store.contents.listing(entry);
      return listing.get(name);
    };
    const drafts = await this.#subfolders(scan, path, folder, found, old);
    const digest = digestOf(stats, found, drafts);
    if (entry && digest !== "" && digest === folder.digest) return Object.assign(folder, { stamp, entry }).entry;

    for (const [name, child] of found) {
      if (drafts.has(name)) continue;
      const kept = unchanged(old(name), child, folder.digest !== undefined);
      drafts.set(name, kept ?? (await this.#leaf(scan, `${path}/${name}`, child)));
    }
    const seal = (): Entry => {
      const id = this.#store.contents.putListing(new Map([...drafts].map(([name, draft]) => [name, finish(draft)])));
      const sealed: Entry = { kind: "folder", mode: modeOf(stats), id };
      return Object.assign(folder, { stamp, digest, entry: sealed }).entry;
    };
    return [...drafts.values()].some((draft) => typeof draft === "function") ? seal : seal();
  }

  async #subfolders(
    scan: Scan,
    path: RawPath,
    parent: Folder,
    found: Map<RawPath, Found>,
    old: (name: RawPath) => Entry | undefined,
  ): Promise<Map<RawPath, Draft>> {
    for (const [name, child] of parent.children) {
      if (isFolder(found.get(name))) continue;
      this.#empty(child);
      parent.children.delete(name);
    }
    const drafts = new Map<RawPath, Draft>();
    for (const [name, stats] of found) {
      if (!isFolder(stats)) continue;
      const child = parent.children.get(name) ?? newFolder(parent, old(name));
      parent.children.set(name, child);
      drafts.set(name, await this.#folder(scan, `${path}/${name}`, stats, child));
    }
    return drafts;
  }

  #isSkipped(path: RawPath, names: RawPath[], folder: Folder): boolean {
    if (this.#own.includes(path)) return true;
    // A folder that has held work stays work, even if a command drops a cache's mark into it.
    const isWork = folder.entry?.kind === "folder" || (folder === this.#root && this.#options.lasting);
    return !isWork && isCache(path, names) && !this.#options.isTracked?.(path);
  }

  #resize(folder: Folder, size: number): void {
    const { entries } = this.#options.limits;
    this.#size += size - folder.size;
    folder.size = size;
    if (size > 0 && this.#size > entries)
      throw new TooManyFiles(`${fromRaw(this.#path)} holds more than ${entries.toLocaleString("en")} files`);
  }

  /** Forgets all that is in a folder. */
  #empty(folder: Folder): void {
    for (const child of folder.children.values()) this.#empty(child);
    folder.children.clear();
    folder.digest = undefined;
    this.#resize(folder, 0);
    this.#watch.remove(folder);
  }

  async #leaf(scan: Scan, path: RawPath, stats: Found): Promise<Draft> {
    if (stats === "unreadable") return UNREADABLE;
    if (!stats.isFile()) return stats.isSymbolicLink() ? linkAt(path) : SKIPPED;
    const { size } = stats;
    if (size <= this.#options.limits.scanBytes * SMALL_SHARE) return this.#read(scan, path, size);
    let entry = UNREADABLE;
    const read = async (): Promise<void> => {
      entry = await this.#read(scan, path, size);
    };
    scan.large.push({ size, read });
    return () => entry;
  }

  async #read(scan: Scan, path: RawPath, size: number): Promise<Entry> {
    if (this.#pace.due) await this.#pace.rest();
    const { contents } = this.#store;
    const { limits, signal, onUnsaved } = this.#options;
    const fits = size <= Math.min(limits.fileBytes, scan.room);
    if (fits) scan.room -= size;
    using file = attempt(() => openDirect(path));
    const stats = file && fstatSync(file.fd);
    if (!file || !stats?.isFile()) return UNREADABLE;
    const stamp = stampOf(stats);
    let id = fits ? await contents.putFile(file.fd, stats.size, signal) : undefined;
    if (!id && PACK.test(path)) id = contents.putLink(path, file.fd);
    if (id) return { kind: "file", mode: modeOf(stats), id, stamp };
    onUnsaved?.(path);
    return { kind: "unsaved", why: "large", stamp: largeStampOf(stats) };
  }
}

function newFolder(parent: Folder | undefined, entry: Entry | undefined): Folder {
  return { parent, children: new Map(), size: 0, entry, stamp: "" };
}

function isFolder(found: Found | undefined): found is Stats & { isDirectory(): true } {
  return typeof found === "object" && found.isDirectory();
}

function finish(draft: Draft): Entry {
  return typeof draft === "function" ? draft() : draft;
}

/** Names the state of a folder's entries. Empty if one of them is too fresh to have a stamp, or is not yet saved. */
function digestOf(stats: Stats, found: Map<RawPath, Found>, subfolders: Map<RawPath, Draft>): string {
  let text = String(stats.mode);
  for (const [name, child] of found) {
    const draft = subfolders.get(name);
    const state = draft ? JSON.stringify(draft) : child === "unreadable" ? child : stampOf(child);
    if (!state) return "";
    text += `/${name}/${state}`;
  }
  return sha256(text);
}

/** The old entry, if it still holds. A file that there was no room for is tried again only by the next session. */
function unchanged(old: Entry | undefined, stats: Found, isFromThisSession: boolean): Entry | undefined {
  if (stats === "unreadable" || !stats.isFile() || !old || !("stamp" in old)) return undefined;
  const stamp = old.kind === "file" ? stampOf(stats) : isFromThisSession && largeStampOf(stats);
  return stamp && stamp === old.stamp ? old : undefined;
}

function largeStampOf({ size, mtimeMs }: Stats): string {
  return `${size}:${mtimeMs}`;
}

function modeOf(stats: Stats): number {
  return stats.mode & 0o7777;
}

/** A second write within one tick of the file system's clock leaves the same times, so a fresh file gets no stamp. */
function stampOf({ size, mtimeMs, ctimeMs, ino }: Stats): string {
  const tickMs = ctimeMs % 1000 === 0 ? 2000 : 20;
  return Math.abs(Date.now() - ctimeMs) < tickMs ? "" : `${size}:${Math.floor(mtimeMs)}:${Math.floor(ctimeMs)}:${ino}`;
}

function statsOf(path: RawPath): Stats | "unreadable" | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    return errorCode(error) === "ENOTDIR" ? undefined : "unreadable";
  }
}

function namesIn(path: RawPath): RawPath[] | undefined {
  // By way of ".", so that a folder which can be listed but not entered counts as unreadable too.
  return attempt(() => readdirSync(onDisk(`${path}/.`), "latin1"));
}

function linkAt(path: RawPath): Entry {
  const target = attempt(() => readlinkSync(onDisk(path), "latin1"));
  return target === undefined ? UNREADABLE : { kind: "link", target };
}

/** Files come and go during a scan, and some are closed to us. Any other failure means that work is not saved. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const expected = ["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP", "EINVAL", "ENXIO", "ENAMETOOLONG"];
    if (error instanceof BelayError || expected.includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}
