import { isEnvFile, zoneOf } from "../../places/index.ts";
import { isInside } from "../../system/index.ts";
import type { Action, Delete, Effect, Reading, Step, Writing } from "../effect.ts";
import { FOUND, isKnown, type Output, SECRET, shown, UNKNOWN } from "../text.ts";
import type { View } from "../view.ts";
import { Options, type Syntax } from "./options.ts";

/** How one program starts another. */
export interface Launch {
  cwd?: string;
  input?: Output;
  variables?: [name: string, value: string][];
  /** `$0` and onward, for a script that runs in a new shell. */
  parameters?: string[];
  /** It runs in a container or on another machine. */
  elsewhere?: boolean;
}

/** What a command needs from the shell that starts it. */
export interface Context {
  view: View;
  cwd: string;
  /** A host path without which alone the command runs. */
  missing?: string;
  input: Output;
  /** What it prints goes straight to the model. */
  isShown: boolean;
  label?: string;
  syntax?: Syntax;
  /** A variable that the call itself has set. */
  variable(name: string): string | undefined;
  run(argv: string[], launch?: Launch): Output;
  script(source: string, launch?: Launch): Output;
  /** Follows a script file as far as that can be done, and keeps only the effects that `count`. */
  aside(path: string, counts: (effect: Effect) => boolean, follow: () => void): void;
  forItems(list: (thorough: boolean) => string[], body: (items: string[]) => void): void;
}

type Paths = string | undefined | readonly string[];
type Attempt = Extract<Effect, { kind: "unresolved" }>["attempt"];

const SCRATCH = /^\/(var\/tmp|dev\/shm)\/./;
const STREAM = /^\/(dev\/(null|zero|full|u?random|tty|std(in|out|err)|fd\/\d+)|proc\/self\/fd\/\d+)$/;
/** By wide custom, these name the file that a program writes. */
const OUTPUT_OPTION = /^(--?out(put)?(-?[fF]ile)?(=|$)|-o)/;
const MAX_HOST_LENGTH = 300;
const LOOPBACK = /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])?(:\d+)?$/;

function listed(paths: Paths): readonly string[] {
  return typeof paths === "string" ? [paths] : (paths ?? []);
}

/** One use of a program: its arguments, and the verbs in which a table says what it does. */
export class Command extends Options {
  readonly step: Step;
  readonly shell: Context;

  constructor(step: Step, shell: Context) {
    super(step.argv.slice(1), shell.syntax);
    this.step = step;
    this.shell = shell;
  }

  get program(): string {
    return this.step.argv[0] ?? "";
  }

  get nature(): Step["nature"] {
    return this.step.nature;
  }

  set nature(nature: Step["nature"]) {
    this.step.nature = nature;
  }

  /** The same step from another folder, as after `git -C`. */
  within(folder: string | undefined): Command {
    if (folder === undefined) return this;
    const cwd = folder.startsWith("/") ? folder : `${this.shell.cwd}/${folder}`;
    return new Command(this.step, { ...this.shell, cwd });
  }

  emit(effect: Effect): void {
    this.step.effects.push(effect);
    const onlyReads = effect.kind === "read" || (effect.kind === "unresolved" && effect.attempt === "read");
    if (!onlyReads && this.nature === "reads") this.nature = "changes";
  }

