import { wordsOf } from "../code/index.ts";
import type { Item, Plan } from "./parts.ts";

const EMPTY_WORDS = new Set(
  wordsOf(`and or not no is are be must should can will when if it its to in on at by with from that this each all any as
    src lib test spec index main ts tsx js json md py go rs add use make file create modify update`),
);

export interface Linked {
  kind: "file" | "symbol" | "test" | "dependency";
  name: string;
  line: number;
  /** The ids of the requirements that it stands behind. */
  serves: string[];
  /** It names no requirement, so it was matched to them by its words. */
  isInferred: boolean;
  /** The plan says what it is for, so its place in the plan can be weighed against the others. */
  isExplained: boolean;
  /** The ids that it names and the plan lacks. */
  unknown: string[];
  /** The planned files that import it. */
  importers: string[];
}

const meaningOf = (text: string): Set<string> => new Set(wordsOf(text).filter((word) => !EMPTY_WORDS.has(word)));
/** `FR-001` and `fr1` are one id. */
const keyOf = (id: string): string => id.toLowerCase().replace(/(?<=^[a-z]+)-?0*(?=\d)/, "");
const kindOf = (id: string): string => /^([A-Z]+)-?[\d.]+$/.exec(id)?.[1] ?? "R";
/** A folder's name is shared by all its files, so it says little of one, unless the file's own name says nothing. */
const ownName = (path: string): string =>
  /[^/]+\/(?:index|page|route|mod|__init__)\.\w+$|[^/]*\/?$/.exec(path)?.[0] ?? path;

/** Each file, symbol, test and dependency of a plan, with the requirements that it serves. */
export function link(plan: Plan): Linked[] {
  const wanted = plan.requirements.map(({ id, text }) => ({ id, words: meaningOf(text) }));
  const forms = plan.requirements
    .toReversed()
    .flatMap(({ id, text }) => [text, id.replace(/^R/, ""), id].map((form) => [keyOf(form), id] as const));
  const byName = new Map(forms);
  const kinds = new Set(["R", ...wanted.map(({ id }) => kindOf(id))]);

  function infer(text: string): string[] {
    const words = meaningOf(text);
    const shared = wanted.map((each) => [...each.words].filter((word) => words.has(word)).length);
    // A short requirement cannot share as many words as a long one.
    const most = Math.max(...shared);
    const enough = (size: number): number => Math.max(1, Math.min(most, size * 1.5) / 2);
    return wanted.filter(({ words }, index) => (shared[index] ?? 0) >= enough(words.size)).map(({ id }) => id);
  }

  function linked(
    kind: Linked["kind"],
    name: string,
    { requirements, purpose = "", line, isBlanket }: Item,
    words = name,
  ): Linked {
    // An id of another kind, such as a ticket's, is only part of the item's text.
    const named = requirements.filter((id) => byName.has(keyOf(id)) || (wanted.length > 0 && kinds.has(kindOf(id))));
    const isInferred = named.length === 0;
    const serves = isInferred ? infer(`${words} ${purpose}`) : named.flatMap((id) => byName.get(keyOf(id)) ?? []);
    const unknown = named.filter((id) => !byName.has(keyOf(id)));
    const importers = plan.files.filter(({ imports }) => imports.includes(name)).map(({ path }) => path);
    const isExplained = !isInferred && !isBlanket && serves.length > 0;
    return { kind, name, line, serves: [...new Set(serves)], isInferred, isExplained, unknown, importers };
  }

  const symbols = plan.symbols.map((symbol) => linked("symbol", symbol.name ?? "", symbol));
  const files = plan.files.map((file) => {
    const inside = plan.symbols.filter((symbol) => symbol.file === file.path);
    const ids = inside.flatMap(({ requirements }) => requirements).filter((id) => byName.has(keyOf(id)));
    const words = [ownName(file.path), ...inside.map(({ name, purpose }) => [name, purpose].join(" "))].join(" ");
    return linked("file", file.path, { ...file, requirements: [...file.requirements, ...ids] }, words);
  });
  return [
    ...files,
    ...symbols,
    ...plan.tests.map((test) => linked("test", [test.path, test.name].filter(Boolean).join(": "), test)),
    ...plan.dependencies.map((dependency) => linked("dependency", dependency.name, dependency)),
  ];
}
