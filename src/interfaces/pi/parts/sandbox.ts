import type { Belay } from "../belay.ts";
import { tell } from "../host.ts";
import { completing } from "./declare.ts";

export function joinSandbox(belay: Belay): void {
  belay.onStart((session, ctx) => {
    if (session.envelope || session.parent) return;
    belay.command("belay", {
      description:
        "Check Belay and prove its protection. /belay access gives commands an .env file, variables or ports",
      getArgumentCompletions: completing(["access"]),
      run: async (args, ctx) => (await import("../doctor.ts")).belayCommand(belay, args, ctx, session),
    });
    if (!session.uses("sandbox")) {
      if (session.config.features.sandbox)
        tell(
          ctx,
          "Belay: the sandbox is OFF for this session. Bash has all your rights; the guard is still on.",
          "warning",
        );
      return;
    }
    belay.command("jobs", {
      description: "See and stop what the agent's commands left running: /jobs [stop PID|all]",
      immediate: true,
      run: async (args, ctx) => (await import("../jobs.ts")).jobsCommand(args, ctx, session),
    });
    // The first command will say why the sandbox cannot start, if it cannot.
    if (ctx.mode === "tui")
      session
        .shell()
        .then((shell) => shell.prepare())
        .catch(() => {});
  });

  belay.pi.on("tool_result", async ({ content, toolName }) => {
    const session = toolName === "bash" ? undefined : belay.current();
    if (!session) return undefined;
    const mask = await session.maskFor(toolName);
    const masked = content.map((part) => (part.type === "text" ? { ...part, text: mask(part.text) } : part));
    const isSame = masked.every((part, index) => part.type !== "text" || part.text === Object(content[index]).text);
    return isSame ? undefined : { content: masked };
  });
}
