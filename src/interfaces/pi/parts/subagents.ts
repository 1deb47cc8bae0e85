import { createRequire } from "node:module";
import { join } from "node:path";
import { BelayError, explain, packageRoot } from "../../../base/system/index.ts";
import { firstLine } from "../../../base/text/index.ts";
import type { Belay } from "../belay.ts";

const TOOL = "subagent";

/** The children of the pi-subagents package load no other extension, unless their host requires it of them. */
export function joinSubagents(belay: Belay): void {
  const { pi } = belay;
  let registration: { dispose(): void } | undefined;
  let problem: BelayError | undefined;
  let isThere = false;

  belay.onStart((session, ctx) => {
    if (!session.uses("guard") && !session.uses("sandbox")) return;
    const source = pi.getAllTools().find(({ name }) => name === TOOL)?.sourceInfo.path;
    isThere = source?.includes("pi-subagents") === true;
    // A child that may have children of its own gets the tool inline, and passes the requirement on by itself.
    if (!isThere || !source?.startsWith("/")) return;
    try {
      registration = createRequire(source)("pi-subagents/required-child-extensions").registerRequiredChildExtensions({
        sessionId: ctx.sessionManager.getSessionId(),
        extensions: [{ id: "belay", path: join(packageRoot(), "extension.ts") }],
        requireForAllRunners: true,
      });
    } catch (error) {
      problem = new BelayError(
        `Belay refused this call: it cannot guard the children of pi-subagents (${firstLine(explain(error))}).`,
        "Use the delegate tool. A person can update pi-subagents.",
      );
    }
  });

  belay.onCall(async (tool, event, ctx) => {
    if (tool !== TOOL || !isThere) return;
    if (problem) throw problem;
    await (await import("../subagents.ts")).clearSubagentCall(
      belay.sessionFor(ctx),
      belay.personFor(ctx),
      event,
      ctx.cwd,
    );
  });
  pi.on("session_shutdown", () => registration?.dispose());
}
