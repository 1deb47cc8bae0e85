import {
  closeSync,
  constants,
  type Dirent,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  type Stats,
} from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { hostPath, type Places, SHARED_TEMPORARY, zoneOf } from "../places/index.ts";
import { isInside } from "../system/index.ts";
import type { Shift, Step } from "./effect.ts";
import { LIMITS, type Output, UNKNOWN, Unparsed, unknownOutput } from "./text.ts";

/** A path that is not absolute, or has an empty name or a `.` in it. */
const UNTIDY = /^[^/]|\/\.?(\/|$)/;
const MAX_LINKS = 40;
const MAX_PATH_LENGTH = 4096;

/** What is at a host path, without following a last link. A path that cannot be looked at counts as missing. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** A regular file's bytes, unless it is too large or is changing. They are put in `room`, if they fit. */
export function contentOf(path: string, maxBytes: number, stats = entryAt(path), room?: Buffer): Buffer | undefined {
  if (!stats?.isFile() || stats.size > maxBytes) return undefined;
  try {
    const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      // One byte more shows a file that has grown since.
      const bytes = room && room.length > stats.size ? room : Buffer.allocUnsafe(stats.size + 1);
      return readSync(file, bytes) === stats.size ? bytes.subarray(0, stats.size) : undefined;
    } finally {
      closeSync(file);
    }
  } catch {
    return undefined;
  }
}

export interface Setting {
  /** What git is taken to have done already. The call's own shifts are added to it. */
  shifts?: Shift[];
  /** Where things are taken to have been moved to. */
  moved?: string[];
  protectedBranches?: readonly string[];
  /** Whether the agent made the file at a host path. */
  isOwn?: (path: string, stats: Stats) => boolean;
}

/** The files as one call sees them: with its own /tmp, and with the links and folders that it has made so far. */
export class View {
  readonly places: Places;
  /** Links that the call makes, by host path. */
  readonly links = new Map<string, string>();
  /** Folders that the call makes, by host path. */
  readonly folders = new Set<string>();
  /** Where the call moves things to, by host path. */
  readonly moved: Set<string>;
  /** The files whose text has gone into a pipe, a substitution or another file, by host path. */
  readonly piped = new Set<string>();
  /** The folders that globs have searched, until the shell records them. */
  readonly searched: string[] = [];
  /** For each word of the current command that came from a bare `*`, the folder that it was matched in. */
  readonly starred = new Map<string, string>();
  /** What can be read from each `<(…)`, by the path that stands for it. */
  readonly pipes = new Map<string, Output>();
  /** The variables that the call may have set with `${name:=…}`. */
  readonly defaulted = new Set<string>();
  /** What the call has switched on with `shopt`. */
  readonly options = new Set<string>();
  /** What git has done so far. */
  readonly shifts: Shift[];
  /** The steps that must have succeeded for the current one to run, as in `a && b`. */
  readonly succeeded: Step[] = [];
  readonly protectedBranches: readonly string[];
  /** Whether the call has changed files in ways that cannot be listed, as an unknown program may. */
  hasUnseenFiles = false;
  /** The files that the call writes, by folder and name, with the pieces of their text. */
  readonly #written = new Map<string, Map<string, Output[]>>();
  readonly #entries = new Map<string, Stats | undefined>();
  readonly #isOwn: Setting["isOwn"];
  /** The script files that are being followed. */
  readonly #scripts: string[] = [];
  #listed = 0;
  /** Script files have an allowance of their own, so that a long one does not get the call refused. */
  readonly #spent = { commands: 0, scriptCommands: 0 };

  constructor(places: Places, { shifts = [], moved = [], protectedBranches = [], isOwn }: Setting = {}) {
    this.#isOwn = isOwn;
    this.shifts = shifts;
    this.moved = new Set(moved);
    for (const path of moved) this.write(path, [unknownOutput], true);
    this.protectedBranches = protectedBranches;
    this.places = places;
  }

