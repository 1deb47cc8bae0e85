import { printable } from "../text/index.ts";

/**
 * A model's text as lines of a question. All of it is there, behind a bar so that it cannot pass for Belay's own words.
 * Padding, which could push the rest out of sight, is counted instead of shown.
 */
export function quoted(text: string): string[] {
  return printable(text)
    .replace(/[^\S\n]{40,}/g, (padding) => ` [${padding.length} spaces] `)
    .replace(/\n(?:[^\S\n]*\n){3,}/g, (gap) => `\n[${gap.split("\n").length - 2} empty lines]\n`)
    .split("\n")
    .map((line) => `│ ${line}`);
}
