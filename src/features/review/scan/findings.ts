import { dirname } from "node:path";
import { clip, listOf } from "../../../base/text/index.ts";
import { type Finding, locator, onceEach } from "../finding.ts";
import { HOME_FOLDER } from "./private-data.ts";
import { type Advice, type Hit, SCAN_RULES } from "./rules.ts";

export interface ScanFinding extends Finding {
  family: string;
  advice: Advice;
}

export interface Found extends ScanFinding {
  /** What it shares with the same fault in another file: a secret, or its line. It is never shown. */
  same?: string;
  isLead?: boolean;
}

const LEVELS = { accept: "note", redact: "warning", reject: "error" } as const;
const MAX_LISTED_LINES = 10;
/** A message is cut only once it is masked, since part of a secret would not be known as one. */
const MAX_MESSAGE_LENGTH = 400;

/** How far a file is from the source that somebody would mend. */
const distanceOf = ({ file }: Finding): number =>
  Number(/(?:^|\/)(?:dist|build|lib|out)\//.test(file)) + Number(file.endsWith(".d.ts"));

/** A fault that is repeated is one finding, which names its other lines. */
export function findingsOf(file: string, text: string, hits: Hit[], redact: (text: string) => string): Found[] {
  const locate = locator(text);
  const faults = Map.groupBy(
    hits.toSorted((a, b) => a.at - b.at),
    ({ rule, message, subject }) => [rule, message, subject].join("\n"),
  );
  const findings = new Map<string, Found>();
  for (const repeats of faults.values()) {
    const { rule, message, subject, at } = repeats[0] as Hit;
    const isLead = repeats.every((hit) => hit.isLead);
    const [line = 1, ...others] = new Set(repeats.map(({ at }) => locate(at).line));
    const also =
      others.length > 0
        ? ` Also on line${others.length > 1 ? "s" : ""} ${listOf(others.map(String), MAX_LISTED_LINES)}.`
        : "";
    const [family, advice] = SCAN_RULES[rule];
    const key = /^(?:unpinned|personal)/.test(rule) ? message : `${line} ${rule}`;
    if (findings.has(key) && (isLead || !findings.get(key)?.isLead)) continue;
    const [{ column }, level] = [locate(at), LEVELS[advice]];
    const same = advice === "redact" ? subject : undefined;
    findings.set(key, {
      rule,
      file,
      line,
      column,
      level,
      message: clip(redact(message), MAX_MESSAGE_LENGTH) + also,
      family,
      advice,
      same,
      isLead,
    });
  }
  return [...findings.values()];
}

/** One fault is often in many files: a secret, a line in each build or copy of a file, or an author's home folder all over a folder. */
export function withoutRepeats(all: Found[]): ScanFinding[] {
  const sourcesFirst = all.toSorted((a, b) => distanceOf(a) - distanceOf(b));
  return onceEach(sourcesFirst, (found) => {
    if (found.message.startsWith(HOME_FOLDER)) return dirname(found.file);
    return found.same ? `${found.rule}\0${found.same}` : found;
  }).map(({ same: _, isLead: __, ...found }) => found);
}
