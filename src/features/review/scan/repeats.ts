import { dirname } from "node:path";
import { listOf } from "../../../base/text/index.ts";
import { HOME_FOLDER } from "./private-data.ts";
import type { Found, ScanFinding } from "./text.ts";

const MAX_LISTED_PLACES = 20;
const BUILT = /(?:^|\/)(?:dist|build|lib|out)\//;

/** One fault is often in many files: a line of code in each build of it, and an author's home folder all over a folder. */
export function withoutRepeats(all: Found[]): ScanFinding[] {
  const faults = Map.groupBy(all, (found) => {
    if (found.message.startsWith(HOME_FOLDER)) return dirname(found.file);
    return found.code ? `${found.rule}\0${found.code}` : found;
  });
  return [...faults.values()].map((repeats) => {
    const [first, ...others] = repeats.toSorted((a, b) => Number(BUILT.test(a.file)) - Number(BUILT.test(b.file)));
    const { code: _, ...found } = first as Found;
    const places = others.map(({ file, line }) => `${file}:${line}`);
    const also = places.length > 0 ? ` Also in ${listOf(places, MAX_LISTED_PLACES)}.` : "";
    return { ...found, message: found.message + also };
  });
}
