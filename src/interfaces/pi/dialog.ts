import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Answer, Person, Question } from "../../base/approval/index.ts";
import { oneAtATime } from "../../base/system/index.ts";
import { printable } from "../../base/text/index.ts";
import type { Host } from "./host.ts";

const YES = "Yes";
const NO = "No";
const NO_WITH_NOTE = "No, with a note for the model";

/** Gives the person at Pi's dialogs, if there is one. `asker` is the role of the delegate that asks. */
export type Dialogs = (ctx: ExtensionContext, asker?: string) => Person | undefined;

/** The person gets one question at a time. */
export function createDialogs(host: Host): Dialogs {
  const inTurn = oneAtATime();
  return (ctx, asker) => {
    if (!ctx.hasUI) return undefined;
    const { signal } = ctx;
    return {
      by: "dialog",
      ask(question) {
        const title = asker ? `${question.title} (for the delegate ${asker})` : question.title;
        return inTurn(() => show(host, ctx, { ...question, title }, signal));
      },
    };
  };
}

async function show(
  host: Host,
  { ui, mode }: ExtensionContext,
  question: Question,
  signal?: AbortSignal,
): Promise<Answer> {
  const { choices } = question;
  const title = printable(question.title);
  const body = printable(question.details.join("\n"));
  const settings = { signal, blockedKind: "permission" } as const;
  if (!choices && mode !== "tui") return { yes: await ui.confirm(title, body, settings) };

  const options = choices ? [...choices, ...(question.isComplete ? [] : [NO, NO_WITH_NOTE])] : [YES, NO];
  const choice =
    mode === "tui"
      ? await (await import("./paged-dialog.ts")).selectPaged(host, ui, { title, body, options }, signal)
      : await ui.select(`${title}\n${body}`, options, settings);
  if (choice === NO_WITH_NOTE) {
    const note = await ui.input("What should the model do instead?", "", settings);
    return { yes: false, note: note?.trim() || undefined };
  }
  if (!choices) return { yes: choice === YES };
  return choice !== undefined && choices.includes(choice) ? { yes: true, choice } : { yes: false };
}
