import type { Belay } from "../belay.ts";
import { completing, integer, object, oneOf, registerTextTool, text, texts } from "./declare.ts";

const VERBS = ["start", "read", "trust", "untrust"];

const name = text("The worker's exact name");
const seconds = (description: string): object => ({ ...integer(0, 86_400), description });
const annotations = { readOnlyHint: true };

const TOOLS = {
  pane_start: {
    description:
      "Start one named worker, such as a reviewer or a builder, in a tmux or Herdr pane: a split on the right or below, or a tab. The user confirms. Never retry after a failure.",
    parameters: object(
      {
        role: text("Such as reviewer, builder or planner"),
        place: oneOf("right", "below", "tab"),
        name: text("Default: the role's"),
        model: text("Default: the role's, or yours"),
        repository: text("A trusted repository's path. Default: this one"),
      },
      "role",
    ),
    executionMode: "sequential",
  },
  pane_list: {
    description: "List the named workers in panes with their state, or observe one.",
    parameters: object({ name }),
    annotations,
  },
  pane_prompt: {
    description:
      "Prompt a named worker in a pane with a task, or a list of tasks in order, and get its reports. It sees only the tasks. Each is sent once: never resend after a timeout.",
    parameters: object(
      {
        name,
        tasks: texts(),
        seconds: seconds("How long to wait for each. Default: 600. 0 sends one task without waiting"),
      },
      "name",
      "tasks",
    ),
  },
  pane_wait: {
    description: "Wait until a named worker in a pane has settled, and get its last report.",
    parameters: object({ name, seconds: seconds("Default: 600") }, "name"),
    annotations,
  },
  pane_read: {
    description: "Read the report of a named worker in a pane, without waiting.",
    parameters: object({ name, exchange: text("Default: the last") }, "name"),
    annotations,
  },
} as const;

export type PaneTool = keyof typeof TOOLS;

export function joinPanes(belay: Belay): void {
  const { pi, assignment } = belay;
  const id = process.env.BELAY_PANE;
  if (assignment) return;
  if (id) {
    // Unlike `onStart`, this comes after the role has been taken up.
    pi.on("session_start", async (_event, ctx) => {
      await belay.attempt(ctx, async (session) => {
        if (!session.envelope) await (await import("../pane-worker.ts")).takePost(pi, session, id, ctx);
      });
    });
    return;
  }

  const load = () => import("../panes.ts");
  /** A search may find only one of the tools, and whoever starts a worker needs the others next. */
  function loadForModel(): ReturnType<typeof load> {
    pi.setActiveTools([...new Set([...pi.getActiveTools(), ...Object.keys(TOOLS)])]);
    return load();
  }
  belay.onStart((session) => {
    if (!session.uses("panes")) return;
    belay.command("panes", {
      description:
        "Named workers in tmux or Herdr: /panes [start ROLE [right|below|tab]|read NAME|trust [PATH]|untrust PATH]",
      immediate: true,
      getArgumentCompletions: completing(VERBS),
      run: async (args, ctx) =>
        (await (args.startsWith("start") ? loadForModel() : load())).panesCommand(belay, args, ctx),
    });
    for (const [name, tool] of Object.entries(TOOLS)) {
      registerTextTool(pi, { name, exposure: "deferred", ...tool }, async (input, ctx, signal) =>
        (await loadForModel()).runPaneTool(belay, name as PaneTool, input, ctx, signal),
      );
    }
  });
}
