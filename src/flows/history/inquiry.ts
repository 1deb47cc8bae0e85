import { basename, join, relative } from "node:path";
import { BelayError, isInside, readText, realPath } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import {
  type AttemptRecord,
  type CallRecord,
  type History,
  isInScope,
  Story,
  search,
} from "../../features/history/index.ts";
import { type Version, versionsOf } from "../../features/undo/versions/index.ts";
import type { Finding } from "./answer.ts";
import { blame, type Commit, commitsOf, Origins, textAt } from "./commits.ts";
import { follow, linesOf, type Place, writes } from "./lines.ts";

/** Gathers what the checkpoints, the sessions and git each know of one file. */
export class Inquiry {
  readonly story: Story;
  /** From the top of the project, if it is inside. */
  readonly path: string;
  readonly #history: History;
  readonly #project: string;
  /** The repository that holds the file. It may be nested in the project. */
  readonly #root: string;
  readonly #file: string;
  readonly #at: string | undefined;
  #origins: Origins | undefined;

  constructor(history: History, root: string, file: string, at: string | undefined) {
    this.story = new Story(history);
    this.path = isInside(file, root) ? relative(root, file) : file;
    this.#history = history;
    this.#project = history.scope.project as string;
    this.#root = root;
    this.#file = file;
    this.#at = at;
  }

  async placeOf(line: number): Promise<Place> {
    const text = this.#at ? await textAt(this.#root, this.#at, this.path) : readText(this.#file);
    const name = oneLine(this.path, 300);
    if (text === undefined)
      throw new BelayError(`There is no file ${name}.`, "For a file on another branch, pass --at BRANCH.");
    const lines = linesOf(text);
    if (line < 1 || line > lines.length) throw new BelayError(`${name} has no line ${line}: it has ${lines.length}.`);
    return { lines, index: line - 1 };
  }

