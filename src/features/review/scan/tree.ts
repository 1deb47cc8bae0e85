import { childAt, type Language, languageOf, parserFor, type Syntax } from "../code/index.ts";

export type { Syntax };

export const MAX_PARSED_MEGABYTES = 2;
const TEXT = /^(?:string|template_string|regex|comment|jsx_text)$/;
const INTERPOLATION = /^(?:template_substitution|interpolation)$/;

/** A script's syntax, which tells what it runs from what it only quotes. */
export class Tree {
  readonly nodes: Syntax[];
  readonly root: Syntax;
  readonly text: string;
  readonly #parents = new Map<Syntax, Syntax>();

  constructor(root: Syntax, text: string) {
    this.root = root;
    this.text = text;
    this.nodes = [root];
    for (const node of this.nodes) {
      for (const child of partsOf(node)) {
        this.#parents.set(child, node);
        this.nodes.push(child);
      }
    }
  }

  textOf(node: Syntax | undefined): string {
    return node ? this.text.slice(node.start, node.end) : "";
  }

  /** What holds a node, from the inside out. */
  holdersOf(node: Syntax): Syntax[] {
    const holders: Syntax[] = [];
    for (let each = this.#parents.get(node); each; each = this.#parents.get(each)) holders.push(each);
    return holders;
  }

  /** The end of what a call names: enough for `child_process.exec`, however long the chain before it. */
  calleeOf(call: Syntax): string {
    return this.textOf(childAt(call, "function", "constructor")).slice(-80);
  }

  /** The string, pattern or comment at an offset, unless code stands there. */
  quoteAt(at: number): Syntax | undefined {
    let quote: Syntax | undefined;
    let node: Syntax | undefined = this.root;
    for (; node; node = node.children.find(({ start, end }) => start <= at && at < end)) {
      if (TEXT.test(node.type)) quote = node;
      else if (INTERPOLATION.test(node.type)) quote = undefined;
    }
    return quote;
  }
}

export const partsOf = (node?: Syntax): Syntax[] => node?.children.filter(({ isNamed }) => isNamed) ?? [];

export const argumentsOf = (call: Syntax): Syntax[] =>
  partsOf(childAt(call, "arguments")).filter(({ type }) => type !== "comment");

/** To the code review a Python string is a leaf. Here, the values in an f-string matter. */
const PYTHON = { ...(languageOf(".py") as Language) };
PYTHON.roles = new Map([...PYTHON.roles].filter(([type]) => type !== "string"));

/** Nothing, if the script is too large or too deep to parse. */
export async function parseScript(path: string, text: string): Promise<Tree | undefined> {
  if (text.length > MAX_PARSED_MEGABYTES * 2 ** 20) return undefined;
  const isPython = /\.py$/i.test(path) || /^#!.*python/.test(text);
  const parse = await parserFor(isPython ? PYTHON : ((languageOf(path) ?? languageOf(".js")) as Language));
  try {
    return new Tree(parse(text).root, text);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
