import { loadConfig } from "../../base/config/index.ts";
import { hostName, Ledger, loadHostKey } from "../../base/ledger/index.ts";
import { workForFleet } from "../../flows/fleet/index.ts";
import type { WorkerFlags } from "./fleet.ts";
import { serverOf } from "./fleet-options.ts";
import { printJson } from "./terminal.ts";
import { watchFromTerminal } from "./watcher.ts";

export async function workerCommand(flags: WorkerFlags): Promise<void> {
  const { temporal, trust = [], allow = [], concurrency = loadConfig().run.concurrency } = flags;
  using ledger = new Ledger();
  const post = { server: serverOf(temporal, flags), concurrency, coordinators: trust, repositories: allow };
  await workForFleet(ledger, post, watchFromTerminal());
}

export function keyCommand({ json }: { json?: boolean }): void {
  using ledger = new Ledger();
  const key = loadHostKey(ledger.folder).publicKey;
  if (json) printJson({ key, host: hostName(key) });
  else console.log(key);
}
