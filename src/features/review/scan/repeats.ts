import { dirname } from "node:path";
import { onceEach } from "../finding.ts";
import { HOME_FOLDER } from "./private-data.ts";
import type { Found, ScanFinding } from "./text.ts";

const BUILT = /(?:^|\/)(?:dist|build|lib|out)\//;

/** One fault is often in many files: a line of code in each build of it, and an author's home folder all over a folder. */
export function withoutRepeats(all: Found[]): ScanFinding[] {
  const sourcesFirst = all.toSorted((a, b) => Number(BUILT.test(a.file)) - Number(BUILT.test(b.file)));
  return onceEach(sourcesFirst, (found) => {
    if (found.message.startsWith(HOME_FOLDER)) return dirname(found.file);
    return found.code ? `${found.rule}\0${found.code}` : found;
  }).map(({ code: _, ...found }) => found);
}
