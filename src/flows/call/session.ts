import { setTimeout as sleep } from "node:timers/promises";
import { isGranted, type Person } from "../../base/approval/index.ts";
import { type Config, loadConfig } from "../../base/config/index.ts";
import { spendEnvelope } from "../../base/envelope/index.ts";
import {
  type Envelope,
  type Events,
  type EventType,
  followTranscript,
  Ledger,
  seal,
  type Transcript,
} from "../../base/ledger/index.ts";
import { describePlaces, type Places } from "../../base/places/index.ts";
import { BelayError, run, workspaceOf } from "../../base/system/index.ts";
import type { Guard } from "../../features/guard/index.ts";
import type { Shell, ShellOptions } from "../../features/sandbox/index.ts";
import type { Checkpoints } from "../../features/undo/index.ts";
import { attendedFolders, sweepTemporaryFolders } from "./folders.ts";

/** A command may be waiting at a dialog that nobody will answer now. */
const COMMAND_GRACE_MS = 5000;
/** The request goes out first, and a run that ends at once neither loads undo nor pays for a scan. */
const SCAN_DELAY_MS = 250;

export interface SessionOptions {
  id: string;
  cwd: string;
  mode: string;
  /** Pi's session file, unless the session is not saved. */
  file: string | undefined;
  /** For a delegate, the session that started it. */
  parent?: Session;
  /** What Pi sends the model to read: its docs and the loaded skills. */
  readable(): string[];
  /** A warning, unless it says otherwise. */
  notify(message: string, level?: "info"): void;
  person?(): Person | undefined;
  onBoardExposed?: ShellOptions["onBoardExposed"];
  /** The person started this session without the sandbox. */
  uncontained?: boolean;
}

interface Learned {
  grants: Set<string>;
  memory?: Guard["memory"];
}

/** By session. Pi makes its extensions anew on /reload, and what was allowed and learned must outlast that. */
const learned = new Map<string, Learned>();

/**
 * Belay's side of one Pi session. The guard, the sandbox and undo are each loaded when first needed.
 * A delegate has its own stream and transcript, and all else is its parent's.
 */
export class Session {
  readonly stream: string;
  readonly parent: Session | undefined;
  readonly workspace: string;
  readonly ledger: Ledger;
  readonly config: Config;
  /** Set in a worker, which has nobody to ask and cannot switch anything off. */
  readonly envelope: Envelope | undefined;
  /** The effects that the person allowed for this session, by key. */
  readonly grants: Set<string>;
  /** What the person has said no to since they last spoke, beside the effects that the guard remembers. */
  readonly declined: Set<"hold" | "commit">;
  /** Pi's session file, as the ledger follows it. */
  readonly transcript: Transcript;
  /** Who can be asked about what happens while a call runs, or between calls. */
  readonly person: () => Person | undefined;
  readonly notify: SessionOptions["notify"];
  readonly #options: SessionOptions;
  readonly #learned: Learned;
  readonly #closing = new AbortController();
  #commands: Promise<unknown> = Promise.resolve();
  #places: Places | undefined;
  #guard: Promise<Guard> | undefined;
  #shell: Promise<Shell> | undefined;
  #checkpoints: Promise<Checkpoints> | undefined;
  #scanTimer: NodeJS.Timeout | undefined;
  #unheard: string | undefined;
  #message: string | undefined;

