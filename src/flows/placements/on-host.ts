import { run } from "../../base/system/index.ts";
import type { Placement } from "./placement.ts";

export const onHost: Placement = {
  contained: false,
  open: async () => ({
    ready: Promise.resolve(),
    run: (_places, command) => run(command),
    save: (_places, _readOnly, command) => run(command),
    blocked: () => undefined,
    async close() {},
  }),
};
