import { mkdirSync } from "node:fs";
import type { Places } from "../../base/places/index.ts";
import { type Command, type Outcome, run } from "../../base/system/index.ts";
import { containedEnvironment } from "./environment.ts";
import { type Access, mountOptions } from "./mounts.ts";
import type { Network } from "./network.ts";
import { sandboxProgram, startFailure } from "./programs.ts";

/** With a PID namespace of its own, nothing that a command starts can outlive it, or Belay. */
const ISOLATION = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"];

export interface Containment {
  places: Places;
  /** Without one, the command has no network at all. */
  network?: Network;
  /** Paths whose access differs from what their zone gives. The last entry for a path decides. */
  overrides?: readonly [string, Access][];
  /** Lets a command make entries in the home folder, which vanish with it. For work that only counts in a checkout. */
  scratchHome?: boolean;
}

/** Runs a command in bubblewrap. */
export function runContained(
  { places, network, overrides = [], scratchHome = false }: Containment,
  command: Command,
): Promise<Outcome> {
  for (const folder of [places.temporary, places.cache]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const bwrap = [
    sandboxProgram("bwrap"),
    ...ISOLATION,
    ...mountOptions(places, new Map(overrides), scratchHome),
    "--chdir",
    command.cwd,
  ];
  const argv = [...(network ? [...network.enter, ...bwrap] : [...bwrap, "--unshare-net"]), "--", ...command.argv];
  return run({ ...command, argv, cwd: "/", env: containedEnvironment(command.env, places) });
}

/** Throws, with the cause and the fix, unless a command really runs. A command's own failure looks just like bwrap's. */
export async function proveSandbox(containment: Containment): Promise<void> {
  const { exitCode, stderr } = await runContained(containment, { argv: ["/bin/sh", "-c", ":"], cwd: "/", env: {} });
  if (exitCode !== 0) throw startFailure(stderr);
}
