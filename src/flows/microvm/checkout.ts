import type { Ledger, Trip } from "../../base/ledger/index.ts";
import type { PlacesOptions } from "../../base/places/index.ts";
import { BelayError, type Command, type Outcome, oneAtATime } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { type GuestFacts, mirrorChanges, type Target, takeChanges } from "../../features/microvm/index.ts";
import { REPORTER } from "../../features/verification/index.ts";
import { describeRefusals, describeTrip } from "./report.ts";
import { chosenTarget } from "./target.ts";
import { openVm, type Vm } from "./vm.ts";

const MAX_OUTPUT_BYTES = 256 * 2 ** 20;
/** What a command made for its own use. */
const STAYS_IN_GUEST = /(^|\/)(__pycache__|node_modules\/\.cache)\//;

interface CheckoutOptions {
  ledger: Ledger;
  /** The stream of the attempt. */
  for: string;
  places: PlacesOptions;
  scope: readonly string[];
  loopback: boolean;
  earlierDenials?: number;
}

/** Nothing is prepared unasked in the middle of a journey. */
export async function readyGuest(): Promise<{ target: Target; guest: GuestFacts }> {
  const target = chosenTarget();
  const { guest } = await target.probe();
  if (guest) return { target, guest };
  throw new BelayError(`No VM is prepared on ${target.name}.`, "Run `belay vm prepare`.");
}

/**
 * An attempt's checkout, in a guest. The one on the host follows it through the same checks as a patch, after each
 * command, so a job that is killed loses only what that command did.
 */
export class GuestCheckout {
  readonly #vm: Vm;
  readonly #denied: Trip[];
  readonly #inTurn = oneAtATime();

  private constructor(vm: Vm, denied: Trip[]) {
    this.#vm = vm;
    this.#denied = denied;
  }

  static async open(job: string, options: CheckoutOptions): Promise<GuestCheckout> {
    const denied: Trip[] = [];
    const vm = await openVm({
      ...options,
      ...(await readyGuest()),
      job,
      // A checkout holds only what is committed and what its set-up made.
      choice: () => "in",
      extras: { read: [REPORTER], write: [options.places.temporary] },
      maxOutputBytes: MAX_OUTPUT_BYTES,
      onDenial: (trip) => denied.push(trip),
    });
    return new GuestCheckout(vm, denied);
  }

  get denials(): number {
    return this.#vm.job.denials.length;
  }

  /** Why no more can run: the kill report, or how the VM failed. */
  get trouble(): string | undefined {
    const { killed, failure } = this.#vm.job;
    const hint = killed?.rule === "network-socket" ? " `--in microvm+loopback` allows the guest's own loopback." : "";
    return killed ? `The VM was killed by ${describeTrip(killed)}.${hint}` : failure;
  }

  /** Runs a command, and brings back what it changed. Throws if the job has been killed. */
  run(command: Command): Promise<Outcome & { blocked?: string }> {
    return this.#inTurn(async () => {
      const { job, copy, source } = this.#vm;
      // Only what Belay added. The rest of the host's environment stays out.
      const added = Object.entries(command.env).filter(([name, value]) => name === "CI" || value !== process.env[name]);
      const outcome = await job.run({ ...command, env: Object.fromEntries(added.filter(([name]) => name !== "PATH")) });
      const skip = (paths: string[]): Set<string> => new Set(paths.filter((path) => STAYS_IN_GUEST.test(path)));
      const { changes, refused } = await takeChanges(job, source.workspace, copy.files, skip);
      if (this.trouble) throw new BelayError(this.trouble);
      mirrorChanges(source.workspace, changes);
      const notes = [
        ...this.#denied
          .splice(0)
          .map((trip) => `Belay's VM denied ${describeTrip(trip)}. The third denial ends the job.`),
        ...describeRefusals(refused).map((line) => `This change will not leave the VM: ${line}`),
      ];
      return { ...outcome, blocked: notes.join("\n") || undefined };
    });
  }

  /** Runs a line of sh on one path, as the job's user and under its rules. */
  async onFile(line: string, path: string, input?: string): Promise<Buffer> {
    const { exitCode, stdout, stderr, blocked } = await this.run({
      argv: ["sh", "-c", line, "sh", path],
      cwd: "/",
      env: {},
      input,
    });
    if (exitCode !== 0 || blocked) throw new BelayError(blocked ?? oneLine(stderr, 500));
    return stdout;
  }

  /** Brings back what was written in a folder that started empty. */
  async bringBack(folder: string): Promise<void> {
    mirrorChanges(folder, (await takeChanges(this.#vm.job, folder)).changes);
  }

  /** Throws unless the teardown was clean. */
  async [Symbol.asyncDispose](): Promise<void> {
    const { killed, failure } = this.#vm.job;
    const { teardown, receipt } = await this.#vm.close({
      verdict: killed ? "killed" : failure ? "failed" : "finished",
    });
    if (!teardown.clean) throw new BelayError("A VM was not torn down cleanly.", `See ${receipt}.`);
  }
}