  constructor(options: SessionOptions) {
    const { id, cwd, mode, file, parent } = options;
    this.parent = parent;
    this.#options = options;
    // Pi throws when the context of a session that has ended is used.
    this.person = () => (this.closing.aborted ? undefined : options.person?.());
    this.notify = (message, level) => void (this.closing.aborted || options.notify(message, level));
    this.stream = `session:${id}`;
    this.workspace = workspaceOf(cwd);
    this.#learned = parent ? parent.#learned : (learned.get(id) ?? { grants: new Set() });
    if (!parent) learned.set(id, this.#learned);
    this.declined = parent?.declined ?? new Set();
    this.grants = this.#learned.grants;
    this.ledger = parent?.ledger ?? new Ledger();
    try {
      this.envelope = parent ? parent.envelope : spendEnvelope(this.ledger, this.stream);
      this.config = parent?.config ?? loadConfig(...new Set([this.workspace, cwd, this.envelope?.repository ?? cwd]));
      if (this.envelope?.profile === "strict") this.config.profile = "strict";
      if (!parent) this.config.rules.push(...(this.envelope?.rules ?? []));
      for (const key of this.envelope?.grants ?? []) this.grants.add(key);
      this.record("session.started", { cwd, mode, file: file ?? null, attempt: this.envelope?.attempt ?? null });
      this.transcript = followTranscript(this.ledger, this.stream, file);
    } catch (error) {
      if (!parent) this.ledger.close();
      throw error;
    }
  }

  /** The session that the person, or a journey, started. */
  get root(): Session {
    return this.parent?.root ?? this;
  }

  uses(feature: keyof Config["features"]): boolean {
    if (feature === "sandbox" && (this.envelope ?? this.root.#options).uncontained) return false;
    return this.envelope ? feature === "guard" || feature === "sandbox" : this.config.features[feature];
  }

  /** Whether the person has allowed an effect, by its key. A worker has only what its envelope brought. */
  isGranted(key: string): boolean {
    return this.grants.has(key) || (!this.envelope && isGranted(this.ledger, this.workspace, key));
  }

  /** The sandbox, if anything has needed it yet. */
  get shellInUse(): Promise<Shell> | undefined {
    return this.root.#shell;
  }

  /** For one result of a tool other than bash: masks git's logins, and what commands were given and may have written down. */
  async maskFor(tool: string): Promise<(text: string) => string> {
    const shell = await this.shellInUse;
    const maskGiven = (text: string): string => shell?.mask(text) ?? text;
    if (!["read", "grep"].includes(tool) || !this.uses("guard")) return maskGiven;
    const maskLogins = (await import("./containment.ts")).gitLoginMask(this.places);
    return (text) => maskLogins(maskGiven(text));
  }

  record<T extends EventType>(type: T, payload: Events[T]): void {
    this.ledger.append(this.stream, type, payload);
  }

  get places(): Places {
    if (this.parent) return this.parent.places;
    if (this.#places) return this.#places;
    const folders = this.envelope?.places ?? attendedFolders(this.workspace, this.#options.id);
    // Without the sandbox, a command's /tmp is the host's.
    const temporary = this.uses("sandbox") ? folders.temporary : "/tmp";
    this.#places = describePlaces({
      ...folders,
      temporary,
      readable: [...(folders.readable ?? []), ...this.#options.readable()],
    });
    return this.#places;
  }

  async guard(): Promise<Guard> {
    if (this.parent) return this.parent.guard();
    this.#guard ??= Promise.all([import("../../features/guard/index.ts"), import("./containment.ts")]).then(
      async ([{ createGuard }, { boardOf, knownSecrets, usualHosts }]) =>
        createGuard({
          hosts: [...(await usualHosts(this.places, this.ledger)), ...(this.envelope?.hosts ?? [])],
          memory: this.#learned.memory,
          session: this.envelope || !this.#options.file ? undefined : this.#options.id,
          places: this.places,
          config: this.config,
          granted: (key) => this.isGranted(key),
          disposable: this.envelope !== undefined,
          revisions: async () => (await this.checkpoints())?.revisions(),
          runGit: async (command) => ((await this.#shell)?.runGit ?? run)(command),
          board: () => boardOf(this),
          isKnownSecret: knownSecrets(this.ledger).has,
        }),
    );
    const guard = await this.#guard;
    this.#learned.memory = guard.memory;
    if (this.#unheard !== undefined) guard.heard(this.#unheard);
    this.#unheard = undefined;
    return guard;
  }

  shell(): Promise<Shell> {
    if (this.parent) return this.parent.shell();
    const onBoardExposed = this.envelope ? undefined : this.#options.onBoardExposed;
    const isOwn = (path: string): boolean => this.#learned.memory?.wrote(path) ?? false;
    this.#shell ??= import("./containment.ts").then(({ openShell }) => openShell(this, { isOwn, onBoardExposed }));
    return this.#shell;
  }

  checkpoints(): Promise<Checkpoints> | undefined {
    if (this.parent) return this.parent.checkpoints();
    if (!this.uses("undo")) return undefined;
    const { workspace, ledger, stream } = this;
    this.#checkpoints ??= import("../../features/undo/index.ts").then(({ createCheckpoints }) => {
      const { gitFolders } = this.places;
      const checkpoints = createCheckpoints({ workspace, gitFolders, ledger, stream, notify: this.notify });
      if (this.#message !== undefined) checkpoints.prompt(this.#message);
      return checkpoints;
    });
    return this.#checkpoints;
  }

  /** Saves the workspace in the background, while the model answers. */
  prepareUndo(): void {
    const { root } = this;
    root.#scanTimer ??= setTimeout(async () => {
      root.#scanTimer = undefined;
      // What fails here fails again before the next change, where it is reported.
      if (!root.closing.aborted) (await root.checkpoints()?.catch(() => undefined))?.prepare();
    }, SCAN_DELAY_MS).unref();
  }

  /** A new message from the person. */
  async hear(message: string): Promise<void> {
    this.#unheard = message;
    this.root.#message = message;
    this.declined.clear();
    (await this.root.#checkpoints)?.prompt(message);
    this.prepareUndo();
  }

  /** Cites what Pi has saved, and signs the stream's head. */
  async settle(): Promise<void> {
    await this.transcript.cite();
    seal(this.ledger, this.stream);
  }

  /** Fires when the session is about to end. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** Keeps the session open until a slash command has ended. */
  waitFor(command: Promise<void>): Promise<void> {
    this.#commands = Promise.allSettled([this.#commands, command]);
    return command;
  }

  async close(reason: string): Promise<void> {
    try {
      this.#closing.abort(new BelayError("The session ended."));
      await Promise.race([this.#commands, sleep(COMMAND_GRACE_MS, undefined, { ref: false })]);
      await (await this.#shell)?.close();
      await (await this.#checkpoints)?.close();
      this.record("session.ended", { reason });
      await this.settle();
      if (!this.parent) await sweepTemporaryFolders(attendedFolders(this.workspace, this.#options.id));
    } finally {
      if (!this.parent) this.ledger.close();
    }
  }
}
