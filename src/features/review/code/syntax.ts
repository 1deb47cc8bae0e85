import type { Syntax } from "./parser.ts";

export const NAME_FIELDS = ["name", "key", "left", "property", "pattern"];
const VALUE_FIELDS = new Set(["value", "right", "body", "type"]);
const HOLDER = /^(?:class_definition|class_body|impl_item|trait_item)$/;
const BINDING = /pattern|parameter|arrow_function|catch_clause/;
const LABELLED = /^(?:keyword_argument|jsx_\w+_element)$/;
const TERM_FIELDS = new Set(["function", "constructor", "macro", "attribute"]);
const TERM_TYPES = /^(?:property|private_property|field|type|package)_identifier$/;

export function childAt(node: Syntax | undefined, ...fields: string[]): Syntax | undefined {
  return node?.children.find(({ field }) => field !== undefined && fields.includes(field));
}

/** What a name is given, as against the name. In `{ key: name }`, the name is where the value would be. */
function isValue({ field }: Syntax, parent: Syntax): boolean {
  return VALUE_FIELDS.has(field ?? "") && parent.type !== "pair_pattern" && parent.role !== "export";
}

export function namesIn(node: Syntax | undefined, depth = 6): Syntax[] {
  if (!node || depth < 0 || node.role === "function") return [];
  if (node.type === "identifier" || node.type === "shorthand_property_identifier_pattern") return [node];
  return node.children.flatMap((child) => (isValue(child, node) ? [] : namesIn(child, depth - 1)));
}

/** Whether a node is part of a function or a type. `path` is the nodes above it. */
export function isInside(node: Syntax, path: Syntax[]): boolean {
  return node.type.startsWith("method_") || path.some(({ type, role }) => role === "function" || HOLDER.test(type));
}

/** A member, a callee or a type: what a function uses, as against its variables. */
export function isTerm({ type, field }: Syntax, parent: Syntax): boolean {
  const isMember = type === "identifier" ? parent.type === "scoped_identifier" : TERM_TYPES.test(type);
  return isMember || TERM_FIELDS.has(field ?? "");
}

/** Whether a name declares a variable, refers to something in scope, or names a part of something else. */
export function useOf(node: Syntax, path: Syntax[], initial: string): "binding" | "reference" | "part" {
  const [{ type, field }, parent] = [node, path.at(-1) as Syntax];
  if (field === "name" && LABELLED.test(parent.type)) return parent.type === "keyword_argument" ? "part" : "reference";
  if (/property|^field/.test(type) || field === "attribute") return "part";
  if (parent.type === "scoped_identifier") return field === "path" ? "reference" : "part";
  // A name with a capital, even in a pattern, is a type or a constant.
  if (isValue(node, parent) || (initial >= "A" && initial <= "Z")) return "reference";
  const isBound =
    parent.type === "expression_list"
      ? parent.field === "left" && path.at(-2)?.role === "binding"
      : BINDING.test(parent.type) || (field === "left" && /^(?:for_|assignment$)/.test(parent.type));
  return isBound || field === "name" || field === "pattern" ? "binding" : "reference";
}
