import { childAt } from "../code/index.ts";
import { argumentsOf, partsOf, type Syntax, type Tree } from "./tree.ts";

/** What the model or a request supplies, wherever it is read. */
const SUPPLIED =
  /(?:\btool_?[iI]nput|\bparams\??\.arguments|^req(?:uest)?\.(?:body|query|params|args|form|json)|^sys\.stdin|\.env\.\w*(?:INPUT|PROMPT)\w*)$/;
const COMMAND_LINE = /^(?:process|sys)\.argv$|\.parse_args$/;
const REGISTERS = /(?:\.tool|[a-z]Tool|\.call_tool|setRequestHandler|registerCommand)$/;
/** Where the callers are in another file, only a name can say that a value is somebody's free text. */
const FREE_TEXT =
  /^(?:user_?(?:input|text|query|arg|data)\w*|input|query|topic|prompt|message|text|title|(?:search_?)?term|keyword|host(?:name)?|file_?name)$/i;
const ARGUMENTS = /^(?:params|args|input)$/;
/** These give back what they were given, with any shell syntax in it. */
const KEEPS =
  /(?:^|\.)(?:trim|strip|toString|String|str|slice|substring|split|join|resolve|format|concat|toLowerCase|lower|stringify|loads?|read|replace(?:All)?)$/;
const PASSES =
  /^(?:(?:parenthesized|await|as|non_null)_expression|await|template_substitution|interpolation|boolean_operator|concatenated_string|array|tuple|spread_element|keyword_argument)$/;
const NAME = /^(?:identifier|shorthand_property_identifier(?:_pattern)?)$/;
const MAX_STEPS = 300;
const MAX_FRAGMENT_LENGTH = 1000;

interface Binding {
  scope: Syntax;
  /** The member that a pattern such as `{ path }` takes. */
  key: string | undefined;
  value: Syntax | undefined;
  /** For a parameter, its place in the list. */
  position?: number;
}

/** What has been passed on the way back from a command. */
interface Trail {
  /** The value is one part of a longer command. */
  isSpliced: boolean;
  /** The member of the value that is used. */
  key?: string | undefined;
  /** Only a value that is spliced counts. */
  mustSplice: boolean;
  /** It has gone through a variable. */
  isIndirect: boolean;
  /** A value from another file may be taken for input by its name. */
  mayGuess: boolean;
  seen: Set<Syntax>;
  /** The texts that the input was found in, the nearest to its source first. */
  splices: Syntax[];
}

const counts = ({ isSpliced, mustSplice }: Trail): boolean => isSpliced || !mustSplice;

/** Follows values back through one file's variables and calls, to see whether they come from outside. */
export class InputTracer {
  readonly #tree: Tree;
  readonly #declared = new Map<string, Binding[]>();
  readonly #assigned: Map<string, Syntax[]>;
  readonly #calls: Map<string, Syntax[]>;
  readonly #isForAgents: boolean;
  readonly isFragment: boolean;

  constructor(tree: Tree, isForAgents: boolean) {
    this.#isForAgents = isForAgents;
    this.isFragment = tree.text.length < MAX_FRAGMENT_LENGTH;
    this.#tree = tree;
    const calls = tree.nodes.filter(({ role }) => role === "call");
    this.#calls = Map.groupBy(calls, (call) => tree.calleeOf(call).replace(/^(?:this|self)\./, ""));
    const assignments = tree.nodes.filter(({ type }) => /assignment(?:_expression)?$/.test(type));
    this.#assigned = Map.groupBy(assignments, (node) => tree.textOf(childAt(node, "left")));
    for (const node of tree.nodes) this.#declare(node);
  }

  /** Where the input that reaches a value is spliced in, or else where it comes in, if any does. */
  originOf(node: Syntax, mustSplice: boolean, mayGuess: boolean): Syntax | undefined {
    const trail: Trail = { isSpliced: false, mustSplice, mayGuess, isIndirect: false, seen: new Set(), splices: [] };
    // The search stops at the first input that it comes to.
    return this.#trace(node, trail) ? (trail.splices[0] ?? [...trail.seen].at(-1)) : undefined;
  }

