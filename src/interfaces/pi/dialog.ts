import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answer, Person, Question } from "../../base/approval/index.ts";
import { printable } from "../../base/text/index.ts";

const NO = "No";
const NO_WITH_NOTE = "No, with a note for the model";

/** Returns a function that gives the person at Pi's dialogs, if there is one. Pi shows one dialog at a time. */
export function createDialogs(): (ctx: ExtensionContext) => Person | undefined {
  let queue: Promise<unknown> = Promise.resolve();
  return (ctx) => {
    if (!ctx.hasUI) return undefined;
    const { signal } = ctx;
    return {
      by: "dialog",
      ask(question) {
        const answer = queue.then(() => show(ctx, question, signal));
        queue = answer.catch(() => {});
        return answer;
      },
    };
  };
}

async function show(
  { ui }: ExtensionContext,
  { title, details, choices }: Question,
  signal?: AbortSignal,
): Promise<Answer> {
  const options = { signal, blockedKind: "permission" } as const;
  const body = printable(details.join("\n"));
  if (!choices) return { yes: await ui.confirm(printable(title), body, options) };
  const choice = await ui.select(`${printable(title)}\n${body}`, [...choices, NO, NO_WITH_NOTE], options);
  if (choice === NO_WITH_NOTE)
    return { yes: false, note: await ui.input("What should the model do instead?", "", options) };
  return choice !== undefined && choices.includes(choice) ? { yes: true, choice } : { yes: false };
}
