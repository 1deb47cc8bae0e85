import type { Person } from "../../base/approval/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { decisionStream } from "../../base/ledger/index.ts";
import { listOf } from "../../base/text/index.ts";
import { type Attendant, confirmUncontained, type Watcher } from "../attempt/index.ts";
import type { Candidate } from "./candidates.ts";

/** Who decides on the work. */
export interface Decider extends Watcher {
  person: Person;
  attendant: Attendant | undefined;
}

export function wasOnHost({ placement }: Candidate): boolean {
  return placement === "host";
}

/** Leave to work on the host ended with the journey, so the sandbox is used again unless the person renews it. */
export async function mayUseHost(ledger: Ledger, root: string, works: Candidate[], decider: Decider): Promise<boolean> {
  const own = works.filter(wasOnHost);
  if (own.length === 0 || !decider.attendant) return false;
  const question = {
    title: "Go on without the sandbox?",
    details: [
      `The work on ${listOf(own.map(({ card }) => card))} was done outside it. Its set-up, checks and git's filters and hooks could again reach all of your files and keys.`,
      "If you say no, they run in the sandbox.",
    ],
  };
  const subject = own.map(({ receiptDigest }) => receiptDigest);
  return confirmUncontained(ledger, decisionStream(root), decider, { question, subject });
}
