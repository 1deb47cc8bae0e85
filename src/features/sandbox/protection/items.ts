import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { inFolder, isSettled, mkdirPinned, openDirect, toRaw } from "../../../base/disk/index.ts";
import { entryAt } from "../../../base/effects/index.ts";
import { type Places, zoneOf } from "../../../base/places/index.ts";
import { errorCode, isInside, sha256 } from "../../../base/system/index.ts";
import { setAside } from "../set-aside.ts";

/** One piece of the settings as it was when seen. What is too large to hold a copy of is `bulk`. */
export interface Item {
  kind: "file" | "link" | "bulk";
  /** A link's bytes are its target. */
  bytes: Buffer;
  mode: number;
  /** It has a second name, through which it could be changed later. */
  isShared: boolean;
  /** Equal for items that would act alike. */
  identity: string;
  stamp: string | undefined;
}

export type Items = Map<string, Item>;

const MAX_FILE_BYTES = 4 * 2 ** 20;
/** Where agents keep whole packages and checkouts among their settings. */
const BULK_FOLDERS = ["node_modules", "npm", "git", "worktrees"];

/** Adds what is at or under `path` to `items`. Only what has changed since `before` is read. */
export function collectItems(places: Places, path: string, before: Items, items: Items, isTop = true): void {
  const stats = items.has(path) || /\/hooks\/[^/]+\.sample$/.test(path) ? undefined : entryAt(path);
  if (!stats) return;
  try {
    if (stats.isDirectory() && (isTop || !BULK_FOLDERS.includes(basename(path)))) {
      if (places.areas.get(path) === "temporary") return;
      for (const name of readdirSync(path)) collectItems(places, join(path, name), before, items, false);
      return;
    }
    const stamp = `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
    const known = before.get(path);
    items.set(path, known?.stamp === stamp ? known : readItem(path, stats, stamp));
  } catch (error) {
    // What cannot be read cannot be vouched for.
    if (errorCode(error) !== "ENOENT") items.set(path, bulk(stats));
  }
}

function bulk(stats: Stats): Item {
  const identity = `bulk ${stats.ino} ${stats.isDirectory() ? stats.birthtimeMs : stats.mtimeMs}`;
  return { kind: "bulk", bytes: Buffer.alloc(0), mode: stats.mode, isShared: false, identity, stamp: undefined };
}

function readItem(path: string, stats: Stats, stamp: string): Item {
  if (!stats.isSymbolicLink() && (!stats.isFile() || stats.size > MAX_FILE_BYTES)) return bulk(stats);
  const kind = stats.isFile() ? "file" : "link";
  const bytes = kind === "file" ? contentOf(path) : readlinkSync(path, "buffer");
  return {
    kind,
    bytes,
    mode: stats.mode & 0o777,
    isShared: stats.nlink > 1,
    identity: `${kind} ${(stats.mode & 0o100) > 0} ${stats.nlink > 1} ${sha256(bytes)}`,
    stamp: isSettled(stats) ? stamp : undefined,
  };
}

export function contentOf(path: string): Buffer {
  using file = openDirect(toRaw(path));
  return readFileSync(file.fd);
}

/** Makes `path` hold `item`, or nothing. Folders that this leaves empty go too, up to `root`. */
export async function putItem(places: Places, path: string, item: Item | undefined, root: string): Promise<void> {
  if (zoneOf(places, path) === "state") return;
  if (item) await mkdirPinned(dirname(path));
  await inFolder(path, (entry) => {
    const folder = `${dirname(entry)}/`;
    // A command may have closed the folder to keep what it wrote there.
    const { mode } = lstatSync(folder);
    if ((mode & 0o700) !== 0o700) chmodSync(folder, mode | 0o700);
    const draft = `${entry}.${process.pid}.sample`;
    for (const each of item && !entryAt(entry)?.isDirectory() ? [draft] : [draft, entry])
      rmSync(each, { recursive: true, force: true });
    if (!item) return;
    if (item.kind === "link") symlinkSync(item.bytes, draft);
    else writeFileSync(draft, item.bytes, { flag: "wx", mode: item.mode });
    renameSync(draft, entry);
  });
  try {
    for (let folder = dirname(path); !item && isInside(folder, root); folder = dirname(folder))
      await inFolder(folder, rmdirSync);
  } catch {
    // It holds something else.
  }
}

/** Keeps what is about to be taken away from `path`, in case that it was the person's after all. */
export async function keepCopy(path: string, item: Item, copy: string): Promise<void> {
  if (item.kind === "bulk") return inFolder(path, (entry) => setAside(entry, copy));
  mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
  writeFileSync(copy, item.bytes, { mode: 0o600 });
}
