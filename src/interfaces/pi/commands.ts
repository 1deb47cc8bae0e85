import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Person } from "../../base/approval/index.ts";
import { explain } from "../../base/system/index.ts";
import type { Session } from "../../flows/call/index.ts";
import { tell } from "./host.ts";

export function registerCommands(
  pi: ExtensionAPI,
  session: Session,
  personFor: (ctx: ExtensionContext) => Person | undefined,
): void {
  const register = (
    name: string,
    description: string,
    run: (args: string, ctx: ExtensionCommandContext) => Promise<void>,
  ): void =>
    pi.registerCommand(name, {
      description,
      async handler(args, ctx) {
        try {
          await ctx.waitForIdle();
          await session.waitFor(run(args.trim(), ctx));
        } catch (error) {
          tell(ctx, `Belay: ${explain(error)}`, "error");
        }
      },
    });

  if (session.uses("undo")) {
    register(
      "undo",
      "Put back what the agent changed: /undo [ID] [--list] [--diff] [--only PATH]",
      async (args, ctx) => {
        await (await import("./undo.ts")).undoCommand(pi, args, ctx, session, personFor(ctx));
      },
    );
  }
  if (session.uses("verification")) {
    register("verify", "Verify the uncommitted work in a fresh checkout: /verify [CHECK]", async (args, ctx) => {
      await (await import("./verify.ts")).verifyCommand(pi, args, ctx, session);
    });
  }
}
