import type { Places } from "../../base/places/index.ts";
import { explain, isInside, oneAtATime } from "../../base/system/index.ts";
import { countOf, listOf, oneLine } from "../../base/text/index.ts";
import type { Overrides } from "./access.ts";
import { Jobs, type LateOutput } from "./jobs.ts";
import { type Network, openNetwork } from "./network/index.ts";
import type { ProjectAccess } from "./obstacles.ts";
import {
  type AddedRemotes,
  type BoardOptions,
  EnvFiles,
  type KnownSecrets,
  Protection,
  Repositories,
  type SettingChange,
  Survey,
} from "./protection/index.ts";
import { proveSandbox } from "./sandbox.ts";

/** How soon after a change in the workspace the settings are looked at, while contained processes live. */
const WATCH_DELAY_MS = 20;
/** A process that makes the same change this often is racing Belay. */
const MAX_REPEATS = 3;

const FOR_THE_MODEL =
  ", and the person has not approved it. Do not try another way. If it is needed, ask them to make it.";
const FOR_THE_PERSON = ". If the change was yours, stop the jobs with /jobs and make it again.";

export interface EnclosureOptions extends BoardOptions {
  hosts: readonly string[];
  /** In a worker, there are no `.env` files of the person's, no remotes, and no browser to show a server in. */
  attended: boolean;
  /** Whether the agent wrote this file itself, so that it holds no secret of the person's. */
  isOwn?(path: string): boolean;
  /** What the person has given the project's programs. */
  access?(): ProjectAccess;
  addedRemotes?: AddedRemotes;
  knownSecrets?: KnownSecrets;
  askHost?(host: string): Promise<boolean>;
  /** Hears of changes to settings that were put back, and says whether the person wants them made after all. */
  review?(changes: readonly SettingChange[]): Promise<boolean>;
  notify?(message: string, level?: "info"): void;
}

type Reach = Parameters<Protection["begin"]>[0];

