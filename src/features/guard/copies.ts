import type { Step } from "../../base/effects/index.ts";
import type { Memory } from "./memory.ts";

const COPIERS = ["cp", "mv", "cat"];
/** What these print does not come from a pipe. */
const PRINTERS = ["echo", "printf", "true", ":"];

/**
 * Notes what each replaced file is made from. Putting a backup or a draft of a file back over it is an edit, as `sed -i`
 * is, so such a write is changed to one.
 */
export function traceCopies(steps: Step[], memory: Memory): void {
  let origins: Map<string, string[]> | undefined;
  /** The sources of the last redirect. It may be a group's, so the reads that follow count among them. */
  let open: string[] | undefined;
  for (const [index, step] of steps.entries()) {
    for (const [at, effect] of step.effects.entries()) {
      if (open && effect.kind === "read" && effect.how !== "name") open.push(effect.path);
      if (effect.kind !== "write" || effect.how !== "replace") continue;
      const { program, sources } = writerOf(steps, index, at);
      const isOrigin = (copy: string): boolean =>
        origins?.get(copy)?.includes(effect.path) ?? memory.isCopyOf(copy, effect.path);
      if (COPIERS.includes(program) && sources.some(isOrigin)) effect.how = "edit";
      else if (sources.length > 0) effect.from = [...sources];
      origins ??= new Map();
      origins.set(effect.path, sources);
      open = step.argv.length === 0 ? sources : undefined;
    }
  }
}

function writerOf(steps: Step[], index: number, at: number): { program: string; sources: string[] } {
  const { argv, effects } = steps[index] as Step;
  if (argv[0]) return { program: argv[0], sources: readsOf(effects.slice(Math.max(at - 1, 0), at)) };
  // A command's redirects come just before it, and before those comes the command that may be piped into it.
  const writer = steps.slice(index, index + 4).find((step) => step.argv.length > 0);
  const program = writer?.argv[0] ?? ":";
  const own = readsOf(writer?.effects);
  const isFilter = own.length === 0 && !PRINTERS.includes(program);
  return { program, sources: isFilter ? readsOf(steps[index - 1]?.effects) : own };
}

function readsOf(effects: Step["effects"] = []): string[] {
  return effects.flatMap((effect) => (effect.kind === "read" && effect.how !== "name" ? effect.path : []));
}
