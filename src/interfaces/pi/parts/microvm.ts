import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Envelope } from "../../../base/ledger/index.ts";
import { BelayError, explain } from "../../../base/system/index.ts";
import type { Session } from "../../../flows/call/index.ts";
import type { Belay } from "../belay.ts";
import { tell } from "../host.ts";
import { completing, registerTextTool } from "./declare.ts";

const TOOL = {
  name: "vm_run",
  description:
    "Run an untrusted bash command in a throwaway VM, on a copy of the workspace, once the user approves. There is no network, and nothing can be installed. The user decides whether its changes are applied.",
  parameters: {
    type: "object",
    properties: {
      command: { type: "string" },
      loopback: { type: "boolean", description: "Allow servers on the VM's own 127.0.0.1" },
    },
    required: ["command"],
  },
  executionMode: "sequential",
} as const;

const VM_RULES =
  "Your tools run in a VM with the dependencies already installed. Nothing that a command starts outlives it. Using the network, opening credentials or printing the environment ends your work at once, and installing packages is denied.";

/** Pi's tools that only lead to other calls. */
const RELAYS = ["builtin:codemode", "builtin:tool-search"];

const STATUS = "belay-vm";
const load = () => import("../../../flows/microvm/index.ts");

export function joinMicrovm(belay: Belay): void {
  const { pi } = belay;
  /** The session in which the person switched the tool on. */
  let onIn: string | undefined;

  function attended(ctx: ExtensionContext) {
    const { ledger, stream } = belay.sessionFor(ctx);
    const onProgress = (step: string): void => ctx.ui.setStatus(STATUS, `VM: ${step}`);
    return {
      ledger,
      stream,
      person: belay.personFor(ctx),
      onProgress,
      [Symbol.dispose]: () => ctx.ui.setStatus(STATUS, undefined),
    };
  }

  async function runInVm(
    { command, loopback = false }: { command: string; loopback?: boolean },
    ctx: ExtensionContext,
    signal: AbortSignal | undefined,
  ): Promise<{ text: string; isError: boolean }> {
    const session = belay.sessionFor(ctx);
    if (onIn !== session.stream)
      throw new BelayError("Belay refused this call: isolation is off.", "The person can type /isolation on.");
    const stop = AbortSignal.any([session.closing, ...(signal ? [signal] : [])]);
    using here = attended(ctx);
    const { text, failed } = await (await load()).runForModel(here, { command, loopback, cwd: ctx.cwd }, stop);
    return { text, isError: failed };
  }

  function offerTool(isOn: boolean): void {
    if (isOn) registerTextTool(pi, TOOL, runInVm);
    pi.setActiveTools([...pi.getActiveTools().filter((name) => name !== TOOL.name), ...(isOn ? [TOOL.name] : [])]);
  }

  /** In a worker that is placed in a VM. The guest is torn down before the journey hears that the round has ended. */
  function mindGuest(session: Session, envelope: Envelope): void {
    const stop = (ctx: ExtensionContext, cause: string): void =>
      tell(ctx, `Belay stopped the worker. ${cause}`, "error");
    const sourceOf = (tool: string) => pi.getAllTools().find(({ name }) => name === tool)?.sourceInfo.path;
    belay.onCall((tool) => {
      if ([sourceOf("bash"), ...RELAYS].includes(sourceOf(tool))) return;
      throw new BelayError(`Belay refused this call: ${tool} would run outside the VM.`, "Do without it.");
    });
    pi.on("before_agent_start", async ({ systemPromptOptions }) => {
      (await import("../guest-operations.ts")).shareSkills(session, systemPromptOptions.skills);
      systemPromptOptions.sections.vm = envelope.vm?.loopback ? `${VM_RULES} Its own loopback works.` : VM_RULES;
    });
    pi.on("tool_execution_end", async (_event, ctx) => {
      const trouble = await (await load()).guestTrouble(envelope);
      if (!trouble) return;
      stop(ctx, trouble);
      ctx.abort();
    });
    if (session.parent) return;
    const close = async (_event: unknown, ctx: ExtensionContext): Promise<void> =>
      (await load()).closeWorkersGuest(envelope).catch((error) => stop(ctx, explain(error)));
    pi.on("agent_end", close);
    pi.on("session_shutdown", close);
  }

  belay.onStart((session) => {
    if (session.envelope?.vm) mindGuest(session, session.envelope);
    if (!session.uses("microvm") || session.parent) return;
    belay.command("isolation", {
      description: "Let the model run untrusted commands in a throwaway VM: /isolation [on|off]",
      getArgumentCompletions: completing(["on", "off"]),
      async run(args, ctx) {
        if (!["on", "off", ""].includes(args)) throw new BelayError("Type /isolation on, or /isolation off.");
        if (args) {
          using here = attended(ctx);
          const isOn = args === "on" && (onIn === here.stream || (await (await load()).switchOn(here)));
          onIn = isOn ? here.stream : undefined;
          offerTool(isOn);
        }
        tell(ctx, onIn ? "Isolation is on: the model can ask for a VM." : "Isolation is off.", "info");
      },
    });
  });
}
