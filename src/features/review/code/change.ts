import type { Reach } from "../files.ts";
import { type Finding, onceEach } from "../finding.ts";
import { type Clone, findClones } from "./clones.ts";
import { type Costs, cloneFindings, costsOf, isOwnCode, isOwnFile, note, type Part, unitFindings } from "./costs.ts";
import { type Dependency, declaredIn, describeDependency, isManifest } from "./dependencies.ts";
import type { Unit } from "./facts.ts";
import type { Inventory, SourceFile } from "./inventory.ts";
import { isTest } from "./languages.ts";
import { describePriorArt } from "./match.ts";
import { likeness } from "./prints.ts";
import { findCopy } from "./prior-art.ts";
import { MIN_COPY_TOKENS, Sharing } from "./sharing.ts";

const MAX_SEARCHES = 1000;
/** A small mend to a tangled function is no occasion to take it apart. */
const MIN_GROWTH = 10;
const MIN_LIKENESS = 0.5;
const BINDING_LICENCE = /GPL|GNU|SSPL|BUSL|Elastic|-NC\b|UNLICENSED|[Pp]roprietary|SEE LICEN/;

/** `before` needs to hold only the files at `paths`. */
export interface Change {
  before: Inventory;
  after: Inventory;
  paths: string[];
}

export interface Notes {
  findings: Finding[];
  costs: Costs;
  newDependencies: Omit<Dependency, "folder">[];
}

/** What a change touched in one file of the project's own code. */
interface Touched extends Part {
  file: SourceFile;
  old: SourceFile | undefined;
  /** The functions that are no longer in their files, by name. */
  left: Map<string, Unit[]>;
}

const identity = ({ name, print }: Unit): string => `${name} ${print.shape} ${print.terms}`;

/** Several classes in a file may each have a method of one name. A function may also have come from another file. */
function earlierOf({ old, left }: Touched, { name, print }: Unit): Unit | undefined {
  const distance = (unit: Unit): number => Math.abs(unit.print.tokens - print.tokens);
  const here = old?.units.filter((unit) => unit.name === name) ?? [];
  const moved = left.get(name)?.filter((unit) => likeness(unit.print, print).shape >= MIN_LIKENESS) ?? [];
  return (here.length > 0 ? here : moved).toSorted((a, b) => distance(a) - distance(b))[0];
}

function unitsThatLeft({ before, after }: Change): Touched["left"] {
  const gone = [...before.files.values()].flatMap(({ path, units }) => {
    const names = new Set(after.files.get(path)?.units.map(({ name }) => name));
    return units.filter(({ name }) => !names.has(name));
  });
  return Map.groupBy(gone, ({ name }) => name);
}

/** What a change adds to the cost of keeping the code. What it leaves as it was, or only moves, gets no note. */
export async function noteChange(reach: Reach, change: Change): Promise<Notes> {
  const { before, after, paths } = change;
  const changed = paths.flatMap((path) => after.files.get(path) ?? []);
  const kept = keptUnits(before, changed);
  const left = unitsThatLeft(change);
  const parts = changed.filter(isOwnFile).map((file): Touched => {
    const old = before.files.get(file.path);
    const units = file.units.filter((unit) => !unit.isTest && !kept.has(unit));
    return {
      file,
      old,
      left,
      units,
      globals: file.globals.filter(({ name }) => !old?.globals.some((each) => each.name === name)),
    };
  });
  const own = [...after.files.values()].filter(isOwnFile);
  const sharing = new Sharing(after);
  const copies = copyFindings(parts, own, sharing);
  const noted = new Set(copies.map(({ file, line }) => `${file}:${line}`));
  const clones = addedClones(before, parts, own, sharing);
  const hasTests =
    paths.some(isTest) || changed.some(({ units }) => units.some((unit) => unit.isTest && !kept.has(unit)));
  const { findings, newDependencies } = await dependencyNotes(reach, change);
  return {
    findings: [
      ...copies,
      ...cloneFindings(clones.filter(({ file, line }) => !noted.has(`${file}:${line}`))),
      ...onceEach(parts.flatMap(growthFindings)),
      ...findings,
    ],
    costs: { ...costsOf(parts, clones), untestedBranches: hasTests ? 0 : addedBranches(parts) },
    newDependencies,
  };
}

/** Each old function stands for one new one, so a second copy of it counts as added. Those that stayed come first. */
function keptUnits(before: Inventory, changed: SourceFile[]): Set<Unit> {
  const known = Map.groupBy(
    [...before.files.values()].flatMap(({ units }) => units),
    identity,
  );
  const stayed = changed.flatMap(({ path, units }) => {
    const old = new Set(before.files.get(path)?.units.map(identity));
    return units.filter((unit) => old.has(identity(unit)));
  });
  const candidates = new Set([...stayed, ...changed.flatMap(({ units }) => units)]);
  return new Set([...candidates].filter((unit) => known.get(identity(unit))?.pop()));
}

