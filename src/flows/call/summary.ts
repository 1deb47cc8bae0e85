import type { Call } from "../../base/effects/index.ts";

/** A call in words: a shell's command, a file tool's path, or any other tool's arguments. */
export function summarise({ input }: Pick<Call, "input">): string {
  const subject = input.command ?? input.path;
  return typeof subject === "string" ? subject : JSON.stringify(input);
}
