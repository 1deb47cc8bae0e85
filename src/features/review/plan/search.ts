import { normalize } from "node:path";
import * as code from "../code/index.ts";
import type { Reach } from "../files.ts";
import type { Gap } from "./gaps.ts";
import { invalid, MAX_ITEMS, type Plan } from "./parts.ts";

interface Search {
  /** The plan's symbols, each with its name, and without the code that it only quotes. */
  symbols: Plan["symbols"];
  priorArt: { symbol: string; matches: code.Match[] }[];
  /** The functions that the plan spells out, at its own lines. */
  drafts: code.Unit[];
  remarks: Gap[];
  /** The repository's languages, the most used first. */
  usual: code.Language[];
}

/** Looks for each planned symbol in the repository and its dependencies. What was not read joins `inventory.skipped`. */
export async function searchSymbols(
  reach: Reach,
  plan: Plan,
  inventory: code.Inventory,
  declared: code.Declared[],
  change?: code.Change,
): Promise<Search> {
  const files = [...inventory.files.values()];
  const byUse = [...Map.groupBy(files, ({ path }) => code.languageOf(path))].sort((a, b) => b[1].length - a[1].length);
  const usual = byUse.flatMap(([language]) => language ?? []);
  const planned = plan.files.flatMap(({ path }) => inventory.files.get(normalize(path))?.units ?? []);
  const changing = new Set(planned.map(({ name }) => name));
  const taken = new Set(files.flatMap(({ units }) => units.map(({ name }) => name)));
  const existing = new Set(files.flatMap(({ units }) => units.map(({ name, print }) => `${name} ${print.text}`)));

  const found = new Map<unknown, { symbol: Plan["symbols"][number]; wanted: code.Wanted }>();
  for (const symbol of plan.symbols) {
    for (const wanted of await code.wantedIn(symbol, usual)) {
      // A plan shows the code that it will change, and may speak of one new function in several places.
      const isEdited = taken.has(wanted.name) && symbol.edits?.includes(wanted.name);
      if (symbol.source === "shown" && (isEdited || changing.has(wanted.name))) continue;
      const key = symbol.source ? wanted.name : wanted;
      if (wanted.hasBody || !found.has(key)) found.set(key, { symbol, wanted });
      if (wanted.isUnread)
        inventory.skipped.push({
          file: wanted.name,
          reason: "its code could not be parsed, so only its name was searched for",
        });
    }
  }
  if (found.size > MAX_ITEMS) throw invalid(`symbols is too long: its limit is ${MAX_ITEMS}.`);

  const names = [...found.values()].map(({ wanted }) => wanted.name);
  const shelves = [
    // A declaration file only repeats what the source beside it says.
    { files: files.filter(({ path }) => !/\.d\.[cm]?ts$/.test(path)) },
    ...(await code.dependencyShelves(reach, names.length > 0 ? declared : [], names, inventory.skipped)),
  ];
  const sharing = new code.Sharing(inventory);
  const unread = new Set(inventory.skipped.map(({ file }) => file));
  const isSetAside = (path: string): boolean =>
    !code.isOwnCode(path) || (inventory.files.get(path)?.isDerived ?? (unread.has(path) && !inventory.files.has(path)));
  // A change that is under review has written its plan's symbols already.
  const isAdded = ({ file, name }: code.Match): boolean =>
    change?.paths.includes(file) === true && !change.before.files.get(file)?.units.some((unit) => unit.name === name);
  const search: Search = { symbols: [], priorArt: [], drafts: [], remarks: [], usual };
  for (const { symbol, wanted } of found.values()) {
    const { name, line, unit } = wanted;
    const matches = code
      .findPriorArt(wanted, shelves, sharing)
      .filter((match) => match.name !== name || !isAdded(match));
    // Code that is shown under the name that it has now is a quotation, or is being moved.
    const isQuoted = symbol.source === "shown" && existing.has(`${name} ${unit?.print.text}`);
    if (isQuoted && !wanted.file) continue;
    search.symbols.push({ ...symbol, name, line });
    search.priorArt.push({ symbol: name, matches });
    const label = wanted.file ? `${name} (for ${wanted.file})` : name;
    const isJudged = !isQuoted && !(wanted.file && isSetAside(normalize(wanted.file)));
    // Types share the names and shapes of their methods on purpose. A bare JavaScript signature does not say what it is.
    const isMethod = unit?.isMember && wanted.family !== "js";
    for (const [rank, match] of matches.entries()) {
      const isCopy = match.isCopy && rank === 0 && isJudged;
      if (!isCopy && (isMethod || (wanted.hasBody && rank > 0) || (!match.dependency && isSetAside(match.file))))
        continue;
      const message = code.describePriorArt(label, { ...match, isCopy });
      search.remarks.push({ rule: "prior-art", line, message, isSure: isCopy });
    }
    if (!unit || !wanted.hasBody) continue;
    const draft = { ...unit, name, line, endLine: line + unit.endLine - unit.line };
    search.drafts.push(draft);
    for (const finding of isJudged ? code.unitFindings("", { ...draft, name: label }, "new") : [])
      search.remarks.push({ ...finding, isSure: true });
  }
  return search;
}
