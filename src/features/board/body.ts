/** A card's body in the file. A backslash keeps a line of it from being read as a card, a field or a comment. */

const FIELD_NAME = "id|lane|priority|after|depends|blocked|parent|scope|checks?|role|risk|stop|flag";
const STRUCTURE = new RegExp(
  String.raw`^(?:%%|[-*+•–—]\s*\[[ x]?\]\s|(?:[-*+]|\d+[.)])\s+(?:\[.?\]|[*_]*(?:${FIELD_NAME})[^:：]{0,8}[:：]))|<!--|(?:${FIELD_NAME})[^:]{0,8}::|[🆔⛔🔺⏫🔼🔽⏬]`,
  "iu",
);

function isStructure(line: string): boolean {
  return STRUCTURE.test(line.replace(/^\s*\\*/, ""));
}

function isEscaped(line: string): boolean {
  return line.trimStart().startsWith("\\") && isStructure(line);
}

export function bodyToLines(body: string): string[] {
  let fence: string | undefined;
  const lines = (body ? body.split("\n") : []).map((line) => {
    const mark = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[0];
    const needsEscape = fence || mark ? isEscaped(line) : isStructure(line);
    if (!fence) fence = mark;
    else if (line === mark && mark.includes(fence.trim())) fence = undefined;
    return needsEscape ? line.replace(/^\s*/, "$&\\") : line;
  });
  return fence ? [...lines, fence] : lines;
}

/** `own` are the positions of the body's lines that are not blank. */
export function bodyFromLines(lines: string[], own: number[]): string {
  if (own.length === 0) return "";
  const texts = own.map((at) => (lines[at] as string).trimEnd());
  const margin = texts.reduce((least, text) => Math.min(least, text.search(/\S/)), Number.POSITIVE_INFINITY);
  return texts
    .map((text, at) => {
      const gap = at > 0 && !lines[(own[at] as number) - 1]?.trim() ? "\n" : "";
      return gap + (isEscaped(text) ? text.replace("\\", "") : text).slice(margin);
    })
    .join("\n");
}
