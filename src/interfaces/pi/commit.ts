import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Permit, Session } from "../../flows/call/index.ts";

const MAX_OUTPUT_LENGTH = 20_000;

/** Every byte of this goes into each request. */
export const COMMIT_TOOL = {
  name: "commit",
  label: "commit",
  description: "Git-commit exactly these files once the user approves. Runs hooks and signs. Prefer it to git commit.",
  parameters: {
    type: "object",
    properties: { files: { type: "array", items: { type: "string" } }, message: { type: "string" } },
    required: ["files", "message"],
  },
  // A sibling call may still be writing the files.
  executionMode: "sequential",
} as const;

export function offersCommit(session: Session, ctx: ExtensionContext): boolean {
  return ctx.hasUI && !session.envelope && session.uses("guard") && existsSync(join(session.workspace, ".git"));
}

/** Runs the commit that a permit holds. The model gets the end of what the hooks printed, also when it fails. */
export async function runCommit(
  { errand }: Permit,
  signal: AbortSignal | undefined,
): ReturnType<ToolDefinition["execute"]> {
  let output = "";
  await errand
    ?.run((text) => (output = (output + text).slice(-MAX_OUTPUT_LENGTH)), signal)
    .catch((error: Error) => {
      throw new Error(`${output}\n${error.message}`.trim());
    });
  return { content: [{ type: "text", text: output.trim() }], details: undefined };
}
