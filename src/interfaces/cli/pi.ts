import { realpathSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { BelayError } from "../../base/system/index.ts";
import { belayArguments, findPi } from "../../flows/placements/index.ts";

/** Pi's commands that start no session. Pi knows them only as its first argument. */
const SUBCOMMANDS = ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];

/** Turns this process into Pi, so that its terminal, signals and exit code are Pi's own. */
export async function startPi(args: string[]): Promise<void> {
  const pi = findPi();
  if (!process.execve) throw new BelayError("Belay does not run on Windows.", "Run it in WSL 2.");
  const first = args[args[0] === "--agent-dir" ? 2 : 0] ?? "";
  const argv = [pi, ...(SUBCOMMANDS.includes(first) ? args : [...belayArguments(), ...args])];
  process.env.BELAY_LAUNCHED = String(process.pid);

  // Where `pi` is npm's link to a script, loading that saves a second start of Node.
  const script = realpathSync(pi);
  if (!script.endsWith(".js")) process.execve(pi, argv, process.env);
  process.argv.splice(1, Infinity, ...argv);
  await import(pathToFileURL(script).href);
}
