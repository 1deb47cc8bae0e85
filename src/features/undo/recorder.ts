import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { fromRaw, type RawPath, toRaw } from "../../base/disk/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError, explain, isInside, realPath } from "../../base/system/index.ts";
import { formatBytes, listOf, oneLine } from "../../base/text/index.ts";
import { trackedFolders } from "./caches.ts";
import type { Entry, Snapshot } from "./entry.ts";
import { type Limits, NAMED_LIMITS, WORKSPACE_LIMITS } from "./limits.ts";
import { prune } from "./prune.ts";
import { type Revisions, revisionsIn } from "./revisions.ts";
import { type Checkpoint, newId, Store } from "./store.ts";
import { TooManyFiles, Tree } from "./tree.ts";
import { createViewer } from "./view.ts";

export interface CheckpointOptions {
  workspace: string;
  gitFolders: string[];
  ledger: Ledger;
  stream: string;
  /** Tells the person, for example that a file is past the size limit. */
  notify: (message: string) => void;
  limits?: Limits;
}

export interface IntendedChange {
  /** Given when a file tool changes exactly these absolute paths. A command may change anything. */
  paths?: string[];
  /** Absolute paths that an approved command is about to destroy or overwrite, maybe outside the workspace. */
  doomed: string[];
  /** Takes over the checkpoint's write to the ledger, so that it can share a sync with the caller's own. */
  record?: (append: () => void) => void;
}

/** A message from the person. It gets its id from the first checkpoint that follows it. */
export interface Prompt {
  label: string;
  id?: string;
}

/** Writes one session's checkpoints. Run `begin` and `end` one at a time. */
export class Recorder {
  readonly #store = new Store();
  readonly #options: CheckpointOptions;
  readonly #signal: AbortSignal;
  readonly #hurried: () => boolean;
  /** The workspace, and git folders outside it. One that turns out to be too large is dropped. */
  readonly #trees = new Map<RawPath, Tree>();
  readonly #isTracked: (folder: RawPath) => boolean;
  readonly #told = new Set<string>();
  readonly #tooLarge = new Set<RawPath>();
  /** Things to tell the person once a call makes them matter. */
  #warnings: string[] = [];
  /** Calls that overlap share a checkpoint, since nothing can tell their changes apart. */
  #open: { checkpoint: Checkpoint; calls: number } | undefined;

