import { projectStream } from "../../base/ledger/index.ts";

/** The stream of a checkout's standing policy and its list of journeys. */
export function dispatchStream(root: string): string {
  return projectStream("dispatch", root);
}
