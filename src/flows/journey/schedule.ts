import { isSameName } from "../../base/text/index.ts";
import { RISKS } from "../../features/board/index.ts";
import type { Attempt } from "../attempt/index.ts";
import type { Leg } from "./itinerary.ts";
import type { Terms } from "./policy.ts";

/** How a card ended in this journey. */
export type Outcome = Pick<Attempt, "verdict" | "commit">;

export function isCast({ role }: Pick<Leg, "role">, { cast }: Terms): boolean {
  return cast.some((member) => isSameName(member.role, role));
}

/** Why a card gets no attempt under these terms, whatever the other cards do. */
export function refusalOf(card: Pick<Leg, "role" | "risk" | "held">, terms: Terms): string | undefined {
  if (card.held) return card.held;
  if (!isCast(card, terms)) return `Its role, ${card.role}, is not in the cast.`;
  if (RISKS.indexOf(card.risk) <= RISKS.indexOf(terms.maxRisk)) return undefined;
  return `Its risk is ${card.risk}, and the policy allows ${terms.maxRisk} (--max-risk).`;
}

/** The first waiting card that can be settled now: by an attempt, or because of a predecessor that `failed`. */
export function nextCard(
  waiting: Iterable<Leg>,
  outcomes: Map<string, Outcome>,
): { card: Leg; failed?: string } | undefined {
  for (const card of waiting) {
    const failed = card.after.find((id) => outcomes.has(id) && outcomes.get(id)?.verdict !== "verified");
    if (failed || card.after.every((id) => outcomes.has(id))) return { card, failed };
  }
  return undefined;
}
