import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitList, openTree, type Store } from "../../base/git/index.ts";
import type { PlacesOptions } from "../../base/places/index.ts";
import { BelayError, digestOf, findProgram, realPath, removeTree, run, workFolder } from "../../base/system/index.ts";
import { installedFolders } from "./installs.ts";
import type { Checkout } from "./trial.ts";

const KEPT_MS = 7 * 24 * 3_600_000;

/** The files that decide what a set-up downloads and installs. */
const DECIDES =
  /(^|[/\t])(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|[^/]*\.lockb?|go\.(mod|sum)|requirements[^/]*\.txt|\.npmrc|binding\.gyp|node_modules(\/.*)?)$/;

interface SetupCacheOptions {
  store: Store;
  commit: string;
  setup: string[];
  places: PlacesOptions;
  /** The package cache that the base left in this attempt. */
  fallback: string | undefined;
  /** Only a commit of the person's own may fill the cache, so no work can poison another's. */
  maySave: boolean;
}

/**
 * What an earlier set-up with the same lockfiles downloaded and, where that cannot depend on the code, installed.
 * Each checkout gets a copy, so nothing in it leads to other code than its own.
 */
export function openSetupCache(options: SetupCacheOptions): Checkout["setupCache"] {
  const { store, commit, setup, places, fallback, maySave } = options;
  let entry: string | undefined;
  return {
    async restore() {
      entry = setup.length > 0 ? await entryFor(options) : undefined;
      const saved = entry && existsSync(entry) ? entry : undefined;
      if (saved) utimesSync(saved, new Date(), new Date());
      const downloads = [fallback, saved && join(saved, "downloads")].find(
        (folder) => folder && existsSync(folder) && readdirSync(folder).length > 0,
      );
      if (downloads) await copyTree(downloads, places.cache);
      if (!saved || !existsSync(join(saved, "installed"))) return false;
      await copyTree(join(saved, "installed"), places.workspace);
      return true;
    },

    async save() {
      if (!maySave || !entry || existsSync(entry)) return;
      const folders = await installedFolders(await openTree(store.folder, commit), setup);
      mkdirSync(dirname(entry), { recursive: true, mode: 0o700 });
      const draft = mkdtempSync(`${entry}.`);
      try {
        if (existsSync(places.cache)) await copyTree(places.cache, join(draft, "downloads"));
        for (const folder of folders) {
          const from = join(places.workspace, folder);
          // An install script may have left a link to something of the person's.
          if (existsSync(from) && realPath(from) === from) await copyTree(from, join(draft, "installed", folder));
        }
        renameSync(draft, entry);
      } catch {
        // Another attempt saved it first, or there is no room. The set-up itself has succeeded.
        await removeTree(draft);
      }
      await prune(dirname(entry));
    },
  };
}

async function entryFor({ store, commit, setup }: SetupCacheOptions): Promise<string> {
  const files = (await gitList(store.folder, ["ls-tree", "-r", "-z", commit])).filter((line) => DECIDES.test(line));
  // Native modules are built for the Node that the set-up finds.
  const node = realPath(findProgram("node") ?? process.execPath);
  const key = digestOf([store.source.commonFolder, setup, files, node, statSync(node).mtimeMs]);
  return join(workFolder(), "setup", key.slice(0, 32));
}

export async function copyTree(from: string, to: string): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  const argv = [findProgram("cp") ?? "/bin/cp", "-a", "--reflink=auto", "-T", from, to];
  const { exitCode, stderr } = await run({ argv, cwd: "/", env: {} });
  if (exitCode !== 0) throw new BelayError(`${from} cannot be copied: ${stderr.trim().split("\n")[0]}`);
}

async function prune(folder: string): Promise<void> {
  for (const entry of readdirSync(folder).map((name) => join(folder, name))) {
    const used = statSync(entry, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (used < Date.now() - KEPT_MS) await removeTree(entry);
  }
}
