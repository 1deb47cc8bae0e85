import { BelayError } from "../../base/system/index.ts";
import { belayArguments, findPi } from "../../flows/placements/index.ts";

/** Pi's commands that start no session. Pi knows them only as its first argument. */
const SUBCOMMANDS = ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];

/** Replaces this process with Pi, so that its terminal, signals and exit code are Pi's own. */
export function startPi(args: string[]): never {
  const pi = findPi();
  if (!process.execve) throw new BelayError("Belay does not run on Windows.", "Run it in WSL 2.");
  const first = args[args[0] === "--agent-dir" ? 2 : 0] ?? "";
  const argv = SUBCOMMANDS.includes(first) ? args : [...belayArguments(), ...args];
  return process.execve(pi, [pi, ...argv], { ...process.env, BELAY_LAUNCHED: String(process.pid) });
}
