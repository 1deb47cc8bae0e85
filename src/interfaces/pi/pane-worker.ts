import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { explain, realPath } from "../../base/system/index.ts";
import { contentText } from "../../base/text/index.ts";
import { activeRole, modelName } from "../../features/roles/index.ts";
import type { Session } from "../../flows/call/index.ts";
import { Post } from "../../flows/panes/index.ts";
import { tell } from "./host.ts";

const POLL_MS = 100;

/** Makes this session the named worker `id`, until it ends. */
export async function takePost(pi: ExtensionAPI, session: Session, id: string, ctx: ExtensionContext): Promise<void> {
  let dialogs = 0;
  let branch: { leaf: string | null; role: string } | undefined;
  /** Pi copies the whole branch to give it, so that waits until it has changed. */
  function role(): string {
    const leaf = ctx.sessionManager.getLeafId();
    if (branch?.leaf !== leaf) branch = { leaf, role: activeRole(ctx.sessionManager.getBranch()) ?? "" };
    return branch.role;
  }
  const checkpoints = await session.checkpoints();
  const repository = realPath(ctx.cwd);
  const post = new Post(session.ledger, id, {
    look: () => ({
      state: dialogs > 0 ? "blocked" : ctx.isIdle() ? "idle" : "working",
      role: role(),
      model: ctx.model && ctx.modelRegistry.hasConfiguredAuth(ctx.model) ? modelName(ctx.model) : "",
      repository,
      session: session.stream,
    }),
    send(prompt, task) {
      checkpoints?.prompt(task);
      pi.sendUserMessage(prompt, { expandPromptTemplates: false });
    },
  });
  if (!post.isOurs) return;

  // Taking up a role switches to the model that its file names, and the person may have approved another.
  const model = ctx.modelRegistry.getAvailable().find((each) => modelName(each) === post.worker.model);
  if (model && (!ctx.model || modelName(ctx.model) !== post.worker.model)) await pi.setModel(model);
  ctx.ui.setStatus("belay-pane", `worker: ${post.worker.name}`);

  const hooks = [
    pi.on("ui_prompt_start", () => void dialogs++),
    pi.on("ui_prompt_end", () => {
      dialogs = Math.max(dialogs - 1, 0);
    }),
    pi.on("message_end", ({ message }) => {
      if (message.role === "user") post.hear(contentText(message.content));
      if (message.role === "assistant") post.note({ ...message, text: contentText(message.content) });
    }),
    pi.on("agent_settled", ({ aborted }) => post.settle(aborted)),
  ];
  let lastError: string | undefined;
  function safely(step: () => void): void {
    try {
      step();
    } catch (error) {
      if (explain(error) !== lastError) tell(ctx, `Belay: ${explain(error)}`, "error");
      lastError = explain(error);
    }
  }
  const timer = setInterval(() => safely(() => post.tick()), POLL_MS).unref();
  session.closing.addEventListener("abort", () => {
    clearInterval(timer);
    for (const unhook of hooks) unhook();
    safely(() => post.leave());
  });
}