  #isSource(text: string, trail: Trail): boolean {
    // A command line is the user's own, unless the script is the agent's or does little but pass it on.
    const isNear = this.#isForAgents || !trail.isIndirect || this.isFragment;
    return counts(trail) && (SUPPLIED.test(text) || (isNear && COMMAND_LINE.test(text)));
  }

  #declare(node: Syntax): void {
    const add = (pattern: Syntax | undefined, binding: Omit<Binding, "key">, isMember = false): void => {
      if (!pattern) return;
      if (NAME.test(pattern.type)) {
        const name = this.#tree.textOf(pattern);
        const others = this.#declared.get(name) ?? [];
        others.push({ ...binding, key: isMember ? name : undefined });
        this.#declared.set(name, others);
      } else if (!/member|attribute|subscript|^type$/.test(pattern.type)) {
        const named = childAt(pattern, "pattern", "left", "name");
        for (const part of named ? [named] : partsOf(pattern)) {
          add(part, binding, isMember || pattern.type === "object_pattern");
        }
      }
    };
    if (node.role === "function") {
      const list = childAt(node, "parameters");
      const parameters = list ? partsOf(list) : [childAt(node, "parameter")];
      for (const [position, each] of parameters.filter((each) => this.#tree.textOf(each) !== "self").entries()) {
        add(each, { scope: node, value: undefined, position });
      }
    } else if (
      /^(?:variable_declarator|assignment|for_in_statement|for_statement|import_\w*statement)$/.test(node.type)
    ) {
      const holders = this.#tree.holdersOf(node);
      const scope = holders.find(({ type, role }) => type === "statement_block" || role === "function");
      const names = node.role === "import" ? partsOf(node) : [childAt(node, "name", "left")];
      for (const name of names) add(name, { scope: scope ?? this.#tree.root, value: childAt(node, "value", "right") });
    }
  }

  #trace(node: Syntax | undefined, trail: Trail): boolean {
    if (!node || trail.seen.has(node) || trail.seen.size > MAX_STEPS) return false;
    trail.seen.add(node);
    const text = this.#tree.textOf(node);
    const any = (parts: (Syntax | undefined)[], change?: Partial<Trail>): boolean =>
      parts.some((part) => this.#trace(part, { ...trail, ...change }));
    const splices = (): boolean => any(partsOf(node), { isSpliced: true }) && trail.splices.push(node) > 0;
    if (NAME.test(node.type)) return this.#traceName(node, { ...trail, isIndirect: true });
    if (node.role === "call") return this.#traceCall(node, trail);
    if (PASSES.test(node.type)) return any(partsOf(node).filter(({ field }) => field !== "name"));
    switch (node.type) {
      case "string":
      case "template_string":
        return splices();
      case "binary_expression":
      case "binary_operator": {
        const operator = node.children.find(({ isNamed }) => !isNamed)?.type ?? "";
        return /^[+%]$/.test(operator) ? splices() : /^[|?]{2}$/.test(operator) && any(partsOf(node));
      }
      case "ternary_expression":
        return any(partsOf(node).slice(1));
      case "object": {
        const member = partsOf(node).find((part) => this.#tree.textOf(childAt(part, "key") ?? part) === trail.key);
        return any([childAt(member, "value") ?? member], { key: undefined });
      }
      case "member_expression":
      case "attribute":
      case "subscript_expression":
      case "subscript": {
        const key = /(\w+)\W*$/.exec(text.slice(-80))?.[1];
        if (/^process\.argv\[[01]\]|^sys\.argv\[0\]/.test(text) || this.#isChecked(key, node)) return false;
        return this.#isSource(text, trail) || any([childAt(node, "object", "value")], { key });
      }
      default:
        return false;
    }
  }

  #traceCall(call: Syntax, trail: Trail): boolean {
    const callee = this.#tree.calleeOf(call);
    const object = childAt(childAt(call, "function"), "object");
    const given = argumentsOf(call);
    const first = this.#tree.textOf(given[0]);
    if (this.#isSource(callee, trail) || (callee === "input" && counts(trail))) return true;
    if (callee.endsWith(".get")) {
      const key = first.slice(1, -1);
      return this.#isSource(key, trail) || this.#trace(object, { ...trail, key });
    }
    // To replace quotes, or all but a few characters, is to escape. Escaping for a regular expression is not.
    if (!KEEPS.test(callee) || (/replace/.test(callee) && /^\/.*(?:["']|\[\^)|^(?:"'"|'"')$/.test(first))) return false;
    const isSpliced = trail.isSpliced || callee.endsWith(".format");
    return [object, ...given].some((part) => this.#trace(part, { ...trail, isSpliced }));
  }

  #traceName(node: Syntax, trail: Trail): boolean {
    const name = this.#tree.textOf(node);
    const holders = this.#tree.holdersOf(node);
    const all = this.#declared.get(name) ?? [];
    const scope = holders.find((holder) => all.some((binding) => binding.scope === holder));
    if (this.#isChecked(name, node)) return false;
    if (this.#isSource(name, trail)) return true;
    if (!scope) return trail.key ? counts(trail) && ARGUMENTS.test(name) : this.#mayBeInput(name, trail);
    const isEarlier = ({ start }: Syntax): boolean => scope.start <= start && start < node.start;
    const bindings = all.filter((binding) => binding.scope === scope);
    return (
      bindings.some(({ key = trail.key, value, position }) =>
        position === undefined
          ? this.#trace(value, { ...trail, key })
          : this.#traceParameter(scope, position, name, { ...trail, key }),
      ) || (this.#assigned.get(name) ?? []).filter(isEarlier).some((each) => this.#trace(childAt(each, "right"), trail))
    );
  }

  #traceParameter(owner: Syntax, position: number, name: string, trail: Trail): boolean {
    const tree = this.#tree;
    const holders = tree.holdersOf(owner);
    const [holder] = holders;
    const title = tree.textOf(childAt(owner, "name") ?? childAt(holder, "name", "key", "left"));
    const head = tree.text.slice(holder?.start, owner.start);
    const isTool =
      (holder?.type === "decorated_definition" && /^@[\w.]*tool\b/m.test(head)) ||
      holders.slice(0, 4).some((each) => each.role === "call" && REGISTERS.test(tree.calleeOf(each)));
    if (isTool) return counts(trail) && !/^(?:ctx|context|extra)$/.test(name);
    const callers = this.#calls.get(title) ?? [];
    if (callers.some((call) => this.#trace(argumentsOf(call)[position], trail))) return true;
    if (callers.length > 0 && holder?.role !== "export") return false;
    if (trail.key && ARGUMENTS.test(name) && /^(?:execute|handle|run$|call$|$)|tool/i.test(title)) return counts(trail);
    return title !== "" && this.#mayBeInput(trail.key ?? name, trail);
  }

  /** For a value whose source is not in this file. A fragment of a script has nothing else that its values could be. */
  #mayBeInput(name: string, trail: Trail): boolean {
    if (!trail.isSpliced || !trail.mayGuess) return counts(trail) && /^user_?(?:input|code|c\w*d)$/i.test(name);
    return FREE_TEXT.test(name) || (this.isFragment && !/^(?:[A-Z_]|args$|cmd$|command$)/.test(name));
  }

  /** Whether the code before a use tests the value, or the file gives it a type that holds no shell syntax. */
  #isChecked(name: string | undefined, use: Syntax): boolean {
    if (!name || !/^\w+$/.test(name)) return false;
    const typed = String.raw`\b${name}["']?\??: ?(?:(?:z|Type|tool\.schema)\s*\.|\{\s*["']?type["']?: ?["'])?(?:number|int|integer|float|bool|boolean|enum|Literal|StringEnum)\b`;
    const tested = String.raw`(?:\.test|\.has|\.includes|\b(?:valid|assert|isValid|isSafe|fullmatch)\w*)\((?:[\w.]{1,40}\.)?${name}[,)]|\b${name}\.match\(|\bre\.\w*match\(.{1,80}\b${name}\)|\b${name} not in `;
    return new RegExp(`${typed}|${tested}`, "i").test(this.#tree.text.slice(Math.max(0, use.start - 3000), use.start));
  }
}
