import { clip, formatCost, listOf, oneLine, shellWord } from "../../base/text/index.ts";
import { describeFinding } from "../attempt/index.ts";
import {
  checksOf,
  conflictOf,
  diffOf,
  headline,
  journeyNotes,
  nextCommands,
  notesOf,
  standingOf,
  tally,
} from "./phrases.ts";
import type { CardReport, Report } from "./report.ts";

const MAX_ID_WIDTH = 24;
const GAP = "  ";

export interface Screen {
  columns: number;
  rows: number;
  /** Colours a verdict. */
  paint?(word: string, text: string): string;
}

/** Pads each column but the last. */
export function table(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, at) => rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0));
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join(GAP)
      .trimEnd(),
  );
}

/** Fits a line to a terminal, where East Asian letters and emoji take two columns. */
export function fit(line: string, columns: number): string {
  let width = 0;
  let kept = "";
  for (const character of line) {
    if (width < columns) kept = line.slice(0, kept.length + character.length);
    width += /[\u1100-\u115f\u2e80-\ud7a3\uff00-\uff60\p{Emoji_Presentation}]/u.test(character) ? 2 : 1;
    if (width > columns) return `${[...kept].slice(0, -1).join("")}…`;
  }
  return line;
}

function cardRows(cards: CardReport[]): string[] {
  const counted = (label: string, key: "denials" | "replacements"): string[][] =>
    cards.some((card) => card[key].length > 0)
      ? [[label, ...cards.map((card) => String(card[key].length || "-"))]]
      : [];
  const columns = [
    ["Card", ...cards.map(({ id }) => clip(id, MAX_ID_WIDTH))],
    ["Verdict", ...cards.map(standingOf)],
    ["Diff", ...cards.map(diffOf)],
    ["Checks", ...cards.map(checksOf)],
    ["Cost", ...cards.map(({ costUsd }) => (costUsd < 0.01 ? formatCost(costUsd) : `$${costUsd.toFixed(2)}`))],
    ...counted("Denied", "denials"),
    ...counted("Replaced", "replacements"),
    ["Receipt", ...cards.map(({ receipt, attempt }) => (receipt && attempt?.slice(-6)) || "-")],
    ["Title", ...cards.map(({ title }) => oneLine(title))],
  ];
  return table(Array.from({ length: cards.length + 1 }, (_, at) => columns.map((column) => column[at] ?? "")));
}

/** Each card's notes, in `room` lines: whole if they all fit, else a line each. Each card that has notes gets one. */
function noteLines(cards: CardReport[], columns: number, room: number): string[][] {
  const notes = cards.map((card) => notesOf(card).map(({ text }) => oneLine(text, 1000)));
  const width = Math.max(columns - 6, 10);
  const words = new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{${width}}`, "gu");
  const whole = notes.map((own) =>
    own.flatMap((note) => note.match(words)?.map((part, at) => fit(" ".repeat(at > 0 ? 6 : 4) + part, columns)) ?? []),
  );
  if (whole.flat().length <= room) return whole;

  const shown = notes.map(({ length }) => Math.min(length, 1));
  let left = room - shown.filter(Boolean).length;
  for (let round = 1; left > 0 && notes.some(({ length }) => length > round); round++) {
    for (const [at, { length }] of notes.entries()) if (length > round && left-- > 0) shown[at] = round + 1;
  }
  return notes.map((own, at) =>
    own.slice(0, shown[at]).map((note, index, { length }) => {
      const end = index === length - 1 && own.length > length ? ` (+${own.length - length})` : "";
      return fit(`    ${note}`, columns - end.length) + end;
    }),
  );
}

/** A row for each card, and as much else as fits. */
export function screenReport(report: Report, { columns, rows, paint = (_, text) => text }: Screen): string[] {
  const { cards, conflicts, elsewhere } = report;
  const [labels = "", ...lines] = cardRows(cards);
  const named = conflicts.map((each) => conflictOf(conflicts.length > 1 ? { ...each, files: [] } : each));
  const foot = [
    `Conflicts: ${named.join("; ") || (report.unchecked ? "not known" : "none")}`,
    `Next: ${[...nextCommands(report), "belay report CARD"].join(" | ")}`,
  ];
  const remark = journeyNotes(report).join(" ");
  let room = rows - 2 - cards.length - foot.length;
  const isApart = remark && room > cards.filter((card) => notesOf(card).length > 0).length;
  const head = isApart ? [headline(report), remark] : [[headline(report), remark].filter(Boolean).join(". ")];
  room -= head.length - 1;
  const notes = noteLines(cards, columns, room);
  const extras = [
    ...(elsewhere.length > 0 ? [`Verified in other journeys, and not merged: ${listOf(elsewhere)}`] : []),
    `Cards: ${tally(report)}`,
  ].slice(0, Math.max(room - notes.flat().length, 0));

  const body = cards.flatMap((card, at) => {
    const word = standingOf(card);
    return [
      fit(lines[at] ?? "", columns).replace(`${GAP}${word} `, `${GAP}${paint(word, word)} `),
      ...(notes[at] ?? []),
    ];
  });
  const fitted = (line: string): string => fit(oneLine(line, 1000), columns);
  return [...head.map(fitted), fit(labels, columns), ...body, ...[...extras, ...foot].map(fitted)];
}

/** All that is known of one card, with nothing cut. */
export function cardDetails(report: Report, card: CardReport): string[] {
  const { id, title, verdict, branch, base, commit, accepted, said, cite } = card;
  const others = notesOf({ ...card, reasons: [] });
  const conflicts = report.conflicts.filter((each) => each.card === id || (each.with === id && !each.isTarget));
  const grantable = [...new Set(card.denials.flatMap((denial) => denial.grantable))];
  return [
    `${standingOf(card)}  ${id}  ${oneLine(title, 300)}`,
    ...describeFinding({ ...card, verdict: verdict === "verified" ? verdict : "blocked" }),
    ...others.flatMap((note) => [`Note      ${oneLine(note.text, 4000)}`, `          ${note.cite}`]),
    ...conflicts.map((each) => `Conflict  ${oneLine(conflictOf(each, 20), 2000)}`),
    ...(grantable.length > 0
      ? [`Grant     belay retry ${shellWord(id)} --grant: ${oneLine(grantable.join("; "), 1000)}`]
      : []),
    ...(said ? [`Said      "${oneLine(said, 600)}" (the worker's own words)`] : []),
    ...(commit ? [`Branch    ${branch ?? "deleted"}: git diff ${base?.slice(0, 10)} ${commit.slice(0, 10)}`] : []),
    ...(accepted ? [`Merged    into ${accepted.target} as ${accepted.merged.slice(0, 10)}`] : []),
    `Cost      ${formatCost(card.costUsd)}`,
    `${card.receipt ? "Receipt" : "Cite   "}   ${cite}`,
  ];
}
