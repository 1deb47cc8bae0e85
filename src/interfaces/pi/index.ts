import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { expandHome, explain, packageRoot } from "../../base/system/index.ts";
import { Session } from "../../flows/call/index.ts";
import { type Assignment, type Belay, registerCommand } from "./belay.ts";
import { createDialogs, type Dialogs } from "./dialog.ts";
import { type Host, tell } from "./host.ts";
import { enforceLimits } from "./limits.ts";
import { PARTS } from "./parts/index.ts";
import { createToolGate } from "./tools.ts";

/** On Pi's event bus, the copy of Belay that runs the session answers here. */
const PRESENCE = "belay:presence";

/** Joins Belay to Pi. It never throws: Pi would carry on without Belay if that happened during a reload. */
export function activate(pi: ExtensionAPI, host: Host): void {
  join(pi, host, createDialogs(host));
}

function join(pi: ExtensionAPI, host: Host, dialogs: Dialogs, assignment?: Assignment): Belay {
  const personFor = (ctx: ExtensionContext): ReturnType<Dialogs> =>
    session?.envelope && !session.envelope.attended ? undefined : dialogs(ctx, assignment?.role.name);
  const gate = createToolGate(pi, host, sessionFor, personFor);
  const starts: Parameters<Belay["onStart"]>[0][] = [];
  const checks: Parameters<Belay["onCall"]>[0][] = [];
  let session: Session | undefined;
  let first: boolean | undefined;
  let lastError: string | undefined;

  /** Decided once Pi has settled which extensions stay, because a copy that loaded first may have been dropped since. */
  function isFirstCopy(): boolean {
    if (first !== undefined) return first;
    const probe = { taken: false };
    pi.events.emit(PRESENCE, probe);
    first = !probe.taken;
    if (first) pi.events.on(PRESENCE, (other) => Object.assign(other as object, { taken: true }));
    return first;
  }

  /** Throws while the ledger or the config is unusable, and tries again each time, so mending them is enough. */
  function sessionFor(ctx: ExtensionContext): Session {
    if (session) return session;
    const made: Session = new Session({
      id: ctx.sessionManager.getSessionId(),
      cwd: ctx.cwd,
      mode: ctx.mode,
      file: ctx.sessionManager.getSessionFile(),
      parent: assignment?.parent,
      readable: () => readableByModel(pi, host),
      notify: (message, level) => tell(ctx, `Belay: ${message}`, level ?? "warning"),
      person: () => personFor(ctx),
      async onBoardExposed(...change) {
        const { ledger, workspace, stream, person, notify } = made;
        const { reviewExposure } = await import("../../flows/board/index.ts");
        await reviewExposure({ ledger, workspace, stream, person: person() }, notify, ...change);
      },
      uncontained: ctx.hasUI && process.env.BELAY_UNCONTAINED === String(process.pid),
    });
    session = made;
    for (const start of starts) start(session, ctx);
    gate.offerCommit(session, ctx);
    ctx.ui.setStatus("belay", statusOf(session));
    return session;
  }

  /** Pi would only log an error from most hooks. */
  async function attempt(ctx: ExtensionContext, step: (session: Session) => unknown): Promise<boolean> {
    try {
      if (isFirstCopy()) await step(sessionFor(ctx));
      return true;
    } catch (error) {
      // On a screen the message may have scrolled away since. In a log, once is enough.
      if (ctx.hasUI || explain(error) !== lastError) tell(ctx, `Belay: ${explain(error)}`, "error");
      lastError = explain(error);
      return false;
    }
  }
  const observe = async (ctx: ExtensionContext, step: (session: Session) => unknown): Promise<void> => {
    if (session) await attempt(ctx, step);
  };

  pi.on("project_trust", async ({ cwd }, ctx) => (await import("./trust.ts")).checkProject(host, cwd, ctx));
  pi.on("session_start", async (_event, ctx) => {
    if (isFirstCopy()) gate.install(ctx);
    // A large workspace takes seconds to save for the first time, and so does typing a prompt.
    await attempt(ctx, (session) => ctx.mode === "tui" && session.prepareUndo());
  });
  pi.on("input", ({ text, source }, ctx) =>
    source === "extension" ? undefined : observe(ctx, (session) => session.hear(text)),
  );

  enforceLimits(
    pi,
    () => session?.config.limits,
    (ctx, reason) => {
      tell(ctx, `Belay stopped the agent: ${reason}.`, "error");
      return observe(ctx, (session) => session.record("limit.reached", { reason }));
    },
  );

  pi.on("tool_call", async (event, ctx) => {
    if (!isFirstCopy()) return;
    for (const check of checks) await check(event.toolName, event, ctx);
    await gate.before(event, ctx);
  });
  pi.on("tool_execution_end", (event, ctx) => observe(ctx, () => gate.after(event, ctx)));

  const belay: Belay = {
    pi,
    host,
    assignment,
    current: () => session,
    sessionFor,
    personFor,
    attempt,
    onStart: (step) => void starts.push(step),
    onCall: (check) => void checks.push(check),
    relays: gate.relays,
    joinDelegate: (child, its) => join(child, host, dialogs, its),
    command: (name, command) => registerCommand(belay, name, command),
  };
  for (const part of PARTS) part(belay);

  pi.on("agent_settled", (_event, ctx) => observe(ctx, (session) => session.settle()));
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    await observe(ctx, (session) => session.close(reason));
    session = undefined;
  });
  return belay;
}

function readableByModel(pi: ExtensionAPI, host: Host): string[] {
  const skills = pi.getCommands().filter(({ source }) => source === "skill");
  // A skill that is a single file brings nothing else of its folder with it.
  const folders = skills.map(({ sourceInfo: { path } }) => path.replace(/\/SKILL\.md$/, ""));
  // Every command begins by reading what the person's shell prefix sources.
  const sourced = pi
    .getSettings()
    .shellCommandPrefix?.matchAll(/(?<!\S)(?:source|\.) +"?(?:~|\$HOME|\$\{HOME\})(\/[\w./-]+)/g);
  // Commands may run Pi or a helper of Belay's, also where those are installed in a hidden folder.
  const programs = [host.getPackageDir(), host.getPackageDir().replace(/(\/node_modules)\/.*/, "$1"), packageRoot()];
  return [...programs, ...folders, ...[...(sourced ?? [])].map(([, path]) => expandHome(`~${path}`))];
}

function statusOf(session: Session): string {
  const guard = session.uses("guard") ? session.config.profile : "GUARD OFF";
  return `belay: ${guard}, ${session.uses("sandbox") ? "sandbox on" : "SANDBOX OFF"}`;
}
