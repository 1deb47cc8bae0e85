import { quoted } from "../../base/approval/index.ts";
import { countOf, listOf, oneLine } from "../../base/text/index.ts";
import { BOARD_FILE, type Card, LANES, type Problem, type Step } from "../../features/board/index.ts";

const FIELDS = [
  "title",
  "lane",
  "priority",
  "after",
  "parent",
  "scope",
  "checks",
  "role",
  "risk",
  "stop",
  "flag",
] as const;
const DEFAULTS: Record<string, string> = { priority: "P2", risk: "low" };

export function cardLine({ id, title }: Card, maxLength = 100): string {
  return `${oneLine(id)}  ${oneLine(title, maxLength)}`;
}

function standingOf({ lane, held, waitsFor }: Card): string {
  if (lane === "Done" || lane === "Proposed") return "";
  return oneLine(held ?? (waitsFor.length > 0 ? `waits for ${listOf(waitsFor)}` : ""), 100);
}

/** Lane by lane, the most urgent first. */
export function describeLanes(cards: Card[]): string[] {
  const lanes = Map.groupBy(cards, ({ lane }) => lane);
  const width = cards.reduce((most, { id }) => Math.max(most, Math.min(id.length, 16)), 0);
  return LANES.flatMap((lane) => {
    const own = lanes.get(lane)?.sort((a, b) => Number(a.priority[1]) - Number(b.priority[1])) ?? [];
    const ready = own.filter((card) => card.ready).length;
    const rows = own.map((card) => {
      const standing = standingOf(card);
      return `  ${card.id.padEnd(width)}  ${card.priority}  ${oneLine(card.title)}${standing && `  (${standing})`}`;
    });
    return own.length > 0 ? [`${lane}: ${own.length}${lane === "Backlog" ? `, ${ready} ready` : ""}`].concat(rows) : [];
  });
}

export function describeProblem({ line, card, message }: Problem): string {
  return `${BOARD_FILE}:${line}: ${card ? `${card} is held: ` : ""}${oneLine(message, 300)}`;
}

function fieldLines(card: Card, key: (typeof FIELDS)[number]): string[] {
  const values = key === "checks" ? card[key] : [[card[key] ?? []].flat().join(", ")];
  const label = (key === "checks" ? "check" : key).padEnd(9);
  return values.filter(Boolean).map((value) => label + oneLine(value, Infinity));
}

/** All that the card says. Nothing is cut, because a person approves what they see here. */
export function describeCard(card: Card): string[] {
  const said = FIELDS.filter((key) => key !== "title" && key !== "lane" && card[key] !== (DEFAULTS[key] ?? ""));
  const standing = card.ready ? "ready" : standingOf(card);
  return [
    `${cardLine(card, Infinity)}  [${card.lane}${standing && `: ${standing}`}]`,
    ...said.flatMap((key) => fieldLines(card, key)).map((line) => `  ${line}`),
    ...(card.body ? quoted(card.body) : []),
  ];
}

/** What a change would do, for the person who must approve it. */
export function describeStep({ change, before, after }: Step): string[] {
  const [old] = before;
  const [now] = after;
  if (!old || !now) return [...before, ...after].flatMap(describeCard);
  if (change.action === "move") return before.flatMap(describeCard);
  const changed = FIELDS.filter((key) => String(old[key]) !== String(now[key]));
  const marked = (mark: string, card: Card, key: (typeof FIELDS)[number]): string[] =>
    fieldLines(card, key).map((line) => `  ${mark} ${line}`);
  return [
    ...describeCard(old),
    "",
    ...changed.flatMap((key) => [...marked("-", old, key), ...marked("+", now, key)]),
    ...(old.body === now.body ? [] : now.body ? ["  + body", ...quoted(now.body)] : ["  - body"]),
  ];
}

export function titleOf(steps: Step[]): string {
  const { change } = steps[0] as Step;
  const count = steps.flatMap(({ before, after }) => (before.length > 0 ? before : after)).length;
  const cards = count === 1 ? "this card" : countOf(count, "card");
  if (change.action === "add") return `Add ${cards} to ${change.lane}?`;
  if (change.action === "move")
    return change.lane === "Done" ? `Complete ${cards}?` : `Move ${cards} to ${change.lane}?`;
  return `${{ edit: "Change", remove: "Remove", identify: "Give an id to" }[change.action]} ${cards}?`;
}