function growthFindings(part: Touched): Finding[] {
  return part.units.flatMap((unit) => {
    if (unitFindings(part.file.path, unit, "new").length === 0) return [];
    // It may also have been renamed, or have been the body of what is now a wrapper.
    const earlier =
      earlierOf(part, unit) ?? part.old?.units.find(({ print }) => likeness(print, unit.print).shape >= MIN_LIKENESS);
    const isAsBefore = earlier && unit.cognitive < earlier.cognitive + Math.max(MIN_GROWTH, earlier.cognitive / 5);
    return isAsBefore ? [] : unitFindings(part.file.path, unit, earlier ?? "new");
  });
}

function copyFindings(parts: Touched[], own: SourceFile[], sharing: Sharing): Finding[] {
  const touched = new Set(parts.flatMap(({ units }) => units));
  return parts
    .flatMap((part) =>
      part.units
        .filter((unit) => unit.print.tokens >= MIN_COPY_TOKENS && !earlierOf(part, unit))
        .map((unit) => ({ ...part, unit })),
    )
    .slice(0, MAX_SEARCHES)
    .flatMap(({ file, unit }) => {
      const copy = findCopy(
        unit,
        file,
        own,
        (other) =>
          !touched.has(other.unit) && !other.unit.isTest && !sharing.whyApart({ path: file.path, unit }, other),
      );
      return copy ? [note("prior-art", file.path, unit.line, describePriorArt(unit.name, copy))] : [];
    });
}

/** Clones in the functions that were touched, other than those that were there before. */
function addedClones(before: Inventory, parts: Touched[], own: SourceFile[], sharing: Sharing): Clone[] {
  const byPath = new Map(parts.map((part) => [part.file.path, part]));
  const untouched = own.filter(({ path }) => !byPath.has(path));
  const had = new Set(findClones([...untouched, ...before.files.values()], sharing).flatMap(pairsOf));
  // Of two copies, the one in an untouched file, or else in an old one, is the original.
  const touched = parts.toSorted((a, b) => Number(!a.old) - Number(!b.old)).map(({ file }) => file);
  return findClones([...untouched, ...touched], sharing).filter((clone) => {
    const isTouched = byPath
      .get(clone.file)
      ?.units.some(({ line, endLine }) => line <= clone.line && clone.endLine <= endLine);
    return isTouched && !had.has(pairsOf(clone)[0] as string);
  });
}

function pairsOf({ file, name, original }: Clone): string[] {
  const [copy, first] = [`${file} ${name}`, `${original.file} ${original.name}`];
  return [`${copy} ${first}`, `${first} ${copy}`];
}

function addedBranches(parts: Touched[]): number {
  return parts
    .flatMap((part) => part.units.map((unit) => unit.cyclomatic - (earlierOf(part, unit)?.cyclomatic ?? 1)))
    .reduce((sum, branches) => sum + Math.max(0, branches), 0);
}

async function dependencyNotes(reach: Reach, { before, after, paths }: Change): Promise<Omit<Notes, "costs">> {
  const manifests = paths.filter((path) => isManifest(path) && isOwnCode(path) && !/(?:^|\/)docs?\//.test(path));
  const had = new Set((await declaredIn(before, manifests)).map(({ name }) => name));
  const notes: Omit<Notes, "costs"> = { findings: [], newDependencies: [] };
  for (const declared of (await declaredIn(after, manifests)).filter(({ name }) => !had.has(name))) {
    const { name, version, licence } = await describeDependency(reach, declared);
    notes.newDependencies.push({ name, version, licence });
    // A tool for development reaches no user.
    const message = !declared.isDev && concernOf({ name, version, licence }, declared.range);
    if (message) notes.findings.push(note("new-dependency", declared.manifest, declared.line, message));
  }
  return notes;
}

/** A new dependency is always listed among the costs. It is a finding only if there is something to settle. */
export function concernOf({ name, version, licence }: Dependency, range?: string): string | undefined {
  const what = `${name} (version: ${version}, licence: ${licence}) is a new dependency.`;
  if (BINDING_LICENCE.test(licence) && !/ OR /.test(licence)) return `${what} Check that its licence suits yours.`;
  return range !== undefined && /^(?:\*|latest|next)$/.test(range) ? `${what} Limit its version.` : undefined;
}
