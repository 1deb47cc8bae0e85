import type { Stretch } from "./passages.ts";

/** A full stop or the like, or the place before a sure start where somebody left the stop out. */
const END =
  /(?<!\b(?:e\.?g|i\.?e|vs|cf|Mr|Mrs|Dr|St|Fig|approx|incl|U\.S))(?:(?<!\betc)[.!?]|\.(?=\S*\s+[^\sa-z]))["'”’)_\ue001]*(?=\s|$)|[。！？]|(?<=[a-z]{2})\.(?=[A-Z][a-z]+ [a-z])|[a-z\d,\ue000](?=>?\s+(?:If|When|The|This|You|It|We) [a-z])/g;
/** A line that starts with a sign, a number, a letter or a label of its own. */
const ENTRY =
  /^(?:[^\p{L}\p{N}\s\ue000\ue001("'“—–]+ |\(?(?:\d+[a-z]?|[a-z])[.)] |#\d|[\p{Lu}\ue001][^:.,]{0,40}:[\s\ue001])/u;
const UNFINISHED = /(?:[,;—–]|\b(?:the|an?|of|to|in|on|for|with|by|from|and|or|that|is|are|as))$/;
const FINISHED = /[.!?。！？]["'”’)_\ue001]*$/;
const WRAP_SLACK = 12;
const MIN_WRAP_COLUMNS = 60;
const MAX_WRAP_COLUMNS = 160;

function cutAt({ at, text }: Stretch, ends: number[]): Stretch[] {
  return [...ends, text.length].flatMap((end, index) => {
    const part = text.slice(ends[index - 1] ?? 0, end);
    const trimmed = part.trim();
    return trimmed ? [{ at: at + end - part.trimStart().length, text: trimmed }] : [];
  });
}

/** Markdown joins all the lines of a paragraph, but people also write one entry to a line. This gives the running text. */
export function runsOf(passage: Stretch): Stretch[] {
  const lines = cutAt(
    passage,
    [...passage.text.matchAll(/\n/g)].map(({ index }) => index),
  );
  const width = lines.reduce((most, { text }) => Math.max(most, text.length), MIN_WRAP_COLUMNS);
  const isClosed = /[.!?:。]/.test(lines.at(-1)?.text.slice(-4) ?? "");
  function runsOn(line: string, next: string): boolean {
    const end = line.slice(-200);
    if (ENTRY.test(next) || /[:\\]\ue001*$/.test(end)) return false;
    if (UNFINISHED.test(end)) return true;
    if (FINISHED.test(end)) return line.length <= MAX_WRAP_COLUMNS;
    const isFull = line.length + next.search(/\s|$/) + WRAP_SLACK >= width;
    return /^[\p{Ll}(]/u.test(next) ? isFull || (isClosed && line.length * 2 >= width) : isClosed && isFull;
  }
  const breaks = lines.slice(1).filter(({ text }, index) => !runsOn(lines[index]?.text ?? "", text));
  return cutAt(
    passage,
    breaks.map(({ at }) => at - passage.at),
  );
}

export function sentencesOf(run: Stretch): Stretch[] {
  return cutAt(
    run,
    [...run.text.matchAll(END)].map(({ 0: mark, index }) => index + mark.length),
  );
}

export function countWords(text: string): number {
  return text.match(/[\p{L}\p{N}\ue000]\S*/gu)?.length ?? 0;
}
