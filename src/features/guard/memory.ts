import type { Stats } from "node:fs";
import { dirname } from "node:path";
import { contentOf, type Effect, entriesIn, entryAt, SHOWN } from "../../base/effects/index.ts";
import type { Places } from "../../base/places/index.ts";
import { isInside } from "../../base/system/index.ts";
import { blobOf, Staged, trackedNow } from "./blobs.ts";
import { MadeCommits } from "./made-commits.ts";
import { filledBy } from "./moves.ts";
import { cacheOf, isIgnoredOutput, isManifest } from "./rebuildable.ts";

/** What is known of a file since someone other than the agent last changed it. */
interface Trail {
  /** How the file looked when the agent left it. */
  stamp: string;
  isNew: boolean;
  /** The model has seen all of it. */
  isSeen: boolean;
  /** Git's ids for the contents that it has had. Every change after one of them is the agent's. */
  versions: Set<string>;
  /** Where it was before the agent moved it, and what the index held there. Every change since is the agent's. */
  origin?: { path: string; blob: string };
}

interface Span {
  start: number;
  end: number;
  /** Git brings back the person's files as new ones, so their birth time says nothing. */
  restores: boolean;
  /** Where the call moved or copied other files to. */
  filled: string[];
}

/** What still holds when the session is resumed. Each part is checked against the files when it is used. */
export interface Recollection {
  startedAt: number;
  trails: Map<string, Trail>;
  spans: Span[];
  landings: Set<string>;
}

/** What this session has made, changed and read in the workspace. */
export class Memory {
  readonly startedAt: number;
  readonly commits: MadeCommits;
  readonly #places: Places;
  readonly #workspace: string;
  readonly #trails: Map<string, Trail>;
  /** When calls that may change things were running. */
  readonly #spans: Span[];
  readonly #stashLog: string;
  /** For each stash that this session has made, the trails and the size of git's list of stashes before it. */
  readonly #stashes: { trails: Map<string, Trail>; logSize: number }[] = [];
  /** For each backup or draft, the trails of the files that it was made from. */
  readonly #copies = new Map<string, (Trail | undefined)[]>();
  /** Where it has moved things that were not its own, nor output. */
  readonly #landings: Set<string>;
  #knowsManifests = false;
  /** Whether git tracked a file before the session first changed anything. */
  #wasTracked: ((path: string) => boolean) | undefined;

  constructor(places: Places, earlier?: Recollection) {
    const { workspace, gitFolders } = places;
    this.commits = new MadeCommits(places);
    this.#places = places;
    this.#stashLog = `${gitFolders.at(-1)}/logs/refs/stash`;
    this.#workspace = workspace;
    this.startedAt = earlier?.startedAt ?? Date.now();
    this.#trails = earlier?.trails ?? new Map();
    this.#spans = earlier?.spans ?? [];
    this.#landings = earlier?.landings ?? new Set();
    if (earlier) this.#wasTracked = trackedNow(places);
  }

