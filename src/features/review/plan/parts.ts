import { BelayError } from "../../../base/system/index.ts";
import { oneLine } from "../../../base/text/index.ts";
import { isTest, type Planned } from "../code/index.ts";

export const MAX_ITEMS = 500;

export interface Requirement {
  id: string;
  text: string;
  line: number;
}

export interface Item {
  /** Where the plan's file has it. */
  line: number;
  purpose?: string;
  /** The ids that it names. */
  requirements: string[];
  /** It is a card's, which cannot say what serves what, and so names them all. */
  isBlanket?: boolean;
}

export interface Plan {
  goal: string;
  requirements: Requirement[];
  files: (Item & { path: string; imports: string[] })[];
  /** `edits` is the names that the text around a block of code says it changes. */
  symbols: (Item & Planned & { edits?: string[] })[];
  tests: (Item & { path?: string; name?: string })[];
  dependencies: (Item & { name: string })[];
}

/** A plan as one source gives it. */
export interface Draft extends Omit<Plan, "requirements"> {
  requirements: (Omit<Requirement, "id"> & { id?: string })[];
}

export const emptyDraft = (): Draft => ({
  goal: "",
  requirements: [],
  files: [],
  symbols: [],
  tests: [],
  dependencies: [],
});

export function invalid(problem: string): BelayError {
  return new BelayError(
    `The plan is not valid: ${oneLine(problem, 200)}`,
    "A plan has a goal, and lists of requirements, files, symbols, tests and dependencies.",
  );
}

/** One plan from its sources: each requirement with an id, each file once, and a test as a test wherever it was listed. */
export function settle(...drafts: Draft[]): Plan {
  function all<Part extends Exclude<keyof Draft, "goal">>(part: Part): Draft[Part][number][] {
    const items = drafts.flatMap((draft): Draft[Part][number][] => draft[part]);
    if (items.length > MAX_ITEMS) throw invalid(`${part} is too long: its limit is ${MAX_ITEMS}.`);
    return items;
  }
  // A plan in steps may come back to a file.
  const merged = [...Map.groupBy(all("files"), ({ path }) => path)].map(([, items]) => ({
    ...(items[0] as Plan["files"][number]),
    purpose: items.flatMap(({ purpose }) => purpose ?? []).join(" "),
    imports: items.flatMap(({ imports }) => imports),
    requirements: items.flatMap(({ requirements }) => requirements),
  }));
  // A pattern only says where work may go.
  const { files = [], tests = [] } = Object.groupBy(merged, ({ path }) =>
    isTest(path) && !path.includes("*") ? "tests" : "files",
  );
  const listed = all("tests");
  return {
    goal: drafts.findLast(({ goal }) => goal)?.goal ?? "",
    requirements: numbered(all("requirements")),
    files,
    symbols: all("symbols"),
    tests: [...listed, ...tests.filter((file) => !listed.some(({ path }) => path === file.path))],
    dependencies: all("dependencies"),
  };
}

/** Two stories may each have an AC1. What names that id stands behind both, so they become one. */
function numbered(requirements: Draft["requirements"]): Requirement[] {
  const taken = new Set(requirements.map(({ id }) => id));
  const byId = new Map<string, Requirement>();
  for (const [index, { id: given, text, line }] of requirements.entries()) {
    let number = index + 1;
    while (taken.has(`R${number}`) || byId.has(`R${number}`)) number++;
    const id = given ?? `R${number}`;
    const first = byId.get(id);
    byId.set(id, first ? { ...first, text: `${first.text}; ${text}` } : { id, text, line });
  }
  return [...byId.values()];
}
