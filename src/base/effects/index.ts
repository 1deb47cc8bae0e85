import type { Places } from "../places/index.ts";
import type { Call, Step } from "./effect.ts";
import { shellSteps } from "./shell/index.ts";
import { Unparsed } from "./text.ts";
import { toolStep } from "./tools.ts";
import type { Setting } from "./view.ts";

export type { Call, Discard, Effect, PathEffect, Restaging, Shift, Step } from "./effect.ts";
export { effectsOf } from "./effect.ts";
export { matcher } from "./glob.ts";
export { FAMILIES, Options } from "./programs/index.ts";
export { LIMITS, SHOWN } from "./text.ts";
export { resolveCall } from "./tools.ts";
export { contentOf, entriesIn, entryAt } from "./view.ts";

/** What a call would do, step by step. It looks at files, and changes and runs nothing. */
export function stepsOf(places: Places, call: Call, setting?: Setting): Step[] {
  try {
    if (call.tool !== "bash") return [toolStep(places, call)];
    if (typeof call.input.command !== "string") throw new Unparsed("it has no command");
    return shellSteps(places, call.cwd, call.input.command, setting);
  } catch (error) {
    // Whatever went wrong, a call that was not followed to its end must not pass.
    const why = error instanceof Unparsed ? error.message : `it could not be followed (${String(error)})`;
    return [{ argv: [], launchers: [], nature: "unknown", effects: [{ kind: "unparsed", why }] }];
  }
}
