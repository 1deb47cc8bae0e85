import type { ParameterExpansionPart, Word } from "unbash";
import { matcher } from "../glob.ts";
import { isKnown, UNKNOWN } from "../text.ts";
import { lookUp, type State } from "./state.ts";

const MAX_TRIMMED_LENGTH = 1000;

/** The values of `${…}`. `textOf` expands a word inside it. */
export function expandParameter(part: ParameterExpansionPart, state: State, textOf: (word: Word) => string): string[] {
  const { parameter, prefix, operation } = part;
  const index = part.index && textOf(part.index);
  let values = lookUp(state, parameter);
  if (values && !["@", "*"].includes(index ?? parameter)) {
    values = [/^\d+$/.test(index ?? "0") ? (values[Number(index ?? 0)] ?? UNKNOWN) : UNKNOWN];
  }
  // Every word inside is expanded, even where its value is not needed, as it may hold a command.
  const inner = Object.values(operation ?? {}).filter((value): value is Word => value?.type === "Word");
  const [operand = "", replacement = ""] = inner.map(textOf);
  if (prefix) return [UNKNOWN];
  if (operation?.type === "Default") return withDefault(values, operation.operator, operand);
  if (!values || !operation) return values ?? [UNKNOWN];
  return values.map((value) => {
    if (!isKnown(value + operand) || value.length > MAX_TRIMMED_LENGTH) return UNKNOWN;
    if (operation.type === "Remove") return trim(value, operation.operator, matcher(operand));
    if (operation.type !== "Replace" || /[*?[]/.test(operand)) return UNKNOWN;
    if (operation.operator === "/") return value.replace(operand, () => replacement);
    return operation.operator === "//" ? value.split(operand).join(replacement) : UNKNOWN;
  });
}

function withDefault(values: string[] | undefined, operator: string, operand: string): string[] {
  const isSet = values !== undefined && !(operator.startsWith(":") && values.join("") === "");
  if (operator.endsWith("?")) return values ?? [UNKNOWN];
  if (operator.endsWith("+")) return [isSet ? operand : ""];
  return values && isSet ? values : [operand];
}

function trim(value: string, operator: string, matches: (text: string) => boolean): string {
  const lengths = Array.from({ length: value.length + 1 }, (_, length) => length);
  if (operator.length === 2) lengths.reverse();
  if (operator.startsWith("#")) return value.slice(lengths.find((length) => matches(value.slice(0, length))) ?? 0);
  return value.slice(0, value.length - (lengths.find((length) => matches(value.slice(value.length - length))) ?? 0));
}
