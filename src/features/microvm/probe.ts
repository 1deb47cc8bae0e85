import { arch, platform } from "node:os";
import * as v from "valibot";
import { belayVersion } from "../../base/system/index.ts";
import { isFit, lastGuest } from "./guests.ts";
import { ask, needProgram, needSupportedHost, QEMU } from "./host.ts";
import { likelyAccelerator } from "./prepare.ts";

const accelerator = v.picklist(["kvm", "tcg"]);

/** What a job needs to know of the guest that it will run in. */
export const guestFacts = v.object({
  digest: v.string(),
  accelerator,
  kernel: v.string(),
  toolRoots: v.array(v.string()),
  programs: v.array(v.string()),
  recipe: v.object({ memoryMb: v.number() }),
});

export const probeSchema = v.object({
  belay: v.string(),
  architecture: v.string(),
  qemu: v.string(),
  /** Until a guest is prepared, the one that will be tried first. */
  accelerator,
  /** Null until one is prepared, and when it has gone stale. */
  guest: v.nullable(guestFacts),
});

export type GuestFacts = v.InferOutput<typeof guestFacts>;
export type Probe = v.InferOutput<typeof probeSchema>;

/** Looks at this machine, and throws, with the fix, if it cannot run a VM. It starts none. */
export async function probeHere(): Promise<Probe> {
  needSupportedHost();
  const qemu = needProgram(QEMU);
  const last = lastGuest();
  const guest = last && isFit(last, qemu) ? last : null;
  if (!guest) needProgram("cc");
  return v.parse(probeSchema, {
    belay: belayVersion(),
    architecture: `${platform()}-${arch()}`,
    qemu: guest?.qemu ?? (await ask([qemu, "--version"])).split("\n")[0],
    accelerator: guest?.accelerator ?? likelyAccelerator(),
    guest,
  });
}
