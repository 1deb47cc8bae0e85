import type { Print, Sample } from "./facts.ts";

const RUN_LENGTH = 4;
const SAMPLE_SIZE = 24;
export const SHORT_TOKENS = 15;
const ZERO = 40;
const NAME = 1;
const LITERAL = 2;

const mix = (hash: number, value: number): number => {
  const mixed = Math.imul(hash ^ value, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
};

const joined = (high: number, low: number): number => (high >>> 12) * 2 ** 32 + (low >>> 0);

/** A hash as a sample holds it. */
export const sampled = (hash: number): number => mix(7, hash) >>> 14;

export function hashText(text: string, start = 0, end = text.length): number {
  let hash = 0x811c9dc5;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

/** A file's tokens, each as what kind it is and as what it says. */
export class Tokens {
  readonly #kinds: number[] = [];
  readonly #texts: number[] = [];
  readonly #isTerm: boolean[] = [];
  readonly #bindings = new Set<number>();
  readonly #members = new Set<number>();

  get length(): number {
    return this.#kinds.length;
  }

  add(kind: "name" | "literal" | "syntax", text: number, isTerm: boolean): void {
    this.#kinds.push(kind === "name" ? NAME : kind === "literal" ? LITERAL : text);
    this.#texts.push(text);
    this.#isTerm.push(isTerm);
  }

  /** Says that the last token gives a variable its name. */
  bind(): void {
    this.#bindings.add(this.length - 1);
  }

  /** Says that the last token names a part of something else, which no renaming here could change. */
  member(): void {
    this.#members.add(this.length - 1);
  }

  /** A 52-bit hash of the tokens as they are written. */
  exact(from: number, to: number): number {
    let [high, low] = [1, 2];
    for (let at = from; at < to; at++) {
      high = mix(high, this.#texts[at] as number);
      low = mix(low, high);
    }
    return joined(high, low);
  }

  print(from: number, to: number, parameters: string[]): Print {
    const own = parameters.map((name) => hashText(name));
    const order = new Map<number, number>();
    const [runs, terms] = [new Set<number>(), new Set<number>()];
    let [high, low] = [1, 2];
    for (let at = from; at < to; at++) {
      const [kind, text] = [this.#kinds[at] as number, this.#texts[at] as number];
      // A member is apart from a variable that happens to share its name.
      const isVariable = kind === NAME && !this.#isTerm[at];
      if (isVariable && !order.has(text)) order.set(text, order.size + 3);
      high = mix(high, isVariable ? (order.get(text) as number) : kind);
      low = mix(low, high);
      // A few tokens have no shape to speak of, so the variables that they take from outside must be the same too.
      const isOutside = isVariable && to - from < SHORT_TOKENS && !own.includes(text);
      if (this.#isTerm[at] || isOutside) terms.add(sampled(text));
      if (at + RUN_LENGTH > to) continue;
      let run = 7;
      for (let next = at; next < at + RUN_LENGTH; next++) run = mix(run, this.#kinds[next] as number);
      runs.add(run >>> 14);
    }
    return {
      tokens: to - from,
      shape: joined(high, low),
      runs: sample(runs),
      terms: sample(terms),
      ...this.#wording(from, to, own),
    };
  }

  #wording(from: number, to: number, parameters: number[]): Pick<Print, "text" | "free"> {
    const locals = new Map<number, number>();
    const declare = (name: number): unknown => locals.has(name) || locals.set(name, locals.size);
    parameters.forEach(declare);
    for (let at = from; at < to; at++) if (this.#bindings.has(at)) declare(this.#texts[at] as number);
    const free = new Set<number>();
    let [high, low] = [1, 2];
    for (let at = from; at < to; at++) {
      const text = this.#texts[at] as number;
      const isName = this.#kinds[at] === NAME && !this.#members.has(at);
      const local = isName ? locals.get(text) : undefined;
      if (isName && local === undefined) free.add(sampled(text));
      high = mix(high, local ?? text);
      low = mix(low, high);
    }
    return { text: joined(high, low), free: sample(free) };
  }
}

function sample(hashes: Set<number>): Sample {
  const codes: number[] = [];
  for (const hash of Uint32Array.from(hashes).sort().subarray(0, SAMPLE_SIZE)) {
    codes.push(ZERO + (hash >> 12), ZERO + ((hash >> 6) & 63), ZERO + (hash & 63));
  }
  return String.fromCharCode(...codes);
}

export function hashesOf(sample: Sample): number[] {
  const digit = (at: number): number => sample.charCodeAt(at) - ZERO;
  return Array.from(
    { length: sample.length / 3 },
    (_, at) => (digit(3 * at) << 12) | (digit(3 * at + 1) << 6) | digit(3 * at + 2),
  );
}

/** A number that orders and tells apart the hashes of a sample. Past its end, Infinity. */
export function hashAt(sample: Sample, index: number): number {
  const at = index * 3;
  if (at >= sample.length) return Infinity;
  return (sample.charCodeAt(at) << 14) | (sample.charCodeAt(at + 1) << 7) | sample.charCodeAt(at + 2);
}

/** The share of two sets that both hold, estimated from the smallest hashes of each. */
function overlap(a: Sample, b: Sample): number {
  let [left, right, shared, seen] = [0, 0, 0, 0];
  for (; seen < SAMPLE_SIZE && (left * 3 < a.length || right * 3 < b.length); seen++) {
    const [x, y] = [hashAt(a, left), hashAt(b, right)];
    if (x === y) shared++;
    if (x <= y) left++;
    if (y <= x) right++;
  }
  return seen === 0 ? 1 : shared / seen;
}

/** How alike two functions are, each from 0 to 1: in the shape of their code, and in what they use. */
export function likeness(a: Print, b: Print): { shape: number; terms: number } {
  const size = Math.min(a.tokens, b.tokens) / Math.max(a.tokens, b.tokens);
  const shape = a.shape === b.shape ? 1 : Math.min(0.99, size, overlap(a.runs, b.runs));
  return { shape, terms: overlap(a.terms, b.terms) };
}
