import { attemptStream } from "../../base/envelope/index.ts";
import { hostName, type Ledger, loadHostKey } from "../../base/ledger/index.ts";
import { BelayError, belayVersion } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { openSigned, type Task } from "../../features/fleet/index.ts";
import { loadPlacement } from "../placements/index.ts";
import type { FleetEnvelope } from "./messages.ts";
import type { Mirror } from "./mirror.ts";

/** Whose envelopes a worker takes, and for what. */
export interface Trust {
  coordinators: string[];
  mirrors: Mirror[];
}

/** Throws, having fetched and run nothing, unless this worker may do what the envelope says. */
export async function admit(
  ledger: Ledger,
  { coordinators, mirrors }: Trust,
  task: Pick<Task, "id" | "envelope">,
): Promise<{ envelope: FleetEnvelope; mirror: Mirror }> {
  const opened = openSigned<FleetEnvelope>("envelope", task.envelope);
  if (!opened) throw new BelayError("The envelope is not signed, or was changed.");
  if (!coordinators.includes(opened.key)) throw new BelayError(`The worker does not trust the key ${opened.key}.`);
  const envelope = opened.value;
  const { version, attempt, url, policy, workers } = envelope;
  if (version !== belayVersion())
    throw new BelayError(`The worker has Belay ${belayVersion()}, and the coordinator ${oneLine(version)}.`);
  if (attempt !== task.id) throw new BelayError("The envelope is another attempt's.");
  if (Date.now() > policy.expires) throw new BelayError("The envelope has lapsed.");
  if (ledger.head(attemptStream(attempt))) throw new BelayError("The envelope was already spent.");
  const mirror = mirrors.find((each) => each.isOf(url));
  if (!mirror) throw new BelayError(`The worker does not allow the repository ${oneLine(url, 300)}.`);
  const { publicKey } = loadHostKey(ledger.folder);
  if (!workers.includes(hostName(publicKey)))
    throw new BelayError(`The coordinator does not trust the worker's key ${publicKey}.`);
  if (!(await loadPlacement(policy.placement)).contained)
    throw new BelayError("The worker runs nothing outside the sandbox.");
  return { envelope, mirror };
}
