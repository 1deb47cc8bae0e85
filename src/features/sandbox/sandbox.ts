import { mkdirSync } from "node:fs";
import type { Command, Outcome } from "../../base/system/index.ts";
import { runInBubblewrap } from "./bubblewrap.ts";
import type { Containment } from "./containment.ts";
import { containedEnvironment } from "./environment.ts";
import { homeView } from "./home.ts";
import { lendNodeHeaders } from "./node-headers.ts";
import { startFailure } from "./programs.ts";

/** Runs a command in bubblewrap, or on macOS under sandbox-runtime's profile. */
export async function runContained(containment: Containment, command: Command): Promise<Outcome> {
  const { places, network, overrides = [], variables } = containment;
  for (const folder of [places.temporary, places.cache]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (network) await lendNodeHeaders(places.cache);
  const start = process.platform === "darwin" ? (await import("./seatbelt.ts")).runInSeatbelt : runInBubblewrap;
  const home = homeView(places, command.env);
  const env = {
    ...containedEnvironment(command.env, places),
    ...home.variables,
    ...network?.environment,
    ...variables,
  };
  return start(
    { ...containment, overrides: [...home.overrides, ...(network?.overrides ?? []), ...overrides] },
    { ...command, env },
  );
}

/** Throws, with the cause and the fix, unless a command really runs. A command's own failure looks just like bwrap's. */
export async function proveSandbox(containment: Containment): Promise<void> {
  const { exitCode, stderr } = await runContained(containment, { argv: ["/bin/sh", "-c", ":"], cwd: "/", env: {} });
  if (exitCode !== 0) throw startFailure(stderr);
}
