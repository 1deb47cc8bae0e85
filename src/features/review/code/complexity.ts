import type { Unit } from "./facts.ts";
import type { Syntax } from "./parser.ts";
import { childAt } from "./syntax.ts";

const LOGICAL = new Set(["&&", "||", "and", "or"]);
const ERROR_CHECK = /^if (?:.*; )?(?:err [!=]= nil|!ok) \{/;
const EXIT = /^\{?\s*(?:return|throw|raise|continue|break)\b/;
/** Down to here, a guard or a conditional value leaves the reader nothing more to keep in mind. */
const MAX_LIGHT_DEPTH = 2;
const CONDITIONAL_VALUE = /^(?:ternary|conditional)_expression$/;
const HEAD = new Set(["condition", "initializer", "value", "subject", "left", "right"]);

function operatorOf(node: Syntax | undefined): string | undefined {
  return node?.role === "logical" ? node.children.find(({ type }) => LOGICAL.has(type))?.type : undefined;
}

/** The operators of a whole condition, in the order in which they are read. */
function operatorsOf(node: Syntax, found: string[] = []): string[] {
  for (const child of node.children) {
    if (LOGICAL.has(child.type)) found.push(child.type);
    else if (operatorOf(child) || child.type === "parenthesized_expression") operatorsOf(child, found);
  }
  return found;
}

function isElseIf(node: Syntax, parent: Syntax | undefined): boolean {
  return node.role === "if" && (node.field === "alternative" || parent?.type === "else_clause");
}

const isControl = (node: Syntax, index: number, path: Syntax[]): boolean =>
  (node.role === "if" || node.role === "branch") && !isElseIf(node, path[index - 1]);

const isErrorCheck = ({ start }: Syntax, text: string): boolean => ERROR_CHECK.test(text.slice(start, start + 200));

/** An `if` that only leaves. */
function isGuard(node: Syntax, text: string): boolean {
  const body = childAt(node, "consequence");
  return body !== undefined && !childAt(node, "alternative") && EXIT.test(text.slice(body.start, body.start + 200));
}

function tangleOf(node: Syntax, depth: number, text: string): number {
  if (depth === 0 || isErrorCheck(node, text)) return 0;
  const isLight = CONDITIONAL_VALUE.test(node.type) || isGuard(node, text);
  return isLight && depth <= MAX_LIGHT_DEPTH ? 0 : depth;
}

/**
 * Adds one node to a function's scores, and says whether it nests what it holds. `path` is the nodes above it.
 * Cognitive complexity follows G. Ann Campbell's definition, and cyclomatic complexity McCabe's.
 */
export function score(unit: Unit, node: Syntax, path: Syntax[], nesting: number, text: string): boolean {
  const parent = path.at(-1);
  switch (node.role) {
    case "if":
    case "branch":
      unit.cyclomatic++;
      // Its `else` has been counted.
      if (isElseIf(node, parent)) return false;
      unit.cognitive += 1 + nesting;
      unit.tangle += tangleOf(node, Math.min(nesting, path.filter(isControl).length), text);
      return true;
    case "switch":
      unit.cognitive += 1 + nesting;
      return true;
    case "case":
      if (!/^(?:case\s+)?_\s*(?::|=>)/.test(text.slice(node.start, node.start + 12))) unit.cyclomatic++;
      return false;
    case "clause":
      unit.cyclomatic++;
      unit.cognitive++;
      return false;
    case "jump":
      if (node.children.some(({ type }) => /^(?:statement_identifier|label_name|label)$/.test(type))) unit.cognitive++;
      return false;
    case "logical":
      if (!operatorOf(node)) return false;
      unit.cyclomatic++;
      if (operatorOf(path.findLast(({ type }) => type !== "parenthesized_expression"))) return false;
      unit.cognitive += operatorsOf(node).filter((operator, index, all) => operator !== all[index - 1]).length;
      return false;
    default:
      if (node.type === "else" && parent?.role !== "branch") unit.cognitive++;
      return false;
  }
}

/** How many conditions and loops are on a path inside one function. Conditional values and Go's error checks add none. */
export function depthOf(path: Syntax[], text: string): number {
  return path.filter(
    (node, at) =>
      (node.role === "switch" || isControl(node, at, path)) &&
      !CONDITIONAL_VALUE.test(node.type) &&
      !isErrorCheck(node, text),
  ).length;
}

/** A condition is read at the depth of its own statement. */
export function isNested(child: Syntax): boolean {
  return child.field === undefined || !HEAD.has(child.field);
}
