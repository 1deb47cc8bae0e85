import { InvalidArgumentError, Option } from "commander";
import * as v from "valibot";
import * as fields from "../../base/config/fields/index.ts";

/** An option that can be given more than once. */
export function repeatable(flags: string, description: string): Option {
  return new Option(flags, `${description}; repeatable`).argParser((value, earlier: string[] = []) => [
    ...earlier,
    value,
  ]);
}

/** Flags take the same values as the config's keys. */
function parser(
  schema: v.GenericSchema<unknown, number>,
  convert: (text: string) => unknown,
  expected: string,
): (text: string) => number {
  return (text) => {
    const result = v.safeParse(schema, convert(text.trim()));
    if (!result.success) throw new InvalidArgumentError(`Expected ${expected}.`);
    return result.output;
  };
}

const number = (text: string): number => (text === "" ? Number.NaN : Number(text));

export const duration = parser(fields.duration, String, "a duration such as 90s, 20m or 1h30m, of at most 168h");
export const dollars = parser(
  fields.dollars,
  (text) => number(text.replace(/^\$/, "")),
  "US dollars above 0, such as 2.50",
);
export const count = parser(fields.turns, number, "a whole number above 0");
export const repairs = parser(fields.repairs, number, "a whole number from 0 to 20");