  /** Counts work, in commands, so that no script can keep the guard busy. */
  spend(commands: number): void {
    const payer = this.#scripts.length > 0 ? "scriptCommands" : "commands";
    this.#spent[payer] += commands;
    if (this.#spent[payer] > LIMITS[payer]) throw new Unparsed(`it unfolds into more than ${LIMITS[payer]} commands`);
  }

  /** Whether the agent wrote a host path, in this call or before, and it is not being followed already. */
  isOwnScript(path: string): boolean {
    if (this.#scripts.includes(path)) return false;
    if (this.#written.get(dirname(path))?.has(basename(path))) return true;
    const stats = this.entry(path);
    if (!stats?.isFile()) return false;
    const zone = zoneOf(this.places, path);
    return zone === "temporary" || (zone === "workspace" && this.#isOwn?.(path, stats) === true);
  }

  /** Follows a script file until it ends, or until it cannot be followed. */
  inScript(path: string, follow: () => void): void {
    const succeeded = this.succeeded.length;
    this.#scripts.push(path);
    try {
      follow();
    } catch (error) {
      if (!(error instanceof Unparsed)) throw error;
    }
    this.#scripts.pop();
    this.succeeded.length = succeeded;
  }

  /** The host path that `path` leads to from `cwd`. */
  locate(cwd: string, path: string, followLast = true): string {
    const whole = path.startsWith("/") ? path : `${cwd}/${path}`;
    if (
      this.links.size === 0 &&
      !whole.includes("..") &&
      !whole.startsWith("/proc/") &&
      whole.length < MAX_PATH_LENGTH
    ) {
      const direct = this.#onHost(UNTIDY.test(whole) ? resolve(whole) : whole);
      if (this.#isPlain(direct)) return direct;
    }
    return this.#onHost(this.#follow(cwd, whole, followLast));
  }

  /** What is at a host path. Nothing runs while a call is followed, so one look at each path is enough. */
  entry(path: string): Stats | undefined {
    if (!this.#entries.has(path)) this.#entries.set(path, entryAt(path));
    return this.#entries.get(path);
  }

  isFolder(cwd: string, path: string): boolean {
    const found = this.locate(cwd, path);
    return this.folders.has(found) || found === this.places.temporary || this.entry(found)?.isDirectory() === true;
  }

  /** Notes that the call writes a host path. Unless it `replaces` the file, `text` is added to what is there. */
  write(path: string, text: Output[], replaces: boolean): void {
    const pieces = replaces ? text : [...this.textOf(path), ...text];
    const files = this.#written.get(dirname(path)) ?? new Map<string, Output[]>();
    this.spend(pieces.length / 1000);
    this.#written.set(dirname(path), files.set(basename(path), pieces));
  }

  /** What a host path probably holds by now. A script may have changed it, so this is no ground to allow anything. */
  textOf(path: string): Output[] {
    const onDisk: Output = () => contentOf(path, LIMITS.characters, this.entry(path))?.toString() ?? UNKNOWN;
    return this.#written.get(dirname(path))?.get(basename(path)) ?? [this.pipes.get(path) ?? onDisk];
  }

  /** The entries of a folder on the host. */
  list(folder: string): Dirent[] {
    const entries = entriesIn(folder);
    this.#listed += entries.length + 1;
    if (this.#listed > LIMITS.entries) throw new Unparsed(`it searches more than ${LIMITS.entries} files`);
    return entries;
  }

  /** The names in a folder on the host, with what the call has put there and what is mounted in /tmp. */
  names(folder: string): string[] {
    const { temporary, workspace } = this.places;
    const names = this.list(folder).map((entry) => entry.name);
    for (const name of this.#written.get(folder)?.keys() ?? []) names.push(name);
    for (const path of this.links.keys()) if (dirname(path) === folder) names.push(basename(path));
    this.spend(names.length / 1000);
    if (folder === temporary && isInside(workspace, SHARED_TEMPORARY)) names.push(workspace.split("/")[2] ?? "");
    return [...new Set(names)];
  }

  /** A folder under /tmp that holds the workspace is no scratch space: the workspace is mounted in it. */
  #onHost(path: string): string {
    if (path !== SHARED_TEMPORARY && isInside(this.places.workspace, path)) return path;
    return hostPath(this.places, path);
  }

  /** Whether no link lies on a host path. The folders that Belay chose are real paths already. */
  #isPlain(path: string): boolean {
    if (path === "/" || path === this.places.workspace || path === this.places.temporary) return true;
    return this.#isPlain(dirname(path)) && !this.entry(path)?.isSymbolicLink();
  }

  /** Goes name by name, as the kernel does, because a link's target is also a path in the call's own view. */
  #follow(cwd: string, whole: string, followLast: boolean): string {
    if (whole.length > MAX_PATH_LENGTH) throw new Unparsed(`a path in it is longer than ${MAX_PATH_LENGTH} characters`);
    const names = whole.split("/").reverse();
    let path = "/";
    for (let links = 0; names.length > 0; ) {
      const name = names.pop() as string;
      if (name === "" || name === ".") continue;
      const next = name === ".." ? dirname(path) : `${path === "/" ? "" : path}/${name}`;
      const target = names.length > 0 || followLast ? this.#target(cwd, next) : undefined;
      if (target === undefined || links++ > MAX_LINKS) {
        path = next;
        continue;
      }
      if (target.startsWith("/")) path = "/";
      names.push(...target.split("/").reverse());
    }
    return path;
  }

  #target(cwd: string, path: string): string | undefined {
    // These lead somewhere else for the command than for the process that is judging it.
    if (path.startsWith("/proc/")) return path.endsWith("/cwd") ? cwd : path.endsWith("/root") ? "/" : undefined;
    if (/^\/dev\/(fd|std)/.test(path)) return undefined;
    const host = this.#onHost(path);
    return this.links.get(host) ?? (this.entry(host)?.isSymbolicLink() ? readlinkSync(host) : undefined);
  }
}
