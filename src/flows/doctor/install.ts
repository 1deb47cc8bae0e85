import { existsSync, globSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as v from "valibot";
import {
  agentFolder,
  BelayError,
  expandHome,
  explain,
  findProgram,
  packageRoot,
  pathFolders,
  readText,
  realPath,
} from "../../base/system/index.ts";
import { shellWord } from "../../base/text/index.ts";
import { linkCommand } from "../launch/index.ts";
import type { Finding } from "./check.ts";
import { belayVersion } from "./versions.ts";

const entrySchema = v.union([
  v.pipe(
    v.string(),
    v.transform((source) => ({ source, extensions: undefined, autoload: undefined })),
  ),
  v.object({ source: v.string(), extensions: v.optional(v.array(v.string())), autoload: v.optional(v.boolean()) }),
]);
const settingsSchema = v.object({
  packages: v.nullish(v.array(entrySchema), []),
  extensions: v.nullish(v.array(entrySchema), []),
});

/** Belay, as one of Pi's settings files names it. */
interface Copy {
  source: string;
  /** Undefined if it is not where Pi will look. */
  folder: string | undefined;
  isOff: boolean;
}

export function checkInstall(workspace: string, cwd: string): Finding[] {
  const unreadable: Finding[] = [];
  const copiesIn = (base: string, status: "fail" | "warn"): Copy[] => {
    try {
      return findCopies(base);
    } catch (error) {
      const message = `Pi cannot use ${join(base, "settings.json")}: ${explain(error)}`;
      unreadable.push({ name: "pi-settings", status, message, fix: "Mend the file. Pi loads no package from it." });
      return [];
    }
  };
  const user = copiesIn(agentFolder(), "fail");
  const project = [...new Set([workspace, realPath(cwd)])].flatMap((folder) => copiesIn(join(folder, ".pi"), "warn"));
  const plainPi = unreadable.some(({ status }) => status === "fail") ? [] : [judgeCopies(user, project)];
  return [...unreadable, ...plainPi, ...checkCommand([...user, ...project])];
}

function judgeCopies(user: Copy[], project: Copy[]): Finding {
  const name = "plain-pi";
  const install = `Run \`pi install ${shellWord(packageRoot())}\``;
  const works = ({ folder, isOff }: Copy): boolean =>
    !isOff && folder !== undefined && existsSync(join(folder, "dist/extension.js"));
  const [first] = user;
  if (user.some(works)) {
    if (!project.some(({ isOff }) => isOff))
      return { name, status: "ok", message: "Installed for you: plain `pi` is guarded in every project." };
    const fix = "Remove that entry, or start Pi with `belay` here.";
    return { name, status: "warn", message: "This project's .pi/settings.json would switch Belay off.", fix };
  }
  if (first?.isOff) {
    const message = "Belay is switched off in Pi's settings, so plain `pi` is not guarded.";
    return { name, status: "warn", message, fix: "Switch it on with `pi config`, or start Pi with `belay`." };
  }
  if (first) {
    const message = `Pi's settings name ${first.source}, which is ${first.folder ? "not built" : "missing"}, so plain \`pi\` is not guarded.`;
    const fix = `Run \`pi remove ${shellWord(first.source)}\`. Then ${install.replace("Run", "run")}.`;
    return { name, status: "fail", message, fix };
  }
  if (project.some(works)) {
    const message = "Belay is installed for this project, and not for you: in any other folder, `pi` is not guarded.";
    return { name, status: "warn", message, fix: "Run your `pi install` again, without --local." };
  }
  const message = "Belay is not among Pi's packages: `belay` is guarded, and plain `pi` is not.";
  return { name, status: "note", message, fix: `${install} to guard both.` };
}

function checkCommand(copies: Copy[]): Finding[] {
  const name = "command";
  const program = findProgram("belay", pathFolders());
  if (!program) {
    const fix = `Run \`${linkCommand()}\`.`;
    return [{ name, status: "note", message: "The `belay` command is not on your PATH.", fix }];
  }
  const found: Finding = { name, status: "ok", message: `The \`belay\` command is ${program}` };
  const folders = [packageRoot(), dirname(dirname(realPath(program))), ...copies.flatMap(({ folder }) => folder ?? [])];
  const versions = new Map(folders.flatMap((folder) => (belayVersion(folder) ? [[belayVersion(folder), folder]] : [])));
  if (versions.size < 2) return [found];
  const details = [...versions].map(([version, folder]) => `${version} in ${folder}`);
  const fix = "Upgrade the older one. They share one ledger.";
  return [found, { name: "copies", status: "warn", message: "Your copies of Belay differ.", details, fix }];
}

/** `base` is Pi's agent folder, or a project's `.pi`. */
function findCopies(base: string): Copy[] {
  const file = join(base, "settings.json");
  if (!existsSync(base) || !statSync(base).isDirectory()) return [];
  if (existsSync(file) && !statSync(file).isFile()) throw new BelayError("it is not a file.");
  // Pi takes strict JSON here, so a comment is a fault.
  const { packages, extensions } = v.parse(settingsSchema, JSON.parse(readText(file) || "{}"));
  const linked = globSync("extensions/*", { cwd: base }).map((source) => v.parse(entrySchema, source));
  return [...packages, ...extensions, ...linked].flatMap(({ source, extensions: filter, autoload }) => {
    const folder = placesOf(base, source).find((place) => belayVersion(place));
    if (!folder && !/(^|[/:])(pi-)?belay(\.git)?\/?(@.*)?$/.test(source)) return [];
    const isOff = filter ? filter.every((pattern) => /^[-!]/.test(pattern)) : autoload === false;
    return [{ source, folder, isOff }];
  });
}

/** Where a source's files may be. */
function placesOf(base: string, source: string): string[] {
  if (source.startsWith("npm:"))
    return /^npm:pi-belay(@|$)/.test(source) ? [join(base, "npm/node_modules/pi-belay")] : [];
  if (!/^(git|https?|ssh):/.test(source)) return [resolve(base, expandHome(source)).replace(/\/extension\.ts$/, "")];
  const clones = globSync("git/*/{*,*/*,*/*/*}/extension.ts", { cwd: base }).map((path) => join(base, dirname(path)));
  return clones.filter((folder) => source.includes(`/${basename(folder)}`));
}
