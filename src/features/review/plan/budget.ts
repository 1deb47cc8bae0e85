import { listOf } from "../../../base/text/index.ts";
import { wordsOf } from "../code/index.ts";
import type { Plan } from "./input.ts";
import { isCode, isUpkeep } from "./upkeep.ts";

/** The search for the fewest files stops here, with the best set so far. */
const MAX_STEPS = 5000;
const EMPTY_WORDS = new Set(
  wordsOf(`and or not no is are be must should can will when if it its to in on at by with from that this each all any as
    src lib test spec index main ts tsx js py go rs add use make file`),
);

interface Row {
  id: string;
  text: string;
  files: string[];
  tests: string[];
  /** Those of its files and tests that were matched to it by their words, since they name no requirement. */
  inferred: string[];
}

interface Addition {
  kind: "file" | "symbol" | "test" | "dependency";
  name: string;
  /** What would break without it. */
  without: string;
}

export interface Budget {
  requirements: Row[];
  /** The fewest of the planned files that leave no requirement with less than one, what those import, and the unlinked. */
  fewestFiles: string[];
  additions: Addition[];
  /** Files and tests that share no words with any requirement, in a plan that names none for them. */
  unlinked: string[];
}

/** Something in the plan that does not add up. `about` is its text in the plan. */
export interface Gap {
  rule: string;
  about: string;
  message: string;
}

interface Item extends Omit<Addition, "without"> {
  serves: string[];
  isInferred: boolean;
}

