import type { Global } from "./facts.ts";

/** Finds the top-level variables that functions assign to, and the containers that they change. */
export class Globals {
  readonly #variables = new Map<string, number>();
  readonly #containers = new Map<string, number>();
  readonly #writers = new Map<string, Set<string>>();
  /** For each function that the walk is in: the names that are its own, and those that it says are not. */
  readonly #scopes: { own: Set<string>; claimed: Set<string> }[] = [];

  enter(parameters: string[]): void {
    this.#scopes.push({ own: new Set(parameters), claimed: new Set() });
  }

  leave(): void {
    this.#scopes.pop();
  }

  /** `line` is given for a variable, and not for a constant. */
  declare(name: string, line: number | undefined): void {
    const scope = this.#scopes.at(-1);
    if (scope) scope.own.add(name);
    else if (line !== undefined) this.#variables.set(name, line);
  }

  contain(name: string, line: number): void {
    this.#containers.set(name, line);
  }

  /** Python's `global`. */
  claim(names: string[], line: number): void {
    for (const name of names) {
      this.#scopes.at(-1)?.claimed.add(name);
      if (!this.#variables.has(name)) this.#variables.set(name, line);
    }
  }

  /** With `needsClaim`, as in Python, assigning to a name that the function has not claimed makes a local. */
  write(name: string, writer: string, needsClaim: boolean): void {
    if (needsClaim && !this.#scopes.at(-1)?.claimed.has(name)) this.declare(name, undefined);
    else this.mutate(name, writer);
  }

  mutate(name: string, writer: string): void {
    // Go's init runs once, before anything else, and a script's callbacks have no state but the top level's.
    if (writer === "init" || writer === "(anonymous)" || this.#scopes.some(({ own }) => own.has(name))) return;
    this.#writers.set(name, (this.#writers.get(name) ?? new Set()).add(writer));
  }

  written(): Global[] {
    return [...new Map([...this.#variables, ...this.#containers])]
      .map(([name, line]) => ({ name, line, writers: [...(this.#writers.get(name) ?? [])] }))
      .filter(({ name, writers }) => name !== "_" && writers.length > 0);
  }
}
