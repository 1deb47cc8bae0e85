import { dirname, join } from "node:path";
import type { ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { type Person, quoted, requestApproval } from "../../base/approval/index.ts";
import { BelayError, readText } from "../../base/system/index.ts";
import { listOf, words } from "../../base/text/index.ts";
import type { Session } from "../../flows/call/index.ts";

/** With only these, pi-subagents starts, steers or looks at a child in this workspace, and the child is guarded. */
const FIELDS = words(`
  action agent task async model id runId message context timeoutMs view lines mode topic search capabilities agentScope
`);
const ACTIONS = words("list get models children.list guide status interrupt resume steer stop dismiss doctor");

/** Other fields can run a command (`gate`), write a file (`output`) or upload one (`share`) with all of Pi's rights. */
export async function clearSubagentCall(
  { envelope, ledger, stream, workspace }: Session,
  person: Person | undefined,
  { input, toolCallId: call }: ToolCallEvent,
  cwd: string,
): Promise<void> {
  if (envelope)
    throw new BelayError("Belay refused this call: a child of pi-subagents would outrun a worker's limits.");
  const { options, ...top } = input as Record<string, unknown>;
  const unusual = [...Object.entries(top), ...Object.entries(options ?? {})].flatMap(([key, value]) => {
    if (key === "action") return ACTIONS.includes(String(value)) ? [] : `action: ${value}`;
    return FIELDS.includes(key) || value === false ? [] : key;
  });
  if (top.agent !== undefined && namesAgentFiles(cwd, workspace))
    unusual.push("the agent files that package.json names");
  if (unusual.length === 0) return;

  const reason = `pi-subagents carries out ${listOf(unusual)} itself, outside the guard and the sandbox`;
  const details = [`${reason}.`, ...quoted(JSON.stringify(input, null, 2))];
  const question = { title: "Allow this call of subagent?", details };
  const { outcome, note } = await requestApproval(ledger, stream, person, { question, subject: input, call });
  if (outcome === "approved") return;
  throw new BelayError(
    `Belay refused this call: ${reason}, and ${person ? "the person said no" : "nobody can be asked"}.`,
    note ?? "Give it only an agent and a task, and run commands with bash.",
  );
}

/** The model can write both package.json and such a file, whose `extensions` would then be loaded on the host. */
function namesAgentFiles(folder: string, workspace: string): boolean {
  try {
    const manifest = JSON.parse(readText(join(folder, "package.json")) ?? "{}");
    if (manifest["pi-subagents"] || manifest.pi?.subagents) return true;
  } catch {
    // pi-subagents cannot read it either.
  }
  return folder !== workspace && folder !== "/" && namesAgentFiles(dirname(folder), workspace);
}
