import type { Session } from "../../../flows/call/index.ts";
import type { Belay } from "../belay.ts";
import type { ModelTools } from "../model-tools.ts";
import { completing, oneOf, registerTextTool, text } from "./declare.ts";

const VERBS = ["inspect", "approve", "run", "stop", "rollback", "remove"];

const DEFINE = {
  name: "extension_define",
  description:
    "Write a new tool for yourself, or an addition to your system prompt. Nothing runs until the user approves it. " +
    "`source` is a JavaScript module that may import node: modules and must register exactly `tools`: " +
    '`export default ({ registerTool, onDispose }) => { registerTool("ext_x", async (input) => result) }`',
  parameters: {
    type: "object",
    properties: {
      name: text("a-z, 0-9 and -. Use it again for a new revision"),
      description: text(),
      tools: {
        type: "array",
        items: {
          type: "object",
          properties: {
            name: text("Starts with ext_"),
            description: text(),
            parameters: { type: "object", description: "JSON Schema" },
          },
          required: ["name", "description"],
        },
      },
      source: text(),
      prompt: text(),
      workspace: {
        ...oneOf("none", "read", "write"),
        description: "Access to project files. With none, the default, state is kept between calls. Never any network",
      },
      timeoutSeconds: { type: "number" },
    },
    required: ["name", "description"],
  },
} as const;

const INSPECT = {
  name: "extension_inspect",
  description: "List the tools that models wrote for this project, or show one's source and last failure.",
  parameters: { type: "object", properties: { name: text(), revision: { type: "integer" } } },
  annotations: { readOnlyHint: true },
} as const;

export function joinModelTools(belay: Belay): void {
  const { pi } = belay;
  let opened: Promise<ModelTools> | undefined;
  const open = (session: Session): Promise<ModelTools> =>
    (opened ??= import("../model-tools.ts").then(({ openModelTools }) => openModelTools(belay, session)));

  belay.onStart((session) => {
    if (!session.uses("roles")) return;
    belay.command("extension", {
      description: `Tools that the model wrote: /extension ${VERBS.join("|")} NAME`,
      getArgumentCompletions: completing(VERBS),
      run: async (args, ctx) => (await open(session)).command(args, ctx),
    });
    registerTextTool(pi, { ...DEFINE, exposure: "deferred" }, async (input) =>
      (await open(session)).extensions.define(input),
    );
    registerTextTool(pi, { ...INSPECT, exposure: "deferred" }, async (input: { name?: string; revision?: number }) =>
      (await open(session)).extensions.inspect(input.name, input.revision),
    );
  });

  pi.on("before_agent_start", async ({ systemPromptOptions: { sections } }) => {
    const tools = await opened;
    await tools?.settled();
    const prompt = tools?.extensions.prompt();
    if (prompt) sections.approved_additions = prompt;
  });
  pi.on("session_shutdown", async (_event, ctx) => {
    const tools = await opened;
    opened = undefined;
    await tools?.settled();
    if (tools) await belay.attempt(ctx, () => tools.extensions.close());
  });
}
