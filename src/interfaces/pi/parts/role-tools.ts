import type { AuthoringTool } from "../authoring.ts";
import type { Belay } from "../belay.ts";
import { integer, oneOf, registerTextTool, text } from "./declare.ts";
import { joinModelTools } from "./model-tools.ts";

const listOf = (...values: string[]): object => ({ type: "array", items: oneOf(...values) });

const skill = { scope: oneOf("global", "project"), name: text() };
const role = { ...skill, scope: oneOf("global", "project", "bundled") };
const session = {
  path: text("From session_find"),
  agentName: text("Only while this role was active"),
  branch: text('A leaf from "branches" in session_stats, or "all". By default the current branch'),
};

const TOOLS: Record<AuthoringTool, { description: string; properties: object; required?: string[] }> = {
  agent_capabilities: {
    description: "List the tools, logged-in models, skills, roles and draft folders that really exist here.",
    properties: { filter: text("Only lines that hold this"), role: text("Show this role's file instead") },
  },
  agent_validate: {
    description: "Check a role's file, and that its tools, skills, model and delegates exist.",
    properties: { ...role, content: text("Check this text instead of the installed file") },
    required: ["scope", "name"],
  },
  agent_save: {
    description: "Validate a role, show it to the user, and install it if they approve.",
    properties: { ...skill, content: text("The whole Markdown file") },
    required: ["scope", "name", "content"],
  },
  skill_validate: {
    description: "Check and scan the draft in the scope's skills/.drafts/NAME/, or else the installed skill.",
    properties: skill,
    required: ["scope", "name"],
  },
  skill_save: {
    description: "Show a skill's draft to the user, and install it if they approve. Files that it leaves out are kept.",
    properties: skill,
    required: ["scope", "name"],
  },
  extension_save: {
    description: "Check and scan a Pi extension, show it to the user, and install it if they approve.",
    properties: { ...skill, path: text("Its file or folder, in the workspace or /tmp") },
    required: ["scope", "name", "path"],
  },
  session_find: {
    description: "List this project's recent sessions, or those in which a role was active.",
    properties: {
      agentName: text(),
      limit: integer(1, 50),
      allProjects: { type: "boolean", description: "Asks the user" },
    },
  },
  session_stats: {
    description: "Count a session's calls, repeats, cost, models, failures, approvals and compactions.",
    properties: session,
    required: ["path"],
  },
  session_extract: {
    description: "Page through a session's steps, each with its cite (session:entry:line) and what caused it.",
    properties: {
      ...session,
      kinds: listOf("user", "assistant", "call", "result", "compaction", "other"),
      tool: text(),
      failed: { type: "boolean" },
      text: text("Only steps that hold this"),
      fromLine: integer(1),
      toLine: integer(1),
      fields: listOf("tool", "failed", "text", "cause", "time", "model"),
      offset: integer(0),
      limit: integer(1, 100),
      maxChars: integer(20, 20_000),
    },
    required: ["path"],
  },
};

export function joinRoleTools(belay: Belay): void {
  joinModelTools(belay);
  belay.onStart((session) => {
    if (!session.uses("roles")) return;
    for (const [name, { description, ...parameters }] of Object.entries(TOOLS)) {
      const saves = name.endsWith("_save");
      const tool = {
        name,
        description,
        parameters: { type: "object", ...parameters },
        defaultActive: false,
        annotations: { readOnlyHint: !saves },
        // A sibling call may still be writing the draft.
        executionMode: /^skill|_save$/.test(name) ? "sequential" : undefined,
      } as const;
      registerTextTool(belay.pi, tool, async (input, ctx) =>
        (await import("../authoring.ts")).runAuthoringTool(belay, name as AuthoringTool, input, ctx),
      );
    }
  });
}
