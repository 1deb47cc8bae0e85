/** On whose authority a card changes. `prompt` is the person's last message as Pi got it, never a model's quotation. */
export type CardAuthor =
  | {
      by: "person";
      /** The command that they typed, or the digest of the approval that they gave in `session`. */
      approval: { by: "command" | "dialog" | "terminal" | "flag"; digest?: string };
      session?: string;
      prompt?: string;
    }
  | { by: "model"; session: string; prompt?: string }
  | { by: "journey"; journey: string }
  /** It takes back what the agent's command may have done. */
  | { by: "guard"; session: string };

export interface CardState {
  id: string;
  lane: string;
  flag?: string;
  digest: string;
}

export interface BoardEvents {
  /** The board as it was when a person set a standing policy for it. */
  "board.shown": { cards: CardState[] };
  /** They changed in the file while a command of this session could write it. */
  "board.doubted": { session: string; cards: CardState[] };
  "board.changed": CardAuthor & {
    file: string;
    change: { action: string };
    cards: CardState[];
    /** All that the removed cards said. */
    removed?: unknown;
  };
  /** `commit` is the attempt's, and `merged` what the branch `target` pointed at afterwards. */
  "card.accepted": {
    card: string;
    attempt: string;
    commit: string;
    target: string;
    merged: string;
    /** The digests of the attempt's receipt and, if the merge was verified again, of that one. */
    receipts: string[];
    approval: string;
  };
  "card.pushed": { card: string; attempt: string; commit: string; ref: string; receipts: string[]; approval: string };
}
