import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { gitList } from "../../../base/git/index.ts";
import type { Inventory } from "./inventory.ts";
import { languageOf } from "./languages.ts";

const MARKS = ["linguist-vendored", "linguist-generated"];

/** The source files among `paths` that the work tree at `root` marks as vendored or generated. They need not exist there. */
export async function markedAmong(root: string, paths: string[]): Promise<string[]> {
  if (!paths.some((path) => basename(path) === ".gitattributes") || !existsSync(join(root, ".git"))) return [];
  const input = paths.flatMap((path) => (languageOf(path) ? `${path}\0` : [])).join("");
  const fields = await gitList(root, [`--work-tree=${root}`, "check-attr", "-z", "--stdin", ...MARKS], { input });
  // Each answer is a path, an attribute and its value.
  return fields.filter((_, index) => index % 3 === 0 && /^(?:set|true)$/.test(fields[index + 2] as string));
}

export function setAside({ files }: Inventory, marked: string[]): void {
  for (const path of marked) {
    const file = files.get(path);
    if (file) files.set(path, { ...file, isDerived: true });
  }
}
