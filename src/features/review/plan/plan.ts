import { normalize } from "node:path";
import type { Ledger } from "../../../base/ledger/index.ts";
import { BelayError, workspaceOf } from "../../../base/system/index.ts";
import * as code from "../code/index.ts";
import { type Reach, readSource, shownPath, withLineFeeds } from "../files.ts";
import { type Finding, reviewOf } from "../finding.ts";
import { type Budget, drawBudget } from "./budget.ts";
import { type Card, draftOfCard } from "./card.ts";
import { draftOf, readYaml } from "./data.ts";
import { type Gap, gapsOf } from "./gaps.ts";
import { link } from "./links.ts";
import { readMarkdown } from "./markdown.ts";
import { type Draft, emptyDraft, MAX_ITEMS, type Plan, settle } from "./parts.ts";
import { searchSymbols } from "./search.ts";

const MAX_CHANGED_LINES = 500;
/** These speak of a requirement without meeting it. */
const RECORD = /(?:^|\/)(?:change.?log|changes|history|news|plan)[\w-]*(?:\.(?:md|rst|txt))?$/i;

export interface PlanRequest extends code.DiffRequest {
  /** The plan as data. Its lists are added to those of `path`, `text` or `card`. */
  plan?: Record<string, unknown>;
  path?: string;
  /** As a file would hold it. */
  text?: string;
  card?: Card;
}

export interface PlanReview extends code.CodeReview {
  goal: string;
  /** Places to look, where the evidence is too weak for a finding. */
  leads: Finding[];
  budget: Budget;
  priorArt: { symbol: string; matches: code.Match[] }[];
}

export async function reviewPlan(ledger: Ledger, request: PlanRequest, from: Reach): Promise<PlanReview> {
  const plan = await load(request, from);
  const path = request.card?.file ?? shownPath(from, request.path ?? "plan");
  const reach = { ...from, cwd: workspaceOf(from.cwd) };
  const { inventory, refresh, change } = await code.survey(ledger, reach, request);
  const notes = change && (await code.noteChange(reach, change));
  const declared = await code.declaredIn(inventory, inventory.paths.filter(code.isManifest));
  const { symbols, priorArt, drafts, remarks, usual } = await searchSymbols(reach, plan, inventory, declared, change);

  const newDependencies = notes?.newDependencies ?? [];
  for (const { name, line } of plan.dependencies.filter((each) => !declared.some(({ name }) => name === each.name))) {
    const found = await Promise.all(
      usual.map(({ family }) => code.describeDependency(reach, { name, range: "", manifest: "", line: 1, family })),
    );
    const { version = "unknown", licence = "unknown" } = found.find(({ folder }) => folder) ?? {};
    newDependencies.push({ name, version, licence });
    const message = code.concernOf({ name, version, licence });
    if (message) remarks.push({ rule: "new-dependency", line, message, isSure: true });
  }

  const created = new Set(change?.paths.filter((each) => !change.before.paths.includes(each)));
  const present = new Set([
    ...inventory.paths.filter((each) => !created.has(each)),
    ...declared.map(({ name }) => name),
  ]);
  const exists = (name: string): boolean => present.has(normalize(name)) || name.includes("*");
  const items = link(change ? await withChange({ ...plan, symbols }, change) : { ...plan, symbols });
  const gaps = [...remarks, ...gapsOf(plan.requirements, items, isLoose(request))];
  const notesOf = (some: Gap[]): Finding[] =>
    some.map(({ rule, line, message }) => code.note(rule, path, line, message));

  // Before there is a diff, the cost is that of the files that the plan touches, and of the code that it spells out.
  const parts = plan.files
    .flatMap((each) => inventory.files.get(normalize(each.path)) ?? [])
    .map((file) => ({ file, ...file }));
  const sketch = {
    file: { path, lines: drafts.reduce((sum, { lines }) => sum + lines, 0) },
    units: drafts,
    globals: [],
  };
  return {
    ...reviewOf([...(notes?.findings ?? []), ...notesOf(gaps.filter(({ isSure }) => isSure))], inventory.skipped),
    leads: notesOf(gaps.filter(({ isSure }) => !isSure)),
    goal: plan.goal,
    budget: drawBudget(plan.requirements, items, exists),
    priorArt,
    costs: notes?.costs ?? code.costsOf(drafts.length > 0 ? [...parts, sketch] : parts, []),
    newDependencies,
    inventory: refresh,
  };
}

