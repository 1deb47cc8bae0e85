import { locator } from "../finding.ts";
import { depthOf, isNested, score } from "./complexity.ts";
import { admitsCopy, excuseOf } from "./excuses.ts";
import type { Facts, Unit } from "./facts.ts";
import type { Language } from "./languages.ts";
import { isDerived } from "./origins.ts";
import { Outline } from "./outline.ts";
import { parserFor, type Syntax } from "./parser.ts";
import { hashText, Tokens } from "./prints.ts";
import { childAt, isInside, isTerm, NAME_FIELDS, namesIn, useOf } from "./syntax.ts";

const MIN_STRETCH_TOKENS = 70;
/** A stretch with fewer calls and conditions only fills in fields. */
const MIN_STRETCH_WORK = 2;
/** A shorter function needs no excuse, and most are short. */
const MIN_EXCUSED_TOKENS = 30;
const MAX_CALLS = 12;
/** How many nodes can be above a top-level declaration, as in an exported `const`. */
const TOP_DEPTH = 3;
const LAYOUT = new Set([";", ",", "\n", "{", "}"]);
const NAMING =
  /^(?:variable_declarator|var_spec|pair|assignment(?:_expression)?|(?:public_)?field_definition|(?:let|short_var)_declaration)$/;
/** A line of a comment, a decorator or an attribute. */
const COMMENT = /^\s*(?:\/[/*]|[*#@])/;
const RUST_TESTS = /^#\[cfg\((?:all\()?test\b.*\n(?:#\[.*\n){0,3}(?:pub\S* )?mod \w+ \{/m;

/** Throws a RangeError for a text that is too deep or too slow to parse. */
export async function factsOf(language: Language, text: string): Promise<Facts> {
  const { root, isPartial } = (await parserFor(language))(text);
  return { ...new Walk(language, text).through(root, isPartial), isDerived: isDerived(language, text) || undefined };
}

/** One pass over a file's tree, for every language. What differs between them is in languages.ts. */
class Walk {
  readonly #text: string;
  readonly #locate: ReturnType<typeof locator>;
  readonly #tokens = new Tokens();
  readonly #outline: Outline;
  readonly #path: Syntax[] = [];
  readonly #units: Unit[] = [];
  readonly #stretches: number[] = [];
  /** The hashes of the names that each function takes from outside. */
  readonly #free = new Map<Unit, Set<number>>();
  readonly #recursive = new Set<Unit>();
  readonly #testsFrom: number;
  #unit: Unit | undefined;
  /** Where that function starts in the path. */
  #unitAt = 0;
  #isCopying: true | undefined;
  /** How many calls and conditions have been seen. */
  #work = 0;

  constructor(language: Language, text: string) {
    this.#text = text;
    this.#locate = locator(text);
    this.#outline = new Outline(language, text, this.#path, this.#line);
    this.#testsFrom = text.match(RUST_TESTS)?.index ?? Infinity;
  }

  through(root: Syntax, isPartial: boolean): Facts {
    this.#visit(root, 0);
    for (const [unit, free] of this.#free) {
      unit.isExported ||= this.#outline.isExportedLater(unit.name);
      unit.uses = this.#outline.namesOf(free);
    }
    const outline = this.#outline.facts();
    const isScript = this.#text.startsWith("#!") && !outline.imports.some((module) => module.startsWith("."));
    return {
      ...outline,
      lines: this.#locate(this.#text.trimEnd().length).line,
      isPartial,
      isCopying: this.#isCopying,
      isScript: isScript || undefined,
      units: this.#units,
      stretches: this.#stretches,
    };
  }

  #source = (node: Syntax | undefined): string => (node ? this.#text.slice(node.start, node.end) : "");

  #line = (node: Syntax): number => this.#locate(node.start).line;

  #visit(node: Syntax, nesting: number): void {
    const from = this.#tokens.length;
    if (node.role === "function") this.#function(node, nesting);
    if (node.type.endsWith("comment") && admitsCopy(this.#source(node))) this.#isCopying = true;
    if (node.role === "function" || node.role === "ignored") return;
    const nests = this.#unit !== undefined && score(this.#unit, node, this.#path, nesting, this.#text);
    if (nests) this.#descend(this.#unit as Unit, node, nesting);
    if (node.role) this.#note(node);
    if (node.children.length === 0) this.#token(node);
    this.#path.push(node);
    if (node.role === "block") this.#block(node, nesting);
    else for (const child of node.children) this.#visit(child, nests && isNested(child) ? nesting + 1 : nesting);
    this.#path.pop();
    if (!this.#unit && this.#path.length <= TOP_DEPTH) this.#outline.statement(node, () => this.#tokens.wording(from));
  }

  #descend(unit: Unit, node: Syntax, nesting: number): void {
    if (nesting < unit.deepest.depth) return;
    const depth = depthOf([...this.#path.slice(this.#unitAt), node], this.#text);
    if (depth > unit.deepest.depth) unit.deepest = { depth, down: this.#line(node) - unit.line };
  }

  #note(node: Syntax): void {
    const { role } = node;
    if (role === "call" || role === "if" || role === "branch") this.#work++;
    if (role === "call" && this.#unit) this.#call(node, this.#unit);
    this.#outline.note(node, this.#unit?.name);
  }

  #token(node: Syntax): void {
    const { type, isNamed, role, field, start, end } = node;
    if (role === "literal") {
      // Which quotation marks a string has is only layout.
      const quote = type === "string" ? 1 : 0;
      this.#tokens.add("literal", hashText(this.#text, start + quote, end - quote), true);
    } else if (isNamed && type.includes("identifier")) {
      // A function that calls itself is renamed in both places.
      const isOwn = field === "function" && this.#source(node) === this.#unit?.name;
      const use = isOwn ? "binding" : useOf(node, this.#path, this.#text.charAt(start));
      this.#tokens.add(use, hashText(this.#text, start, end), !isOwn && isTerm(node, this.#path.at(-1) as Syntax));
    } else if (!LAYOUT.has(type)) this.#tokens.add("syntax", hashText(type), false);
    if (type === "this" && this.#unit) this.#unit.isMember = true;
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
      this.#stretches.push(this.#tokens.exact(from, to), this.#line(first), this.#locate(final.end).line);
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
    const stretches = this.#stretches.length;
    const parameters = childAt(node, "parameters", "parameter");
    const outerAt = this.#unitAt;
    this.#unit = unit ?? outer;
    if (unit) this.#unitAt = this.#path.length;
    const names = [childAt(node, "receiver"), parameters].flatMap((list) => namesIn(list)).map(this.#source);
    this.#outline.globals.enter(names);
    this.#path.push(node);
    for (const part of [parameters, childAt(node, "body")]) if (part) this.#visit(part, unit ? 0 : nesting + 1);
    this.#path.pop();
    this.#outline.globals.leave();
    [this.#unit, this.#unitAt] = [outer, outerAt];
    if (!unit) return;
    const wording = this.#tokens.wording(from, names);
    unit.print = { ...this.#tokens.print(from, names), text: wording.text };
    this.#free.set(unit, wording.free);
    if (this.#recursive.has(unit)) unit.cognitive++;
    if (name && !isInside(node, this.#path)) this.#outline.define(name, wording);
    if (outer) outer.lines -= unit.endLine - unit.line;
    if (unit.print.tokens >= MIN_EXCUSED_TOKENS) unit.excuse = excuseOf(this.#head(node), this.#source(node));
    if (unit.excuse) this.#stretches.length = stretches;
  }

  #head({ start, end }: Syntax): string {
    const above = this.#text.slice(Math.max(0, start - 1500), start).split("\n");
    const comment = above.slice(above.findLastIndex((line, at) => at < above.length - 1 && !COMMENT.test(line)) + 1);
    return comment.join("\n") + this.#text.slice(start, Math.min(end, start + 400));
  }

  #newUnit(node: Syntax, name: string, owner: Syntax): Unit {
    const [line, endLine] = [this.#line(node), this.#locate(node.end).line];
    const typeText = (type: Syntax | undefined): string =>
      this.#source(type)
        .replace(/^:|\s(?!\w)|(?<![\w\s])\s+/g, "")
        .trim()
        .slice(0, 80);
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
    const isExported = this.#outline.isExported(name, owner);
    const holder = this.#path.at(-1) as Syntax;
    const isMember =
      isInside(owner, this.#path) ||
      /^\(\s*(?:&|mut |self\b|cls\b|this\b)/.test(this.#source(list).slice(0, 200)) ||
      (/^(?:pair|assignment)/.test(holder.type) && !this.#outline.isExported(name, holder));
    const unit: Unit = {
      name: name || "(anonymous)",
      line,
      endLine,
      lines: endLine - line + 1,
      isExported,
      isMember: isMember || undefined,
      isTest:
        node.start > this.#testsFrom ||
        parameters.some((type) => /^\*?testing\.(?:T|B|TB)$/.test(type)) ||
        /#\[(?:\w+::)?test\]\s*$/.test(this.#text.slice(Math.max(0, node.start - 30), node.start)),
      isSignature: node.type === "function_signature" || this.#source(childAt(node, "body")) === "..." || undefined,
      parameters,
      returns: typeText(childAt(node, "return_type", "result")),
      cognitive: 0,
      cyclomatic: 1,
      tangle: 0,
      deepest: { depth: 0, down: 0 },
      calls: [],
      uses: [],
      print: { tokens: 0, shape: 0, runs: "", terms: "", text: 0 },
    };
    this.#units.push(unit);
    return unit;
  }

  #call(node: Syntax, unit: Unit): void {
    const callee = childAt(node, "function", "constructor", "macro");
    if (!callee) return;
    const tail = this.#text.slice(Math.max(callee.start, callee.end - 60), callee.end);
    const name = tail.slice(Math.max(tail.lastIndexOf("."), tail.lastIndexOf(":")) + 1);
    if (!/^[\w$]+$/.test(name)) return;
    const isMethod = this.#path.findLast(({ role }) => role === "function")?.type.startsWith("method");
    if (name === unit.name && ((tail === name && !isMethod) || /^(?:this|self|Self)\W+\w+$/.test(tail)))
      this.#recursive.add(unit);
    else if (unit.calls.length < MAX_CALLS && !unit.calls.includes(name)) unit.calls.push(name);
  }
}
