import { realpathSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { BelayError, withholdVariables } from "../../base/system/index.ts";
import { unneededSecrets } from "../../flows/launch/index.ts";
import { belayArguments, findPi } from "../../flows/placements/index.ts";

/** Pi's commands that start no session. Pi knows them only as its first argument. */
const SUBCOMMANDS = ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];

/** Turns this process into Pi, so that its terminal, signals and exit code are Pi's own. */
export async function startPi(args: string[]): Promise<void> {
  const pi = findPi();
  if (!process.execve) throw new BelayError("Belay does not run on Windows.", "Run it in WSL 2.");
  const first = args[args[0] === "--agent-dir" ? 2 : 0] ?? "";
  const startsSession = !SUBCOMMANDS.includes(first);
  const argv = [pi, ...(startsSession ? [...belayArguments(), ...withoutOwnFlag(args)] : args)];
  process.env.BELAY_LAUNCHED = String(process.pid);
  if (startsSession) withholdVariables(await unneededSecrets(args, process.cwd()));

  // Where `pi` is npm's link to a script, loading that saves a second start of Node.
  const script = realpathSync(pi);
  if (!script.endsWith(".js")) process.execve(pi, argv, process.env);
  process.argv.splice(1, Infinity, ...argv);
  await import(pathToFileURL(script).href);
}

/** `--no-sandbox` is noted with this process's number, so that nothing which Pi starts inherits it. */
function withoutOwnFlag(args: string[]): string[] {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  if (!options.includes("--no-sandbox")) return args;
  if (options.some((arg, index) => ["-p", "--print"].includes(arg) || (arg === "json" && args[index - 1] === "--mode")))
    throw new BelayError(
      "--no-sandbox is for a session that you attend, and nobody can be asked in this mode.",
      "Leave out one of the two.",
    );
  process.env.BELAY_UNCONTAINED = String(process.pid);
  return args.toSpliced(args.indexOf("--no-sandbox"), 1);
}
