import { readdirSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readText } from "../../base/system/index.ts";
import type { Namespaces } from "./namespaces.ts";
import { publishPort } from "./network/index.ts";
import { listeningPorts } from "./sockets.ts";

const POLL_MS = 500;
const GRACE_MS = 2000;
const MAX_OUTPUT_BYTES = 16_384;
const MAX_PUBLISHED_PORTS = 16;

/** A process that a command left running, with all that it has started. */
export interface Job {
  /** Its number as commands see it. */
  pid: number;
  command: string;
  /** Where the person's browser reaches its servers. */
  urls: string[];
  /** The end of what it has printed since its command returned. */
  output: string;
}

interface Hearers {
  onServer(url: string, job: string): void;
  onAllEnded(): void;
}

/** Takes what a command's background processes print, and keeps the end of it. */
export class LateOutput {
  bytes = Buffer.alloc(0);
  readonly add = (chunk: Buffer): void => {
    this.bytes = Buffer.concat([this.bytes, chunk]).subarray(-MAX_OUTPUT_BYTES);
  };
}

export class Jobs {
  readonly #namespaces: Namespaces;
  readonly #hearers: Hearers;
  readonly #outputs = new Map<number, LateOutput>();
  readonly #published = new Map<number, { pid: number; server: ReturnType<typeof publishPort> }>();
  readonly #publishes: boolean;
  #timer: NodeJS.Timeout | undefined;
  #mayBeAny = false;

  constructor(namespaces: Namespaces, publishes: boolean, hearers: Hearers) {
    this.#namespaces = namespaces;
    this.#publishes = publishes;
    this.#hearers = hearers;
  }

  /** Whether any process lives beside the holder. Between commands, none can appear where there was none. */
  get any(): boolean {
    this.#mayBeAny &&= this.#pids().length > 0;
    return this.#mayBeAny;
  }

  /** Whether there were jobs at the last poll. It costs nothing to ask. */
  get isWatching(): boolean {
    return this.#timer !== undefined;
  }

  /** After a command: what it has left running are jobs from now on. */
  adopt(output: LateOutput): void {
    this.#mayBeAny = true;
    if (!this.any) return;
    for (const pid of this.#families().keys()) if (!this.#outputs.has(pid)) this.#outputs.set(pid, output);
    this.#timer ??= setInterval(() => this.#poll(), POLL_MS).unref();
    this.#poll();
  }

  async list(): Promise<Job[]> {
    this.#poll();
    const servers = await Promise.all(
      [...this.#published.values()].map(async ({ pid, server }) => ({ pid, ...(await server) })),
    );
    return [...this.#families().keys()].map((pid) => ({
      pid,
      command: this.#commandOf(pid),
      urls: servers.flatMap((server) => (server.pid === pid ? [server.url] : [])),
      output: this.#outputs.get(pid)?.bytes.toString() ?? "",
    }));
  }

  /** Asks jobs to end, and kills those that do not. Without numbers, it stops them all. */
  async stop(jobs?: readonly number[]): Promise<void> {
    const pids = [...this.#families()].flatMap(([pid, family]) => (!jobs || jobs.includes(pid) ? family : []));
    const left = (): number[] => this.#pids().filter((pid) => pids.includes(pid));
    for (const signal of ["TERM", "KILL"] as const) {
      if (left().length > 0) await this.#namespaces.kill(left(), signal);
      for (const deadline = Date.now() + GRACE_MS; left().length > 0 && Date.now() < deadline; ) await sleep(10);
    }
    this.#poll();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    for (const port of this.#published.keys()) this.#withdraw(port);
  }

  #poll(): void {
    const families = this.#families();
    for (const pid of this.#outputs.keys()) if (!families.has(pid)) this.#outputs.delete(pid);
    if (!this.any) {
      this.close();
      this.#hearers.onAllEnded();
      return;
    }
    if (!this.#publishes) return;
    const listening = attempt(() => listeningPorts(this.#namespaces.net), new Map<string, number>());
    const served = new Map<number, number>();
    for (const [pid, family] of families) {
      for (const inode of family.flatMap((member) => this.#socketsOf(member))) {
        const port = listening.get(inode);
        if (port) served.set(port, pid);
      }
    }
    for (const [port, { pid }] of this.#published) if (served.get(port) !== pid) this.#withdraw(port);
    for (const [port, pid] of served) {
      if (this.#published.has(port) || this.#published.size >= MAX_PUBLISHED_PORTS) continue;
      const server = publishPort(this.#namespaces, port).catch(() => ({
        url: `port ${port}, inside only`,
        close() {},
      }));
      this.#published.set(port, { pid, server });
      server.then(({ url }) => {
        const command = this.#commandOf(pid);
        if (command) this.#hearers.onServer(url, command);
      });
    }
  }

  #withdraw(port: number): void {
    this.#published.get(port)?.server.then((server) => server.close());
    this.#published.delete(port);
  }

  #pids(): number[] {
    return attempt(() => readdirSync(this.#namespaces.proc), [])
      .map(Number)
      .filter((pid) => pid > 1);
  }

  /** Each orphan, with itself and its descendants. A running command's parent is outside, and shows as 0. */
  #families(): Map<number, number[]> {
    const parents = new Map(
      this.#pids().map((pid) => [pid, Number(this.#read(pid, "stat").match(/.*\) \S (\d+)/s)?.[1])]),
    );
    const families = new Map<number, number[]>();
    for (const pid of parents.keys()) {
      let top = pid;
      for (let depth = 0; depth < parents.size && parents.has(parents.get(top) ?? 0); depth++)
        top = parents.get(top) ?? 0;
      if (parents.get(top) === 1) families.set(top, [...(families.get(top) ?? []), pid]);
    }
    return families;
  }

  /** A shell that only waits for one program goes by that program's name. */
  #commandOf(pid: number): string {
    const commands = (this.#families().get(pid) ?? []).map((member) =>
      this.#read(member, "cmdline").replaceAll("\0", " ").trim(),
    );
    return commands.find((command) => !/^\S*sh -c /.test(command)) ?? commands[0] ?? "";
  }

  #socketsOf(pid: number): string[] {
    const folder = `${this.#namespaces.proc}/${pid}/fd`;
    return attempt(() => readdirSync(folder), []).flatMap(
      (name) => attempt(() => readlinkSync(`${folder}/${name}`), "").match(/^socket:\[(\d+)/)?.[1] ?? [],
    );
  }

  #read(pid: number, file: string): string {
    return attempt(() => readText(`${this.#namespaces.proc}/${pid}/${file}`), "") ?? "";
  }
}

/** A process can end at any moment, and its files in /proc with it. */
function attempt<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