  constructor(options: CheckpointOptions, signal: AbortSignal, hurried: () => boolean) {
    const { workspace, gitFolders, limits = WORKSPACE_LIMITS } = options;
    this.#options = options;
    this.#signal = signal;
    this.#hurried = hurried;
    this.#isTracked = trackedFolders(workspace, gitFolders[0]);
    if (!this.#admits(workspace)) return;
    const folders = [workspace, ...gitFolders];
    for (const root of folders.filter((path) => !folders.some((other) => other !== path && isInside(path, other)))) {
      this.#trees.set(toRaw(root), this.#tree(toRaw(root), limits, true));
    }
  }

  /** Saves what has changed, so that little is left to do when a call comes. */
  async refresh(): Promise<void> {
    await this.#snapshot([...this.#trees.keys()]);
    this.#store.commit();
    await prune(this.#store, this.#signal);
  }

  async begin({ paths, doomed, record }: IntendedChange, prompt: Prompt): Promise<string> {
    const { workspace, gitFolders, ledger, stream } = this.#options;
    const named = [...(paths ?? []), ...doomed]
      .flatMap(rootsOf)
      .filter((root) => this.#admits(root))
      .map(toRaw);
    const earlier = this.#open?.checkpoint;
    const roots = new Set([...named, ...(paths ? [] : this.#trees.keys())]);
    for (const [root] of earlier?.before ?? []) roots.delete(root);
    const before = [...(earlier?.before ?? []), ...(await this.#snapshot(roots))];

    const id = earlier?.id ?? newId();
    const label = oneLine(ledger.redact(prompt.label), 200);
    const fresh = {
      id,
      workspace,
      git: gitFolders.map(toRaw)[0],
      time: Date.now(),
      stream,
      prompt: prompt.id ?? id,
      label,
    };
    const checkpoint = { ...(earlier ?? fresh), before };
    this.#store.save(checkpoint);
    const announce = (): void => void ledger.append(stream, "checkpoint.taken", { checkpoint: id, workspace, label });
    if (!earlier && record) record(announce);
    else if (!earlier) announce();
    prompt.id ??= checkpoint.prompt;
    this.#open = { checkpoint, calls: (this.#open?.calls ?? 0) + 1 };
    this.#warn(before);
    return id;
  }

  async end(): Promise<void> {
    if (!this.#open || --this.#open.calls > 0) return;
    const { checkpoint } = this.#open;
    this.#open = undefined;
    try {
      const after = await this.#snapshot(checkpoint.before.map(([root]) => root));
      if (after.length < checkpoint.before.length) throw new BelayError("It left too many files to look at.");
      // If a power cut loses this, the call counts as one that Pi died in.
      this.#store.commit({ ...checkpoint, after, ended: Date.now() });
    } catch (error) {
      this.#options.notify(`Undo could not record what the last call changed, so it will ask: ${explain(error)}`);
    }
  }

  revisions(): Revisions {
    const { workspace, stream } = this.#options;
    const own = this.#store.checkpoints(workspace).filter((checkpoint) => checkpoint.stream === stream);
    return revisionsIn(own, this.#store.contents);
  }

  close(): void {
    for (const tree of this.#trees.values()) tree.close();
    this.#store[Symbol.dispose]();
  }

  async #snapshot(roots: Iterable<RawPath>): Promise<Snapshot> {
    const snapshot: Snapshot = [];
    for (const root of roots) {
      const entry = await this.#scan(root);
      if (entry !== undefined) snapshot.push([root, entry]);
    }
    return snapshot;
  }

  async #scan(root: RawPath): Promise<Entry | null | undefined> {
    const tree = this.#trees.get(root) ?? this.#tree(root, NAMED_LIMITS, false);
    try {
      return await tree.scan(this.#hurried);
    } catch (error) {
      if (!(error instanceof TooManyFiles)) throw error;
      tree.close();
      this.#trees.delete(root);
      this.#giveUp(error.message);
      return undefined;
    }
  }

  #tree(root: RawPath, limits: Limits, lasting: boolean): Tree {
    const onUnsaved = (path: RawPath): void => void this.#tooLarge.add(path);
    return new Tree(this.#store, root, {
      limits,
      lasting,
      signal: this.#signal,
      onUnsaved,
      isTracked: this.#isTracked,
    });
  }

  /** Counting a home folder's files only to give up would take seconds, and a small one holds credentials. */
  #admits(root: string): boolean {
    const home = isInside(realPath(homedir()), root);
    if (home) this.#giveUp(`${root} holds your whole home folder`);
    return !home;
  }

  #giveUp(cause: string): void {
    const rest = "Edits by the file tools, and files that an approved command names, are still saved.";
    this.#warnings.push(`${oneLine(cause, 300)}, so undo cannot revert what commands do there.\n${rest}`);
  }

  #warn(saved: Snapshot): void {
    const { workspace, notify, limits = WORKSPACE_LIMITS } = this.#options;
    const view = createViewer(this.#store.contents)(saved);
    const names = [...this.#tooLarge].filter((path) => !this.#told.has(path) && view.at(path)?.kind === "unsaved");
    if (names.length > 0) {
      const limit = `${formatBytes(limits.fileBytes)} a file, ${formatBytes(limits.scanBytes)} at a time`;
      const shown = listOf(names.map((path) => oneLine(relative(workspace, fromRaw(path)))));
      this.#warnings.push(`Undo cannot bring back ${shown}: past the size limit (${limit}).`);
    }
    for (const warning of this.#warnings) if (!this.#told.has(warning)) notify(warning);
    for (const told of [...names, ...this.#warnings]) this.#told.add(told);
    this.#warnings = [];
  }
}

/** What to save for a named path: itself, the file that it links to, and any folder that writing it would make. */
function rootsOf(path: string): string[] {
  const itself = join(realPath(dirname(path)), basename(path));
  const isFolder = existsSync(path) && statSync(path).isDirectory();
  return (isFolder ? [itself] : [itself, realPath(path)]).map((root) => {
    let top = root;
    while (!existsSync(dirname(top))) top = dirname(top);
    return top;
  });
}
