import { isCopy, isSubstantial, isVariant } from "./clones.ts";
import { isOwnCode } from "./costs.ts";
import type { Unit } from "./facts.ts";
import type { SourceFile } from "./inventory.ts";
import { areTwins } from "./languages.ts";
import type { Wanted } from "./prior-art.ts";
import { wordsOf } from "./words.ts";

/** A template or a skill is copied elsewhere to be run, so it shares no code with the rest. */
function canImport(from: string, path: string): boolean {
  const islandOf = (each: string): string | undefined => /^(?:.*\/)?(?:templates\/.*|skills\/[^/]+\/)/.exec(each)?.[0];
  return isOwnCode(path) && !areTwins(from, path) && islandOf(from) === islandOf(path);
}

function isSameCode(from: string, planned: Unit, unit: Unit, file: SourceFile): boolean {
  // Short twins in one file, such as a reader for each byte order, are a deliberate pair.
  if (!isCopy(planned, unit) || (from === file.path && !isSubstantial(unit))) return false;
  return !isVariant([from, planned], [file, unit]);
}

function isSameExport(wanted: Wanted, found: Unit | { name: string }, file: SourceFile, isOwn: boolean): boolean {
  const { name, unit: planned } = wanted;
  const unit = "print" in found ? found : undefined;
  const bare = (text: string): string => text.replace(/(?<=.)_(?=.)/g, "").toLowerCase();
  // A method is read with its object's name, and a type is no function.
  if (planned?.isMember || (!unit && /^\p{Lu}/u.test(found.name) && /^\p{Ll}/u.test(name))) return false;
  if (bare(name) !== bare(found.name) || unit?.isExported === false) return false;
  // One word says what a function does only where it is also the name of its package.
  if (wordsOf(name).length < 2 && !file.path.includes(`node_modules/${name}/`)) return false;
  // `total()` may only be a way to write the name.
  if (!(planned?.parameters.length || planned?.returns)) return true;
  // A library's function often takes options as well.
  const spare = (unit?.parameters.length ?? -1) - planned.parameters.length;
  return isOwn ? spare === 0 : spare >= 0;
}

/** Whether a match could be used in place of what is planned. `isOwn` is false for a dependency. */
export function canStandIn(wanted: Wanted, found: Unit | { name: string }, file: SourceFile, isOwn: boolean): boolean {
  if (wanted.isUnread || (isOwn && (file.isBorrowed || !canImport(wanted.file ?? "", file.path)))) return false;
  if (wanted.unit && wanted.hasBody) return "print" in found && isSameCode(wanted.file ?? "", wanted.unit, found, file);
  // In Python, Go and Rust a name is read with its module's, so two modules often use one for different things.
  return (!isOwn || file.family === "js") && isSameExport(wanted, found, file, isOwn);
}

/** Two modules with one set of names, such as one for each shell, mean their own functions by the same text. */
export function areParallel(file: SourceFile | undefined, other: SourceFile | undefined, calls: string[]): boolean {
  if (!file || !other || file === other) return false;
  const [names, others] = [file, other].map(({ units }) => new Set(units.map(({ name }) => name))) as [
    Set<string>,
    Set<string>,
  ];
  const shared = [...names].filter((name) => others.has(name));
  const isAlike = shared.length >= 3 && shared.length >= 0.6 * Math.max(names.size, others.size);
  return isAlike || shared.some((name) => calls.includes(name));
}
