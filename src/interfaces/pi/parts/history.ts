import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Belay } from "../belay.ts";
import { integer, oneOf, text } from "./declare.ts";

const allProjects = { type: "boolean", description: "Look beyond this project. The user is asked." };

const TOOLS = {
  history_search: {
    description:
      "Search the history of past and current sessions, including what compaction replaced. Newest first, with citations.",
    properties: {
      text: text('All words must occur, as any part of a word or path. "Double quotes" make a phrase.'),
      session: text('A session id, or "current"'),
      role: text("user, assistant, toolResult, compaction; or event, for verdicts and approvals"),
      tool: text(),
      since: text("A date, or an age such as 7d"),
      until: text(),
      standing: oneOf("current", "replaced", "logged"),
      limit: integer(1, 50),
      offset: integer(0),
      allProjects,
    },
    required: ["text"],
  },
  history_trace: {
    description:
      "Read a cited history entry or event word for word, with its causes, effects and neighbours. Given a session id, lists its lineage.",
    properties: {
      cite: text('sessionId:seq:line, stream#seq, a session id, or "current"'),
      around: integer(0, 20),
      page: integer(1),
      allProjects,
    },
    required: ["cite"],
  },
};

export function joinHistory(belay: Belay): void {
  belay.onStart((session) => {
    if (!session.uses("history")) return;
    for (const [name, { description, ...schema }] of Object.entries(TOOLS)) {
      belay.pi.registerTool({
        name,
        label: name,
        description,
        parameters: { type: "object", ...schema } as ToolDefinition["parameters"],
        exposure: "deferred",
        annotations: { readOnlyHint: true },
        execute: async (_id, input, signal, onUpdate, ctx) =>
          (await import("../history.ts")).runHistoryTool(belay, name, input, { signal, onUpdate, ctx }),
      });
    }
  });
}
