import { closeSync, existsSync, openSync } from "node:fs";
import { Stream } from "node:stream";
import { openDirect, toRaw } from "../../base/disk/index.ts";
import { type Command, type Outcome, run } from "../../base/system/index.ts";
import { standIn } from "./access.ts";
import type { Containment } from "./containment.ts";
import { mountOptions } from "./mounts.ts";
import { sandboxProgram } from "./programs.ts";
import { seccompFilter } from "./seccomp.ts";
import { coverHostSockets } from "./sockets.ts";

const ISOLATION = ["--unshare-user", "--die-with-parent", "--cap-drop", "ALL"];
const O_PATH = 0o10000000;
const FILTER = seccompFilter();

/** The host's programs close sockets all the time. Bubblewrap gives up, before the command starts, if one goes under it. */
export async function runInBubblewrap(containment: Containment, command: Command): Promise<Outcome> {
  const covers = coverHostSockets(containment.sockets);
  const isAboutClosedSocket = (text: string): boolean =>
    text.startsWith("bwrap: ") && covers.some(([path]) => text.includes(path) && !existsSync(path));
  let hasStumbled = false;
  const onOutput: Command["onOutput"] = (chunk, stream) => {
    if (stream === "stderr" && isAboutClosedSocket(chunk.toString())) hasStumbled = true;
    else command.onOutput?.(chunk, stream);
  };
  const overrides = [...(containment.overrides ?? []), ...covers];
  const outcome = await start({ ...containment, overrides }, { ...command, onOutput: command.onOutput && onOutput });
  const mayRepeat = !command.descriptors && !(command.input instanceof Stream);
  return mayRepeat && (hasStumbled || isAboutClosedSocket(outcome.stderr))
    ? runInBubblewrap(containment, command)
    : outcome;
}

function start(containment: Containment, command: Command): Promise<Outcome> {
  const { places, network, overrides = [], scratchHome = false, lasting = false } = containment;
  const namespaces = network?.namespaces;
  const bwrap = namespaces?.bwrap ?? sandboxProgram("bwrap");
  const sharesProcesses = lasting && namespaces !== undefined;
  const descriptors = [...(command.descriptors ?? [])];
  const opened: number[] = [];
  const hand = (descriptor: (typeof descriptors)[number]): number => {
    if (typeof descriptor === "number") opened.push(descriptor);
    return descriptors.push(descriptor) + 2;
  };

  try {
    const options = [
      ...ISOLATION,
      ...(sharesProcesses ? [] : ["--unshare-pid", "--unshare-ipc", "--unshare-uts"]),
      ...(namespaces ? [] : ["--unshare-net"]),
      ...["--seccomp", String(hand(openSync(standIn(FILTER), "r")))],
      ...mountOptions(places, {
        overrides,
        scratchHome,
        sharesProcesses,
        pin: (path) => hand(openDirect(toRaw(path), O_PATH).fd),
      }),
      ...["--chdir", command.cwd],
      // nsenter and bubblewrap start outside, where a variable such as LD_LIBRARY_PATH must not lead to the workspace.
      ...Object.entries(command.env).flatMap(([name, value]) => (value === undefined ? [] : ["--setenv", name, value])),
    ];
    if (options.some((option) => option.includes("\0"))) throw new Error("A path or a variable holds a null byte.");
    // Kept off the command line, where `ps` would show them and `pkill -f` would match them.
    const from = hand(
      (socket) =>
        void socket
          .on("error", () => {})
          .end(`${options.join("\0")}\0`)
          .resume(),
    );
    const enter = (sharesProcesses ? namespaces.enterAll : namespaces?.enterNetwork) ?? [];
    const argv = [...enter, bwrap, "--args", String(from), "--", ...command.argv];
    return run({ ...command, argv, cwd: "/", env: {}, descriptors });
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}
