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

export function hashText(text: string, start = 0, end = text.length): number {
  let hash = 0x811c9dc5;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

/** Some code as it reads, but for the names of its own variables. */
export interface Wording {
  text: number;
  /** The hashes of the names that it takes from outside. */
  free: Set<number>;
}

type Kind = "binding" | "reference" | "part" | "literal" | "syntax";

/** A file's tokens, each as what kind it is and as what it says. */
export class Tokens {
  readonly #kinds: number[] = [];
  readonly #uses: Kind[] = [];
  readonly #texts: number[] = [];
  readonly #isTerm: boolean[] = [];

  get length(): number {
    return this.#kinds.length;
  }

  add(kind: Kind, text: number, isTerm: boolean): void {
    this.#kinds.push(kind === "syntax" ? text : kind === "literal" ? LITERAL : NAME);
    this.#uses.push(kind);
    this.#texts.push(text);
    this.#isTerm.push(isTerm);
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

  /** Of the tokens from `from` on. */
  print(from: number, parameters: string[]): Omit<Print, "text"> {
    const to = this.length;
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
      if (this.#isTerm[at] || isOutside) terms.add(mix(7, text) >>> 14);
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
    };
  }

  /** Of the tokens from `from` on. */
  wording(from: number, parameters: string[] = []): Wording {
    const locals = new Map<number, number>();
    const bound = this.#texts.slice(from).filter((_, at) => this.#uses[from + at] === "binding");
    for (const name of [...parameters.map((each) => hashText(each)), ...bound])
      if (!locals.has(name)) locals.set(name, locals.size);
    const free = new Set<number>();
    let [high, low] = [1, 2];
    for (let at = from; at < this.length; at++) {
      const [text, use] = [this.#texts[at] as number, this.#uses[at]];
      const local = use === "binding" || use === "reference" ? locals.get(text) : undefined;
      if (use === "reference" && local === undefined) free.add(text);
      high = mix(high, local ?? text);
      low = mix(low, high);
    }
    return { text: joined(high, low), free };
  }
}

function sample(hashes: Set<number>): Sample {
  const codes: number[] = [];
  for (const hash of Uint32Array.from(hashes).sort().subarray(0, SAMPLE_SIZE)) {
    codes.push(ZERO + (hash >> 12), ZERO + ((hash >> 6) & 63), ZERO + (hash & 63));
  }
  return String.fromCharCode(...codes);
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
