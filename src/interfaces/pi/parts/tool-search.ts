import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Session } from "../../../flows/call/index.ts";
import type { Belay } from "../belay.ts";

const SEARCH = "tool_search";

/** What each feature's deferred tools are for. Every byte of this goes into each request. */
const TOPICS = {
  board: "task board, journeys (unattended work)",
  history: "session history",
  continuity: "constraints",
  review: "reviews",
  panes: "panes",
  roles: "new tools",
};

function topicsOf(session: Session | undefined): string[] {
  return Object.entries(TOPICS).flatMap(([feature, topic]) =>
    session?.uses(feature as keyof typeof TOPICS) ? topic : [],
  );
}

/** For any active tool's `prepareLoadout`. Pi's own description would take a fifth of what Belay may add to a request. */
export function shortenSearch(pi: ExtensionAPI): ToolDefinition["prepareLoadout"] {
  const isPis = pi.getAllTools().some(({ name, sourceInfo }) => name === SEARCH && sourceInfo.source === "builtin");
  const descriptions = { [SEARCH]: "Find and load tools that are not listed, also those of MCP servers." };
  return () => (isPis ? { descriptions } : undefined);
}

/** Pi's `tool_search` is off by default, and nothing else tells the model that there are tools to look for. */
export function joinToolSearch({ pi, current, assignment }: Belay): void {
  pi.on("session_start", () => {
    if (!assignment && topicsOf(current()).length > 0) pi.setActiveTools([...pi.getActiveTools(), SEARCH]);
  });
  pi.on("before_agent_start", ({ systemPromptOptions: { sections } }) => {
    const topics = topicsOf(current());
    if (topics.length > 0 && pi.getActiveTools().includes(SEARCH))
      sections.belay = `${SEARCH} has tools for: ${topics.join(", ")}.`;
  });
}