  act(action: Action): void {
    this.emit({ kind: "action", action, what: this.#text() });
  }

  unresolved(attempt: Attempt): void {
    this.emit({ kind: "unresolved", attempt, text: this.#text() });
    if (attempt === "run") this.nature = "unknown";
  }

  /** The host path of a word, or undefined if that is known only at run time. */
  locate(path: string, followLast = true): string | undefined {
    const { view, cwd } = this.shell;
    return isKnown(path) && (path[0] === "/" || isKnown(cwd)) ? view.locate(cwd, path, followLast) : undefined;
  }

  isFolder(path: string): boolean {
    return this.locate(path) !== undefined && this.shell.view.isFolder(this.shell.cwd, path);
  }

  /** Whether a host path is a stream, or scratch space that does not outlast the command. */
  isFleeting(path: string): boolean {
    const { workspace, home } = this.shell.view.places;
    const isApart = (folder: string): boolean => !isInside(path, folder) && !isInside(folder, path);
    return STREAM.test(path) || (SCRATCH.test(path) && [workspace, home].every(isApart));
  }

  exists(path: string): boolean {
    const found = this.locate(path, false);
    return found !== undefined && this.shell.view.entry(found) !== undefined;
  }

  read(paths: Paths, how: Reading): void {
    for (const word of this.#files(paths)) {
      const path = this.locate(word) ?? this.#knownFolder(word);
      if (path) this.emit({ kind: "read", path, how: isKnown(word) || how === "name" ? how : "tree" });
      if (path && how !== "name" && !this.shell.isShown) this.shell.view.piped.add(path);
      if (!path || !isKnown(word.replace(FOUND, ""))) this.unresolved("read");
      // Whatever folder it is in, a name such as `.ssh/id_rsa` or `.env` says what it holds.
      const ending = word.includes(`${UNKNOWN}/`) ? word.slice(word.lastIndexOf(UNKNOWN) + 1) : "";
      if (how !== "name" && ending && this.#isCredential(this.shell.view.places.home + ending)) this.act("credential");
    }
  }

  /** It looks whether host paths are there. The sandbox hides the private ones, so that is no read of them. */
  probe(paths: string[]): void {
    for (const path of paths) {
      const zone = zoneOf(this.shell.view.places, path);
      if (zone === "outside" || zone === "temporary") this.emit({ kind: "read", path, how: "name" });
      else if (zone !== "workspace") this.unresolved("read");
    }
  }

  /** It may do anything that the sandbox lets it. Of its words, those that name a file are taken as read. */
  opaque(texts: readonly string[] = this.args): void {
    this.nature = "unknown";
    for (const [at, text] of texts.entries()) {
      const option = text[0] === "-" ? text.match(OUTPUT_OPTION)?.[0] : undefined;
      if (option) this.builds(text.slice(option.length) || texts[at + 1]);
      if (text.length > 1000 || text.includes("\n")) continue;
      const word = text.replace(/^(-{0,2}[\w.-]+=)?(@|file:\/\/)?/, "").replace(/^-\w(?=\/)/, "");
      const path =
        word && word[0] !== "-" ? this.locate(word.replace(/^~(?=\/)/, this.shell.view.places.home)) : undefined;
      if (!path || STREAM.test(path)) continue;
      const stats = this.shell.view.entry(path);
      if (stats && (stats.isFile() || zoneOf(this.shell.view.places, path) !== "workspace"))
        this.emit({ kind: "read", path, how: "part" });
    }
  }

  /** It probably writes its output to this file. As that is a guess, it counts only where a file is in the way. */
  builds(word: string | undefined): void {
    const path = word && this.locate(word);
    if (path && this.shell.view.entry(path)?.isFile() && !this.isFleeting(path))
      this.emit({ kind: "write", path, how: "replace", isOutput: true });
  }

  write(paths: Paths, how: Writing, text: Output[] = []): void {
    for (const word of this.#files(paths)) {
      const path = this.locate(word);
      if (path) {
        if (!this.isFleeting(path))
          this.emit({ kind: "write", path, how: how === "replace" && this.#isMissing(path) ? "create" : how });
        this.shell.view.write(path, text, how === "replace");
        continue;
      }
      const folder = this.#knownFolder(word);
      if (folder) this.emit({ kind: "write", path: `${folder}/…`, how: "create" });
      // A name that is partly spelled out, such as `log-$(date)`, is taken for a new one.
      const isNew =
        !isKnown(word) &&
        /[^\0/]/.test(word.slice(word.lastIndexOf("/") + 1)) &&
        !word.endsWith(SECRET) &&
        !word.endsWith(FOUND);
      const isSafe = how !== "replace" || (isNew && !word.includes(`${UNKNOWN}/`));
      if (!this.#isTemporary(word)) this.unresolved(isSafe ? "edit" : "replace");
    }
  }

  delete(paths: Paths, manner: Omit<Delete, "kind" | "path"> = {}): void {
    for (const word of listed(paths).filter(Boolean)) {
      const path = this.locate(word, false) ?? (this.#isTemporary(word) ? `${this.#knownFolder(word)}/…` : undefined);
      if (path && this.isFleeting(path)) continue;
      if (path) this.emit({ kind: "delete", path, ...manner });
      else this.unresolved(manner.movedTo ? "edit" : "delete");
    }
  }

  /** Takes a URL, `user@host:path` or a bare host. Gives whether it is another machine. */
  reach(address: string | undefined): boolean {
    if (!address) return false;
    const authority = address.replace(/^[a-z][\w+.-]*:\/\//i, "").split(/[/?#\\]/, 1)[0] as string;
    const host = authority
      .slice(authority.lastIndexOf("@") + 1)
      .slice(0, MAX_HOST_LENGTH)
      .replace(/:(?!\d+$)[^\]]*$/, "")
      .toLowerCase();
    if (LOOPBACK.test(host)) return false;
    if (isKnown(host)) this.emit({ kind: "network", host });
    else this.unresolved("reach");
    return true;
  }

  #text(): string {
    return this.shell.label ?? shown(this.step.argv.join(" "));
  }

  /** Without the words that stand for streams. Bash itself opens a connection for `/dev/tcp/host/port`. */
  #files(paths: Paths): string[] {
    return listed(paths).filter((word) => {
      const host = word.startsWith("/dev/") ? word.match(/^\/dev\/(?:tcp|udp)\/([^/]+)/)?.[1] : undefined;
      this.reach(host);
      return word !== "" && word !== "-" && !host && !STREAM.test(word);
    });
  }

  /** The folder that is spelled out before a word's first unknown part. */
  #knownFolder(word: string): string | undefined {
    const start = word.split(UNKNOWN, 1)[0] as string;
    return start.includes("/") ? this.locate(start.slice(0, start.lastIndexOf("/") + 1)) : undefined;
  }

  /** A move or a stash may have brought work back since the test. */
  #isMissing(path: string): boolean {
    const { missing, view } = this.shell;
    return (
      missing !== undefined &&
      isInside(path, missing) &&
      view.moved.size === 0 &&
      !view.shifts.some(({ did }) => did === "stash")
    );
  }

  #isTemporary(word: string): boolean {
    const folder = word.includes("..") ? undefined : this.#knownFolder(word);
    return folder !== undefined && zoneOf(this.shell.view.places, folder) === "temporary";
  }

  #isCredential(path: string): boolean {
    return isEnvFile(path) || zoneOf(this.shell.view.places, path) === "credential";
  }
}
