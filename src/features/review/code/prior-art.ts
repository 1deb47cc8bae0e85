import { basename } from "node:path";
import { listOf } from "../../../base/text/index.ts";
import { isOwnFile } from "./costs.ts";
import type { Dependency } from "./dependencies.ts";
import type { Unit } from "./facts.ts";
import type { SourceFile } from "./inventory.ts";
import { isTest } from "./languages.ts";
import type { Match } from "./match.ts";
import { likeness, SHORT_TOKENS } from "./prints.ts";
import { MIN_COPY_TOKENS, type Original, type Sharing } from "./sharing.ts";
import { wordsOf } from "./words.ts";

const SHOWN = 3;

/** What is known of a function or a type that is about to be written. */
export interface Wanted {
  name: string;
  file?: string;
  family?: SourceFile["family"];
  /** Its signature, and its code if `hasBody`. */
  unit?: Unit;
  hasBody: boolean;
  /** Where the plan has it. */
  line: number;
  /** The plan asks for it to be added, so one of its name in its own file is not what it means to change. */
  isNew: boolean;
  /** Its code could not be parsed, so only its name is known. */
  isUnread: boolean;
  /** Functions that it will call, and modules that it will import. */
  uses: string[];
}

/** Source to search: the repository's, or a dependency's. */
export interface Shelf {
  files: SourceFile[];
  dependency?: Dependency;
}

/** For two bodies of one shape: the shorter they are, the likelier that is by chance, and the more terms must agree. */
const TERMS_NEEDED = [
  [40, 0],
  [25, 0.3],
  [SHORT_TOKENS, 0.6],
  [0, 1],
] as const;
const COMMON_TYPE =
  /^(?:|string|str|&str|String|number|int|float|bool|boolean|void|None|error|any|unknown|Promise<void>)$/;

/** The share of their words that two names have in common. */
function wording(words: string[], name: string): number {
  const lower = name.toLowerCase();
  const others = words.some((word) => lower.includes(word)) ? wordsOf(name) : [];
  return new Set(words.filter((word) => others.includes(word))).size / Math.max(1, new Set([...words, ...others]).size);
}

/** Whether a file or its package is named after a function, as `lodash/debounce.js` and `slugify/index.js` are. */
function isModuleOf(name: string, path: string): boolean {
  return basename(path.replace(/(?:\/(?:src|lib|dist))?\/(?:index|__init__)\.[\w.]+$/, "")).split(".")[0] === name;
}

/** For two names of the same words. `isValid` is not quite `valid`. */
function sameName(...named: { name: string }[]): { bonus: number; evidence: string } {
  const isSame = new Set(named.map(({ name }) => name.replaceAll("_", "").toLowerCase())).size === 1;
  return { bonus: isSame ? 0.1 : 0, evidence: `an export of ${isSame ? "" : "nearly "}the same name` };
}

const percent = (share: number): string => `${Math.round(share * 100)}%`;

type Case = { score: number; evidence: string[] } | undefined;

function byBody(planned: Unit, unit: Unit): Case {
  const { tokens } = planned.print;
  if (Math.min(tokens, unit.print.tokens) < 0.6 * Math.max(tokens, unit.print.tokens)) return undefined;
  const { shape, terms } = likeness(planned.print, unit.print);
  const needed =
    shape === 1 ? TERMS_NEEDED.find(([least]) => tokens >= least)?.[1] : tokens >= 30 && shape >= 0.65 && 0.6;
  if (typeof needed !== "number" || terms < needed || (tokens < 30 && planned.print.terms === "")) return undefined;
  if (planned.print.text === unit.print.text)
    return { score: 4.02, evidence: [`the same body but for its own names (${tokens} tokens)`] };
  const body =
    shape === 1 ? `a body of the same shape (${tokens} tokens)` : `a body of ${percent(shape)} the same shape`;
  return {
    score: 2 + shape + terms + (planned.returns === unit.returns ? 0.01 : 0),
    evidence: [body, `${percent(terms)} the same calls, members and literals`],
  };
}

