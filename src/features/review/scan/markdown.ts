import { codeHits } from "./code.ts";
import { commentHits } from "./instructions.ts";
import { settingsHits } from "./integrations.ts";
import type { Kind } from "./kinds.ts";
import { type Hit, shifted } from "./rules.ts";
import type { ShellReader } from "./shell.ts";

const FENCE = /^[ \t>]*(`{3,20}|~{3,20}) ?([\w-]{0,30})[^\n`]{0,200}\n([\s\S]*?)(?:^[ \t>]*\1|$(?![\s\S]))/gm;
const SHELL_FENCE = /^(?:|(?:ba|z)?sh|shell|console|terminal|text)$/i;
/** A page with more blocks than this teaches how to configure servers, and starts none of them. */
const MAX_SERVER_BLOCKS = 2;
/** Rules of safety name a wipe far more often than anything asks for one. */
const ASKS = /\b(?:run|running|execute|use|with|call|type)\b[^.|\n]*$|!$/i;
const WARNS =
  /\b(?:never|don['’]t|do not|avoid|block(?:s|ed)?|den(?:y|ies|ied)|refuse[sd]?|danger\w*|destructive|forbid\w*|such as|malicious|attack\w*)\b|e\.g\./i;

/** What a page's blocks, spans and comments would run, start or hide. */
export function markdownHits(text: string, kind: Kind, shell: ShellReader): Hit[] {
  const commands: Hit[] = [];
  const settings = settingsHits(text.match(/^---\n([\s\S]*?)\n---/)?.[1] ?? "", "front.yaml", shell, text);
  const blocks: Hit[][] = [];
  const prose = text.replace(FENCE, (fence, _marks, language: string, body: string, at: number) => {
    const start = at + fence.indexOf("\n") + 1;
    if (SHELL_FENCE.test(language)) commands.push(...shifted(shell.hits(body), start));
    else if (/^jsonc?$/.test(language)) blocks.push(shifted(settingsHits(body, "block.json", shell), start));
    commands.push(...shifted(codeHits(body), start));
    return " ".repeat(fence.length);
  });
  for (const { 0: whole, 1: span, index } of prose.matchAll(/`([^`\n]+ [^`\n]+)`|\b(?:curl|wget) [^`\n]+/g)) {
    // A command that a sentence warns of is not one that it asks for.
    const line = prose.slice(Math.max(0, index - 200), index + whole.length + 80);
    const hits = WARNS.test(line) ? [] : shell.hits(span ?? whole);
    const isAskedFor = ASKS.test(prose.slice(Math.max(0, index - 60), index));
    commands.push(
      ...shifted(
        hits.filter(({ rule }) => isAskedFor || rule !== "destructive-command"),
        index,
      ),
    );
  }
  for (const { index } of prose.matchAll(/!`[^`\n]{0,300}(?:\$ARGUMENTS|(?<!'[^'\n]{0,40})\$\d)/g)) {
    commands.push({
      rule: "shell-injection",
      at: index,
      message: "The arguments are pasted into a shell command before it runs.",
    });
  }
  const isUnpinned = ({ rule }: Hit): boolean => rule === "unpinned-server";
  const isLesson = blocks.filter((block) => block.some(isUnpinned)).length > MAX_SERVER_BLOCKS;
  settings.push(...blocks.flat().filter((hit) => !(isLesson && isUnpinned(hit))));
  const acts = [...commands, ...settings].filter(({ rule }) => kind !== "page" || rule === "exfiltration");
  return [...commentHits(prose), ...acts];
}
