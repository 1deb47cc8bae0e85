import { errorCode } from "./errors.ts";
import { readText } from "./files.ts";

/** A process, told apart from a later one with the same number. */
export interface ProcessMark {
  pid: number;
  birth: string;
}

export function markOf(pid: number): ProcessMark {
  return { pid, birth: birthOf(pid) };
}

export function isAlive({ pid, birth }: ProcessMark): boolean {
  try {
    process.kill(pid, 0);
    return birthOf(pid) === birth;
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** The boot and the tick at which a process started. One that has ended and awaits its parent has none. */
function birthOf(pid: number): string {
  const fields = readText(`/proc/${pid}/stat`)
    ?.replace(/^.*\) /s, "")
    .split(" ");
  if (!fields) return "";
  return fields[0] === "Z" ? "ended" : `${readText("/proc/sys/kernel/random/boot_id")?.trim()}/${fields[19]}`;
}
