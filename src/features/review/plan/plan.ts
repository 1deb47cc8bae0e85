import { normalize } from "node:path";
import type { Ledger } from "../../../base/ledger/index.ts";
import { BelayError, workspaceOf } from "../../../base/system/index.ts";
import * as code from "../code/index.ts";
import { type Reach, readSource, shownPath, withLineFeeds } from "../files.ts";
import { locator, reviewOf } from "../finding.ts";
import { type Budget, drawBudget } from "./budget.ts";
import { type Plan, parsePlan, planOfCard, readPlan } from "./input.ts";

export interface PlanRequest extends code.DiffRequest {
  /** The plan as data. Its lists are added to those of `path`, `text` or `card`. */
  plan?: Record<string, unknown>;
  path?: string;
  /** As a file would hold it. */
  text?: string;
  card?: Parameters<typeof planOfCard>[0] & { file: string; line: number };
}

export interface PlanReview extends code.CodeReview {
  goal: string;
  budget: Budget;
  priorArt: { symbol: string; matches: code.Match[] }[];
}

export async function reviewPlan(ledger: Ledger, request: PlanRequest, from: Reach): Promise<PlanReview> {
  const { plan, place } = await load(request, from);
  const reach = { ...from, cwd: workspaceOf(from.cwd) };
  const { inventory, refresh, change } = await code.survey(ledger, reach, request);
  const notes = change && (await code.noteChange(reach, change));
  const declared = await code.declaredIn(inventory, inventory.paths.filter(code.isManifest));
  const files = [...inventory.files.values()];
  const skipped = [...inventory.skipped];

  const byUse = [...Map.groupBy(files, ({ path }) => code.languageOf(path))].sort((a, b) => b[1].length - a[1].length);
  const usual = byUse.flatMap(([language]) => language ?? []);
  const symbols = await Promise.all(plan.symbols.map((symbol) => code.wantedOf(symbol, usual)));
  for (const { name } of symbols.filter(({ isUnread }) => isUnread)) {
    skipped.push({ file: name, reason: "its code could not be parsed, so only its name was searched for" });
  }
  const names = symbols.map(({ name }) => name);
  const shelves = [
    // A declaration file only repeats what the source beside it says.
    { files: files.filter(({ path }) => !/\.d\.[cm]?ts$/.test(path)) },
    ...(await code.dependencyShelves(reach, names.length > 0 ? declared : [], names, skipped)),
  ];
  const sharing = new code.Sharing(inventory);
  const priorArt = symbols.map((symbol) => ({
    symbol: symbol.name,
    matches: code.findPriorArt(symbol, shelves, sharing),
  }));

  const added = [];
  for (const { name } of plan.dependencies.filter((each) => !declared.some(({ name }) => name === each.name))) {
    const found = await Promise.all(
      usual.map(({ family }) => code.describeDependency(reach, { name, range: "", manifest: "", line: 1, family })),
    );
    const { version = "unknown", licence = "unknown" } = found.find(({ folder }) => folder) ?? {};
    added.push({ name, version, licence });
  }

  const named = { ...plan, symbols: plan.symbols.map((symbol, index) => ({ ...symbol, name: names[index] })) };
  const created = new Set(change?.paths.filter((path) => !change.before.paths.includes(path)));
  const present = new Set([
    ...inventory.paths.filter((path) => !created.has(path)),
    ...declared.map(({ name }) => name),
  ]);
  const exists = (name: string): boolean => present.has(normalize(name)) || name.includes("*");
  const { budget, gaps } = drawBudget(change ? await withChange(named, change) : named, exists);

  const drafts = symbols.flatMap(({ unit, hasBody, name }) => (unit && hasBody ? [{ ...unit, name }] : []));
  const remarks = [
    ...priorArt.flatMap(({ symbol, matches }) =>
      matches
        .slice(0, 1)
        .filter(({ isCopy }) => isCopy)
        .map((match) => ({ rule: "prior-art", about: symbol, message: code.describePriorArt(symbol, match) })),
    ),
    ...drafts.flatMap((unit) => code.unitFindings("", unit, true).map((found) => ({ ...found, about: unit.name }))),
    ...added.flatMap((each) => {
      const message = code.concernOf(each);
      return message ? [{ rule: "new-dependency", about: each.name, message }] : [];
    }),
    ...gaps,
  ];
  const findings = [
    ...(notes?.findings ?? []),
    ...remarks.map(({ rule, about, message }) => code.note(rule, ...place(about), message)),
  ];

  // Before there is a diff, the cost is that of the files that the plan touches, and of the code that it spells out.
  const parts = plan.files
    .flatMap(({ path }) => inventory.files.get(normalize(path)) ?? [])
    .map((file) => ({ file, ...file }));
  const sketch = {
    file: { path: place("")[0], lines: drafts.reduce((sum, { lines }) => sum + lines, 0) },
    units: drafts,
    globals: [],
  };
  const costs = notes?.costs ?? code.costsOf(drafts.length > 0 ? [...parts, sketch] : parts, []);
  const newDependencies = [...(notes?.newDependencies ?? []), ...added];
  return {
    ...reviewOf(findings, skipped),
    goal: plan.goal,
    budget,
    priorArt,
    costs,
    newDependencies,
    inventory: refresh,
  };
}

