import { appendFileSync, closeSync, openSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { BelayError, linesOf, type Run } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import type { Guest } from "./guests.ts";
import { needProgram, QEMU } from "./host.ts";

/** The guest remembers a disk's size from before the snapshot, so every job's image is this large, and mostly a hole. */
const JOB_DISK_BYTES = 16 * 2 ** 30;
/** The guest's kernel and watcher get this beside the job's memory. */
const RESERVED_MB = 192;

/** Gives a way to run commands in the sandbox, with no network, in `folder`, and with only these other paths of Belay's. */
export type Contain = (folder: string, access: { read: string[]; write: string[] }) => Run;

export interface Launch {
  guest: Pick<Guest, "accelerator" | "counterKhz" | "recipe">;
  /** The folder of the guest's images. */
  images: string;
  /** The run's own folder. It holds the job's image, as `job`. */
  folder: string;
  /** `record` boots so that a snapshot can be taken. */
  start: "record" | "restore" | "cold";
  contain: Contain;
}

export interface Qemu {
  /** To and from the guest's first process. */
  channel: Duplex;
  /** Sends a command to QEMU's monitor. */
  monitor<Reply>(execute: string, args?: object): Promise<Reply>;
  /** Resolves when the sandbox has ended, with what QEMU and the guest's console said last. */
  ended: Promise<string>;
  kill(): Promise<void>;
}

const [CHANNEL_FD, MONITOR_FD, DEVICES_FD, KVM_FD] = [3, 4, 5, 6];

export function launchQemu(launch: Launch): Qemu {
  const { guest, images, folder, start, contain } = launch;
  appendFileSync(join(folder, "job"), "");
  truncateSync(join(folder, "job"), JOB_DISK_BYTES);
  const sockets: Duplex[] = [];
  const keep = (socket: Duplex): number => sockets.push(socket.on("error", () => {}));
  // Through a socket, because `fd:` on a plain file is deprecated from QEMU 9.1, and `file:` is new in 8.2.
  const devices = start === "restore" ? readFileSync(join(images, "devices")) : "";
  const sendDevices = (socket: Duplex): number => keep(socket.end(devices));
  const files = guest.accelerator === "kvm" ? [openSync("/dev/kvm", "r+")] : [];
  // The sandbox has no devices of the host's, so KVM's is handed to it as a descriptor.
  const withKvm = ["/bin/sh", "-c", `ln -s /proc/self/fd/${KVM_FD} /dev/kvm && exec "$@"`, "sh"];
  // QEMU before 8.2 opens the memory for writing even to map it privately.
  const access = { read: [images], write: [start === "record" ? images : join(images, "memory")] };
  const stop = new AbortController();
  let said = "";
  const ended = contain(
    folder,
    access,
  )({
    argv: [...(guest.accelerator === "kvm" ? withKvm : []), needProgram(QEMU), ...qemuOptions(launch)],
    cwd: images,
    env: { PATH: "/usr/bin:/bin" },
    descriptors: [keep, keep, sendDevices, ...files],
    onOutput: (chunk) => (said = (said + chunk).slice(-2000)),
    signal: stop.signal,
  }).then(() => oneLine(said.match(/belay-guest: .*/)?.[0] ?? said.trim().split("\n").slice(-3).join(" "), 500));
  for (const file of files) closeSync(file);

  const [channel, control] = sockets as [Duplex, Duplex];
  const lines = linesOf(control);
  return {
    channel,
    ended,
    async monitor(execute, args) {
      control.write(`${JSON.stringify({ execute, arguments: args })}\n`);
      for (;;) {
        const { value } = await lines.next().catch(() => ({ value: undefined }));
        if (value === undefined) throw new BelayError(`The VM stopped: ${await ended}`);
        const reply = JSON.parse(value);
        if (reply.error) throw new BelayError(`QEMU refused ${execute}: ${reply.error.desc}`);
        if (reply.return) return reply.return;
      }
    },
    async kill() {
      for (const socket of sockets) socket.destroy();
      // Killed first, QEMU is reaped by its own parent, before the sandbox ends.
      if (killQemu(folder).length > 0) await Promise.race([ended, sleep(5000, undefined, { ref: false })]);
      stop.abort();
      await ended;
    },
  };
}

export async function saveSnapshot({ monitor }: Qemu): Promise<void> {
  await leaveOutMemory(monitor);
  await monitor("stop");
  await monitor("migrate", { uri: "exec:cat >devices" });
  await migrated(monitor);
  await monitor("quit").catch(() => {});
}

export async function restoreSnapshot({ monitor }: Qemu): Promise<void> {
  await leaveOutMemory(monitor);
  await monitor("migrate-incoming", { uri: `fd:${DEVICES_FD}` });
  await migrated(monitor);
  await monitor("cont");
}

/** The memory stays in its file, so a snapshot is only the devices' state. */
async function leaveOutMemory(monitor: Qemu["monitor"]): Promise<void> {
  await monitor("qmp_capabilities");
  await monitor("migrate-set-capabilities", { capabilities: [{ capability: "x-ignore-shared", state: true }] });
}

async function migrated(monitor: Qemu["monitor"]): Promise<void> {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(2)) {
    const { status } = await monitor<{ status?: string }>("query-migrate");
    if (status === "completed") return;
    if (status === "failed") break;
  }
  throw new BelayError("The VM's snapshot failed.", "Check that the disk has space, then run `belay vm prepare`.");
}

