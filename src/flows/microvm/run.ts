import { type Command, explain, realPath, sha256, workspaceOf } from "../../base/system/index.ts";
import { formatDuration, shellWord } from "../../base/text/index.ts";
import { type Changes, makePatch, takeChanges } from "../../features/microvm/index.ts";
import { outsideScope } from "../../features/verification/index.ts";
import { type SavedPatch, savePatch } from "./patches.ts";
import { chosenTarget } from "./target.ts";
import { openVm, type Vm, type VmOptions, type VmRecord } from "./vm.ts";

export const DEFAULT_LIMITS = { maxTimeMs: 10 * 60_000, maxOutputBytes: 16 * 2 ** 20 };

export interface JobRequest
  extends Pick<VmOptions, "ledger" | "for" | "memoryMb" | "cold" | "onDenial">,
    Partial<typeof DEFAULT_LIMITS>,
    Pick<Command, "onOutput" | "signal"> {
  cwd: string;
  /** One word is a line for bash. */
  command: string[];
  scope?: string[];
  loopback?: boolean;
  /** Globs of files that go in, and come back, even if they look like secrets or git ignores them. */
  include?: string[];
  exclude?: string[];
  onProgress(step: string): void;
}

interface Returned extends Omit<Changes, "changes"> {
  patch: SavedPatch | null;
}

export interface JobResult extends VmRecord, Returned {
  verdict: "finished" | "failed" | "killed";
  /** Null if the job was killed. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  /** From the VM's start to the command's end. */
  ms: number;
  leftOut: string[];
}

/** Runs one command in a VM of its own, on a copy of the workspace, which stays as it is. */
export async function runJob(request: JobRequest): Promise<JobResult> {
  const { command, signal, scope = [], loopback = false, include, exclude } = request;
  const { maxTimeMs = DEFAULT_LIMITS.maxTimeMs, maxOutputBytes = DEFAULT_LIMITS.maxOutputBytes } = request;
  const target = chosenTarget();
  const guest = (await target.probe()).guest ?? (await target.prepare({}, request.onProgress));
  const isAmong = (globs: string[] | undefined, path: string): boolean =>
    !!globs?.length && outsideScope(globs, [path]).length === 0;
  const choice: VmOptions["choice"] = (path) =>
    isAmong(exclude, path) ? "out" : isAmong(include, path) ? "in" : undefined;
  const [line, argv] =
    command.length === 1 ? [command.join(), ["bash", "-c", ...command]] : [command.map(shellWord).join(" "), command];

  const started = performance.now();
  const places = { workspace: workspaceOf(request.cwd) };
  const vm = await openVm({ ...request, target, guest, job: line, places, choice, scope, loopback, maxOutputBytes });
  const stop = (): void => vm.job.end("stopped", "was stopped by the person");
  const timer = setTimeout(() => vm.job.end("time-limit", `ran for more than ${formatDuration(maxTimeMs)}`), maxTimeMs);
  signal?.addEventListener("abort", stop);
  if (signal?.aborted) stop();
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const onOutput: Command["onOutput"] = (chunk, stream) => {
    output[stream].push(chunk);
    request.onOutput?.(chunk, stream);
  };

  let ending: Pick<JobResult, "exitCode" | "ms"> & Returned;
  try {
    const { exitCode } = await vm.job.run({ argv, cwd: realPath(request.cwd), env: {}, onOutput });
    const ms = Math.round(performance.now() - started);
    clearTimeout(timer);
    ending = { ms, ...(await bringBack(request, vm)), exitCode: vm.job.killed ? null : exitCode };
  } catch (error) {
    await vm.close({ verdict: "failed", error: explain(error) });
    throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
  const [stdout, stderr] = [Buffer.concat(output.stdout), Buffer.concat(output.stderr)];
  const verdict: JobResult["verdict"] = vm.job.killed ? "killed" : ending.exitCode === 0 ? "finished" : "failed";
  const outputDigests = { stdout: sha256(stdout), stderr: sha256(stderr) };
  const record = await vm.close({ verdict, ...ending, leftOut: vm.copy.leftOut, outputDigests });
  return { ...record, stdout: String(stdout), stderr: String(stderr) };
}

/** A job that was killed brings nothing back. */
async function bringBack({ ledger }: JobRequest, { id, job, copy, source, image }: Vm): Promise<Returned> {
  const skip = (paths: string[]) => copy.ignored(paths.filter((path) => source.choice(path) !== "in"));
  const { changes, ...rest } = await takeChanges(job, source.workspace, copy.files, skip);
  const patch = await makePatch(changes, image, source);
  return { ...rest, patch: patch.files.length > 0 ? savePatch(ledger, id, source.workspace, patch) : null };
}
