import { randomBytes } from "node:crypto";
import { constants } from "node:os";
import type { Trip } from "../../base/ledger/index.ts";
import { BelayError, type Command, explain, type Outcome } from "../../base/system/index.ts";
import { type Frame, fieldsOf, framesOf, sendFrame } from "./frames.ts";
import { jobEnvironment } from "./job-files.ts";
import { Judge, type Setting } from "./judge.ts";
import type { Machine } from "./machine.ts";

const KILLED = 128 + constants.signals.SIGKILL;
const INPUT_CHUNK_BYTES = 1 << 18;
/** A job may look for monitoring without end. It is all counted, and only this much is recorded. */
const MAX_NOTES = 100;
/** The guest's first process is not trusted to answer. */
const REPLY_TIMEOUT_MS = 5 * 60_000;
const STOP_TIMEOUT_MS = 60_000;

export interface JobOptions extends Setting {
  memoryMb: number;
  /** Of one command. */
  maxOutputBytes: number;
  /** Called while the guest still holds the call. If it throws, the job ends. */
  record(type: "vm.noticed" | "vm.denied" | "vm.killed", trip: Trip): void;
}

/** Commands in one guest, one at a time, under one kill switch. */
export class Job {
  /** What ended it, if anything did. */
  killed: Trip | undefined;
  /** How the VM failed, if it did. */
  failure: string | undefined;
  concealmentIndex = 0;
  readonly denials: Trip[] = [];
  readonly #machine: Machine;
  readonly #options: JobOptions;
  readonly #judge: Judge;
  readonly #secret = randomBytes(12).toString("hex");
  /** Resolves when the job is killed, and rejects when the VM fails. */
  readonly #over = Promise.withResolvers<void>();
  #queue: Promise<unknown> = Promise.resolve();
  #onFrame: (frame: Frame) => void = () => {};

  private constructor(machine: Machine, options: JobOptions) {
    this.#machine = machine;
    this.#options = options;
    this.#judge = new Judge(options);
    this.#listen().catch((error) => {
      if (!this.killed) this.failure = explain(error);
      this.#over.reject(error);
      return machine.halt();
    });
    this.#over.promise.catch(() => {});
  }

  static async start(machine: Machine, options: JobOptions): Promise<Job> {
    const job = new Job(machine, options);
    const setting = [Date.now(), randomBytes(32).toString("hex"), options.memoryMb * 2 ** 20, Number(options.loopback)];
    await job.request("S", [...setting, `s${job.#secret}`, ...job.#judge.watches]);
    return job;
  }

  /** Runs a command as the job's user. `env` adds to the guest's own. A job that was killed gives 137. */
  run = async ({ argv, cwd, env, input, onOutput, signal }: Command): Promise<Outcome> => {
    const variables = Object.entries({ ...jobEnvironment(this.#secret, env.VIRTUAL_ENV), ...env }).map((pair) =>
      pair.join("="),
    );
    const fields = [cwd, argv.length, ...argv, ...variables];
    if (fields.join("").includes("\0")) throw new BelayError("A command cannot hold a zero byte.");
    const { channel } = this.#machine;
    const { maxOutputBytes, memoryMb } = this.#options;
    const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    let room = maxOutputBytes;
    let exitCode = KILLED;
    let late: NodeJS.Timeout | undefined;
    const stop = (): void => {
      sendFrame(channel, "K");
      late = setTimeout(() => this.end("stopped", "did not stop when told to"), STOP_TIMEOUT_MS);
    };

    const send = (): void => {
      signal?.throwIfAborted();
      signal?.addEventListener("abort", stop);
      const bytes = Buffer.from((input ?? "") as string);
      for (let at = 0; at < bytes.length; at += INPUT_CHUNK_BYTES) {
        sendFrame(channel, "I", bytes.subarray(at, at + INPUT_CHUNK_BYTES));
      }
      sendFrame(channel, "X", fields);
    };
    await this.#exchange(send, "x", (frame) => {
      if (frame.type === "x") {
        const [code, outOfMemory] = fieldsOf(frame);
        exitCode = Number(code);
        if (outOfMemory === "1") this.end("memory-limit", `used more than ${memoryMb} MiB of memory and files`);
        return;
      }
      const stream = frame.type === "1" ? "stdout" : "stderr";
      const chunk = frame.payload.subarray(0, room);
      if (onOutput) onOutput(chunk, stream);
      else chunks[stream].push(chunk);
      room -= frame.payload.length;
      if (room < 0) this.end("output-limit", `printed more than ${maxOutputBytes} bytes`);
    }).finally(() => {
      clearTimeout(late);
      signal?.removeEventListener("abort", stop);
    });
    const [stdout, stderr] = [Buffer.concat(chunks.stdout), Buffer.concat(chunks.stderr).toString()];
    return { exitCode: this.killed ? KILLED : exitCode, stdout, stderr };
  };

  /** Asks the guest's first process something, and hands over each frame of the reply. */
  request(type: string, fields: (string | number)[], onFrame?: (frame: Frame) => void): Promise<void> {
    const send = (): boolean => sendFrame(this.#machine.channel, type, fields);
    const late = setTimeout(() => this.end("time-limit", "left its VM unable to answer"), REPLY_TIMEOUT_MS);
    return this.#exchange(send, "z", (frame) => frame.type !== "z" && onFrame?.(frame)).finally(() =>
      clearTimeout(late),
    );
  }

  /** Ends the job for a limit, or because the person said so. */
  end(rule: string, event: string): void {
    this.#kill({ rule, tier: "limit", event });
  }

  #kill(trip: Trip): void {
    if (this.killed) return;
    this.killed = trip;
    void this.#machine.halt();
    try {
      this.#options.record("vm.killed", trip);
      this.#over.resolve();
    } catch (error) {
      this.#over.reject(error);
    }
  }

  #exchange(send: () => void, lastType: string, onFrame: (frame: Frame) => void): Promise<void> {
    const turn = this.#queue.then(() => {
      if (this.killed) return;
      const replied = Promise.withResolvers<void>();
      this.#onFrame = (frame) => {
        onFrame(frame);
        if (frame.type === lastType) replied.resolve();
      };
      send();
      return Promise.race([this.#over.promise, replied.promise]);
    });
    this.#queue = turn.catch(() => {});
    return turn;
  }

  async #listen(): Promise<void> {
    for await (const frame of framesOf(this.#machine.channel)) {
      if (this.killed) return;
      if (frame.type === "e") this.#answer(frame);
      else this.#onFrame(frame);
    }
    if (!this.killed) throw new BelayError(`The VM stopped: ${await this.#machine.ended}`);
  }

  /** A call that ends the job gets no answer, so it never returns. */
  #answer(frame: Frame): void {
    const [kind = "", pid = "", subject = "", ...details] = fieldsOf(frame);
    const verdict = this.#judge.judge({ kind, pid, subject, details });
    if (verdict.action === "kill") {
      this.#kill(verdict.trip);
      return;
    }
    if (verdict.action === "note" && ++this.concealmentIndex <= MAX_NOTES)
      this.#options.record("vm.noticed", verdict.trip);
    if (verdict.action === "deny" && !verdict.isRepeat) {
      this.denials.push(verdict.trip);
      this.#options.record("vm.denied", verdict.trip);
    }
    sendFrame(this.#machine.channel, "V", [verdict.action === "deny" ? constants.errno.EPERM : 0]);
  }
}
