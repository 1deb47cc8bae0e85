import { words } from "../../../base/text/index.ts";
import type { Stretch } from "./passages.ts";

/** A sentence as a rewrite sees it. */
export interface Outline {
  /** A label that stands before it, such as `**Note:** `, as it is written. */
  label: string;
  /** The rest, with each aside, quotation, link and emphasis masked as \ue002, so that no cut falls inside one. */
  text: string;
  /** The source of a part of `text`, on one line. */
  part(from: number, to?: number): string;
}

const LABEL =
  /^(?:\ue001+[^\ue001]{1,200}(?::\ue001+|\ue001+(?:\s\([^()]{1,200}\))?(?::|\s[—–-]{1,2}))|\ue000+(?::|\s[—–-]{1,2})|\p{Lu}[\w-]*(?: [\w-]+)?:)\s+/u;
const ENCLOSED = /\([^()]*\)|"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|(?<!\w)_+[^_]+_+(?!\w)|\ue001+[^\ue001]+\ue001+/g;
/** The rewrite of a longer sentence might not fit in an example. */
const MAX_LENGTH = 900;

export function labelLength(text: string): number {
  return LABEL.exec(text)?.[0].length ?? 0;
}

export function shown(source: string, from: number, to: number): string {
  return source
    .slice(from, to)
    .replace(/[\r\n][\s>]*/g, " ")
    .replace(/\s+/g, " ")
    .trim();
}

/** The first words of a text, in quotation marks. */
export function opening(text: string): string {
  const all = words(text);
  return `"${all.slice(0, 6).join(" ")}${all.length > 6 ? "…" : ""}"`;
}

/** There is none if a bracket, a quotation or markup is open at either end. */
export function outlineOf({ at, text: whole }: Stretch, source: string): Outline | undefined {
  if (whole.length > MAX_LENGTH) return undefined;
  const start = labelLength(whole);
  const mask = (text: string): string => text.replace(ENCLOSED, (inner) => "\ue002".repeat(inner.length));
  const text = mask(mask(whole.slice(start))).replace(/\s/g, " ");
  if (/[()"“”{}\ue001]/.test(text)) return undefined;
  return {
    label: start ? `${shown(source, at, at + start)} ` : "",
    text,
    part: (from, to = text.length) => shown(source, at + start + from, at + start + to),
  };
}

export type Span = [from: number, to: number];

/** The parts of `text` between the separators, from an offset on. */
export function spansBetween(text: string, separator: RegExp, from = 0): Span[] {
  const cuts = [...text.matchAll(separator)].filter(({ index }) => index >= from);
  const starts = [from, ...cuts.map(({ 0: mark, index }) => index + mark.length)];
  return starts.map((start, index) => [start, cuts[index]?.index ?? text.length]);
}

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
