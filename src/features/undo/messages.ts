import type { Question } from "../../base/approval/index.ts";
import { countOf, listOf, oneLine } from "../../base/text/index.ts";
import { formatLines, type Line, shownName } from "./describe.ts";
import type { Checkpoint } from "./store.ts";

const SHOWN_LINES = 15;

export const KEEP = "Keep them as they are";
export const NO_CHECKPOINTS = "No checkpoints: the agent has changed nothing in this workspace.";

export interface UndoResult {
  /** `partial` means that something was kept or failed. */
  outcome: "undone" | "partial" | "nothing" | "declined" | "unanswered" | "drifted";
  checkpoint: string | null;
  /** The checkpoint that takes this undo back. */
  undoneBy: string | null;
  restored: Line[];
  /** Left as they are, because someone else's work could be in them. */
  kept: Line[];
  failed: Line[];
}

export function mainQuestion(checkpoints: readonly Checkpoint[], lines: Line[], doubted: Line[]): Question {
  const [first, ...later] = new Map(checkpoints.map(({ prompt, label }) => [prompt, label])).values();
  const also = later.length > 0 ? `, and ${later.length} later` : "";
  // What overwrites someone's work must not be among the lines that are cut. What only comes back may be.
  const isCut = lines.length > SHOWN_LINES;
  const weight = ({ note, action }: Line): number => (note ? 0 : isCut && action === "restore" ? 2 : 1);
  const sorted = lines.toSorted((a, b) => weight(a) - weight(b));
  const rest =
    doubted.length > 0 ? [`Not included: ${countOf(doubted.length, "change")} that may hold other work.`] : [];
  return {
    title: `Undo ${countOf(lines.length, "change")}?`,
    details: [`Back to before "${oneLine(first ?? "", 80)}"${also}:`, ...formatLines(sorted, SHOWN_LINES), ...rest],
  };
}

export function doubtQuestion(lines: Line[]): Question {
  return {
    title: "Overwrite these too?",
    // A dialog starts on its first choice, and the person has just pressed Enter once.
    isComplete: true,
    choices: [KEEP, "Overwrite them"],
    details: ["These may hold work that is not the agent's:", ...formatLines(lines, SHOWN_LINES)],
  };
}

/** `command` is how the person starts an undo where they are. */
export function formatResult(
  { outcome, checkpoint, undoneBy, restored, kept, failed }: UndoResult,
  command: string,
): string {
  if (outcome === "nothing") {
    const cause = checkpoint ? `: it is already as it was before ${checkpoint}` : "";
    return `There is nothing to undo${cause}. \`${command} --list\` shows the checkpoints.`;
  }
  if (outcome === "declined") return "Nothing was changed.";
  if (outcome === "unanswered") return "Nothing was changed: there is nobody to ask. Run `belay undo` in a terminal.";
  if (outcome === "drifted") return "Nothing was changed: the files changed while you were asked. Try again.";
  const lines = [
    undoneBy
      ? `Undid ${countOf(restored.length, "change")}. To take that back: ${command} ${undoneBy}`
      : "Nothing was changed.",
  ];
  if (kept.length > 0) {
    lines.push(
      `Left alone (to put these back too: ${command} ${checkpoint} --overwrite):`,
      ...formatLines(kept, SHOWN_LINES),
    );
  }
  if (failed.length > 0) lines.push("Could not be put back:", ...formatLines(failed, SHOWN_LINES));
  return lines.join("\n");
}

/** Names only: the contents may be a secret. */
export function noteForModel({ restored }: UndoResult): string {
  const names = listOf([...new Set(restored.map(({ path }) => shownName(path)))], SHOWN_LINES);
  return `The user ran /undo, which put these back to an earlier state: ${names}. Read them again before you rely on them.`;
}
