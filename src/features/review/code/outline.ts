import type { Facts, Meaning } from "./facts.ts";
import { Globals } from "./globals.ts";
import type { Language } from "./languages.ts";
import type { Syntax } from "./parser.ts";
import { hashText, type Wording } from "./prints.ts";
import { childAt, isInside, NAME_FIELDS, namesIn } from "./syntax.ts";

/** A value that can be changed in place. */
const CONTAINER =
  /^(?:[[{]|new \w*(?:Map|Set|Array)\b|(?:\w+\.)?(?:set|list|deque|Counter|\w*[dD]ict|make)\(|map\[|.{0,60}\b(?:Mutex|RwLock|Atomic\w+)::new)/s;
const MUTATOR =
  /^([\w$]+)\.(?:push|unshift|shift|splice|append|extend|insert|add|set|setdefault|update|pop|remove|discard|delete|clear|lock|write|store|fetch_\w+)$/;

/** What a file imports, exports and keeps at its top level. The walk shows it each node, with the nodes above in `path`. */
export class Outline {
  readonly globals = new Globals();
  readonly #language: Language;
  readonly #text: string;
  readonly #path: Syntax[];
  readonly #line: (node: Syntax) => number;
  readonly #imports: Facts["imports"] = [];
  /** Top-level values and types. A later statement may export them. */
  readonly #values: { name: string; line: number; isExported: boolean }[] = [];
  readonly #exportedLater = new Set<string>();
  /** By the hash of each top-level name, as tokens hold it. */
  readonly #names = new Map<number, { name: string; meaning: { from: string } | Wording }>();

  constructor(language: Language, text: string, path: Syntax[], line: (node: Syntax) => number) {
    this.#language = language;
    this.#text = text;
    this.#path = path;
    this.#line = line;
  }

  #source = (node: Syntax | undefined): string => (node ? this.#text.slice(node.start, node.end) : "");

  /** Once the walk is over. */
  facts(): Pick<Facts, "imports" | "exports" | "globals" | "meanings"> {
    const globals = this.globals.written();
    const changing = new Set(globals.map(({ name }) => name));
    const meanings = [...this.#names.values()].map(({ name, meaning }): Meaning => {
      if (changing.has(name)) return { name, changes: true };
      return "from" in meaning ? { name, ...meaning } : { name, text: meaning.text, uses: this.namesOf(meaning.free) };
    });
    const exports = this.#values
      .filter(({ name, isExported }) => isExported || this.isExportedLater(name))
      .map(({ name, line }) => ({ name, line }));
    return { imports: this.#imports, exports, globals, meanings };
  }

  /** The top-level names among these hashes, once the walk is over. */
  namesOf(hashes: Set<number>): string[] {
    return [...hashes].flatMap((hash) => this.#names.get(hash)?.name ?? []);
  }

  isExportedLater(name: string): boolean {
    return this.#exportedLater.has(name);
  }

  isExported(name: string, node: Syntax): boolean {
    if (!name || isInside(node, this.#path)) return false;
    const start = this.#text.slice(node.start, node.start + 20);
    return this.#path.slice(-3).some(({ role }) => role === "export") || this.#language.isPublic(name, start);
  }

  /** Of two definitions of a name, the first holds. */
  define(name: string, meaning: { from: string } | Wording): void {
    if (!this.#names.has(hashText(name))) this.#names.set(hashText(name), { name, meaning });
  }

  /** Takes what a statement outside any function declares. `wording` gives the statement's own. */
  statement(node: Syntax, wording: () => Wording): void {
    const target = childAt(node, "name", "left");
    if (!target || isInside(node, this.#path)) return;
    const value = this.#source(childAt(node, "value", "right")).slice(0, 200);
    // Two types are two, however alike they are written.
    const from = node.role === "declaration" ? "" : value.startsWith("require(") && this.#language.origin(value);
    const meaning = from === false ? wording() : { from };
    for (const name of (target.children.length > 0 ? namesIn(target, 2) : [target]).map(this.#source)) {
      this.define(name, meaning);
      if (CONTAINER.test(value)) this.globals.contain(name, this.#line(node));
    }
  }

  /** `writer` is the name of the function that holds the node. */
  note(node: Syntax, writer: string | undefined): void {
    const { role } = node;
    if (role === "call") this.#call(node, writer);
    else if (role === "import") this.#import(node, this.#source(node));
    else if (role === "export") this.#export(node);
    else if (role === "declaration" || role === "binding") this.#declare(node);
    else if (role === "global") this.globals.claim(namesIn(node).map(this.#source), this.#line(node));
    else if (role === "assignment" && writer !== undefined) this.#assign(node, writer);
    else if (role === "assignment") this.#exportByAssignment(node);
  }

  #call(node: Syntax, writer: string | undefined): void {
    const callee = childAt(node, "function");
    const text = callee && callee.end - callee.start < 100 ? this.#source(callee) : "";
    if (text === "require" || text === "import")
      this.#import(node, this.#source(node).match(/^\w+\(\s*["'][^"']+["']\s*\)/)?.[0] ?? "");
    const changed = writer && MUTATOR.exec(text)?.[1];
    if (changed) this.globals.mutate(changed, writer);
  }

  #assign(node: Syntax, writer: string): void {
    const target = childAt(node, "left", "argument") ?? (node.children[0] as Syntax);
    for (const each of target.type.endsWith("_list") ? target.children : [target]) {
      const [name, part] = this.#text.slice(each.start, Math.min(each.end, each.start + 100)).split(/[.[]/, 2);
      if (!name || (part === undefined && each.type !== "identifier")) continue;
      if (part !== undefined) this.globals.mutate(name, writer);
      else this.globals.write(name, writer, this.#language.family === "python");
    }
  }

  /** CommonJS assigns a name, a named function or an object of names. */
  #exportByAssignment(node: Syntax): void {
    const value = childAt(node, "right");
    if (!value || !/^(?:module\.)?exports\b/.test(this.#source(childAt(node, "left")))) return;
    for (const each of value.type === "object" ? value.children : [value]) {
      const name = childAt(each, "value") ?? childAt(each, "name") ?? each;
      if (/^(?:shorthand_property_)?identifier$/.test(name.type)) this.#exportedLater.add(this.#source(name));
    }
  }

  #import(node: Syntax, source: string): void {
    const names = node.role === "call" ? [] : namesIn(node).map(this.#source);
    const from = this.#language.origin(source);
    for (const name of names) this.define(name, { from });
    for (const [, module = ""] of source.matchAll(this.#language.modules)) this.#imports.push(module);
  }

  #export(node: Syntax): void {
    const source = childAt(node, "source");
    if (source) this.#import(source, this.#source(source));
    else if (!childAt(node, "declaration"))
      for (const name of namesIn(node, 3)) this.#exportedLater.add(this.#source(name));
  }

  #declare(node: Syntax): void {
    const names = node.children
      .filter(({ field }) => NAME_FIELDS.includes(field ?? ""))
      .flatMap((each) => (each.type === "type_identifier" ? [each] : namesIn(each)));
    const statement = node.type === "static_item" ? node : (this.#path.at(-1) as Syntax);
    const isVariable =
      node.role === "binding" && this.#language.variable?.test(this.#text.slice(statement.start, statement.start + 30));
    const [line, value] = [this.#line(node), childAt(node, "value")];
    for (const name of names.map(this.#source)) {
      this.globals.declare(name, isVariable ? line : undefined);
      if (value?.role === "function" || isInside(node, this.#path)) continue;
      const isExported = this.isExported(name, node);
      if (isExported || !this.#source(value).startsWith("require(")) this.#values.push({ name, line, isExported });
    }
  }
}
