import { listOf } from "../../../base/text/index.ts";
import { unneededAmong } from "./gaps.ts";
import type { Linked } from "./links.ts";
import type { Requirement } from "./parts.ts";

/** The search for the fewest files stops here, with the best set so far. */
const MAX_STEPS = 5000;
const LOST = { file: "code", symbol: "code", test: "test", dependency: "library" };

interface Row {
  id: string;
  text: string;
  files: string[];
  tests: string[];
  /** Those of its files and tests that were matched to it by their words, since they name no requirement. */
  inferred: string[];
}

interface Addition extends Pick<Linked, "kind" | "name"> {
  /** What would break without it. Null if the plan does not say. */
  without: string | null;
}

export interface Budget {
  /** How many of each were read from the plan. */
  counts: Record<Linked["kind"], number>;
  requirements: Row[];
  /** The fewest files that leave each requirement one, what those import, and all whose links are not named. */
  fewestFiles: string[];
  additions: Addition[];
  /** Files and tests that share no words with any requirement, in a plan that names none for them. */
  unlinked: string[];
}

const namesOf = (items: Linked[]): string[] => items.map(({ name }) => name);

/** Maps each requirement to what stands behind it. `exists` says whether a file or a dependency is there already. */
export function drawBudget(requirements: Requirement[], items: Linked[], exists: (name: string) => boolean): Budget {
  const links = Map.groupBy(
    items.flatMap((item) => item.serves.map((id) => ({ id, item }))),
    ({ id, item }) => `${item.kind} ${id}`,
  );
  const behind = (kind: Linked["kind"], id: string): Linked[] =>
    links.get(`${kind} ${id}`)?.map(({ item }) => item) ?? [];
  const { file = [], symbol = [], test = [], dependency = [] } = Object.groupBy(items, ({ kind }) => kind);
  const unneeded = new Set(unneededAmong(items));
  const isLoose = (item: Linked): boolean => item.serves.length + item.importers.length === 0 && !unneeded.has(item);
  return {
    counts: { file: file.length, symbol: symbol.length, test: test.length, dependency: dependency.length },
    requirements: requirements.map(({ id, text }) => {
      const [files, tests] = [behind("file", id), behind("test", id)];
      const inferred = namesOf([...files, ...tests].filter(({ isInferred }) => isInferred));
      return { id, text, files: namesOf(files), tests: namesOf(tests), inferred };
    }),
    fewestFiles: fewestOf(
      file.filter((each) => !unneeded.has(each)),
      exists,
    ),
    additions: items
      .filter(({ kind, name }) => kind === "symbol" || !exists(name))
      .map((item) => ({
        kind: item.kind,
        name: item.name,
        without: unneeded.has(item) ? "Nothing that the plan requires." : without(item, behind),
      })),
    unlinked: requirements.length > 0 ? namesOf([...file, ...test].filter(isLoose)) : [],
  };
}

function without(item: Linked, behind: (kind: Linked["kind"], id: string) => Linked[]): string | null {
  const { kind, serves, importers, isInferred, isExplained } = item;
  if (isInferred && kind === "symbol") return null;
  const alone = serves.filter((id) => behind(kind, id).length === 1);
  if (alone.length > 0) return `${listOf(alone, 10)} ${isInferred ? "may" : "would"} have no ${LOST[kind]}.`;
  if (importers.length > 0) return `${listOf(importers)} could not import it.`;
  if (!isExplained) return null;
  const others = new Set(
    serves.slice(0, 10).flatMap((id) => namesOf(behind(kind, id).filter((other) => other !== item))),
  );
  return `Nothing, if ${listOf([...others])} can meet ${listOf(serves, 10)} without it.`;
}

/** Shared words are too little to drop a file for, so only one that names its requirements can go. */
function fewestOf(files: Linked[], exists: (name: string) => boolean): string[] {
  const named = files.filter(({ isExplained }) => isExplained);
  const best = named.toSorted((a, b) => b.serves.length - a.serves.length || +exists(b.name) - +exists(a.name));
  const staying = files.filter((file) => !named.includes(file) && file.importers.length === 0);
  const fewest = new Set([...smallestCover(best), ...namesOf(staying)]);
  for (const path of fewest) for (const { name, importers } of files) if (importers.includes(path)) fewest.add(name);
  return [...fewest].sort();
}

/** Branch and bound. Of equal sets, the one whose items come first wins. */
function smallestCover(items: Linked[]): string[] {
  let best: string[] | undefined;
  let steps = 0;
  function search(chosen: string[], open: string[]): void {
    if (best && (chosen.length >= best.length || steps++ > MAX_STEPS)) return;
    const [first] = open;
    if (first === undefined) best = chosen;
    for (const { name, serves } of items) {
      if (first !== undefined && serves.includes(first))
        search(
          [...chosen, name],
          open.filter((id) => !serves.includes(id)),
        );
    }
  }
  search([], [...new Set(items.flatMap(({ serves }) => serves))]);
  return best ?? [];
}
