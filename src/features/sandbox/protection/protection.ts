import type { Stats } from "node:fs";
import { basename, join } from "node:path";
import { entryAt } from "../../../base/effects/index.ts";
import { isAgentWritable } from "../../../base/git/index.ts";
import type { Places } from "../../../base/places/index.ts";
import { explain, isInside, realPath, setAsideFolder } from "../../../base/system/index.ts";
import type { Access, Overrides } from "../access.ts";
import { secretsInConfig, withoutSecrets } from "../git-secrets.ts";
import { withoutCheckedOut } from "./committed.ts";
import { isConfig } from "./git-config.ts";
import { collectItems, type Item, type Items, keepCopy, putItem } from "./items.ts";
import type { Repositories } from "./repositories.ts";
import { type Root, Roots } from "./roots.ts";
import type { Survey } from "./survey.ts";

/** A change to settings that was put back. */
export interface SettingChange {
  path: string;
  root: Root;
  before: Item | undefined;
  after: Item | undefined;
  /** Where the new content was kept. */
  copy?: string;
  /** Why it could not be put back, if it could not. */
  problem?: string;
}

/** A git config, with its logins taken out of `content`. */
interface ParsedConfig {
  content: string;
  secrets: string[];
}

export interface BoardOptions {
  /** The board's file, once that is in use. */
  board?(): string | undefined;
  /** The board, which said `before`, has come to say `after` while a contained process could write it. */
  onBoardExposed?(before: string, isCheckedOut: () => Promise<boolean>, after: string): Promise<void>;
}

/**
 * Keeps settings as the person left them. Those of the workspace itself are mounted read-only. No mount can stop a new
 * one from being made, and git must be able to change some, so whatever else changes while contained processes live is
 * judged at once and put back unless it is harmless.
 */