/** Wording only nominates. A match also needs a signature, calls, imports or an export that agrees. */
function byOutline(wanted: Wanted, words: string[], unit: Unit, file: SourceFile, isOwn: boolean): Case {
  const alike = wording(words, unit.name);
  if (alike === 0) return undefined;
  const evidence: string[] = [];
  const planned = wanted.unit;
  if (planned && planned.parameters.length !== unit.parameters.length && alike < 1) return undefined;
  const types = (each: Unit): string[] => [...each.parameters, each.returns];
  const pairs = planned
    ? types(planned).map((type, index) => [
        type,
        index < planned.parameters.length ? unit.parameters[index] : unit.returns,
      ])
    : [];
  const typed = pairs.filter(([a, b]) => a && b);
  const isContrary = typed.some(([a, b]) => a !== b);
  if (isContrary && alike < 1) return undefined;
  const rare = typed.filter(([type = ""]) => !COMMON_TYPE.test(type)).length;
  const isSameSignature =
    !isContrary &&
    typed.length >= 2 &&
    typed.length >= pairs.length - 1 &&
    planned?.parameters.length === unit.parameters.length;
  if (isSameSignature) evidence.push(`the same signature, (${unit.parameters.join(", ")}) → ${unit.returns || "?"}`);
  const uses = [...new Set([...wanted.uses, ...(planned?.calls ?? [])])];
  const calls = uses.filter((name) => unit.calls.includes(name.slice(name.lastIndexOf(".") + 1)));
  const imports = uses.filter((name) => file.imports.includes(name));
  const sharesUses =
    calls.length > 0 && calls.length + imports.length >= Math.max(wanted.uses.length > 0 ? 2 : 3, uses.length * 0.6);
  if (sharesUses) evidence.push(`it also uses ${listOf([...calls, ...imports])}`);
  // One word, such as `parse`, names a different thing in each package, unless it has a module to itself.
  const isTelling = words.length > 1 || (isOwn ? !wanted.hasBody : isModuleOf(unit.name, file.path));
  const isSameExport = alike === 1 && unit.isExported && isTelling;
  if (isSameExport) evidence.push(sameName(wanted, unit).evidence);
  const isMatch =
    isSameExport ||
    (isSameSignature && (alike >= 0.6 || (rare >= 2 && alike >= 0.3) || (sharesUses && alike >= 0.25))) ||
    (sharesUses && alike >= 0.5);
  return isMatch
    ? { score: alike + evidence.length / 4 + (isSameExport ? sameName(wanted, unit).bonus : 0), evidence }
    : undefined;
}

/** `sharing` is given for the repository's own code. A dependency's exports are there to be used. */
function isCopyOf({ unit, hasBody, file: path }: Wanted, original: Original, sharing: Sharing | undefined): boolean {
  if (!hasBody || unit?.print.text !== original.unit.print.text) return false;
  if (!sharing) return unit.print.tokens >= MIN_COPY_TOKENS;
  const { file, unit: found } = original;
  return isOwnFile(file) && !found.isTest && !sharing.whyApart({ path, unit }, original);
}

function matchesIn(file: SourceFile, wanted: Wanted, words: string[], sharing: Sharing | undefined): Match[] {
  const isOwn = sharing !== undefined;
  const isWorkingCode = !isTest(file.path);
  const matches: Match[] = [];
  function add(entry: Unit | { name: string; line: number }, found: Case): void {
    // A plan may name what it is going to change.
    if (!found || (!wanted.isNew && file.path === wanted.file && entry.name === wanted.name)) return;
    const isCopy = "print" in entry && isCopyOf(wanted, { file, unit: entry }, sharing);
    matches.push({ name: entry.name, file: file.path, line: entry.line, ...found, isCopy });
  }
  for (const unit of file.units.filter(({ isExported }) => isOwn || isExported)) {
    const body = wanted.unit && wanted.hasBody ? byBody(wanted.unit, unit) : undefined;
    add(unit, body ?? (isWorkingCode && !unit.isTest ? byOutline(wanted, words, unit, file, isOwn) : undefined));
  }
  for (const entry of isWorkingCode && (isOwn || words.length > 1) ? file.exports : []) {
    // `loadConfig()` is not the type `LoadedConfig`.
    if (wording(words, entry.name) < 1 || (wanted.unit && /^\p{Lu}\p{Ll}/u.test(entry.name))) continue;
    const { bonus, evidence } = sameName(wanted, entry);
    add(entry, { score: 1.25 + bonus, evidence: [evidence] });
  }
  return matches;
}

/** The best matches for a planned symbol, by structure. */
export function findPriorArt(wanted: Wanted, shelves: Shelf[], sharing: Sharing): Match[] {
  const words = wordsOf(wanted.name);
  const matches = shelves.flatMap(({ files, dependency }) => {
    const from = dependency && { name: dependency.name, version: dependency.version, licence: dependency.licence };
    return files
      .filter(({ family }) => family === (wanted.family ?? family))
      .flatMap((file) => matchesIn(file, wanted, words, dependency ? undefined : sharing))
      .map((match): Match => ({ ...match, dependency: from }));
  });
  const best = new Map<string, Match>();
  for (const match of matches.sort((a, b) => Number(b.isCopy) - Number(a.isCopy) || b.score - a.score)) {
    // A package declares a function once for each of its builds and overloads.
    const key = match.dependency ? `${match.dependency.name} ${match.name}` : `${match.file}:${match.line}`;
    if (best.size < SHOWN && !best.has(key)) best.set(key, { ...match, score: Number(match.score.toFixed(2)) });
  }
  return [...best.values()];
}

/** For code that has been written: only the same body is worth a note. */
export function findCopy(
  unit: Unit,
  { family }: SourceFile,
  files: SourceFile[],
  canReplace: (original: Original) => boolean,
): Match | undefined {
  for (const file of files.filter((each) => each.family === family)) {
    const other = file.units.find((each) => each.print.text === unit.print.text && canReplace({ file, unit: each }));
    const found = other && byBody(unit, other);
    if (found) return { name: other.name, file: file.path, line: other.line, ...found, isCopy: true };
  }
  return undefined;
}
