/** Control characters, and those that reorder or hide text. Tab and line feed are left alone. */
const UNSAFE = /(?![\t\n])[\p{Cc}\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\u{e0000}-\u{e01ef}]/gu;

/** Text from a model, a tool or a repository, made safe for a terminal: what would act is shown as an escape. */
export function printable(text: string): string {
  if (!/[^\t\n -~]/.test(text)) return text;
  return text.replace(UNSAFE, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16).padStart(4, "0");
    return code.length > 4 ? `\\u{${code}}` : `\\u${code}`;
  });
}

export function clip(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).toWellFormed()}…`;
}

/** Printable text on one line, so that it cannot pass for further lines of Belay's own. */
export function oneLine(text: string, maxLength = 120): string {
  return printable(clip(text.trim().replace(/\s{2,}|[^\S ]/g, " "), maxLength));
}

export function firstLine(text: string): string {
  return text.split("\n", 1)[0] ?? "";
}

/** The text in the content of one of Pi's messages. */
export function contentText(content: string | readonly { type?: string; text?: string }[] | null | undefined): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
}

/** The first `shown` items, a line each, and then a line that counts the rest. */
export function firstOf<T>(items: readonly T[], shown: number, line: (item: T) => string, indent = ""): string[] {
  const rest = items.length > shown ? [`and ${items.length - shown} more`] : [];
  return [...items.slice(0, shown).map(line), ...rest].map((each) => indent + each);
}

/** "a, b, c and 4 more" */
export function listOf(items: readonly string[], shown = 3): string {
  const head = items.slice(0, shown).join(", ");
  return items.length > shown ? `${head} and ${items.length - shown} more` : head;
}

/** "1 test", "2 tests" */
export function countOf(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** One word for a command that a person will paste into a shell. */
export function shellWord(word: string): string {
  return /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The arguments of a slash command. Quotation marks, also curly ones, keep spaces in one. */
export function splitArguments(text: string): string[] {
  return [...text.matchAll(/"([^"]*)"|'([^']*)'|“([^”]*)”|\S+/g)].map(
    (match) => match.findLast((part) => part !== undefined) as string,
  );
}

const UNIT_MS = { h: 3_600_000, m: 60_000, s: 1000 };

/** Milliseconds in a duration such as `90s`, `20m` or `1h30m`, or undefined if it is not one. */
export function parseDuration(text: string): number | undefined {
  if (!/^(\d+(\.\d+)?[hms])+$/.test(text)) return undefined;
  const parts = [...text.matchAll(/([\d.]+)([hms])/g)];
  return parts.reduce((ms, [, amount, unit]) => ms + Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS], 0);
}

export function formatDuration(ms: number): string {
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts)
    .map(([unit, amount]) => (amount ? `${amount}${unit}` : ""))
    .join("");
}

/** In local time, to the minute. */
export function formatTime(time: number | string | null): string {
  return time ? new Date(time).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" }) : "";
}

/** Bytes in a size such as `512M`, `1.5 GiB` or `100`, or NaN if it is not one. */
export function parseSize(text: string): number {
  const [, amount, prefix] = text.trim().match(/^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i) ?? [];
  return Number(amount) * 1024 ** (prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0);
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export function formatCost(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export function words(text = ""): string[] {
  return text.match(/\S+/g) ?? [];
}

/** People and models write a role's name in any case. */
export function nameKey(name: string): string {
  return name.normalize().toLowerCase();
}

export function isSameName(one: string, other: string): boolean {
  return nameKey(one) === nameKey(other);
}