/** All that a session's commands share: their loopback, their jobs, and the watch on what they may not change. */
export class Enclosure {
  readonly envFiles: EnvFiles;
  readonly protection: Protection;
  jobs: Jobs | undefined;
  readonly #places: Places;
  readonly #options: EnclosureOptions;
  readonly #repositories: Repositories;
  readonly #survey: Survey;
  /** Each command or write, until what it did has been dealt with. */
  readonly #running = new Set<{ reach: Reach; isDone: boolean }>();
  readonly #repeats = new Map<string, number>();
  /** Looks can overlap, and a job is still listed while it is being stopped. */
  readonly #stopInTurn = oneAtATime();
  #unreviewed: SettingChange[] = [];
  #network: Promise<Network> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  private constructor(places: Places, options: EnclosureOptions, repositories: Repositories) {
    this.#places = places;
    this.#options = options;
    this.#repositories = repositories;
    this.#survey = new Survey(places, () => this.#lookSoon());
    const isOwn = (path: string): boolean => !options.attended || (options.isOwn?.(path) ?? false);
    this.envFiles = new EnvFiles(places, this.#survey, isOwn, options.knownSecrets ?? new Set());
    this.protection = new Protection(places, this.#survey, repositories, options);
  }

  static async open(places: Places, options: EnclosureOptions): Promise<Enclosure> {
    return new Enclosure(
      places,
      options,
      await Repositories.open(places, options.addedRemotes ?? new Set()),
    ).refreshed();
  }

  get isBusy(): boolean {
    return this.#isMidway || (this.jobs?.any ?? false);
  }

  get #isMidway(): boolean {
    return [...this.#running].some(({ isDone }) => !isDone);
  }

  sockets(): string[] {
    return this.#survey.found("socket");
  }

  /** Throws, with the cause and the fix, if the sandbox cannot start. It then tries again the next time. */
  async connect(): Promise<Network> {
    this.#network ??= this.#openNetwork();
    const opening = this.#network;
    const network = await opening.catch((error) => {
      this.#network = undefined;
      throw error;
    });
    if (network.namespaces?.isOpen !== false) return network;
    if (this.#network === opening) this.#network = undefined;
    await network.close();
    return this.connect();
  }

  /** Runs something of the agent's, with the mounts that it needs, and deals with what it did to settings. */
  async supervise<T>(
    reach: Reach,
    late: LateOutput | undefined,
    work: (mounts: Overrides) => Promise<T>,
  ): Promise<{ result: T; notes: string[]; isKept: boolean }> {
    const running = { reach, isDone: false };
    this.#running.add(running);
    try {
      const { changes, mounts } = await this.protection.begin(reach);
      this.#unreviewed.push(...changes);
      await this.envFiles.update();
      const result = await work(mounts).finally(async () => {
        if (late) this.jobs?.adopt(late);
        running.isDone = true;
        await this.#look();
        if (this.jobs?.any) await this.#stopJobsThatSee(() => this.protection.uncoveredLogins());
      });
      return { result, ...(await this.#review()) };
    } finally {
      this.#running.delete(running);
      if (!this.isBusy) this.#stopLooking();
    }
  }

  async refreshed(): Promise<this> {
    await this.#look();
    await this.envFiles.update();
    return this;
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#stopLooking();
    this.jobs?.close();
    await (await this.#network?.catch(() => undefined))?.close();
    // This also waits for a look that is under way.
    await this.#look();
    this.#survey.close();
    this.envFiles.close();
  }

  async #openNetwork(): Promise<Network> {
    const { hosts, attended, askHost, notify } = this.#options;
    const repositories = this.#repositories;
    const git = { places: this.#places, settings: repositories.settings, urls: () => repositories.remotes() };
    const network = await openNetwork(hosts, { ask: askHost, git: attended ? git : undefined });
    try {
      await proveSandbox({ places: this.#places, network, lasting: true });
    } catch (error) {
      await network.close();
      throw error;
    }
    this.jobs?.close();
    this.jobs =
      network.namespaces &&
      new Jobs(network.namespaces, attended, {
        onServer: (url, job) => notify?.(`${oneLine(job, 60)} is at ${url}. Stop it from /jobs.`, "info"),
        onAllEnded: () => this.#lookSoon(true),
      });
    return network;
  }

  async #look(): Promise<void> {
    this.envFiles.follow();
    const changes = await this.protection.inspect(() => ({
      isMidway: this.#isMidway,
      isOver: !this.isBusy,
      isGitRunning: [...this.#running].some(({ reach }) => reach === "what git changes"),
    }));
    this.#unreviewed.push(...changes);
    for (const { path } of changes) this.#repeats.set(path, (this.#repeats.get(path) ?? 0) + 1);
    if (!this.isBusy) this.#repeats.clear();
    if (changes.some(({ path }) => (this.#repeats.get(path) ?? 0) >= MAX_REPEATS)) {
      await (await this.#network)?.namespaces?.kill([-1], "KILL");
      this.#repeats.clear();
      await this.#look();
    }
  }

  #lookSoon(isDue = false): void {
    if (this.#timer || this.#isClosed || !(isDue || this.#running.size > 0 || this.jobs?.isWatching)) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#lookInBackground().catch((error) => this.#options.notify?.(explain(error)));
    }, WATCH_DELAY_MS).unref();
  }

  #stopLooking(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  async #lookInBackground(): Promise<void> {
    await this.#look();
    if (this.#running.size > 0 || this.#isClosed) return;
    const fresh = await this.envFiles.update();
    const ungranted = fresh.filter((path) => !this.#options.access?.().files.includes(path));
    await this.#stopJobsThatSee(() =>
      this.#running.size === 0 ? [...ungranted, ...this.protection.uncoveredLogins()] : [],
    );
    if (this.#running.size > 0) return;
    const { notes, isKept } = await this.#review();
    if (!isKept)
      this.#options.notify?.(
        notes
          .join("\n")
          .replace(/^Belay /, "")
          .replace(FOR_THE_MODEL, FOR_THE_PERSON),
      );
  }

  /** A job's mounts were made before these files were, so they are not covered there. */
  #stopJobsThatSee(uncovered: () => readonly string[]): Promise<void> {
    return this.#stopInTurn(async () => {
      const secrets = uncovered();
      const jobs = secrets.length > 0 ? ((await this.jobs?.list()) ?? []) : [];
      if (jobs.length === 0) return;
      await this.jobs?.stop();
      await this.#look();
      this.#options.notify?.(
        `stopped ${countOf(jobs.length, "background job")}, which could have read the new ${this.#names(secrets)}.`,
      );
    });
  }

  async #review(): Promise<{ notes: string[]; isKept: boolean }> {
    // Of several changes to one file, the last is the one that was meant to stay.
    const changes = [...new Map(this.#unreviewed.map((change) => [change.path, change])).values()];
    this.#unreviewed = [];
    if (changes.length === 0) return { notes: [], isKept: true };
    const names = this.#names(changes.map(({ path }) => path));
    const stuck = changes.find(({ problem }) => problem);
    if (stuck) {
      const warning = `Belay could not put back ${this.#names([stuck.path])} (${stuck.problem}). The person must look at it before running git or an agent here.`;
      this.#options.notify?.(warning.replace(/^Belay /, ""));
      return { notes: [warning], isKept: false };
    }
    if (await this.#options.review?.(changes)) {
      await this.protection.apply(changes);
      return { notes: [`The person approved the change to ${names}.`], isKept: true };
    }
    return {
      notes: [`Belay put back the change to ${names}: it could run code outside the sandbox${FOR_THE_MODEL}`],
      isKept: false,
    };
  }

  #names(paths: readonly string[]): string {
    const { workspace } = this.#places;
    return listOf(paths.map((path) => oneLine(isInside(path, workspace) ? path.slice(workspace.length + 1) : path)));
  }
}
