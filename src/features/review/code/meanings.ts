import type { Facts, Unit } from "./facts.ts";
import { hashesOf, hashText, sampled } from "./prints.ts";

/** A variable that changes. Another file's is never the same one, however alike the two are declared. */
const STATE = 0;

/** Collects what a file's top-level names stand for. An import is negative, and a definition positive. */
export class Meanings {
  readonly #table = new Map<number, number>();

  /** `origin` is the last part of the module's name, which is the same from whichever folder it is imported. */
  import(name: string, origin: string): void {
    this.#set(name, -1 - sampled(hashText(origin)));
  }

  define(name: string, code: number): void {
    if (!this.#table.has(sampled(hashText(name)))) this.#set(name, 1 + sampled(code));
  }

  change(name: string): void {
    this.#set(name, STATE);
  }

  #set(name: string, meaning: number): void {
    this.#table.set(sampled(hashText(name)), meaning);
  }

  list(): Facts["meanings"] {
    return [...this.#table].flat();
  }
}

function meaningIn(facts: Facts | undefined, name: number): number | undefined {
  return facts?.meanings.find((_, at, all) => at % 2 === 1 && all[at - 1] === name);
}

/** Whether the names that a function takes from its own file would stand for the same things in `other`. */
export function meansTheSame({ print }: Unit, own: Facts, other: Facts | undefined): boolean {
  return hashesOf(print.free).every((name) => {
    const [here, there] = [meaningIn(own, name), meaningIn(other, name)];
    // A name that one file defines and the other imports is taken to be one thing.
    return here === undefined || there === undefined || here * there < 0 || (here === there && here !== STATE);
  });
}
