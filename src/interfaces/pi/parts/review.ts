import type { Belay } from "../belay.ts";
import { completing, registerTextTool, text, texts } from "./declare.ts";

const items = (properties: object): object => ({
  type: "array",
  items: {
    type: "object",
    properties: { ...properties, purpose: text(), requirements: texts("Ids: R1 is the first") },
  },
});
const mode = text("default; simple or ste, which are stricter; plain or analogy, which guide a rewrite");
const diff = { base: text("A commit, such as HEAD: review what has changed since"), patch: text("A unified diff") };

const TOOLS = {
  review_plan: {
    description:
      "Before coding: find what exists already, check that the plan adds up, and see what it will cost. Advisory.",
    properties: {
      path: text("A plan in Markdown, JSON or YAML"),
      goal: text(),
      requirements: texts(),
      files: items({ path: text(), imports: texts() }),
      symbols: items({
        name: text(),
        signature: text(),
        body: text("Draft code"),
        file: text(),
        uses: texts("Calls and imports"),
      }),
      tests: items({ path: text(), name: text() }),
      dependencies: items({ name: text() }),
      card: text("A board card's id, in place of a plan"),
      ...diff,
    },
  },
  review_code: {
    description:
      "Review code or a diff for complexity, size, clones, mutable globals, new dependencies and tests. Advisory.",
    properties: { path: text(), ...diff },
  },
  review_prose: {
    description: "Review writing for clarity and brevity: Markdown files, a text, or else your last answer. Advisory.",
    properties: { paths: texts(), text: text(), mode },
  },
  apply_prose: {
    description:
      "Apply a prose review's replacements, or your rewrite, to a file. The user sees the diff and approves.",
    properties: { path: text(), rewrite: text("The whole new text"), mode },
    required: ["path"],
  },
  scan: {
    description:
      "Security scan of skills, agent files, MCP configs or packages: secrets, injection, exfiltration. Advisory.",
    properties: { paths: texts() },
    required: ["paths"],
  },
};

export type ReviewTool = keyof typeof TOOLS;

export function joinReview(belay: Belay): void {
  belay.onStart((session) => {
    if (!session.uses("review")) return;
    belay.command("review", {
      description: "Advice: /review plan FILE | code [PATH] [--diff] | prose [PATH] [--mode MODE] [--apply]",
      getArgumentCompletions: completing(["plan", "code", "prose"]),
      run: async (args, ctx) => (await import("../review-command.ts")).reviewCommand(belay, args, ctx),
    });
    belay.command("scan", {
      description: "Scan skills, agent files, MCP configs or packages: /scan PATH...",
      run: async (args, ctx) => (await import("../review-command.ts")).reviewCommand(belay, `scan ${args}`, ctx),
    });
    for (const [name, { description, ...schema }] of Object.entries(TOOLS)) {
      const tool = {
        name,
        description,
        parameters: { type: "object", ...schema, additionalProperties: false },
        exposure: "deferred",
        annotations: { readOnlyHint: name !== "apply_prose" },
      } as const;
      registerTextTool(belay.pi, tool, async (input: object, ctx) =>
        (await import("../review.ts")).runReviewTool(belay, name as ReviewTool, input, ctx),
      );
    }
  });
}
