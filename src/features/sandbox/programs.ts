import { BelayError, findProgram, readText } from "../../base/system/index.ts";

const PACKAGES = { bwrap: "bubblewrap", nsenter: "util-linux" };

export function sandboxProgram(name: keyof typeof PACKAGES): string {
  if (process.platform !== "linux") {
    throw new BelayError("The sandbox cannot start: it needs Linux.", "Run Belay on Linux, in WSL 2 or in a Linux VM.");
  }
  const program = findProgram(name);
  if (program) return program;
  throw new BelayError(
    `The sandbox cannot start: ${name} is not on PATH.`,
    `Install ${PACKAGES[name]}, for example with \`sudo apt install ${PACKAGES[name]}\`.`,
  );
}

/** Why bubblewrap is there and still failed, from what it printed. */
export function startFailure(stderr: string): BelayError {
  const restricted = readText("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")?.trim() === "1";
  return new BelayError(
    `The sandbox cannot start: ${stderr.trim().split("\n").at(-1) || "bubblewrap failed without a message"}`,
    restricted
      ? "AppArmor restricts user namespaces here. Give bwrap and nsenter a profile that allows `userns`."
      : "bubblewrap needs user namespaces. In a container, start it with a seccomp profile that allows them.",
  );
}
