import type {
  ExtensionAPI,
  ExtensionCommandContext,
  ExtensionContext,
  RegisteredCommand,
  ToolCallEvent,
} from "@earendil-works/pi-coding-agent";
import type { Person } from "../../base/approval/index.ts";
import { explain } from "../../base/system/index.ts";
import type { Role } from "../../features/roles/index.ts";
import type { Session } from "../../flows/call/index.ts";
import { type Host, tell } from "./host.ts";
import type { Setting } from "./roles/index.ts";

/** What a delegate is started with. */
export interface Assignment {
  role: Role;
  tools: string[];
  /** 1 for a delegate of the person's own session. */
  depth: number;
  parent: Session;
  setting: Setting;
}

/** What each part of the extension is given. */
export interface Belay {
  pi: ExtensionAPI;
  host: Host;
  /** Set in a delegate, which every part joins as it does any session. Its session has a `parent`. */
  assignment: Assignment | undefined;
  /** The session, once it has started. A second copy of Belay never has one. */
  current(): Session | undefined;
  /** Throws while the ledger or the config is unusable. */
  sessionFor(ctx: ExtensionContext): Session;
  /** Nobody in a worker, or where Pi has no dialogs. */
  personFor(ctx: ExtensionContext): Person | undefined;
  /** Runs a step of the session, tells the person if it throws, and says whether it went well. */
  attempt(ctx: ExtensionContext, step: (session: Session) => unknown): Promise<boolean>;
  /** Runs when the session has been made. Only then is it known which features are on, so register things here. */
  onStart(step: (session: Session, ctx: ExtensionContext) => void): void;
  /** Runs before a call is judged. It throws to refuse the tool. */
  onCall(check: (tool: string, event: ToolCallEvent, ctx: ExtensionContext) => unknown): void;
  /** Belay's tools that do nothing themselves: each call that they lead to is admitted on its own. */
  relays: Set<string>;
  command(name: string, command: SlashCommand): void;
  /** Joins another Belay to a delegate's Pi. The two ask the person through one queue of dialogs. */
  joinDelegate(pi: ExtensionAPI, assignment: Assignment): Belay;
}

interface SlashCommand extends Pick<RegisteredCommand, "description" | "getArgumentCompletions"> {
  /** Runs at once, also while the agent works. */
  immediate?: boolean;
  run(args: string, ctx: ExtensionCommandContext): Promise<void>;
}

export function registerCommand(
  { pi, sessionFor }: Belay,
  name: string,
  { immediate, run, ...rest }: SlashCommand,
): void {
  pi.registerCommand(name, {
    ...rest,
    async handler(args, ctx) {
      try {
        if (!immediate) await ctx.waitForIdle();
        await sessionFor(ctx).waitFor(run(args.trim(), ctx));
      } catch (error) {
        tell(ctx, `Belay: ${explain(error)}`, "error");
      }
    },
  });
}
