import { homedir } from "node:os";
import { type RawPath, toRaw } from "../../base/disk/index.ts";
import { BelayError, findUp, isInside, realPath } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { changesBetween } from "./changes.ts";
import type { Snapshot } from "./entry.ts";
import { NAMED_LIMITS, WORKSPACE_LIMITS } from "./limits.ts";
import { isOwn, isOwnMerge, type OwnWork } from "./own-work.ts";
import { netChanges, planSteps, type Span, type Step } from "./plan.ts";
import { type Checkpoint, Store } from "./store.ts";
import { Tree } from "./tree.ts";
import { ancestorsOf, createViewer, type View } from "./view.ts";

export interface Plan {
  /** The checkpoints to revert, oldest first. */
  checkpoints: Checkpoint[];
  /** What each of them changed. */
  spans: Span[];
  steps: Step[];
  now: Snapshot;
}

/** The workspace whose checkpoints cover a folder. The agent may have removed the `.git` that marked its top. */
export function workspaceWithCheckpoints(cwd: string): string {
  using store = new Store();
  const folder = realPath(cwd);
  const top = findUp(folder, ".git");
  const within = (path: string): boolean => (top ? isInside(path, top) : !isInside(realPath(homedir()), path));
  const candidates = [folder, ...ancestorsOf(folder).filter(within)];
  return candidates.find((path) => store.checkpoints(path).length > 0) ?? top ?? folder;
}

/** A workspace's checkpoints, and what each of them changed. */
export class History {
  readonly workspace: string;
  readonly store = new Store();
  /** Oldest first. */
  readonly checkpoints: Checkpoint[];
  readonly #view = createViewer(this.store.contents);
  readonly #spans = new Map<Checkpoint, Span>();
  readonly #own: OwnWork;
  readonly #undone = new Set<string>();

  constructor(workspace: string, own: OwnWork) {
    this.#own = own;
    this.workspace = workspace;
    this.checkpoints = this.store.checkpoints(workspace);
    // An undo counts only while it has not been undone itself.
    for (const { id, undid = [] } of this.checkpoints.toReversed()) {
      if (!this.#undone.has(id)) for (const other of undid) this.#undone.add(other);
    }
  }

  /** The checkpoints of each prompt or undo, newest first. */
  prompts(): Checkpoint[][] {
    const groups = Map.groupBy(this.checkpoints.toReversed(), ({ prompt }) => prompt);
    return [...groups.values()].map((group) => group.toReversed());
  }

  isUndone(checkpoints: readonly Checkpoint[]): boolean {
    return checkpoints.every(({ id }) => this.#undone.has(id));
  }

  /** What the calls that ran to their end changed. */
  changesOf(checkpoints: readonly Checkpoint[]): ReturnType<typeof netChanges> {
    return netChanges(checkpoints.flatMap((checkpoint) => this.#span(checkpoint) ?? []));
  }

  /** The checkpoint with this id, or with an id that starts so, and all after it. */
  since(id: string): Checkpoint[] {
    const [found, other] = this.checkpoints.filter((checkpoint) => id && checkpoint.id.startsWith(id));
    if (!found || other) {
      const cause = `${other ? "More than one" : "No"} checkpoint of this workspace matches "${oneLine(id)}".`;
      throw new BelayError(cause, "See `belay undo --list`.");
    }
    return this.checkpoints.slice(this.checkpoints.indexOf(found));
  }

  /** What is left to undo of the last prompt that changed something. A session's own prompts come first. */
  async lastPrompt(stream: string): Promise<Checkpoint[]> {
    const prompts = this.prompts().map((group) => group.filter(({ id, undid }) => !undid && !this.#undone.has(id)));
    const own = this.checkpoints.some((checkpoint) => checkpoint.stream === stream && !checkpoint.undid);
    for (const group of prompts.filter(([first]) => first && (!own || first.stream === stream))) {
      if (this.changesOf(group).length > 0) return group;
      if (group.some(({ after }) => !after) && (await this.plan(group)).steps.length > 0) return group;
    }
    return [];
  }

  /** Compares what the checkpoints changed with what is there now. */
  async plan(checkpoints: Checkpoint[]): Promise<Plan> {
    const snapshot = await this.snapshot(checkpoints.flatMap(({ before }) => before.map(([root]) => root)));
    const now = this.#view(snapshot);
    const spans = checkpoints.map((checkpoint) => this.#span(checkpoint) ?? this.#spanTo(now, checkpoint));
    const rivals = this.checkpoints.filter(
      (other) => !checkpoints.includes(other) && checkpoints.some((own) => overlap(own, other)),
    );
    const shared = new Set(this.changesOf(rivals).map(({ item }) => item.path));
    const ownGit = checkpoints[0]?.git;
    return { checkpoints, spans, now: snapshot, steps: planSteps({ spans, now, shared, ownGit }) };
  }

  async snapshot(roots: readonly RawPath[]): Promise<Snapshot> {
    const snapshot: Snapshot = [];
    // The deepest root comes first, because it sees into a cache that a wider one skips.
    for (const root of [...new Set(roots)].sort((a, b) => b.length - a.length)) {
      const whole = root === toRaw(this.workspace) || this.store.lastScan(root) !== undefined;
      const tree = new Tree(this.store, root, { limits: whole ? WORKSPACE_LIMITS : NAMED_LIMITS });
      snapshot.push([root, await tree.scan()]);
    }
    return snapshot;
  }

  [Symbol.dispose](): void {
    this.store[Symbol.dispose]();
  }

  #span(checkpoint: Checkpoint): Span | undefined {
    if (checkpoint.after && !this.#spans.has(checkpoint)) {
      this.#spans.set(checkpoint, this.#spanTo(this.#view(checkpoint.after), checkpoint));
    }
    return this.#spans.get(checkpoint);
  }

  #spanTo(after: View, checkpoint: Checkpoint): Span {
    const before = this.#view(checkpoint.before);
    const changes = changesBetween(before, after, checkpoint.git).filter((each) => !isOwn(this.#own, each, checkpoint));
    if (!checkpoint.after) return { before, after, changes, doubt: "interrupted" };
    const hasMerged = changes.some((each) => isOwnMerge(this.#own, each, checkpoint));
    return { before, after, changes, doubt: hasMerged ? "accepted" : undefined };
  }
}

function overlap(a: Checkpoint, b: Checkpoint): boolean {
  return a.stream !== b.stream && a.time < (b.ended ?? b.time) && b.time < (a.ended ?? a.time);
}