export class Protection {
  readonly #places: Places;
  readonly #survey: Survey;
  readonly #repositories: Repositories;
  readonly #finder: Roots;
  readonly #options: BoardOptions;
  #roots: Root[] = [];
  #items: Items = new Map();
  /** Each name and content that settings have had with the person's consent. It may be moved, or put back. */
  readonly #seen = new Set<string>();
  readonly #parsed = new WeakMap<Item, ParsedConfig>();
  /** While contained processes live: the paths that are read-only for all of them, each with the file that it was. */
  #sealed: Map<string, string> | undefined;
  /** The configs with a login when the oldest living process began, each with the file that it was. */
  #covered = new Map<string, string>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(places: Places, survey: Survey, repositories: Repositories, options: BoardOptions) {
    this.#places = places;
    this.#survey = survey;
    this.#repositories = repositories;
    this.#options = options;
    this.#finder = new Roots(places, survey);
  }

  /** Before something contained starts: what was put back meanwhile, and the mounts that it needs. */
  begin(
    mayChange: "nothing" | "what git changes" | "anything",
  ): Promise<{ changes: SettingChange[]; mounts: Overrides }> {
    return this.#inTurn(async () => {
      const changes = await this.#inspect({ isMidway: true });
      const isLifted = ({ path, workTree }: Root): boolean =>
        mayChange === "what git changes" && (workTree ? isConfig(path) : basename(path) !== ".git");
      const own = this.#roots.filter((root) => root.isOwn && !isLifted(root)).map(({ path }) => path);
      const bulk = [...this.#items].flatMap(([path, { kind }]) => (kind === "bulk" ? [path] : []));
      const covers = this.#logins();
      if (!this.#sealed) this.#covered = new Map([...covers.keys()].map((path) => [path, birthOf(entryAt(path))]));
      const seals = new Map<string, string>();
      for (const path of mayChange === "anything" ? [] : [...own, ...bulk, ...covers.keys()]) {
        const stats = entryAt(path);
        if (stats && !stats.isSymbolicLink()) seals.set(path, birthOf(stats));
      }
      this.#sealed = new Map([...seals].filter(([path, birth]) => !this.#sealed || this.#sealed.get(path) === birth));
      const accessTo = (path: string): Access => {
        const cover = covers.get(path);
        return cover ? { content: cover.content } : "read";
      };
      return { changes, mounts: [...seals.keys()].map((path) => [path, accessTo(path)] as const) };
    });
  }

  /**
   * Puts back what may not stay. `isMidway` says that a command is running, which may be between removing a file and
   * writing it. `isOver` is asked first, and says that nothing contained lives: later changes are the person's.
   */
  inspect(state: () => { isMidway: boolean; isOver: boolean; isGitRunning: boolean }): Promise<SettingChange[]> {
    return this.#inTurn(async () => {
      const { isOver, ...now } = state();
      const changes = await this.#inspect(now);
      if (isOver) this.#sealed = undefined;
      return changes;
    });
  }

  /** The configs whose login a living process can read: git saves by replacing the file, which drops its cover. */
  uncoveredLogins(): string[] {
    return [...this.#logins().keys()].filter((path) => this.#covered.get(path) !== birthOf(entryAt(path)));
  }

  /** The logins themselves. */
  secrets(): string[] {
    return [...this.#logins().values()].flatMap(({ secrets }) => secrets);
  }

  /** Makes changes that were put back, now that the person has approved them. */
  apply(changes: readonly SettingChange[]): Promise<void> {
    return this.#inTurn(async () => {
      for (const { path, root, after } of changes) {
        if (after?.kind === "bulk") continue;
        await putItem(this.#places, path, after, root.path);
        this.#accept(path, after);
      }
      await this.#repositories.update(this.#items, this.#roots);
    });
  }

  /** Gives what `read` gives, or undefined if git's config was not the judged one all the while. */
  vouch<T>(read: () => Promise<T>): Promise<T | undefined> {
    return this.#inTurn(async () => {
      const stamps = (): string =>
        this.#roots
          .flatMap(({ path, isOwn }) => (isOwn && entryAt(path)?.isFile() ? [path, entryAt(path)?.ctimeMs] : []))
          .join();
      const before = stamps();
      const items = this.#collect();
      if ([...items].some(([path, item]) => isConfig(path) && item.identity !== this.#items.get(path)?.identity))
        return undefined;
      const result = await read();
      return stamps() === before ? result : undefined;
    });
  }

  /** A git config that holds a login is shown without it, to git too, which then cannot change that file. */
  #logins(): Map<string, ParsedConfig> {
    const covers = new Map<string, ParsedConfig>();
    for (const { path, workTree } of this.#roots) {
      const item = workTree && isConfig(path) ? this.#items.get(path) : undefined;
      if (item?.kind !== "file") continue;
      const parsed = this.#parsed.get(item) ?? parseConfig(item.bytes.toString());
      this.#parsed.set(item, parsed);
      if (parsed.secrets.length > 0) covers.set(path, parsed);
    }
    return covers;
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #inspect({
    isMidway,
    isGitRunning = false,
  }: {
    isMidway: boolean;
    isGitRunning?: boolean;
  }): Promise<SettingChange[]> {
    await this.#survey.refresh();
    const board = this.#options.board?.();
    const earlier = this.#roots;
    const named = this.#repositories.named();
    this.#roots = [...(await this.#finder.list()), ...named, ...(board ? [{ path: board, isOwn: true }] : [])];
    const items = this.#collect();

    const suspects: SettingChange[] = [];
    for (const path of new Set([...this.#items.keys(), ...items.keys()])) {
      const [before, after] = [this.#items.get(path), items.get(path)];
      const root =
        before?.identity === after?.identity
          ? undefined
          : [...this.#roots, ...earlier].find((each) => isInside(path, each.path));
      if (!root || !this.#isExposed(path)) this.#accept(path, after);
      else if (board && path === targetOf(board) && !isGitRunning) await this.#followBoard(path, before, after);
      else if (this.#isFamiliar(path, root, before, after)) this.#accept(path, after);
      else if (!isMidway || after?.kind === "bulk" || after?.bytes.length) suspects.push({ path, root, before, after });
    }
    const changes = suspects.length > 0 ? await this.#judge(suspects) : [];
    await this.#repositories.update(this.#items, this.#roots);
    // A config that was just read may name more settings.
    const isComplete = this.#repositories.named().every(({ path }) => named.some((root) => root.path === path));
    return isComplete ? changes : [...changes, ...(await this.#inspect({ isMidway, isGitRunning }))];
  }

  /** People and Belay write the board all the time, and an atomic save drops its mount, so it is not put back whole. */
  async #followBoard(path: string, before: Item | undefined, after: Item | undefined): Promise<void> {
    // A file that is missing or empty is being saved, and would be a poor measure of the next one.
    if (after?.kind !== "bulk" && !after?.bytes.length) return;
    this.#accept(path, after);
    const isCheckedOut = async (): Promise<boolean> =>
      (await withoutCheckedOut(this.#repositories.history, [{ path, after }])).length === 0;
    await this.#options.onBoardExposed?.(before?.bytes.toString() ?? "", isCheckedOut, after.bytes.toString());
  }

  #collect(): Items {
    const items: Items = new Map();
    const roots = new Set(this.#roots.map(({ path }) => path));
    for (const root of this.#roots) {
      const count = items.size;
      collectItems(this.#places, root.path, this.#items, items);
      // What a link of the person's leads to is a setting too.
      for (const [path, item] of items.size > count ? [...items].slice(count) : []) {
        const target =
          item.kind === "link" && (!this.#isExposed(path) || this.#items.has(path)) ? targetOf(path) : undefined;
        if (target && !roots.has(target) && isAgentWritable(this.#places, target) && !isInside(path, target)) {
          roots.add(target);
          this.#roots.push({ ...root, path: target });
        }
      }
    }
    return items;
  }

  #isExposed(path: string): boolean {
    if (!this.#sealed) return false;
    // A file that the host has replaced is no longer under the mount that covered the old one.
    return ![...this.#sealed].some(([seal, birth]) => isInside(path, seal) && birthOf(entryAt(seal)) === birth);
  }

  #isFamiliar(path: string, root: Root, before: Item | undefined, after: Item | undefined): boolean {
    if (!after) return !root.isOwn;
    if (after.kind === "file" && after.bytes.length === 0 && !before && !after.isShared) return !root.workTree;
    return !(root.isOwn && root.workTree) && this.#seen.has(`${basename(path)} ${after.identity}`);
  }

  #accept(path: string, item: Item | undefined): void {
    if (!item) return void this.#items.delete(path);
    if (this.#items.get(path) !== item) this.#seen.add(`${basename(path)} ${item.identity}`);
    this.#items.set(path, item);
  }

  /** Git's own settings come first: an editor may run git at any moment. */
  async #judge(suspects: SettingChange[]): Promise<SettingChange[]> {
    const inGit = suspects.filter(({ path, root }) => root.workTree && (root.isOwn || path.includes("/.git/")));
    const refused: SettingChange[] = [];
    for (const group of [inGit, suspects.filter((change) => !inGit.includes(change))]) {
      const doubtful: SettingChange[] = [];
      for (const change of group) if (!(await this.#repositories.isHarmless(change))) doubtful.push(change);
      const harmful = group === inGit ? doubtful : await withoutCheckedOut(this.#repositories.history, doubtful);
      for (const change of group) if (!harmful.includes(change)) this.#accept(change.path, change.after);
      // Removals come first, since a folder may have taken a file's place.
      for (const change of harmful.sort((a, b) => Number(Boolean(a.before)) - Number(Boolean(b.before))))
        refused.push(await this.#putBack(change));
    }
    return refused;
  }

  async #putBack(change: SettingChange): Promise<SettingChange> {
    const { path, root, before, after } = change;
    const copy = after && join(setAsideFolder(), path);
    try {
      if (after && copy)
        await keepCopy(path, after, copy).catch((error) => (after.kind === "bulk" ? Promise.reject(error) : undefined));
      await putItem(this.#places, path, before?.kind === "bulk" ? undefined : before, root.path);
      if (before?.kind === "bulk") this.#items.delete(path);
      return { ...change, copy };
    } catch (error) {
      return { ...change, problem: explain(error) };
    }
  }
}

function parseConfig(text: string): ParsedConfig {
  const secrets = secretsInConfig(text);
  return { content: secrets.length > 0 ? withoutSecrets(text) : text, secrets };
}

/** The inode's number alone will not do: a file that is replaced twice often gets its first number back. */
function birthOf(stats: Stats | undefined): string {
  return `${stats?.ino} ${stats?.birthtimeMs}`;
}

function targetOf(link: string): string | undefined {
  try {
    return realPath(link);
  } catch {
    // It leads round in a circle.
    return undefined;
  }
}