  /** The best evidence decides: a worker's commit, then the checkpoints, then what a call's arguments show. */
  async ofLine(place: Place): Promise<Finding[]> {
    const blamed = await blame(this.#root, this.#at ?? "HEAD", this.path, place);
    const commit = blamed?.commit;
    const byWorker = blamed ? await this.#byWorkers(blamed.commit, blamed.path, blamed.place) : [];
    if (byWorker.length > 0) return byWorker;

    // A later call that only checked a committed line out did not write it. Git's times are in whole seconds.
    const latest = commit ? commit.time + 1000 : Infinity;
    const [file, original] = blamed ? [join(this.#root, blamed.path), blamed.place] : [this.#file, place];
    const seen = new Set<string | undefined>();
    for (const version of versionsOf(this.#project, file)) {
      seen.add(version.checkpoint);
      const left = version.isUndo || version.time > latest ? undefined : follow(original, version.after());
      if (left && !follow(left, version.before())) return [{ ...this.#byCheckpoint(version, file), commit }];
    }
    const calls = (await this.#callsNaming(file)).filter(
      ({ time, checkpoint }) => time <= latest && !(checkpoint && seen.has(checkpoint)),
    );
    const call = authorOf(calls, original);
    if (call) return [{ evidence: "arguments", time: call.time, calls: [call], commit }];
    const cutShort = this.#cutShort(file).filter(({ time }) => time <= latest);
    return [...cutShort, ...(commit ? [{ evidence: "commit" as const, time: commit.time, calls: [], commit }] : [])];
  }

  /** Every recorded change to the file, newest first. */
  async ofFile(): Promise<Finding[]> {
    const saved = this.#at
      ? []
      : [...versionsOf(this.#project, this.#file)].map((version) => this.#byCheckpoint(version, this.#file));
    const known = new Set(saved.flatMap(({ calls }) => calls));
    const named = (this.#at ? [] : await this.#callsNaming(this.#file)).filter((call) => !known.has(call));
    const findings = [
      ...saved,
      ...(this.#at ? [] : this.#cutShort(this.#file)),
      ...named.map((call): Finding => ({ evidence: "arguments", time: call.time, calls: [call] })),
    ];
    for (const commit of await commitsOf(this.#root, "--no-merges", this.#at ?? "HEAD", "--", this.path)) {
      const byWorker = await this.#byWorkers(commit, this.path);
      findings.push(
        ...(byWorker.length > 0 ? byWorker : [{ evidence: "commit", time: commit.time, calls: [], commit } as Finding]),
      );
    }
    return findings.sort((a, b) => b.time - a.time);
  }

  #byCheckpoint({ checkpoint, stream, time, label, isUndo }: Version, file: string): Finding {
    const calls = isUndo ? [] : this.story.addFamily(stream).filter((call) => call.checkpoint === checkpoint);
    const possible = calls.filter((call) =>
      call.path ? realPath(call.path) === file : !calls.some(({ via }) => via === call),
    );
    return { evidence: "checkpoint", time, calls: possible, checkpoint: { id: checkpoint, label, isUndo } };
  }

  /** A call that a crash cut short has no picture of the file after it, so it is only a lead. Newest first. */
  #cutShort(file: string): Finding[] {
    const name = relative(this.#project, file);
    const recovered = this.#history.ledger
      .ofType("call.recovered")
      .filter(({ stream, payload }) => payload.files?.includes(name) && isInScope(this.#history, stream));
    return recovered.reverse().flatMap(({ stream, time, payload }) => {
      const call = this.story.addSession(stream).findLast((each) => each.id === payload.call && each.time <= time);
      return call ? { evidence: "crash", time: call.time, calls: [], leads: [call], prompt: call.prompt } : [];
    });
  }

  async #byWorkers(commit: Commit, path: string, place?: Place): Promise<Finding[]> {
    const { story } = this;
    this.#origins ??= new Origins(this.#history, this.#root);
    const origins = await this.#origins.of(commit, (issued) => story.filesOf(issued).includes(path));
    const findings = origins.map(({ stream, by }): Finding => {
      const attempt = story.addAttempt(stream);
      const makers = makersOf(attempt);
      const all = makers.flatMap(({ sessions }) => sessions).flatMap((session) => story.addFamily(session));
      const named = all.filter(
        (call) => makers.some(({ clone }) => call.path === join(clone, path)) && call.failed === false,
      );
      const author = place && authorOf(named, place);
      const calls = place ? [author ?? []].flat() : named;
      const commands = all.filter(
        ({ name, isRefused, arguments: { command } }) =>
          name === "bash" && !isRefused && String(command).includes(basename(path)),
      );
      const leads = calls.length > 0 ? [] : [...named.filter(({ reply }) => !reply), ...commands];
      return { evidence: by, time: commit.time, calls, leads, attempt, commit, prompt: all[0]?.prompt };
    });
    return place && findings.some(({ calls }) => calls.length > 0)
      ? findings.filter(({ calls }) => calls.length > 0)
      : findings;
  }

  /** The writes and edits of a file that succeeded, in any session of the project, oldest first. */
  async #callsNaming(file: string): Promise<CallRecord[]> {
    const sessions = new Set<string | null>();
    for (const tool of ["write", "edit"]) {
      const query = {
        text: basename(file).replaceAll('"', " "),
        tool,
        role: "assistant",
        limit: Number.MAX_SAFE_INTEGER,
      };
      for (const { session } of (await search(this.#history, query)).hits) sessions.add(session);
    }
    const calls = [...sessions].flatMap((session) => this.story.addSession(`session:${session}`));
    const named = calls.filter(({ path, failed }) => failed === false && path && realPath(path) === file);
    // A fork holds a copy of each earlier call. The one that Belay recorded is the original.
    const copies = Map.groupBy(named, ({ id, time }) => `${id} ${time}`);
    return [...copies.values()]
      .flatMap((same) => same.find(({ node, reply }) => node !== reply) ?? same.at(-1) ?? [])
      .sort((a, b) => a.time - b.time);
  }
}

/** An attempt, after those whose work it took over before that had a commit of its own. */
function makersOf(attempt: AttemptRecord): AttemptRecord[] {
  const makers = new Set([attempt]);
  for (const { after } of makers) if (after && !after.commit) makers.add(after);
  return [...makers].reverse();
}

/** The call that put a line there. Writing a file whole again, with the line still in it, does not count. */
function authorOf(calls: CallRecord[], place: Place): CallRecord | undefined {
  let author: CallRecord | undefined;
  for (const call of calls.toReversed()) {
    if (writes(call, place)) author = call;
    if (call.name === "write" ? author !== call : author === call) break;
  }
  return author;
}
