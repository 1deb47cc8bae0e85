import type { Effect } from "../effects/index.ts";
import { isInside } from "../system/index.ts";
import type { Objection } from "./judgement.ts";

/** For these, any command that does it is the same request. */
const ONE_TARGET = ["push", "publish", "sudo"];

/** Whether an effect would do what the person has already said no to, however it is worded. */
export function repeats(declined: Objection, effect: Effect, objections: readonly Objection[]): boolean {
  // This holds even where the effect alone would pass, as a write does once the file has been read.
  const destroys = effect.kind === "delete" || (effect.kind === "write" && effect.how === "replace");
  if (destroys && declined.atRisk.some((path) => overlap(path, effect.path))) return true;
  return objections.some(({ key, rule, atRisk }) => {
    if (key === declined.key || atRisk.some((path) => declined.atRisk.some((other) => overlap(path, other))))
      return true;
    if (rule !== declined.rule) return false;
    const before = declined.effect;
    if ("path" in effect && "path" in before) return rule !== "lose-work" && isInside(effect.path, before.path);
    if (effect.kind === "action" && before.kind === "action" && gist(effect.what) === gist(before.what)) return true;
    return ONE_TARGET.includes(rule);
  });
}

function overlap(a: string, b: string): boolean {
  return isInside(a, b) || isInside(b, a);
}

/** A command without its options, its case and its spacing. */
function gist(command: string): string {
  const words = command.toLowerCase().split(/[\s;]+/);
  return words
    .filter((word) => /^[^-]/.test(word))
    .sort()
    .join(" ");
}