/** The plan with the source files and tests of a change. A file is known by its names, and a test by its text. */
async function withChange(plan: Plan, { after, paths }: code.Change): Promise<Plan> {
  const [files, tests] = [[...plan.files], [...plan.tests]];
  const planned = new Set([...files, ...tests].map(({ path }) => path));
  for (const { path, units, exports } of paths.flatMap((each) =>
    planned.has(each) ? [] : (after.files.get(each) ?? []),
  )) {
    const purpose = [...units, ...exports].map(({ name }) => name).join(" ");
    const own = units.filter(({ isTest }) => isTest).map(({ name }) => name);
    if (code.isTest(path)) tests.push({ path, purpose: await after.read(path), requirements: [] });
    else files.push({ path, purpose, imports: [], requirements: [] });
    // Rust keeps a file's tests inside it.
    if (own.length > 0 && !code.isTest(path))
      tests.push({ path, name: "its tests", purpose: own.join(" "), requirements: [] });
  }
  return { ...plan, files, tests };
}

/** The plan, and a way to tell where a part of it is written. */
async function load(
  { plan: given = {}, path, text, card, base, patch }: PlanRequest,
  reach: Reach,
): Promise<{ plan: Plan; place(about: string): [file: string, line: number] }> {
  const read = path === undefined ? text && withLineFeeds(text) : await readSource(reach, path, 2);
  if (typeof read === "object") throw new BelayError(`${read.file} was not read: ${read.reason}.`);
  const source = read?.replaceAll("\u00a0", " ");
  const written = card ? planOfCard(card) : source ? readPlan(path ?? "The plan", source) : {};
  const merged = typeof written === "object" && !Array.isArray(written) ? { ...written } : written;
  for (const [key, value] of Object.entries(typeof merged === "object" ? given : {})) {
    if (value !== undefined)
      Object.assign(Object(merged), {
        [key]: Array.isArray(value) ? [Object(merged)[key] ?? [], value].flat() : value,
      });
  }
  const parsed = parsePlan(merged);
  // A test is a test, in whichever list it was put. A card's scope only says where work may go.
  const { files = [], tests = [] } = Object.groupBy(parsed.files, (file) =>
    !card && code.isTest(file.path) ? "tests" : "files",
  );
  const plan = {
    ...parsed,
    files,
    tests: [...parsed.tests, ...tests.filter((file) => !parsed.tests.some((test) => test.path === file.path))],
  };
  const { goal: _, ...lists } = plan;
  if (Object.values(lists).flat().length === 0 && (base ?? patch) === undefined) {
    throw new BelayError("The plan has no requirement, file, symbol or test.", "Give a plan, a card or a diff.");
  }
  const locate = locator(source ?? "");
  const offsetOf = (about: string): number => {
    // An item of several lines has been joined, so only its first words stand in the source as they do here.
    const starts = [about.split(": ")[0] as string, about.split(" ", 3).join(" ")];
    return starts.map((start) => source?.indexOf(start) ?? -1).find((offset) => offset >= 0) ?? 0;
  };
  const place = (about: string): [string, number] =>
    card ? [card.file, card.line] : [shownPath(reach, path ?? "plan"), locate(offsetOf(about)).line];
  return { plan, place };
}
