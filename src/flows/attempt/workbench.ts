import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { basename, join } from "node:path";
import { openTree, type Repository, Store, type Tree, takeSnapshot } from "../../base/git/index.ts";
import type { Events } from "../../base/ledger/index.ts";
import { describePlaces, type PlacesOptions } from "../../base/places/index.ts";
import { BelayError, findProgram, type Run, removeTree, run, workFolder } from "../../base/system/index.ts";
import {
  type Containment,
  explainRefusals,
  type Network,
  openNetwork,
  proveSandbox,
  runContained,
} from "../../features/sandbox/index.ts";
import { type Bench, type Checkout, type Plan, REPORTER, type Stage } from "../../features/verification/index.ts";
import type { Site, Watcher } from "./progress.ts";

/** Saving work goes on after a stop, so it has a bound of its own. */
const SNAPSHOT_TIMEOUT_MS = 10 * 60_000;

export interface WorkbenchOptions extends Watcher {
  id: string;
  repository: Repository;
  plan: Plan;
  hosts: readonly string[];
  record(command: Events["command.finished"]): void;
}

/**
 * One folder for all that an attempt makes: Belay's store, and a checkout for the worker and for each verification.
 * Every checkout has its own sandbox, which hides the others and the person's own. So its dependencies cannot lead
 * to other code than its own, and a worker cannot reach what verifies it.
 */
export class Workbench implements Bench {
  readonly folder: string;
  readonly store: Store;
  readonly tree: Tree;
  readonly plan: Plan;
  readonly #options: WorkbenchOptions;
  readonly #network: Network;

  private constructor(options: WorkbenchOptions, folder: string, store: Store, tree: Tree, network: Network) {
    this.#options = options;
    this.#network = network;
    this.folder = folder;
    this.store = store;
    this.tree = tree;
    this.plan = options.plan;
  }

  /** Throws, leaving nothing behind, unless the sandbox works. */
  static async open(options: WorkbenchOptions): Promise<Workbench> {
    const folder = join(workFolder(), "attempts", options.id);
    const network = await openNetwork(options.hosts);
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const store = await Store.create(options.repository, join(folder, "store"));
      const bench = new Workbench(options, folder, store, await openTree(store.folder, store.source.head), network);
      await proveSandbox({ places: describePlaces(bench.placesAt("base")), network });
      return bench;
    } catch (error) {
      network.close();
      await removeTree(folder);
      throw error;
    }
  }

  placesAt(site: Site): PlacesOptions {
    const { root, commonFolder } = this.store.source;
    return {
      workspace: join(this.folder, site, basename(root) || "project"),
      temporary: join(this.folder, `${site}-tmp`),
      cache: join(this.folder, `${site}-cache`),
      readable: [...this.store.borrowed, REPORTER],
      hidden: [root, commonFolder],
    };
  }

  async checkOut(site: Site, commit: string): Promise<Checkout> {
    const { signal, onProgress, record } = this.#options;
    const places = this.placesAt(site);
    const contained: Run = async (command) => {
      const outcome = await runContained(
        { places: describePlaces(places), network: this.#network, scratchHome: true },
        { ...command, signal },
      );
      signal.throwIfAborted();
      return outcome;
    };
    await this.store.checkOut(places.workspace, commit, contained);
    return {
      folder: places.workspace,
      temporary: places.temporary,
      run: contained,
      blocked: () => explainRefusals(this.#network),
      observer: {
        starting: (command) => onProgress({ kind: "starting", site, command }),
        finished(result) {
          record({ on: site, commit, ...result });
          onProgress({ kind: "finished", site, result });
        },
      },
    };
  }

  withCheckout = async <T>(stage: Stage, commit: string, use: (checkout: Checkout) => Promise<T>): Promise<T> => {
    const { workspace, temporary, cache } = this.placesAt(stage);
    try {
      if (stage !== "base") await this.copyBaseCache(stage);
      return await use(await this.checkOut(stage, commit));
    } finally {
      for (const folder of [workspace, temporary, ...(stage === "base" ? [] : [cache])]) await removeTree(folder);
    }
  };

  /** Only the base's own code wrote this cache. Each later checkout gets a copy, so no work can poison the next's. */
  async copyBaseCache(site: Site): Promise<void> {
    const [from, to] = [this.placesAt("base").cache, this.placesAt(site).cache];
    if (!existsSync(from)) return;
    const argv = [findProgram("cp") ?? "/bin/cp", "-a", "--reflink=auto", "-T", from, to];
    const { exitCode, stderr } = await run({ argv, cwd: "/", env: {} });
    if (exitCode !== 0) throw new BelayError(`The package cache cannot be copied: ${stderr.trim().split("\n")[0]}`);
  }

  /** Commits all that is in a work tree into the store. A `readOnly` one is the person's own. */
  async snapshot(
    source: PlacesOptions,
    options: { message: string; exclude: string[]; readOnly: boolean },
  ): Promise<string> {
    const scratch = mkdtempSync(join(this.folder, "snapshot-"));
    const places = describePlaces({ ...source, temporary: scratch });
    const folders = options.readOnly ? [places.workspace, ...places.gitFolders] : [];
    const containment: Containment = { places, overrides: folders.map((folder) => [folder, "read"]) };
    try {
      return await takeSnapshot(this.store, {
        ...options,
        workTree: places.workspace,
        contained: (command) => runContained(containment, command),
        scratch,
        flatten: !options.readOnly,
        lfsFolder: join(options.readOnly ? scratch : join(places.workspace, ".git"), "lfs"),
        signal: AbortSignal.timeout(SNAPSHOT_TIMEOUT_MS),
      });
    } finally {
      await removeTree(scratch);
    }
  }

  /** With `keep`, the folder stays, because it holds the only copy of some work. */
  async close({ keep }: { keep: boolean }): Promise<void> {
    this.#network.close();
    if (!keep) await removeTree(this.folder);
  }
}

/** Sorts by time, and is short enough to type. */
export function newId(): string {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${stamp}-${randomBytes(3).toString("hex")}`;
}
