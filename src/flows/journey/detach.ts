import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { journeyStream } from "../../base/envelope/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { agentFolder, BelayError, belayCommand, markOf, personsEnvironment } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import type { Authority } from "./approval.ts";
import { journeyFile } from "./itinerary.ts";
import { runnerOf, stateOf } from "./record.ts";

/** Hands a journey to a process that has no terminal, and returns the file that takes its progress. */
export async function detach(ledger: Ledger, id: string, authority: Authority, root: string): Promise<string> {
  const file = journeyFile(ledger, id, "log");
  const log = openSync(file, "a", 0o600);
  const [program, ...args] = belayCommand("run", "--handed", id);
  const child = spawn(program, args, {
    cwd: root,
    env: { ...personsEnvironment(), PI_CODING_AGENT_DIR: agentFolder() },
    detached: true,
    stdio: ["pipe", log, log],
  });
  closeSync(log);
  await once(child, "spawn");
  ledger.append(journeyStream(id), "runner.started", { ...authority, process: markOf(child.pid ?? 0) });
  // The child waits for the end of its input, and by then the ledger names it.
  child.stdin?.on("error", () => {}).end();
  child.unref();
  return file;
}

/** A journey's id grants nothing: only the process that the ledger names may run it. */
export function requireHanded(ledger: Ledger, id: string): void {
  if (runnerOf(ledger, id)?.process.pid === process.pid && stateOf(ledger, id) === "running") return;
  throw new BelayError(`The journey ${oneLine(id)} was not handed to this process.`);
}