/** The processes on this host that run QEMU on a run's folder. */
export function findQemu(folder: string): number[] {
  const disk = jobDisk(folder);
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      try {
        const argv = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
        return argv[0]?.endsWith(QEMU) && argv.includes(disk);
      } catch {
        return false;
      }
    });
}

export function killQemu(folder: string): number[] {
  return findQemu(folder).filter((pid) => {
    try {
      return process.kill(pid, "SIGKILL");
    } catch {
      return false;
    }
  });
}

function jobDisk(folder: string): string {
  return `id=job,if=none,format=raw,readonly=on,file=${join(folder, "job").replaceAll(",", ",,")}`;
}

function qemuOptions({ guest, folder, start }: Launch): string[] {
  const { accelerator, counterKhz, recipe } = guest;
  const size = `${recipe.memoryMb + RESERVED_MB + Math.ceil(recipe.memoryMb / 64) * 2}M`;
  const backing = `memory-backend-file,mem-path=memory,share=${start === "record" ? "on" : "off"}`;
  // The job is kept from the host by the VM, and the kernel's own defences would only slow an emulated one.
  const emulated = `tsc_early_khz=${counterKhz} tsc=reliable no_timer_check mitigations=off`;
  const kernel = `console=ttyS0 quiet panic=-1 reboot=t pci=off cryptomgr.notests ${accelerator === "tcg" ? emulated : ""}`;
  return [
    ["-nodefaults", "-no-user-config", "-no-reboot", "-nic", "none", "-display", "none", "-serial", "stdio"],
    ["-sandbox", `on,obsolete=deny,elevateprivileges=deny${start === "record" ? "" : ",spawn=deny"}`],
    ["-machine", "microvm,memory-backend=memory,rtc=on", "-accel", accelerator, "-smp", "1", "-m", size],
    ["-cpu", accelerator === "kvm" ? "host" : "Nehalem"],
    ["-object", `${start === "cold" ? "memory-backend-ram" : backing},id=memory,size=${size}`],
    ["-kernel", "kernel", "-initrd", "initrd", "-append", kernel],
    ["-drive", "id=tools,if=none,format=raw,readonly=on,file=tools", "-device", "virtio-blk-device,drive=tools"],
    ["-drive", jobDisk(folder), "-device", "virtio-blk-device,drive=job"],
    ["-chardev", `socket,id=channel,fd=${CHANNEL_FD}`, "-device", "virtio-serial-device,max_ports=2"],
    ["-device", "virtserialport,chardev=channel"],
    ["-chardev", `socket,id=monitor,fd=${MONITOR_FD}`, "-mon", "chardev=monitor,mode=control"],
    start === "restore" ? ["-incoming", "defer"] : [],
  ].flat();
}
