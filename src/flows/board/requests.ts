import { BelayError } from "../../base/system/index.ts";
import { type Card, type Change, type Input, type Lane, parseLane } from "../../features/board/index.ts";

export const CARD_ACTIONS = ["edit", "move", "flag", "block", "close", "remove"] as const;

/** What the CLI, `/board` and the model can ask for one card. */
export interface CardRequest {
  action: (typeof CARD_ACTIONS)[number];
  lane?: string;
  /** For `block`, `after` names the cards to wait for as well. Without it, the card is flagged as blocked. */
  fields: Input;
}

export function changeFor({ action, lane, fields }: CardRequest, { id, after }: Card): Change {
  if (action === "remove") return { action, ids: [id] };
  if (action === "close") return { action: "move", id, lane: "Done" };
  if (action === "move") return { action, id, lane: parseLane(lane ?? "") };
  if (action === "block") {
    return {
      action: "edit",
      id,
      fields: fields.after?.length ? { after: [...after, ...fields.after] } : { flag: "blocked" },
    };
  }
  if (Object.values(fields).some((value) => value !== undefined)) return { action: "edit", id, fields };
  throw new BelayError(
    "No field to change was given.",
    action === "flag" ? "Give blocked, cancelled or none." : undefined,
  );
}

/** One change for each lane, since the file is read again after each change. */
export function movesOf(moves: { id: string; lane: Lane }[]): Change[] {
  const lanes = Map.groupBy(moves, ({ lane }) => lane);
  return [...lanes].map(([lane, cards]) => ({ action: "move", ids: cards.map(({ id }) => id), lane }));
}
