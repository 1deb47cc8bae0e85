import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inFolder, mkdirPinned } from "../../base/disk/index.ts";

/** The layout of node-gyp's cache. One that wants a later layout downloads the headers itself. */
const INSTALL_VERSION = "11\n";
const HEADERS = join(dirname(dirname(process.execPath)), "include");

/** Puts this Node's own headers where node-gyp looks for them, so that a native addon builds without a download. */
export async function lendNodeHeaders(cache: string): Promise<void> {
  const folder = join(cache, "node-gyp", process.versions.node);
  if (existsSync(folder) || !existsSync(join(HEADERS, "node/common.gypi"))) return;
  try {
    await mkdirPinned(folder);
    await inFolder(join(folder, "include"), (entry) => symlinkSync(HEADERS, entry));
    await inFolder(join(folder, "installVersion"), (entry) => writeFileSync(entry, INSTALL_VERSION, { flag: "wx" }));
  } catch {
    // The cache is the commands' own, and one of them has put something else there.
  }
}
