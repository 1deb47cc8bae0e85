import { locator } from "../finding.ts";
import { isNested, score } from "./complexity.ts";
import { admitsCopy, isBorrowed, isExcused } from "./excuses.ts";
import type { Facts, Unit } from "./facts.ts";
import { Globals } from "./globals.ts";
import type { Language } from "./languages.ts";
import { Meanings } from "./meanings.ts";
import { parserFor, type Syntax } from "./parser.ts";
import { hashText, Tokens } from "./prints.ts";

const MIN_STRETCH_TOKENS = 70;
/** A stretch with fewer calls and conditions only fills in fields. */
const MIN_STRETCH_WORK = 2;
/** A shorter function needs no excuse, and most are short. */
const MIN_EXCUSED_TOKENS = 30;
const MAX_CALLS = 12;
const LAYOUT = new Set([";", ",", "\n", "{", "}"]);
const NAMING =
  /^(?:variable_declarator|pair|assignment(?:_expression)?|(?:public_)?field_definition|(?:let|short_var)_declaration)$/;
const NAME_FIELDS = ["name", "key", "left", "property", "pattern"];
const HOLDER = /^(?:class_definition|class_body|impl_item|trait_item)$/;
const BINDING = /pattern|parameter|arrow_function|catch_clause/;
const TERM_FIELDS = new Set(["function", "constructor", "macro", "attribute"]);
const TERM_TYPES = /^(?:property|private_property|field|type|package)_identifier$/;

