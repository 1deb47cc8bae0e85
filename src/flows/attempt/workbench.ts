import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { basename, join } from "node:path";
import { openTree, Store, type Tree, takeSnapshot } from "../../base/git/index.ts";
import { type Ledger, type Limits, seal } from "../../base/ledger/index.ts";
import { describePlaces, type PlacesOptions } from "../../base/places/index.ts";
import { BelayError, explain, findProgram, type Run, removeTree, run, workFolder } from "../../base/system/index.ts";
import { formatDuration } from "../../base/text/index.ts";
import {
  type Containment,
  explainRefusals,
  type Network,
  openNetwork,
  proveSandbox,
  runContained,
} from "../../features/sandbox/index.ts";
import { type Bench, type Checkout, type Plan, REPORTER, type Stage } from "../../features/verification/index.ts";
import type { Ground } from "./order.ts";
import type { Site, Watcher } from "./progress.ts";

/** Saving work goes on after a stop, so it has a bound of its own. */
const SNAPSHOT_TIMEOUT_MS = 10 * 60_000;

/** A check that says nothing for this long may only be slow to start. */
const MIN_CHECK_SILENCE_MS = 10_000;

interface WorkbenchOptions extends Ground, Watcher {
  ledger: Ledger;
  id: string;
  /** The stream that records this work. */
  stream: string;
}

/**
 * One folder for all that an attempt makes: Belay's store, and a checkout for the worker and for each verification.
 * Every checkout has its own sandbox, which hides the others and the person's own. So its dependencies cannot lead
 * to other code than its own, and a worker cannot reach what verifies it.
 */
export class Workbench implements Bench {
  readonly id: string;
  readonly ledger: Ledger;
  readonly stream: string;
  readonly folder: string;
  readonly store: Store;
  readonly tree: Tree;
  readonly plan: Plan;
  /** Its signal also fires at the time limit. */
  readonly watcher: Watcher;
  readonly started = performance.now();
  /** The set-up command or check that has started and not ended. */
  running: string | undefined;
  /** Whether the folder must stay, because it holds the only copy of some work. */
  keep = false;
  readonly #silenceMs: number;
  readonly #network: Network;
  readonly #cleanUps: (() => unknown)[];

  private constructor(options: WorkbenchOptions, folder: string, store: Store, tree: Tree, network: Network) {
    this.id = options.id;
    this.ledger = options.ledger;
    this.stream = options.stream;
    this.folder = folder;
    this.store = store;
    this.tree = tree;
    this.plan = options.plan;
    this.watcher = { signal: withDeadline(options.signal, options.limits), onProgress: options.onProgress };
    this.#silenceMs = Math.max(options.limits.maxSilenceMs, MIN_CHECK_SILENCE_MS);
    this.#network = network;
    this.#cleanUps = [
      () => network.close(),
      () => this.keep || removeTree(folder),
      () => seal(this.ledger, this.stream),
    ];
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
      // Seen from a linked worktree, the main one is the person's too.
      hidden: [root, commonFolder.replace(/\/\.git$/, "")],
    };
  }

  async checkOut(site: Site, commit: string): Promise<Checkout> {
    const { signal, onProgress } = this.watcher;
    const places = this.placesAt(site);
    const contained: Run = async (command) => {
      const outcome = await runContained(
        { places: describePlaces(places), network: this.#network, scratchHome: true },
        { ...command, signal: command.signal ? AbortSignal.any([signal, command.signal]) : signal },
      );
      signal.throwIfAborted();
      return outcome;
    };
    await this.store.checkOut(places.workspace, commit, contained);
    return {
      folder: places.workspace,
      temporary: places.temporary,
      run: contained,
      silenceMs: this.#silenceMs,
      blocked: () => explainRefusals(this.#network),
      observer: {
        starting: (command) => {
          this.running = command;
          onProgress({ kind: "starting", site, command });
        },
        finished: (result) => {
          this.running = undefined;
          this.ledger.append(this.stream, "command.finished", { on: site, commit, ...result });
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

  /** How to run git on a work tree in order to save it. A `readOnly` one is the person's own. */
  savingIn(source: PlacesOptions, readOnly = false): { contained: Run; signal: AbortSignal } {
    const places = describePlaces(source);
    const folders = readOnly ? [places.workspace, ...places.gitFolders] : [];
    const containment: Containment = { places, overrides: folders.map((folder) => [folder, "read"]) };
    return {
      contained: (command) => runContained(containment, command),
      signal: AbortSignal.timeout(SNAPSHOT_TIMEOUT_MS),
    };
  }

  /** Commits all that is in a work tree into the store. */
  async snapshot(
    source: PlacesOptions,
    options: { message: string; exclude?: string[]; skip?: string[]; readOnly: boolean },
  ): Promise<string> {
    const scratch = mkdtempSync(join(this.folder, "snapshot-"));
    try {
      return await takeSnapshot(this.store, {
        ...options,
        ...this.savingIn({ ...source, temporary: scratch }, options.readOnly),
        workTree: source.workspace,
        scratch,
        flatten: !options.readOnly,
        lfsFolder: join(options.readOnly ? scratch : join(source.workspace, ".git"), "lfs"),
      });
    } finally {
      await removeTree(scratch);
    }
  }

  atEnd(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  /** A clean-up that fails is reported, and hides neither the result nor the error that ended the work. */
  async [Symbol.asyncDispose](): Promise<void> {
    for (const cleanUp of this.#cleanUps) {
      try {
        await cleanUp();
      } catch (error) {
        this.watcher.onProgress({ kind: "warning", message: explain(error) });
      }
    }
  }
}

/** A signal that also fires when the time limit has passed. */
function withDeadline(signal: AbortSignal, { maxTimeMs }: Limits): AbortSignal {
  const deadline = new AbortController();
  const reason = new BelayError(`The time limit of ${formatDuration(maxTimeMs)} was reached (--max-time).`);
  setTimeout(() => deadline.abort(reason), maxTimeMs).unref();
  return AbortSignal.any([signal, deadline.signal]);
}

/** Sorts by time, and is short enough to type. */
export function newId(): string {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${stamp}-${randomBytes(3).toString("hex")}`;
}
