import { readMarkdown } from "./markdown.ts";
import { type Draft, emptyDraft } from "./parts.ts";
import { BULLET } from "./sections.ts";

export interface Card {
  title: string;
  body: string;
  scope: string[];
  checks: string[];
  file: string;
  line: number;
}

/** A card's title and each of its sentences are requirements. Its scope, files and checks stand behind them all. */
export function draftOfCard({ title, body, scope, checks, line }: Card): Draft {
  const listed = [...body.matchAll(/^[-* ]{0,9}files\**:(.+)/gim)].flatMap(
    ([, list = ""]) => list.match(/[^\s`,*]+/g) ?? [],
  );
  const sentences = body
    .replace(/^ *(```|~~~)[\s\S]*?(?:^ *\1|$(?!\n))/gm, "")
    .replace(/^[-* ]{0,9}(?:files|tags|id|blocked by)\**:.*/gim, "")
    .replace(/\*\*[\w ]{1,20}(?:\*\*:|:\*\*) /g, "")
    .split(/\n(?=[ \t]*(?:[-*+]|\d+[.)]) )|\n\n|(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs)\.)\s+(?=[A-Z`])/)
    .map((part) => part.replace(BULLET, "").replace(/\s+/g, " ").trim())
    .filter((part) => part && !part.endsWith(":"));
  const requirements = [title, ...sentences].map((text, index) => ({ id: `R${index + 1}`, text, line }));
  const behindAll = { line, isBlanket: true, requirements: requirements.map(({ id }) => id) };
  const { files, symbols } = readMarkdown(`${title}\n\n${body}`);
  const paths = [...scope, ...listed, ...files.map(({ path }) => path)];
  return {
    ...emptyDraft(),
    goal: title,
    requirements,
    files: [...new Set(paths)].map((path) => ({ path, imports: [], ...behindAll })),
    tests: checks.map((name) => ({ name, ...behindAll })),
    symbols: symbols.map((symbol) => ({ ...symbol, line })),
  };
}