const LABEL = /^(?:keyword_argument|jsx_\w+_element)$/;
const VALUE_FIELDS = new Set(["value", "right", "body", "type"]);
/** A variable that starts empty is there to be filled. */
const EMPTY = /^(?:\[\]|\{\}|(?:new )?(?:\w*(?:Map|Set)|set|dict|list|defaultdict)\b.{0,80}\(\w*\))$/;
/** A line of a comment, a decorator or an attribute. */
const COMMENT = /^\s*(?:\/[/*]|[*#@])/;
const RUST_TESTS = /^#\[cfg\((?:all\()?test\b.*\n(?:#\[.*\n){0,3}(?:pub\S* )?mod \w+ \{/m;

const childAt = (node: Syntax, ...fields: string[]): Syntax | undefined =>
  node.children.find(({ field }) => field !== undefined && fields.includes(field));

/** What a name is given, as against the name. In `{ key: name }`, the name is where the value would be. */
const isValue = (field: string | undefined, parent: Syntax | undefined): boolean =>
  VALUE_FIELDS.has(field ?? "") && parent?.type !== "pair_pattern" && parent?.role !== "export";

/** Throws a RangeError for a text that is too deep or too slow to parse. */
export async function factsOf(language: Language, text: string): Promise<Facts> {
  const { root, isPartial } = (await parserFor(language))(text);
  return new Walk(language, text, isPartial).through(root);
}

/** One pass over a file's tree, for every language. What differs between them is in languages.ts. */
class Walk {
  readonly #language: Language;
  readonly #text: string;
  readonly #facts: Facts;
  readonly #locate: ReturnType<typeof locator>;
  readonly #tokens = new Tokens();
  readonly #globals = new Globals();
  readonly #meanings = new Meanings();
  readonly #path: Syntax[] = [];
  readonly #exported = new Set<string>();
  /** Top-level values and types, which a later statement may export. */
  readonly #private: Facts["exports"] = [];
  readonly #recursive = new Set<Unit>();
  readonly #testsFrom: number;
  #unit: Unit | undefined;
  /** How many calls and conditions have been seen. */
  #work = 0;

  constructor(language: Language, text: string, isPartial: boolean) {
    this.#language = language;
    this.#text = text;
    this.#locate = locator(text);
    this.#testsFrom = text.match(RUST_TESTS)?.index ?? Infinity;
    const lines = this.#locate(text.trimEnd().length).line;
    this.#facts = { lines, isPartial, meanings: [], units: [], exports: [], imports: [], globals: [], stretches: [] };
    if (isBorrowed(text)) this.#facts.isBorrowed = true;
  }

  through(root: Syntax): Facts {
    this.#visit(root, 0);
    for (const unit of this.#facts.units) unit.isExported ||= this.#exported.has(unit.name);
    this.#facts.exports.push(...this.#private.filter(({ name }) => this.#exported.has(name)));
    const globals = this.#globals.written();
    for (const { name } of globals) this.#meanings.change(name);
    const isAlone = this.#text.startsWith("#!") && !this.#facts.imports.some(({ module }) => module.startsWith("."));
    return { ...this.#facts, isScript: isAlone || undefined, meanings: this.#meanings.list(), globals };
  }

  #source = (node: Syntax | undefined): string => (node ? this.#text.slice(node.start, node.end) : "");

  #line = (node: Syntax): number => this.#locate(node.start).line;

  #visit(node: Syntax, nesting: number): void {
    const from = this.#tokens.length;
    if (node.role === "function") this.#function(node, nesting);
    if (node.type.endsWith("comment") && admitsCopy(this.#source(node))) this.#facts.isCopying = true;
    if (node.role === "function" || node.role === "ignored") return;
    const nests = this.#unit !== undefined && score(this.#unit, node, this.#path, nesting, this.#text);
    if (node.role) this.#note(node);
    if (node.children.length === 0) this.#token(node);
    this.#path.push(node);
    if (node.role === "block") this.#block(node, nesting);
    else for (const child of node.children) this.#visit(child, nests && isNested(child) ? nesting + 1 : nesting);
    this.#path.pop();
    if (!this.#unit && this.#path.length <= 3) this.#define(node, from);
  }

  /** Records what a top-level statement, whose tokens start at `from`, makes its names mean. */
  #define(node: Syntax, from: number): void {
    const target = childAt(node, "name", "left");
    if (!target || this.#isInside(node)) return;
    const value = this.#source(childAt(node, "value", "right"));
    for (const name of (target.children.length > 0 ? namesIn(target, 2) : [target]).map(this.#source)) {
      if (value.startsWith("require(")) this.#meanings.import(name, this.#language.origin.exec(value)?.[1] ?? "");
      else if (EMPTY.test(value)) this.#meanings.change(name);
      else this.#meanings.define(name, this.#tokens.exact(from, this.#tokens.length));
    }
  }

  #token({ type, isNamed, role, field, start, end }: Syntax): void {
    if (role === "literal") {
      // Which quotation marks a string has is only layout.
      const quote = type === "string" ? 1 : 0;
      this.#tokens.add("literal", hashText(this.#text, start + quote, end - quote), true);
    } else if (isNamed && type.endsWith("identifier")) {
      const isMember = type === "identifier" ? this.#path.at(-1)?.type === "scoped_identifier" : TERM_TYPES.test(type);
      // A function that calls itself is renamed in both places.
      const isOwn = field === "function" && this.#text.slice(start, end) === this.#unit?.name;
      const isTerm = isMember || (TERM_FIELDS.has(field ?? "") && !isOwn);
      this.#tokens.add("name", hashText(this.#text, start, end), isTerm);
      const isLabel = field === "name" && LABEL.test(this.#path.at(-1)?.type ?? "");
      const isPart = isMember && !/^(?:type|package)_/.test(type) && field !== "path";
      if (
        isPart ||
        field === "attribute" ||
        type.startsWith("shorthand") ||
        (isLabel && this.#language.family === "python")
      )
        this.#tokens.member();
      else if (isOwn || (!isLabel && this.#binds(field, start))) this.#tokens.bind();
    } else if (!LAYOUT.has(type)) this.#tokens.add("syntax", hashText(type), false);
    if (type === "this" && this.#unit) this.#unit.isMember = true;
  }

  /** A name with a capital, even in a pattern, is a type or a constant. */
  #binds(field: string | undefined, start: number): boolean {
    const parent = this.#path.at(-1);
    if (isValue(field, parent) || /[A-Z]/.test(this.#text[start] ?? "")) return false;
    if (field === "name" || field === "pattern") return true;
    const { type = "" } = parent ?? {};
    if (type === "expression_list") return parent?.field === "left" && this.#path.at(-2)?.role === "binding";
    return BINDING.test(type) || (field === "left" && /^(?:for_|assignment$)/.test(type));
  }

  #block(node: Syntax, nesting: number): void {
    const statements: [node: Syntax, from: number, to: number, workBefore: number, workAfter: number][] = [];
    for (const [index, child] of node.children.entries()) {
      const isDocstring = index === 0 && child.children.length === 1 && child.children[0]?.type === "string";
      const [from, work] = [this.#tokens.length, this.#work];
      if (!isDocstring) this.#visit(child, nesting);
      if (child.isNamed && this.#tokens.length > from)
        statements.push([child, from, this.#tokens.length, work, this.#work]);
    }
    this.#tokens.add("syntax", 3, false);
    if (!this.#unit || this.#unit.isTest) return;
    let last = 0;
    for (const [first, from, , before] of statements) {
      while ((statements[last]?.[2] ?? Infinity) - from < MIN_STRETCH_TOKENS) last++;
      const [final, , to, , after = 0] = statements[last] ?? [];
      if (!final || !to) return;
      if (after - before < MIN_STRETCH_WORK) continue;
      this.#facts.stretches.push(this.#tokens.exact(from, to), this.#line(first), this.#locate(final.end).line);
    }
  }

  #function(node: Syntax, nesting: number): void {
    // Go puts each side of `name := func` in a list.
    const parent = this.#path.findLast(({ type }) => type !== "expression_list") as Syntax;
    const owner = childAt(node, "name") ? node : NAMING.test(parent.type) ? parent : undefined;
    const name = this.#source(owner && childAt(owner, ...NAME_FIELDS))
      .replace(/^.*\.|["'[\]]/gs, "")
      .trim()
      .slice(0, 100);
    const outer = this.#unit;
    const unit = name || !outer ? this.#newUnit(node, name, owner ?? node) : undefined;
    const from = this.#tokens.length;
    const stretches = this.#facts.stretches.length;
    const parameters = childAt(node, "parameters", "parameter");
    this.#unit = unit ?? outer;
    const names = [childAt(node, "receiver"), parameters].flatMap((list) => namesIn(list)).map(this.#source);
    this.#globals.enter(names);
    this.#path.push(node);
    for (const part of [parameters, childAt(node, "body")]) if (part) this.#visit(part, unit ? 0 : nesting + 1);
    this.#path.pop();
    this.#globals.leave();
    this.#unit = outer;
    if (!unit) return;
    unit.print = this.#tokens.print(from, this.#tokens.length, names);
    if (this.#recursive.has(unit)) unit.cognitive++;
    if (name && !this.#isInside(node)) this.#meanings.define(name, unit.print.text);
    if (outer) outer.lines -= unit.endLine - unit.line;
    if (unit.print.tokens < MIN_EXCUSED_TOKENS || !isExcused(this.#head(node), this.#source(node))) return;
    unit.isExcused = true;
    this.#facts.stretches.length = stretches;
  }

  #head({ start, end }: Syntax): string {
    const above = this.#text.slice(Math.max(0, start - 1500), start).split("\n");
    const comment = above.slice(above.findLastIndex((line, at) => at < above.length - 1 && !COMMENT.test(line)) + 1);
    return comment.join("\n") + this.#text.slice(start, Math.min(end, start + 400));
  }

  #newUnit(node: Syntax, name: string, owner: Syntax): Unit {
    const [line, endLine] = [this.#line(node), this.#locate(node.end).line];
    const typeText = (type: Syntax | undefined): string => this.#source(type).replace(/^:|\s/g, "").slice(0, 80);
    const list = childAt(node, "parameters", "parameter");
    const parameters = (list?.field === "parameter" ? [list] : (list?.children ?? []))
      .filter(
        (each) =>
          each.isNamed &&
          each.role !== "ignored" &&
          !/^(?:&(?:mut )?)?(?:self|cls|this)\b|^[*/]$/.test(this.#source(each)),
      )
      .flatMap((each) => {
        // Go writes `a, b int` as one declaration.
        const count = each.children.filter(({ field }) => field === "name").length || 1;
        return Array<string>(count).fill(typeText(childAt(each, "type")));
      });
    const isExported = this.#isExported(name, owner);
    const holder = this.#path.at(-1) as Syntax;
    const isMember =
      this.#isInside(owner) ||
      /^\(\s*(?:&|mut |self\b|cls\b|this\b)/.test(this.#source(list).slice(0, 200)) ||
      (/^(?:pair|assignment)/.test(holder.type) && !this.#isExported(name, holder));
    const unit: Unit = {
      name: name || "(anonymous)",
      line,
      endLine,
      lines: endLine - line + 1,
      isExported,
      isMember: isMember || undefined,
      isTest:
        node.start > this.#testsFrom ||
        /#\[(?:\w+::)?test\]\s*$/.test(this.#text.slice(Math.max(0, node.start - 30), node.start)),
      isSignature: node.type === "function_signature" || undefined,
      parameters,
      returns: typeText(childAt(node, "return_type", "result")),
      cognitive: 0,
      cyclomatic: 1,
      tangle: 0,
      calls: [],
      print: { tokens: 0, shape: 0, runs: "", terms: "", text: 0, free: "" },
    };
    this.#facts.units.push(unit);
    return unit;
  }

  #isInside(node: Syntax): boolean {
    return (
      this.#unit !== undefined || node.type.startsWith("method_") || this.#path.some(({ type }) => HOLDER.test(type))
    );
  }

  #isExported(name: string, node: Syntax): boolean {
    if (!name || this.#isInside(node)) return false;
    const start = this.#text.slice(node.start, node.start + 20);
    return this.#path.slice(-3).some(({ role }) => role === "export") || this.#language.isPublic(name, start);
  }

  #note(node: Syntax): void {
    const { role } = node;
    if (role === "call" || role === "if" || role === "branch") this.#work++;
    if (role === "call") this.#call(node);
    else if (role === "import") this.#import(node, this.#source(node));
    else if (role === "export") this.#export(node);
    else if (role === "declaration" || role === "binding") this.#declare(node);
    else if (role === "global") this.#globals.claim(namesIn(node).map(this.#source), this.#line(node));
    else if (role === "assignment" && this.#unit) {
      const target = childAt(node, "left", "argument") ?? (node.children[0] as Syntax);
      const targets = target.type.endsWith("_list") ? target.children : [target];
      for (const each of targets)
        if (each.type === "identifier") this.#globals.write(this.#source(each), this.#unit.name);
    } else if (role === "assignment") this.#exportByAssignment(node);
  }

  /** CommonJS assigns a name, a named function or an object of names. */
  #exportByAssignment(node: Syntax): void {
    const value = childAt(node, "right");
    if (!value || !/^(?:module\.)?exports\b/.test(this.#source(childAt(node, "left")))) return;
    for (const each of value.type === "object" ? value.children : [value]) {
      const name = childAt(each, "value") ?? childAt(each, "name") ?? each;
      if (/^(?:shorthand_property_)?identifier$/.test(name.type)) this.#exported.add(this.#source(name));
    }
  }

  #call(node: Syntax): void {
    const callee = childAt(node, "function", "constructor", "macro");
    if (!callee) return;
    const tail = this.#text.slice(Math.max(callee.start, callee.end - 60), callee.end);
    if (tail === "require" || tail === "import")
      this.#import(node, this.#source(node).match(/^\w+\(\s*["'][^"']+["']\s*\)/)?.[0] ?? "");
    const unit = this.#unit;
    const name = tail.slice(Math.max(tail.lastIndexOf("."), tail.lastIndexOf(":")) + 1);
    if (!unit || !/^[\w$]+$/.test(name)) return;
    const isMethod = this.#path.findLast(({ role }) => role === "function")?.type.startsWith("method");
    if (name === unit.name && ((tail === name && !isMethod) || /^(?:this|self|Self)\W+\w+$/.test(tail)))
      this.#recursive.add(unit);
    else if (unit.calls.length < MAX_CALLS && !unit.calls.includes(name)) unit.calls.push(name);
  }

  #import(node: Syntax, source: string): void {
    const names = node.role === "call" ? [] : namesIn(node).map(this.#source);
    const origin = this.#language.origin.exec(source)?.[1] ?? "";
    for (const name of names) this.#meanings.import(name, origin);
    for (const [, module = ""] of source.matchAll(this.#language.modules)) {
      this.#facts.imports.push({
        module,
        names: names.filter((name) => !module.split(".").includes(name)),
        line: this.#line(node),
      });
    }
  }

  #export(node: Syntax): void {
    const source = childAt(node, "source");
    if (source) this.#import(node, this.#source(source));
    else if (!childAt(node, "declaration")) for (const name of namesIn(node, 3)) this.#exported.add(this.#source(name));
  }

  #declare(node: Syntax): void {
    const names = node.children
      .filter(({ field }) => NAME_FIELDS.includes(field ?? ""))
      .flatMap((each) => (each.type === "type_identifier" ? [each] : namesIn(each)));
    const statement = node.type === "static_item" ? node : (this.#path.at(-1) as Syntax);
    const isVariable =
      node.role === "binding" && this.#language.variable?.test(this.#text.slice(statement.start, statement.start + 30));
    for (const name of names.map(this.#source)) {
      this.#globals.declare(name, isVariable ? this.#line(node) : undefined);
      const value = childAt(node, "value");
      if (value?.role === "function" || this.#isInside(node)) continue;
      if (this.#isExported(name, node)) this.#facts.exports.push({ name, line: this.#line(node) });
      else if (!this.#source(value).startsWith("require(")) this.#private.push({ name, line: this.#line(node) });
    }
  }
}

function namesIn(node: Syntax | undefined, depth = 6): Syntax[] {
  if (!node || depth < 0 || node.role === "function") return [];
  if (node.type === "identifier" || node.type === "shorthand_property_identifier_pattern") return [node];
  return node.children.flatMap((child) => (isValue(child.field, node) ? [] : namesIn(child, depth - 1)));
}
