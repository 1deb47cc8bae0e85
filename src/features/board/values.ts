import { oneLine } from "../../base/text/index.ts";
import type { Fields, Lane } from "./card.ts";
import { type Item, MAX_LINE, type Mention } from "./outline.ts";
import { flagNamed, isId, laneNamed, priorityNamed, riskNamed } from "./words.ts";

/** What a card's own lines say, before anything is inherited. */
export type Said = Partial<Fields> & { id?: string; lane?: Lane; reason?: string };

const CODE_SPAN = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/g;
const NOTHING = /^\(?(none|n\/a|no|false|-|—)?\)?$/i;
const AN_ID = "an id of letters, digits, dots and dashes";

const SINGLE = {
  id: [idIn, AN_ID],
  parent: [idIn, AN_ID],
  role: [idIn, "a role's name"],
  lane: [laneNamed, "Proposed, Backlog, In progress, Review or Done"],
  priority: [(text: string) => priorityNamed(text) ?? priorityNamed(firstWord(text)), "P0, P1, P2 or P3"],
  risk: [(text: string) => riskNamed(firstWord(text)), "low, medium or high"],
  flag: [(text: string) => flagNamed(firstWord(text)), "blocked or cancelled"],
} as const;

export function saidBy({ mentions }: Item, complain: (mention: Mention, message: string) => void): Said {
  const said: Said = {};
  for (const mention of mentions) {
    const { key, value } = mention;
    if (value.length > MAX_LINE) complain(mention, `${key} is over ${MAX_LINE} characters`);
    else if (key === "checks") said[key] = append(said[key], commandsIn(value));
    else if (NOTHING.test(value)) continue;
    else if (key === "scope") said[key] = append(said[key], listIn(value));
    else if (key === "after") said[key] = append(said[key], idsIn(value));
    else if (key === "stop") said.stop = said.stop ? `${said.stop} ${value}` : value;
    else if (key === "blocked") Object.assign(said, { flag: said.flag ?? "blocked", reason: value });
    else {
      const meant = SINGLE[key][0](value);
      if (!meant) complain(mention, `${key} is "${oneLine(value, 40)}"; expected ${SINGLE[key][1]}`);
      else if ((said[key] ?? meant) !== meant) complain(mention, `${key} is both ${said[key]} and ${meant}`);
      else (said as Record<string, unknown>)[key] = meant;
    }
  }
  const check = mentions.find(({ key }) => key === "checks");
  if (check && !said.checks?.length) complain(check, "check names no command; put it on the same line");
  return said;
}

function append(list: string[] = [], more: string[]): string[] {
  for (const value of more) list.push(value);
  return list;
}

function firstWord(text: string): string {
  return /[\p{L}\p{N}]+/u.exec(text)?.[0] ?? "";
}

function bare(text: string): string {
  return text.replace(/^[`#["'“‘]{1,3}|[`\]"'”’]{1,3}$/g, "");
}

function idIn(text: string): string | undefined {
  return isId(text) ? text : [bare(text)].find(isId);
}

export function idsIn(text: string): string[] {
  return (text.match(/[^\s,;，、]+/g) ?? []).filter((word) => word !== "and").map(bare);
}

/** A line that starts with a code span names its commands that way. */
function commandsIn(text: string): string[] {
  if (!text.startsWith("`")) return text ? [text.replace(/^“([^“”]+)”$/, "$1")] : [];
  return [...text.matchAll(CODE_SPAN)].map((match) => (match[2] as string).trim());
}

/** Splits at commas, but not at those in `src/{a,b}` or in a code span. YAML's brackets and quotes are no part of a glob. */
export function listIn(text: string): string[] {
  const inner = /^\[(?=.*[/,*."'])([^[\]]*)\]$/.exec(text)?.[1] ?? text;
  const parts = inner.match(/(?:`[^`]*`|\{[^{}]*\}|[^,，、])+/g) ?? [];
  return parts.flatMap((part) => commandsIn(part.trim().replace(/^["'“‘]|["'”’]$/g, "")));
}

export function codeSpan(text: string): string {
  const ticks = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return text.includes("`") ? `${ticks} ${text} ${ticks}` : `${ticks}${text}${ticks}`;
}