/** A card's fields are all optional, and a page may be a brief, or name its files in ways that are not read. */
function isLoose({ card, path, text }: PlanRequest): boolean {
  return card !== undefined || isMarkdown(path ?? "", text ?? "");
}

/** The plan with the files and tests of a change. Each is known by the lines that it gains and loses. */
async function withChange(plan: Plan, { before, after, paths }: code.Change): Promise<Plan> {
  const [files, tests] = [[...plan.files], [...plan.tests]];
  const planned = new Set([...files, ...tests].map(({ path }) => path));
  for (const [index, path] of paths.filter((each) => !planned.has(each)).entries()) {
    const { units = [] } = after.files.get(path) ?? {};
    const isRead = plan.requirements.length > 0 && index < MAX_ITEMS;
    const lines = isRead ? changedLines(await before.read(path), await after.read(path)) : [];
    const touched = units.filter(({ line, endLine }) => lines.some(({ at }) => line <= at && at <= endLine));
    const purpose = [...touched.map(({ name }) => name), ...lines.map(({ text }) => text)].join(" ");
    const item = { path, purpose, requirements: [], line: 1 };
    if (code.isTest(path)) tests.push(item);
    else files.push({ ...item, imports: [], purpose: RECORD.test(path) ? "" : purpose });
    // Rust keeps a file's tests inside it.
    const own = units.filter(({ isTest }) => isTest).map(({ name }) => name);
    if (own.length > 0 && !code.isTest(path)) tests.push({ ...item, name: "its tests", purpose: own.join(" ") });
  }
  return { ...plan, files, tests };
}

/** The first lines that only one of two texts has. A line that is gone is at 0. */
function changedLines(before = "", after = ""): { text: string; at: number }[] {
  const [old, now] = [before.split("\n"), after.split("\n")];
  const [had, has] = [new Set(old), new Set(now)];
  return [
    ...now.flatMap((text, index) => (had.has(text) ? [] : { text, at: index + 1 })),
    ...old.flatMap((text) => (has.has(text) ? [] : { text, at: 0 })),
  ]
    .slice(0, MAX_CHANGED_LINES)
    .map(({ text, at }) => ({ text: text.slice(0, 200), at }));
}

async function load({ plan: given = {}, path, text, card, base, patch }: PlanRequest, reach: Reach): Promise<Plan> {
  const read = path === undefined ? text && withLineFeeds(text) : await readSource(reach, path, 2);
  if (typeof read === "object") throw new BelayError(`${read.file} was not read: ${read.reason}.`);
  const written = read ? readPlan(path ?? "The plan", read.replaceAll("\u00a0", " ")) : emptyDraft();
  const plan = settle(card ? draftOfCard(card) : written, draftOf(given));
  const { goal: _, ...lists } = plan;
  if (Object.values(lists).flat().length > 0 || (base ?? patch) !== undefined) return plan;
  throw new BelayError(
    "The plan has no requirement, file, symbol or test.",
    'List them under headings such as "Requirements" and "Files", or give a card or a diff.',
  );
}

/** With no name to go by, a text is Markdown if it has a heading, unless that is a comment above a list of YAML. */
function isMarkdown(name: string, source: string): boolean {
  const isData = /^\s*\{/.test(source) || /^(?:requirements|files|symbols|tests):/m.test(source);
  return (
    /\.(?:md|markdown|rst)$/i.test(name) || (!/\.(?:json|ya?ml)$/i.test(name) && /^#{1,6} /m.test(source) && !isData)
  );
}

function readPlan(name: string, source: string): Draft {
  return isMarkdown(name, source) ? readMarkdown(source) : readYaml(name, source);
}
