import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sha256, stateFolder, writeDurably } from "../../../base/system/index.ts";
import { FACTS_VERSION, type Facts } from "./facts.ts";
import type { Language } from "./languages.ts";

/** Entries that were not used are dropped once they outnumber those that were by this many. */
const SPARE_ENTRIES = 500;

/** One of the files that are kept for the inventory called `name`. Any of them can be deleted at any time. */
export class CacheFile {
  readonly #path: string;

  constructor(name: string, ending: string) {
    this.#path = join(stateFolder(), "inventories", `${sha256(name).slice(0, 16)}.${ending}`);
  }

  /** Undefined if the file is missing or damaged. */
  read<T>(parse: (bytes: Buffer) => T = (bytes) => JSON.parse(bytes.toString())): T | undefined {
    try {
      return parse(readFileSync(this.#path));
    } catch {
      return undefined;
    }
  }

  write(text: string, put: (path: string, text: string) => void = writeDurably): void {
    mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    put(this.#path, text);
  }
}

/** Facts by content digest, or why a content has none. The file has a line for each, so that one can be added alone. */
export class FactsCache {
  readonly #file: CacheFile;
  #loaded: Map<string, Facts | string> | undefined;
  readonly #used = new Set<string>();
  readonly #added: string[] = [];

  constructor(name: string) {
    this.#file = new CacheFile(name, "facts");
  }

  /** How many contents had to be parsed. */
  get parsed(): number {
    return this.#added.length;
  }

  get #entries(): Map<string, Facts | string> {
    this.#loaded ??= this.#file.read(entriesOf) ?? new Map();
    return this.#loaded;
  }

  has(language: Language, id: string): boolean {
    return this.#entries.has(keyOf(language, id));
  }

  async get(language: Language, id: string, text: string): Promise<Facts | string> {
    const key = keyOf(language, id);
    this.#used.add(key);
    if (!this.#entries.has(key)) {
      this.#entries.set(key, await analyse(language, text));
      this.#added.push(key);
    }
    return this.#entries.get(key) as Facts | string;
  }

  save(): void {
    if (this.parsed === 0) return;
    // Each line starts with its line feed, so one that was cut short spoils no other.
    const linesOf = (keys: string[]): string =>
      keys.map((key) => `\n${JSON.stringify([key, this.#entries.get(key)])}`).join("");
    if (this.#entries.size > this.#used.size * 2 + SPARE_ENTRIES) this.#file.write(linesOf([...this.#used]));
    else this.#file.write(linesOf(this.#added), (path, text) => appendFileSync(path, text, { mode: 0o600 }));
  }
}

const keyOf = ({ grammar }: Language, id: string): string => `${FACTS_VERSION}:${grammar}:${id}`;

function entriesOf(bytes: Buffer): Map<string, Facts | string> {
  const entries = new Map<string, Facts | string>();
  for (let start = bytes.indexOf(10), end = 0; start >= 0; start = end) {
    end = bytes.indexOf(10, start + 1);
    try {
      const [key, facts] = JSON.parse(bytes.toString("utf8", start, end < 0 ? undefined : end));
      if (facts) entries.set(key, facts);
    } catch {
      // Its content is parsed again.
    }
  }
  return entries;
}

async function analyse(language: Language, text: string): Promise<Facts | string> {
  if (text.includes("\0")) return "it is not UTF-8 text";
  const reason = (await import("./origins.ts")).whyNotSource(language, text);
  if (reason) return reason;
  try {
    return await (await import("./walk.ts")).factsOf(language, text);
  } catch (error) {
    if (error instanceof RangeError) return error.message;
    throw error;
  }
}