  get recollection(): Recollection {
    // If Pi dies, nothing will tell when a running call ended.
    const spans = this.#spans.filter((span) => !isOpen(span));
    return { startedAt: this.startedAt, trails: this.#trails, spans, landings: this.#landings };
  }

  starting(effects: Effect[], readOnly: boolean): void {
    // While another call runs, a change may be its doing.
    if (!this.#spans.some(isOpen)) {
      for (const path of this.#touchedBy(effects)) if (!this.#current(path)) this.#trails.delete(path);
    }
    if (!readOnly) this.#wasTracked ??= trackedNow(this.#places);
    const restores = effects.some((effect) => effect.kind === "run" && effect.restores);
    const staged = new Staged(this.#places);
    for (const effect of effects) {
      if (effect.kind === "write" || (effect.kind === "read" && effect.how !== "name"))
        this.#note(effect.path, effect.kind === "write");
      if (effect.kind === "delete" && effect.movedTo && !this.made(effect.path)) {
        const isOutput = isIgnoredOutput(this.#workspace, effect.path) || cacheOf(this.#workspace, effect.path);
        if (!isOutput || this.#landings.has(effect.path)) this.#landings.add(effect.movedTo);
        const origin = restores ? undefined : this.#originAfterMove(staged, effect.path, effect.movedTo);
        this.#trails.set(effect.movedTo, { stamp: "", isNew: false, isSeen: false, versions: new Set(), origin });
      }
    }
    // Package managers and build tools rewrite these without being told to.
    if (!this.#knowsManifests && effects.some((effect) => effect.kind === "run")) {
      this.#knowsManifests = true;
      for (const { name } of entriesIn(this.#workspace))
        if (isManifest(name)) this.#note(`${this.#workspace}/${name}`, false);
    }
    const pushes = effects.filter((effect) => effect.kind === "stash" && !effect.pops);
    for (const _ of pushes)
      this.#stashes.push({ trails: structuredClone(this.#trails), logSize: this.#stashLogSize() });
    // While another call runs, the trails may be out of date.
    const stashed = pushes.length > 0 && !this.#spans.some(isOpen) ? this.#stashes.at(-1)?.trails : undefined;
    this.commits.starting(effects, stashed && ((path, blob) => isOwn(stashed.get(path), blob)));
    if (!readOnly)
      this.#spans.push({ start: Date.now() + 1, end: Number.POSITIVE_INFINITY, restores, filled: filledBy(effects) });
  }

  ran(effects: Effect[], readOnly: boolean, failed: boolean, isCut = false): void {
    this.commits.ran(effects);
    // Calls may end in any order, but together their spans cover the same time.
    const span = readOnly ? undefined : this.#spans.find(isOpen);
    if (span) span.end = Date.now() + 1;
    // What comes out of a stash is whose it was when it went in. One that this session did not make is the person's.
    let stashed: Map<string, Trail> | undefined;
    for (const effect of effects) {
      if (effect.kind !== "stash" || !effect.pops) continue;
      const own = this.#stashes.pop();
      // With nothing to save, `git stash` makes no entry, and then the pop takes an older one.
      stashed = own && own.logSize <= this.#stashLogSize() ? own.trails : new Map();
    }
    for (const path of readOnly ? [] : this.#touchedBy(effects)) {
      const stats = entryAt(path);
      const trail = stashed && !this.#current(path, stats) ? stashed.get(path) : this.#trails.get(path);
      if (trail) this.#trails.set(path, Object.assign(trail, { stamp: stampOf(stats) }));
    }
    for (const effect of effects) {
      if (!("path" in effect)) continue;
      const trail = failed ? undefined : this.#trails.get(effect.path);
      if (effect.kind === "read") {
        const lines = effect.how === "whole" ? SHOWN.lines : effect.lines;
        if (trail && lines && !isCut) trail.isSeen ||= fitsIn(effect.path, Math.min(lines, SHOWN.lines));
      } else if (effect.kind === "delete") this.#copies.delete(effect.path);
      else if (effect.how === "replace") {
        if (trail) trail.isSeen = true;
        this.#copies.set(effect.path, effect.from?.map((path) => this.#trails.get(path)) ?? []);
      }
    }
  }

  /** Whether `copy` was made from a file that only the agent has changed since. */
  isCopyOf(copy: string, path: string): boolean {
    return this.#copies.get(copy)?.some((trail) => trail !== undefined && trail === this.#current(path)) ?? false;
  }

  /** Whether this session made the file, and nobody else has changed it. */
  made(path: string, stats = entryAt(path)): boolean {
    if (this.#trails.has(path)) return this.#current(path, stats)?.isNew ?? false;
    const birth = stats && this.#spanAt(stats.ctimeMs) && this.#spanAt(stats.birthtimeMs);
    // A program that saves by renaming gives an old file a new birth time.
    return birth !== undefined && (!birth.restores || this.#isInNewFolder(path)) && !this.#wasTracked?.(path);
  }

  /** Whether every change to the file since git stored `blob` for it is the agent's. */
  changedSince(path: string, blob: string | undefined): boolean {
    const trail = this.#current(path);
    if (trail) return isOwn(trail, blob ?? "");
    // Git writes an id of zeros for a file that it did not have.
    return /^0+$/.test(blob ?? "") && this.made(path);
  }

  originOf(path: string): Trail["origin"] {
    return this.#current(path)?.origin;
  }

  /** Whether calls began between two times, and none of them could have brought the person's work into the file. */
  onlyEdited(path: string, from: number, to: number): boolean {
    const spans = this.#spans.filter(({ start }) => from < start && start <= to + 1);
    const brings = ({ restores, filled }: Span): boolean => restores || filled.some((top) => isInside(path, top));
    return spans.length > 0 && !spans.some(brings);
  }

  /** What this session has moved to a path or into it. A move into a build folder does not make output of it. */
  movedInto(path: string): string[] {
    return [...this.#landings].flatMap((to) => (isInside(to, path) ? to : isInside(path, to) ? path : []));
  }

  wasChangedByCall(path: string): boolean {
    return this.#spanAt(entryAt(path)?.ctimeMs ?? 0) !== undefined;
  }

  /** Like `made`, but never by birth time alone: the person may have saved the file while a command ran. */
  wrote(path: string): boolean {
    return this.#current(path)?.isNew ?? false;
  }

  hasSeen(path: string): boolean {
    return this.#current(path)?.isSeen ?? false;
  }

  #originAfterMove(staged: Staged, from: string, to: string): Trail["origin"] {
    const trail = this.#current(from);
    // A move onto a file may fail, and leave that file there.
    if (!trail || entryAt(to)) return undefined;
    if (staged.blobOf(to)) return undefined;
    const blob = staged.blobOf(from);
    return trail.origin ?? (blob && trail.versions.has(blob) ? { path: from, blob } : undefined);
  }

  #stashLogSize(): number {
    return entryAt(this.#stashLog)?.size ?? 0;
  }

  #spanAt(time: number): Span | undefined {
    return this.#spans.findLast(({ start, end }) => start <= time && time <= end);
  }

  #current(path: string, stats?: Stats): Trail | undefined {
    const trail = this.#trails.get(path);
    return trail && trail.stamp === stampOf(stats ?? entryAt(path)) ? trail : undefined;
  }

  #note(path: string, isWritten: boolean): void {
    let trail = this.#trails.get(path);
    if (!isInside(path, this.#workspace) || (trail && !isWritten)) return;
    const stats = entryAt(path);
    if (stats ? stats.isDirectory() : !isWritten) return;
    if (!trail || !stats) {
      trail = { stamp: stampOf(stats), isNew: !stats || this.made(path, stats), isSeen: false, versions: new Set() };
      this.#trails.set(path, trail);
    }
    const blob = trail.isNew ? undefined : blobOf(path, stats);
    if (blob) trail.versions.add(blob);
  }

  /** The remembered files that a call may touch. A program that Belay does not know may touch any. */
  #touchedBy(effects: Effect[]): string[] {
    const isRead = (effect: Effect): boolean => effect.kind === "unresolved" && effect.attempt === "read";
    if (effects.some((effect) => !("path" in effect) && !isRead(effect))) return [...this.#trails.keys()];
    return effects.flatMap((effect) => ("path" in effect && this.#trails.has(effect.path) ? effect.path : []));
  }

  #isInNewFolder(path: string): boolean {
    for (let folder = dirname(path); folder.length > this.#workspace.length; folder = dirname(folder)) {
      if (this.#trails.get(folder)?.isNew) return true;
    }
    return false;
  }
}

function isOwn(trail: Trail | undefined, blob: string): boolean {
  return trail !== undefined && (trail.isNew || trail.versions.has(blob));
}

function isOpen(span: Span): boolean {
  return span.end === Number.POSITIVE_INFINITY;
}

function stampOf(stats: Stats | undefined): string {
  if (!stats) return "missing";
  return stats.isDirectory() ? "folder" : `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

function fitsIn(path: string, lines: number): boolean {
  const stats = entryAt(path);
  if (stats?.isFile() && stats.size <= lines) return true;
  const content = contentOf(path, SHOWN.bytes, stats);
  if (!content) return false;
  let start = 0;
  for (let left = lines; left > 0 && start < content.length; left--) start = content.indexOf(10, start) + 1 || Infinity;
  return start >= content.length;
}
