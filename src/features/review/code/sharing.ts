import { dirname } from "node:path";
import { isManifest } from "./dependencies.ts";
import type { Unit } from "./facts.ts";
import type { Inventory, SourceFile } from "./inventory.ts";
import { differingName } from "./meanings.ts";

export const MIN_COPY_TOKENS = 25;
const MIN_TOKENS = 50;
const MIN_LINES = 6;

const PLATFORM =
  /(?:^|[/_.-])(?:unix|posix|linux|darwin|macos|\w*bsd|win(?:dows|32)?|wasm|browser|android|kqueue|inotify|epoll|fsevents?)(?=[/_.])|\.(?:web|native|ios|node|deno|bun)\.\w+$/;
/** Code for one version of an API, for a page or a worker, or that is copied elsewhere to be run, shares none with the rest. */
const REALM =
  /^(?:.*\/)?(?:templates?\/.*|skills\/.*\/|tutorials?\/.*)|(?<=^|\/)(?:v\d+\w*|client|public|static|build|_?async(?:io)?|aio)(?=\/)|(?<=^|[/.-])(?:worker|client|server)(?=\.[cm]?[jt]s)/;

/** A function and its file. A planned one may have no file yet. */
export interface Copy {
  path?: string;
  unit: Unit;
}

export interface Original {
  file: SourceFile;
  unit: Unit;
}

/** A short function with few branches is boilerplate, which sharing would not make shorter. */
export function isWorthSharing({ isTest, cognitive, calls, print, line, endLine }: Unit): boolean {
  const isLogic = cognitive >= 3 || (print.tokens >= 2 * MIN_TOKENS && calls.length > 2);
  return !isTest && isLogic && print.tokens >= MIN_TOKENS && endLine - line + 1 >= MIN_LINES;
}

/** Below this, two functions that differ in what they use are clearer apart than as one with more parameters. */
export function isSubstantial({ cognitive, print }: Unit): boolean {
  return print.tokens >= 3 * MIN_TOKENS && cognitive >= 5;
}

/** Decides whether code in one place of a repository could use a function from another. */
export class Sharing {
  readonly #files: Inventory["files"];
  readonly #packages: Set<string>;

  constructor({ files, paths }: Inventory) {
    this.#files = files;
    this.#packages = new Set(paths.filter(isManifest).map((path) => dirname(path)));
  }

  /** Why a function cannot simply give way to an earlier one like it, or seems to be apart on purpose. If nothing, it is a copy. */
  whyApart({ path, unit }: Copy, { file, unit: original }: Original): string | undefined {
    if (unit.print.text !== original.print.text || !haveSameTypes(unit, original)) return "not quite the same";
    // In Go and Rust, two types cannot simply share a method. An unnamed function is some caller's argument.
    const isBound = (unit.isMember || original.isMember) && (file.family === "go" || file.family === "rust");
    if (isBound || original.name === "(anonymous)") return "part of something else";
    if (isTooShort(unit, original, path === file.path)) return "short";
    const home = this.#files.get(path ?? "");
    if ([unit.excuse, original.excuse].includes("stated") || file.isCopying || home?.isCopying)
      return "said to be meant";
    if (path === file.path) return undefined;
    if (file.isScript || home?.isScript) return "in a script that stands alone";
    if (path === undefined) return PLATFORM.test(file.path) || REALM.test(file.path) ? "in a twin" : undefined;
    // Go makes a package of each folder, and prefers a little copying to a dependency between them.
    const packageOf = (each: string): string => (file.family === "go" ? dirname(each) : this.#packageOf(each));
    if (packageOf(path) !== packageOf(file.path)) return "in another package";
    if (areTwins(path, file.path) || areParallel(home, file)) return "in a twin";
    const name = home && differingName([...original.uses, ...unit.calls], file, home);
    return name && `with another ${name}`;
  }

  #packageOf(path: string): string {
    const folder = dirname(path);
    return folder === path || this.#packages.has(folder) ? folder : this.#packageOf(folder);
  }
}

/** Two classes each need their own short method, and a few private lines are quicker to write again than to share. */
function isTooShort(unit: Unit, original: Unit, isOneFile: boolean): boolean {
  if (unit.isMember || original.isMember) return !isSubstantial(original);
  return original.isExported && !isOneFile ? unit.print.tokens < MIN_COPY_TOKENS : !isWorthSharing(original);
}

function haveSameTypes(unit: Unit, other: Unit): boolean {
  const typesOf = ({ returns, parameters }: Unit): string[] => [returns, ...parameters];
  return typesOf(unit).every((type, index) => !type || type === (typesOf(other)[index] || type));
}

/** Files that do one job and are kept apart on purpose: for one platform or realm, or under one name in two folders or formats. */
function areTwins(path: string, other: string): boolean {
  const [name, otherName] = [path, other].map((each) =>
    each.replace(/^.*\/(?:(?:new|old)[-_])?|(?<=[a-z])[-_]?v?\d(?=\.)|\.\w+$/g, ""),
  );
  if (name === otherName && !/^(?:index|mod|__init__|utils?|helpers?)$/.test(name as string)) return true;
  return PLATFORM.test(path) || PLATFORM.test(other) || REALM.exec(path)?.[0] !== REALM.exec(other)?.[0];
}

/** Two modules with one set of names and different code, such as one for each shell, are two answers to one interface. */
function areParallel(file: SourceFile | undefined, other: SourceFile): boolean {
  const [own, others] = [file, other].map((each) => new Map(each?.units.map(({ name, print }) => [name, print.text])));
  const shared = [...(own ?? [])].filter(([name]) => others?.has(name));
  const isAlike = shared.length >= 2 && shared.length >= 0.6 * Math.max(own?.size ?? 0, others?.size ?? 0);
  return isAlike && shared.some(([name, text]) => others?.get(name) !== text);
}
