import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { run } from "../../base/system/index.ts";
import { sandboxProgram, startFailure } from "./programs.ts";

/** A loopback and a table of processes that commands share. All in it ends with Belay, however that ends. */
export interface Namespaces {
  bwrap: string;
  /** The words that run a program with this loopback. */
  enterNetwork: string[];
  /** The words that also put it among these processes. */
  enterAll: string[];
  /** Where the host sees their /proc. */
  proc: string;
  /** Where the host sees the tables of their sockets. */
  net: string;
  readonly isOpen: boolean;
  /** Kills processes by the numbers that they have inside. -1 is all of them. */
  kill(pids: readonly number[], signal: "TERM" | "KILL"): Promise<void>;
  close(): Promise<void>;
}

const OPTIONS = [
  "--unshare-user",
  "--unshare-net",
  "--unshare-pid",
  "--unshare-ipc",
  "--unshare-uts",
  "--as-pid-1",
  "--die-with-parent",
];
/** Commands cannot look into the holder: each has a user namespace of its own, below this one. */
const FILES = ["--dev-bind", "/", "/", "--proc", "/proc"];

export async function openNamespaces(): Promise<Namespaces> {
  const [bwrap, nsenter, bash] = [sandboxProgram("bwrap"), sandboxProgram("nsenter"), sandboxProgram("bash")];
  // As process 1, bash cannot be killed from inside. It reaps orphans while it waits for its input to end.
  const holder = [bash, "--norc", "-c", "echo; read"];
  const child = spawn(bwrap, [...OPTIONS, ...FILES, "--info-fd", "3", "--", ...holder], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  const pipes = child.stdio as unknown as [Socket, Socket, Socket, Socket];
  const [input, output, errors, info] = pipes;
  const ended = once(child, "exit").catch(() => {});
  const failed = text(errors).then((stderr) => Promise.reject(startFailure(stderr)));
  const [report] = await Promise.race([Promise.all([text(info), once(output, "data")]), failed]);
  for (const handle of [child, ...pipes]) handle.unref();

  const pid: number = JSON.parse(report)["child-pid"];
  const enter = (...more: string[]): string[] => [
    ...[nsenter, "--preserve-credentials", `--target=${pid}`, "--user", "--net"],
    ...more,
    "--",
  ];
  const isOpen = (): boolean => child.exitCode === null && child.signalCode === null;
  const enterAll = enter("--pid", "--ipc", "--uts", "--mount");
  return {
    bwrap,
    enterNetwork: enter(),
    enterAll,
    proc: `/proc/${pid}/root/proc`,
    net: `/proc/${pid}/net`,
    get isOpen() {
      return isOpen();
    },
    async kill(pids, signal) {
      if (!isOpen()) return;
      const script = `kill -s ${signal} -- ${pids.join(" ")}`;
      await run({ argv: [...enterAll, bash, "--norc", "-c", script], cwd: "/", env: {} });
    },
    async close() {
      child.ref();
      input.destroy();
      // The kernel lets process 1 be reaped only when all the others have gone.
      await ended;
    },
  };
}
