import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { openTree, type Repository, Store, type Tree, takeSnapshot } from "../../base/git/index.ts";
import { type Ledger, seal } from "../../base/ledger/index.ts";
import type { PlacesOptions } from "../../base/places/index.ts";
import { BelayError, explain, type Run, removeTree, workFolder } from "../../base/system/index.ts";
import { formatDuration } from "../../base/text/index.ts";
import {
  type Bench,
  type Checkout,
  copyVenv,
  openSetupCache,
  type Plan,
  type Python,
  pythonOf,
  pythonVariables,
  REPORTER,
  type Stage,
} from "../../features/verification/index.ts";
import { type Countdown, loadPlacement, type Placement, startCountdown, type Venue } from "../placements/index.ts";
import type { Ground } from "./order.ts";
import type { Site, Watcher } from "./progress.ts";

/** Saving work goes on after a stop, so it has a bound of its own. */
const SNAPSHOT_TIMEOUT_MS = 10 * 60_000;

/** A check that says nothing for this long may only be slow to start. */
const MIN_CHECK_SILENCE_MS = 10_000;

interface WorkbenchOptions extends Omit<Ground, "notes">, Watcher {
  ledger: Ledger;
  id: string;
  /** The stream that records this work. */
  stream: string;
  /** Whether the queue is waiting for the provider. That time counts against no limit of an attempt. */
  isWaiting?(): boolean;
  /** The base holds workers' code that no person has accepted, so what its set-up makes is not kept for others. */
  isProvisional?: boolean;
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
  /** The questions that wait for the person's answer. */
  questions = 0;
  readonly placement: Placement;
  readonly #options: WorkbenchOptions;
  readonly #venue: Venue;
  readonly #python: Python;
  readonly #stop = new AbortController();
  readonly #cleanUps: (() => unknown)[];

  private constructor(
    options: WorkbenchOptions,
    folder: string,
    store: Store,
    tree: Tree,
    placement: Placement,
    venue: Venue,
  ) {
    this.id = options.id;
    this.ledger = options.ledger;
    this.stream = options.stream;
    this.folder = folder;
    this.store = store;
    this.tree = tree;
    this.plan = options.plan;
    this.placement = placement;
    this.watcher = { signal: AbortSignal.any([options.signal, this.#stop.signal]), onProgress: options.onProgress };
    this.#options = options;
    this.#venue = venue;
    this.#python = pythonOf(store.source.root, tree, this.plan.setup);
    const { maxTimeMs } = options.limits;
    const late = new BelayError(`The time limit of ${formatDuration(maxTimeMs)} was reached.`);
    const deadline = this.countDown(maxTimeMs, () => this.abort(late));
    this.#cleanUps = [
      () => deadline.cancel(),
      () => venue.close(),
      () => this.keep || removeTree(folder),
      () => seal(this.ledger, this.stream),
    ];
  }

  /** Throws, leaving nothing behind, if it cannot be made. `ready` says whether the placement works. */
  static async open(options: WorkbenchOptions): Promise<Workbench> {
    const folder = attemptFolder(options.id);
    const placement = await loadPlacement(options.placement);
    const work = { ledger: options.ledger, stream: options.stream, scope: options.plan.scope };
    const venue = await placement.open(options.hosts, placesIn(folder, options.repository, "base"), work);
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const { repository } = options;
      const [store, tree] = await Promise.all([
        Store.create(repository, join(folder, "store")),
        openTree(repository.root, repository.head),
      ]);
      return new Workbench(options, folder, store, tree, placement, venue);
    } catch (error) {
      await venue.close();
      await removeTree(folder);
      throw error;
    }
  }

  get ready(): Promise<void> {
    return this.#venue.ready;
  }

  get obstacle(): string | undefined {
    return this.#venue.obstacle;
  }

  placesAt(site: Site): PlacesOptions {
    return { ...placesIn(this.folder, this.store.source, site), readable: [...this.store.borrowed, REPORTER] };
  }

  variablesAt(site: Site): Record<string, string> {
    return pythonVariables(this.#python, this.store.source.root, this.placesAt(site).workspace);
  }

  /** Counts only the time in which the work waits for neither the provider nor the person. */
  countDown(ms: number, onEnd: () => void): Countdown {
    return startCountdown(ms, () => this.questions > 0 || this.#options.isWaiting?.() === true, onEnd);
  }

  abort(reason: unknown): void {
    this.#stop.abort(reason);
  }

  async checkOut(site: Site, commit: string): Promise<Checkout> {
    const { signal, onProgress } = this.watcher;
    const places = this.placesAt(site);
    const runner =
      (isOffline: boolean, start = this.#venue.run): Run =>
      async (command) => {
        const either = command.signal ? AbortSignal.any([signal, command.signal]) : signal;
        const outcome = await start(places, { ...command, signal: either }, isOffline);
        signal.throwIfAborted();
        return outcome;
      };
    // A checkout has no remote, so only this file can send git to a server.
    const checkingOut = this.store.checkOut(places.workspace, commit, runner(!this.tree.paths.has(".lfsconfig")));
    // If the placement does not work, it explains that better than git.
    await checkingOut.catch((error) => this.ready.then(() => Promise.reject(error)));
    await copyVenv(this.#python, this.store.source.root, places.workspace);
    return {
      folder: places.workspace,
      variables: this.variablesAt(site),
      temporary: places.temporary,
      run: runner(false),
      check: runner(false, this.#venue.check),
      silenceMs: Math.max(this.#options.limits.maxSilenceMs, MIN_CHECK_SILENCE_MS),
      blocked: () => this.#venue.blocked(),
      setupCache: openSetupCache({
        store: this.store,
        commit,
        setup: this.plan.setup,
        places,
        fallback: site === "base" ? undefined : this.placesAt("base").cache,
        maySave: site === "base" && !this.#options.isProvisional,
      }),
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
      return await use(await this.checkOut(stage, commit));
    } finally {
      for (const folder of [workspace, temporary, ...(stage === "base" ? [] : [cache])]) this.#discard(folder);
    }
  };

  /** Removing a large checkout takes seconds, which nothing has to wait for. */
  #discard(folder: string): void {
    if (!existsSync(folder)) return;
    const aside = `${folder}.${newId()}`;
    renameSync(folder, aside);
    const removal = removeTree(aside).catch(() => {});
    this.#cleanUps.unshift(() => removal);
  }

  /** How to run git on a work tree in order to save it. A `readOnly` one is the person's own. */
  savingIn(source: PlacesOptions, readOnly = false): { contained: Run; signal: AbortSignal } {
    return {
      contained: (command) => this.#venue.save(source, readOnly, command),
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

export function attemptFolder(id: string): string {
  return join(workFolder(), "attempts", id);
}

export function placesIn(folder: string, { root, commonFolder }: Repository, site: Site): PlacesOptions {
  return {
    workspace: join(folder, site, basename(root) || "project"),
    temporary: join(folder, `${site}-tmp`),
    cache: join(folder, `${site}-cache`),
    // Seen from a linked worktree, the main one is the person's too.
    hidden: [root, commonFolder.replace(/\/\.git$/, "")],
  };
}

/** Sorts by time, and is short enough to type. */
export function newId(): string {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${stamp}-${randomBytes(3).toString("hex")}`;
}
