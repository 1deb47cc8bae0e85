import { mkdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { BelayError, readText, writeDurably } from "../../base/system/index.ts";
import { type Guest, lastGuest, type Recipe, vmFolder } from "./guests.ts";
import { type Machine, startMachine } from "./machine.ts";
import { prepareGuest } from "./prepare.ts";
import { type GuestFacts, type Probe, probeHere } from "./probe.ts";
import type { Contain } from "./qemu.ts";

const FORMAT = 1;

/** A host that has Belay, as `ssh` would be told of it. `config` is a file for -F, and `belay` the program there. */
const sshAddress = v.object({ destination: v.string(), config: v.optional(v.string()), belay: v.string() });
const saved = v.pipe(v.string(), v.parseJson(), v.object({ format: v.literal(FORMAT), ssh: v.optional(sshAddress) }));

export type SshAddress = v.InferOutput<typeof sshAddress>;

/** The person's saved choice. Without `ssh`, it is this machine. */
export interface TargetChoice {
  ssh?: SshAddress;
}

/** Where VMs run. */
export interface Target {
  name: string;
  probe(): Promise<Probe>;
  prepare(wishes: Partial<Recipe>, onProgress: (step: string) => void): Promise<GuestFacts & { cached: boolean }>;
  /**
   * Starts a VM on the image `job` in a run's folder, which its teardown removes. The guest reads the image only
   * once its job starts, so it may still be being `written`.
   */
  start(folder: string, written?: Promise<unknown>, cold?: boolean): Promise<Machine>;
}

export function thisMachine(contain: Contain): Target {
  return {
    name: "this machine",
    probe: probeHere,
    prepare: (wishes, onProgress) => prepareGuest(wishes, { contain, onProgress }),
    start: (folder, _written, cold) => startMachine(lastGuest() as Guest, folder, contain, cold),
  };
}

const targetFile = (): string => join(vmFolder(), "target.json");

export function savedTarget(): TargetChoice | undefined {
  const text = readText(targetFile());
  if (text === undefined) return undefined;
  const { success, output } = v.safeParse(saved, text);
  if (success) return output.ssh ? { ssh: output.ssh } : {};
  throw new BelayError(
    `${targetFile()} is damaged, or a newer Belay wrote it.`,
    "Upgrade pi-belay, or choose again with `belay vm target`.",
  );
}

export function saveTarget(choice: TargetChoice): void {
  mkdirSync(vmFolder(), { recursive: true, mode: 0o700 });
  writeDurably(targetFile(), JSON.stringify({ format: FORMAT, ...choice }));
}
