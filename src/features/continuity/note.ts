import { clip, firstOf, oneLine } from "../../base/text/index.ts";
import { roleOf, type ToolCall, textOf } from "../../base/transcript/index.ts";
import { callsMade, type Node } from "./branch.ts";

export const NOTE_TITLE = "# Handover";
/** The custom message that brings a note into a fresh session. */
export const NOTE_MESSAGE = "belay-handover";

const MAX_GOAL_LENGTH = 4000;
const MAX_WORDS_LENGTH = 1500;
const MAX_FILES = 50;
const MAX_CHECKS = 10;
/** A message that is shorter, such as "yes, go on", means little without the one before it. */
const MIN_GOAL_BYTES = 25;
const MAX_GOAL_MESSAGES = 20;

const CHECKERS = [
  /(npm|pnpm|yarn|bun)( run)? (test|lint|check|build|typecheck)/,
  /(cargo|go|dotnet|mvn|gradle|swift|mix|deno) (test|check|build|vet|clippy|verify)/,
  /(npx |uv run |python3? -m )?(pytest|unittest|tox|mypy|ruff|vitest|jest|mocha|tsc|eslint|biome|rspec|ctest)/,
  /make|node --test|(sh |bash )?[\w./]*\/(test|check)s?(\.sh)?|(sh|bash) (test|check)s?\.sh/,
];
const CHECK = new RegExp(`(^|[;&|(\\n]) *(${CHECKERS.map(({ source }) => source).join("|")})(?![\\w/.-])`);
const HIDDEN_EXIT = "exit code hidden by a later command";

export interface NoteFacts {
  branch: readonly Node[];
  files: readonly string[];
  /** Commands that the project names as its checks. */
  checks: readonly string[];
  /** What Belay's own runs of checks gave, a line each. */
  verdicts: readonly string[];
  /** Left out of a note for a model that gets them anyway. */
  constraints?: readonly string[];
  /** Applied before any text is cut, which could leave half of a secret unrecognised. */
  redact(text: string): string;
}

interface Exchange extends ToolCall {
  result?: Node;
}

/** The sections of a handover note. All of it comes from the record, and no model writes any. */
export function composeNote(facts: NoteFacts): string {
  const { branch, files, constraints, redact } = facts;
  const exchanges = exchangesIn(branch);
  const sections = {
    Goal: goalOf(branch, redact),
    Constraints: constraints && bullets(constraints),
    "Changed files": bullets(firstOf(files, MAX_FILES, (file) => oneLine(file, 300))),
    Checks: bullets([...checksIn(exchanges, facts), ...verdictsIn(branch), ...facts.verdicts].slice(-MAX_CHECKS)),
    "Next step": nextStep(exchanges, facts),
  };
  const parts = Object.entries(sections).flatMap(([title, text]) => (text ? `## ${title}\n\n${text}` : []));
  return redact(parts.join("\n\n"));
}

/** The paths that the file tools changed. */
export function filesWritten(branch: readonly Node[]): string[] {
  const writes = exchangesIn(branch).filter(isChange);
  return [...new Set(writes.map((call) => String(call.arguments.path)))];
}

