import { dirname, join } from "node:path";
import type { Meaning } from "./facts.ts";
import type { SourceFile } from "./inventory.ts";

/** The module that holds a name, as a path. Only its end is known if it was imported by an alias or a package's name. */
function homeOf(meaning: Meaning, { path }: SourceFile): string {
  const from = "from" in meaning && meaning.from ? meaning.from : `./${path.slice(path.lastIndexOf("/") + 1)}`;
  const module = from.startsWith(".") ? join(dirname(path), from) : from.replace(/^[@~#]\//, "");
  return `/${module}`.replace(/(?:\/(?:index|__init__|mod))?(?:\.(?:[cm]?[jt]sx?|py|rs))?\/?$/, "");
}

/** The first of `names`, or of the names that their definitions use, that stands for one thing in `file` and another in `other`. */
export function differingName(names: string[], file: SourceFile, other: SourceFile): string | undefined {
  const open = new Set(names);
  for (const name of open) {
    const [here, there] = [file, other].map(({ meanings }) => meanings.find((each) => each.name === name));
    if (!here && there && !("from" in there)) return name;
    if (!here || !there) continue;
    if ("from" in here || "from" in there) {
      const [a, b] = [homeOf(here, file), homeOf(there, other)];
      if (!a.endsWith(b) && !b.endsWith(a)) return name;
    } else if ("text" in here && "text" in there && here.text === there.text) {
      for (const used of here.uses) open.add(used);
    } else return name;
  }
  return undefined;
}