/** Maps each requirement to what stands behind it. `exists` says whether a file or a dependency is there already. */
export function drawBudget(plan: Plan, exists: (name: string) => boolean): { budget: Budget; gaps: Gap[] } {
  const gaps: Gap[] = [];
  const meaning = (text: string): Set<string> => new Set(wordsOf(text).filter((word) => !EMPTY_WORDS.has(word)));
  const wanted = plan.requirements.map(({ id, text }) => ({ id, text, words: meaning(text) }));
  const byName = new Map(
    wanted
      .toReversed()
      .flatMap(({ id, text }) => [text, id.replace(/^R/, ""), id].map((form) => [form.toLowerCase(), id])),
  );
  const kindOf = (id: string): string => /^([A-Z]+)-?\d+$/.exec(id)?.[1] ?? "R";
  const kinds = new Set(["R", ...wanted.map(({ id }) => kindOf(id))]);

  function item(kind: Item["kind"], name: string, ids: string[], ...about: (string | undefined)[]): Item {
    // An id of another kind, such as a ticket's, is only part of the item's text.
    const named = ids.filter((id) => byName.has(id.toLowerCase()) || kinds.has(kindOf(id)));
    const serves = named.flatMap((reference) => {
      const found = byName.get(reference.toLowerCase());
      if (!found)
        gaps.push({
          rule: "unknown-requirement",
          about: name,
          message: `${name} names ${reference}, which is not a requirement.`,
        });
      return found ?? [];
    });
    if (named.length > 0) return { kind, name, serves: [...new Set(serves)], isInferred: false };
    const words = meaning([name, ...about].join(" "));
    const shared = wanted.map((each) => [...each.words].filter((word) => words.has(word)).length);
    const enough = Math.max(1, Math.max(...shared) / 2);
    return {
      kind,
      name,
      serves: wanted.filter((_, index) => (shared[index] ?? 0) >= enough).map(({ id }) => id),
      isInferred: true,
    };
  }

  const symbols = plan.symbols.map(({ name = "", requirements, purpose }) =>
    item("symbol", name, requirements, purpose),
  );
  const files = plan.files.map(({ path, requirements, purpose }) => {
    const file = item("file", path, requirements, purpose);
    const inside = symbols.filter((_, index) => plan.symbols[index]?.file === path);
    return { ...file, serves: [...new Set([...file.serves, ...inside.flatMap(({ serves }) => serves)])] };
  });
  const tests = plan.tests.map(({ path, name, requirements, purpose }) =>
    item("test", [path, name].filter(Boolean).join(": "), requirements, purpose),
  );
  const dependencies = plan.dependencies.map(({ name, requirements, purpose }) =>
    item("dependency", name, requirements, purpose),
  );
  const importers = (name: string): string[] =>
    plan.files.filter(({ imports }) => imports.includes(name)).map(({ path }) => path);
  const byKind = { file: files, test: tests, symbol: symbols, dependency: dependencies };
  const links = Map.groupBy(
    Object.values(byKind)
      .flat()
      .flatMap((each) => each.serves.map((id) => ({ id, each }))),
    ({ id, each }) => `${each.kind} ${id}`,
  );
  const behind = (kind: Item["kind"], id: string): Item[] => links.get(`${kind} ${id}`)?.map(({ each }) => each) ?? [];
  const namesOf = (items: Item[]): string[] => items.map(({ name }) => name);

  const rows = plan.requirements.map(({ id, text }): Row => {
    const [own, checks] = [behind("file", id), behind("test", id)];
    const inferred = namesOf([...own, ...checks].filter(({ isInferred }) => isInferred));
    return { id, text, files: namesOf(own), tests: namesOf(checks), inferred };
  });
  const loose = [...files, ...tests].filter(
    ({ name, serves }) => rows.length > 0 && serves.length + importers(name).length === 0,
  );
  // That two texts share no word proves little. A missing link is a gap only where the plan names its other links.
  const isNamed = (items: Item[]): boolean => items.some(({ isInferred }) => !isInferred);
  const isCertain = { file: isNamed([...files, ...symbols]), test: isNamed(tests) };
  const isUnneeded = ({ kind, name }: Item): boolean =>
    kind === "test" ? isCertain.test : isCertain.file && isCode(name);
  const unlinked = loose.filter((each) => !isUnneeded(each)).map(({ name }) => name);
  const code = [...files, ...symbols];
  gaps.push(...unmetGaps(rows, [...code, ...tests], code.length > 0 ? isCertain.file : isCertain.test));
  for (const { kind, name } of loose.filter(isUnneeded)) {
    const message = `The ${kind} ${name} serves no requirement. Name the one that it serves, or drop it.`;
    gaps.push({ rule: `${kind}-unneeded`, about: name, message });
  }

  function without({ kind, name, serves }: Item): string {
    const alone = serves.filter((id) => links.get(`${kind} ${id}`)?.length === 1);
    if (alone.length > 0)
      return `${listOf(alone, 10)} would have no ${kind === "test" ? "test" : kind === "dependency" ? "library" : "code"}.`;
    if (importers(name).length > 0) return `${listOf(importers(name))} could not import it.`;
    const isUnknown = unlinked.includes(name) || kind === "symbol" || kind === "dependency";
    if (serves.length === 0) return isUnknown ? "The plan does not say." : "Nothing that the plan requires.";
    const others = new Set(
      serves.slice(0, 10).flatMap((id) => namesOf(behind(kind, id)).filter((other) => other !== name)),
    );
    return `Nothing, if ${listOf([...others])} can meet ${listOf(serves, 10)} without it.`;
  }
  const additions = [...files, ...symbols, ...tests, ...dependencies]
    .filter(({ kind, name }) => kind === "symbol" || !exists(name))
    .map((each) => ({ kind: each.kind, name: each.name, without: without(each) }));

  const fewest = new Set(
    smallestCover(files.toSorted((a, b) => b.serves.length - a.serves.length || +exists(b.name) - +exists(a.name))),
  );
  for (const { name } of files) if (unlinked.includes(name)) fewest.add(name);
  for (const path of fewest) {
    for (const other of plan.files.find((file) => file.path === path)?.imports ?? [])
      if (files.some(({ name }) => name === other)) fewest.add(other);
  }
  return { budget: { requirements: rows, fewestFiles: [...fewest].sort(), additions, unlinked }, gaps };
}

/** `isCertain` says that the plan names the links of its files, or of its tests where it has nothing else. */
function unmetGaps(rows: Row[], items: Item[], isCertain: boolean): Gap[] {
  const gap = ({ text }: Row, message: string): Gap => ({ rule: "requirement-unmet", about: text, message });
  const served = new Set(items.flatMap(({ serves }) => serves));
  const unmet = rows.filter(({ id, text }) => !served.has(id) && !isUpkeep(text));
  if (items.length === 0)
    return unmet.slice(0, 1).map((row) => gap(row, "The plan names no file and no test for its requirements."));
  return isCertain ? unmet.map((row) => gap(row, `${row.id} has no file and no test behind it: ${row.text}`)) : [];
}

/** Branch and bound. Of equal sets, the one whose items come first wins. */
function smallestCover(items: Item[]): string[] {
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
