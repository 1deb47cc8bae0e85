import type * as PiModule from "@earendil-works/pi-coding-agent";
import { printable } from "../../base/text/index.ts";

/** Pi's own module, handed over by extension.ts. The build cannot import it: Pi maps that name only for what it compiles. */
export type Host = typeof PiModule;

/** Tells the person something, in any of Pi's modes. */
export function tell(
  ctx: Pick<PiModule.ProjectTrustContext, "hasUI" | "ui">,
  message: string,
  level: "info" | "warning" | "error",
): void {
  if (ctx.hasUI) ctx.ui.notify(printable(message), level);
  else console.error(printable(message));
}
