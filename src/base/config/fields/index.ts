import * as v from "valibot";
import { parseDuration } from "../../text/index.ts";

/** Timers overflow after about 24 days. */
const MAX_DURATION_MS = 7 * 24 * 3_600_000;

/** An object that takes no other keys, and names its own when it meets one. */
export function section<Entries extends v.ObjectEntries>(entries: Entries): v.StrictObjectSchema<Entries, string> {
  const keys = Object.keys(entries).filter((key) => key !== "$schema");
  return v.strictObject(entries, `Expected one of: ${keys.join(", ")}.`);
}

export function described<Schema extends v.GenericSchema>(description: string, schema: Schema): Schema {
  return v.pipe(schema, v.description(description)) as unknown as Schema;
}

export const text = v.pipe(v.string(), v.regex(/\S/, "some text"));

/** One text or a list of them, read as a list. */
export const texts = v.pipe(
  v.union([text, v.array(text)], "text or a list of texts"),
  v.transform((value) => [value].flat()),
);

export const duration = v.pipe(
  v.string('a duration such as "90s", "20m" or "1h30m"'),
  v.check((value) => {
    const ms = parseDuration(value) ?? 0;
    return ms > 0 && ms <= MAX_DURATION_MS;
  }, 'a duration such as "90s", "20m" or "1h30m", of at most 168h'),
  v.transform((value) => Math.ceil(parseDuration(value) ?? 0)),
);

export const turns = v.pipe(v.number(), v.integer("a whole number"), v.minValue(1));
export const repairs = v.pipe(v.number(), v.integer("a whole number"), v.minValue(0), v.maxValue(20));
export const dollars = v.pipe(v.number(), v.finite("a number"), v.gtValue(0));
export const hostKey = v.pipe(v.string(), v.regex(/^[\w-]{43}$/, "a key as `belay key` prints it"));
