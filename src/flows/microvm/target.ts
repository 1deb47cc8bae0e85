import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Person, requestApproval } from "../../base/approval/index.ts";
import { type Ledger, seal } from "../../base/ledger/index.ts";
import { describePlaces } from "../../base/places/index.ts";
import { BelayError, isInside, pathFolders, realPath, workspaceOf } from "../../base/system/index.ts";
import {
  type Contain,
  type Probe,
  savedTarget,
  saveTarget,
  sshTarget,
  type Target,
  type TargetChoice,
  thisMachine,
} from "../../features/microvm/index.ts";
import { runContained } from "../../features/sandbox/index.ts";

const TARGET_STREAM = "vm:target";

export const ACCELERATORS = { kvm: "KVM", tcg: "software emulation" };

/** QEMU sees the system and the programs on PATH, and none of the person's files. */
const containQemu: Contain = (folder, { read, write }) => {
  const home = realPath(homedir());
  const personal = [...readdirSync(home).map((name) => join(home, name)), workspaceOf(process.cwd())];
  const needed = [folder, ...pathFolders().flatMap((each) => [each, realPath(each)])];
  const hidden = personal.filter((path) => !needed.some((each) => isInside(each, path)));
  const temporary = join(folder, "qemu");
  const places = describePlaces({ workspace: temporary, temporary, cache: temporary, hidden });
  const overrides = [
    ...[folder, ...read].map((path): [string, "read"] => [path, "read"]),
    ...write.map((path): [string, "write"] => [path, "write"]),
  ];
  return (command) => runContained({ places, overrides }, command);
};

export function openTarget({ ssh }: TargetChoice): Target {
  return ssh ? sshTarget(ssh) : thisMachine(containQemu);
}

/** Jobs run only where the person has agreed that they may. */
export function chosenTarget(): Target {
  const choice = savedTarget();
  if (choice) return openTarget(choice);
  throw new BelayError("No VM has a target yet.", "Run `belay vm prepare`, or `belay vm target USER@HOST` first.");
}

export function describeProbe(target: Target, { architecture, qemu, accelerator, guest }: Probe): string[] {
  return [
    `Target:      ${target.name} (${architecture})`,
    `QEMU:        ${qemu}`,
    `Accelerator: ${ACCELERATORS[accelerator]}${!guest && accelerator === "kvm" ? ", if a guest boots with it" : ""}`,
    `Guest:       ${guest ? `${guest.digest.slice(0, 12)}, Linux ${guest.kernel}` : "not prepared"}`,
  ];
}

/** Probes a target, shows it to the person, and saves it if they agree. */
export async function confirmTarget(ledger: Ledger, choice: TargetChoice, person: Person): Promise<Probe | undefined> {
  const target = openTarget(choice);
  const probe = await target.probe();
  const leaves = choice.ssh ? ["Each job sends it a copy of the workspace, without its secrets."] : [];
  const question = { title: `Run VMs on ${target.name}?`, details: [...describeProbe(target, probe), ...leaves] };
  const { outcome } = await requestApproval(ledger, TARGET_STREAM, person, { question, subject: choice });
  seal(ledger, TARGET_STREAM);
  if (outcome !== "approved") return undefined;
  saveTarget(choice);
  return probe;
}