function exchangesIn(branch: readonly Node[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let open: Exchange[] = [];
  for (const entry of branch) {
    if (roleOf(entry) === "assistant") {
      open = callsMade(entry);
      exchanges.push(...open);
    }
    const answered = open.find(({ id }) => id === entry.message?.toolCallId);
    if (answered) answered.result = entry;
  }
  return exchanges;
}

function isChange({ name, result }: Exchange): boolean {
  return (name === "write" || name === "edit") && result?.message?.isError === false;
}

function isOpen({ result }: Exchange): boolean {
  return !result || /^(OUTCOME_UNKNOWN|NOT_STARTED)\b/.test(textOf(result));
}

function goalOf(branch: readonly Node[], redact: NoteFacts["redact"]): string {
  const quotes: string[] = [];
  for (const entry of branch.toReversed()) {
    const inherited = entry.customType === NOTE_MESSAGE && sectionOf(textOf(entry), "Goal");
    if (inherited) return [clip(inherited, 2 * MAX_GOAL_LENGTH), ...quotes].join("\n\n");
    if (roleOf(entry) !== "user") continue;
    const text = textOf(entry).trim();
    if (quotes.length < MAX_GOAL_MESSAGES) quotes.unshift(quote(redact(text), MAX_GOAL_LENGTH));
    if (Buffer.byteLength(text) >= MIN_GOAL_BYTES) break;
  }
  return quotes.join("\n\n") || "None was given.";
}

/** The latest run of each command that looks like a check, oldest first. */
function checksIn(exchanges: Exchange[], { checks, redact }: NoteFacts): string[] {
  const lines = new Map<string, string>();
  const lastChange = exchanges.findLastIndex(isChange);
  for (const [place, call] of exchanges.entries()) {
    const command = String(call.arguments.command);
    if (call.name !== "bash" || !(CHECK.test(command) || checks.some((check) => command.includes(check)))) continue;
    const printed = call.result ? textOf(call.result).split("\n") : [];
    const ending = printed
      .filter((line) => /[\p{L}\d]/u.test(line))
      .slice(-3)
      .join(" / ");
    const result = call.result?.message?.isError ? "failed" : hidesExit(command, checks) ? HIDDEN_EXIT : "exit 0";
    const outcome = isOpen(call) ? "no result" : `${result} (${oneLine(redact(ending), 200)})`;
    lines.delete(command);
    lines.set(
      command,
      `\`${oneLine(redact(command))}\`: ${outcome}${place < lastChange ? ", before later edits" : ""}`,
    );
  }
  return [...lines.values()];
}

/** In `npm test | tail`, the call succeeds though the tests fail. */
function hidesExit(command: string, checks: readonly string[]): boolean {
  const named = checks.find((check) => command.includes(check));
  const found = named ?? command.match(CHECK)?.[0] ?? "";
  const rest = command.slice(command.indexOf(found) + found.length).trim();
  return (command.includes("pipefail") ? /\|\||[;\n]/ : /[|;\n]/).test(rest);
}

function verdictsIn(branch: readonly Node[]): string[] {
  const verification = branch.findLast(({ customType }) => customType === "belay-verification");
  return verification ? [`/verify at ${verification.timestamp}: ${Object(verification.details).verdict}`] : [];
}

function nextStep(exchanges: Exchange[], { branch, redact }: NoteFacts): string {
  const recent = branch.slice(branch.findLastIndex((entry) => roleOf(entry) === "user") + 1);
  const replies = recent.filter((entry) => roleOf(entry) === "assistant");
  const lastCalls = exchanges.slice(exchanges.length - callsMade(replies.at(-1) ?? { type: "none" }).length);
  const steps = lastCalls.filter(isOpen).map(({ name, arguments: input }) => {
    const what = oneLine(redact(String(input.command ?? input.path ?? "")), 200);
    return `The call \`${name} ${what}\` has no result. See whether it took effect before running it again.`;
  });
  const planned = sectionOf(String(recent.findLast(({ type }) => type === "compaction")?.summary), "Next Steps");
  if (planned) steps.push(`The plan at the last compaction:\n\n${quote(redact(planned), MAX_WORDS_LENGTH)}`);
  const words = replies.map(spokenIn).findLast(Boolean);
  if (words) steps.push(`The model's last words:\n\n${quote(redact(words), MAX_WORDS_LENGTH)}`);
  return steps.join("\n\n") || "Go on with the goal.";
}

function spokenIn({ message }: Node): string {
  const blocks = Array.isArray(message?.content) ? message.content : [];
  return blocks
    .map((block) => block?.text ?? "")
    .join("")
    .trim();
}

function sectionOf(markdown: string, title: string): string | undefined {
  return markdown
    .split(/^## /m)
    .find((section) => section.startsWith(`${title}\n`))
    ?.slice(title.length)
    .trim();
}

/** Quoted, so that nothing in it can pass for a section of the note. */
function quote(text: string, maxLength: number): string {
  return clip(text, maxLength).replace(/\r\n/g, "\n").replace(/^/gm, "> ");
}

function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n") || "None.";
}
