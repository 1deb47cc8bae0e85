import { describePlaces } from "../../base/places/index.ts";
import {
  explainRefusals,
  type Network,
  openNetwork,
  proveSandbox,
  runContained,
} from "../../features/sandbox/index.ts";
import type { Placement } from "./placement.ts";

export const inSandbox: Placement = {
  contained: true,
  async open(hosts, first) {
    let network: Network | undefined;
    const ready = openNetwork(hosts).then(async (opened) => {
      network = opened;
      await proveSandbox({ places: describePlaces(first), network });
    });
    const settled = ready.catch(() => {});
    return {
      ready,
      async run(places, command, isOffline) {
        if (!isOffline) await ready;
        const containment = { places: describePlaces(places), scratchHome: true };
        return runContained(isOffline ? containment : { ...containment, network }, command);
      },
      save(source, readOnly, command) {
        const places = describePlaces(source);
        const folders = readOnly ? [places.workspace, ...places.gitFolders] : [];
        return runContained({ places, overrides: folders.map((folder) => [folder, "read"]) }, command);
      },
      blocked: () => network && explainRefusals(network),
      close: () => settled.then(() => network?.close()),
    };
  },
};
