import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitList, openTree, type Store } from "../../base/git/index.ts";
import type { PlacesOptions } from "../../base/places/index.ts";
import { BelayError, digestOf, findProgram, realPath, removeTree, run, workFolder } from "../../base/system/index.ts";
import { firstLine } from "../../base/text/index.ts";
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
  let entry = "";
  const [downloads, installed] = [() => `${entry}-downloads`, () => `${entry}-installed`];

  /** Fills a folder of the cache, which nobody sees until it is whole. */
  async function keep(target: string, copies: [from: string, to: string][]): Promise<void> {
    // An install script may have left a link to something of the person's.
    const present = copies.filter(([from]) => existsSync(from) && realPath(from) === from);
    if (present.length === 0) return;
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    const draft = mkdtempSync(`${target}.`);
    try {
      for (const [from, to] of present) await copyTree(from, join(draft, to));
      renameSync(draft, target);
    } catch {
      // Another attempt saved it first, or there is no room. The set-up itself has succeeded.
      await removeTree(draft);
    }
    await prune(dirname(target));
  }

  return {
    async restore() {
      if (setup.length > 0) entry = await entryFor(options);
      const saved = entry ? [downloads(), installed()].filter(existsSync) : [];
      for (const folder of saved) utimesSync(folder, new Date(), new Date());
      const isInstalled = saved.includes(installed());
      const cache = [fallback, entry && downloads()].find(
        (folder) => folder && existsSync(folder) && readdirSync(folder).length > 0,
      );
      // The base keeps its downloads even so, for work that changes the lockfile.
      const isNeeded = !fallback || !isInstalled || setup.length > 1;
      await Promise.all([
        isNeeded && cache && copyTree(cache, places.cache),
        isInstalled && copyTree(installed(), places.workspace),
      ]);
      return isInstalled ? 1 : 0;
    },

    async save(done) {
      if (!maySave) return;
      // Later commands may write what depends on the code among the packages.
      if (done === 1 && !existsSync(installed())) {
        const folders = await installedFolders(await openTree(store.folder, commit), setup[0] ?? "");
        await keep(
          installed(),
          folders.map((folder) => [join(places.workspace, folder), folder]),
        );
      }
      if (done === setup.length && !existsSync(downloads())) await keep(downloads(), [[places.cache, "."]]);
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
  if (exitCode !== 0) throw new BelayError(`${from} cannot be copied: ${firstLine(stderr.trim())}`);
}

async function prune(folder: string): Promise<void> {
  for (const entry of readdirSync(folder).map((name) => join(folder, name))) {
    const used = statSync(entry, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (used < Date.now() - KEPT_MS) await removeTree(entry);
  }
}
