import type { Envelope, Ledger } from "../../base/ledger/index.ts";
import type { PlacesOptions } from "../../base/places/index.ts";
import { BelayError, type Command, type Outcome } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import type { PiRecord } from "./rpc.ts";
import type { Activity } from "./worker.ts";

/** Where an attempt's worker and commands run. */
export interface Placement {
  /** Without containment, it needs an attended journey and a confirmation of its own. */
  contained: boolean;
  /** Set where the worker's tools run in a VM. */
  vm?: Envelope["vm"];
  /** `places` is where it may try a command, and `work` says where to record and what the work may change. */
  open(
    hosts: string[],
    places: PlacesOptions,
    work: { ledger: Ledger; stream: string; scope: string[] },
  ): Promise<Venue>;
  /** Lets a person watch the worker of this name. */
  watch?(name: string, onProgress: (activity: Activity) => void): { show(record: PiRecord): void; close(): void };
}

/** A placement, made ready for the commands of one attempt. */
export interface Venue {
  /** Rejects, with the cause and the fix, unless commands can run. An offline one need not wait for this. */
  ready: Promise<void>;
  /** Runs set-up, a check or git in a checkout, with the network that the attempt may use. */
  run(places: PlacesOptions, command: Command, isOffline: boolean): Promise<Outcome>;
  /** Runs a check, if those run apart from the set-up. */
  check?(places: PlacesOptions, command: Command): Promise<Outcome>;
  /** Why every attempt here is blocked, if that is so. */
  obstacle?: string;
  /** Runs a command that saves a work tree. It needs no network, and must not change a `readOnly` tree. */
  save(places: PlacesOptions, readOnly: boolean, command: Command): Promise<Outcome>;
  /** Why it stopped something since this was last called, if it did. */
  blocked(): string | undefined;
  close(): Promise<void>;
}

/** By the name that `--in` takes. */
const PLACEMENTS = new Map<string, () => Promise<Placement>>([
  ["sandbox", async () => (await import("./in-sandbox.ts")).inSandbox],
  ["tmux", async () => (await import("./in-panes.ts")).inPanes("tmux")],
  ["herdr", async () => (await import("./in-panes.ts")).inPanes("herdr")],
  ["host", async () => (await import("./on-host.ts")).onHost],
  ["microvm", () => loadMicrovm(false)],
  ["microvm+loopback", () => loadMicrovm(true)],
]);

async function loadMicrovm(loopback: boolean): Promise<Placement> {
  return (await import("../microvm/index.ts")).inMicrovm(await loadPlacement("sandbox"), loopback);
}

export async function loadPlacement(name: string): Promise<Placement> {
  const load = PLACEMENTS.get(name);
  if (load) return load();
  throw new BelayError(`"${oneLine(name)}" is not a placement.`, `Use one of: ${[...PLACEMENTS.keys()].join(", ")}.`);
}
