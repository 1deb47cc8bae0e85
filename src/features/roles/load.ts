import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { agentFolder, BelayError, explain, packageRoot, readText, realPath } from "../../base/system/index.ts";
import { isSameName, listOf, nameKey, oneLine } from "../../base/text/index.ts";
import { type ParsedRole, parseRole } from "./parse.ts";
import { describeProblem, ORIGINS, type Origin, type Problem, type Role } from "./role.ts";

const MAX_BYTES = 256 * 1024;

export interface Project {
  folder: string;
  trusted: boolean;
}

export interface Catalogue {
  /** The first of each name, in order of origin. */
  roles: Role[];
  /** Those that an earlier one of the same name hides. */
  shadowed: Role[];
  problems: Problem[];
  /** By the key of a name, the error of each file that would have been the first of it. No later role takes its place. */
  broken: Map<string, Problem>;
  /** The project's folder of roles, if it has some that were not read because it is not trusted. */
  untrusted?: string;
}

export function roleFolder(origin: Origin, project: string): string {
  const parent = { project: join(project, ".pi"), global: agentFolder(), bundled: packageRoot() }[origin];
  return join(parent, "agents");
}

/** Reads the role at a path. It never throws. */
export function readRole(path: string, origin: Origin): ParsedRole {
  try {
    const stats = statSync(path);
    // A link to a device or a pipe would never finish being read.
    if (!stats.isFile()) throw new BelayError("This is not a file.");
    if (stats.size > MAX_BYTES) throw new BelayError("The file is over the limit of 256 KB.");
    const bytes = readFileSync(path);
    if (!isUtf8(bytes)) throw new BelayError("The file is not UTF-8 text. Save it as UTF-8.");
    return parseRole(new TextDecoder().decode(bytes), path, origin);
  } catch (error) {
    return { problems: [{ path, line: 1, severity: "error", message: explain(error) }], lines: {} };
  }
}

export function loadRoles(project: Project): Catalogue {
  const catalogue: Catalogue = { roles: [], shadowed: [], problems: [], broken: new Map() };
  const firsts = new Map<string, Role>();
  for (const origin of ORIGINS) {
    const folder = roleFolder(origin, project.folder);
    const paths = roleFiles(folder, catalogue.problems);
    if (origin === "project" && !project.trusted) {
      if (paths.length > 0) catalogue.untrusted = folder;
      continue;
    }
    const files = paths.map((path) => readRole(path, origin));
    for (const { role, problems } of files) {
      catalogue.problems.push(...problems);
      if (!role) continue;
      const key = nameKey(role.name);
      const first = firsts.get(key);
      if (first || catalogue.broken.has(key)) catalogue.shadowed.push(role);
      else firsts.set(key, role);
      if (first?.origin === origin) {
        const message = `${basename(first.path)} also has the name "${role.name}", and wins.`;
        catalogue.problems.push({ path: role.path, line: 1, severity: "warning", message });
      }
    }
    for (const { name, problems } of files) {
      const error = problems.find(({ severity }) => severity === "error");
      const claimed = nameKey(name ?? stem(basename(error?.path ?? "")));
      if (error && !firsts.has(claimed) && !catalogue.broken.has(claimed)) catalogue.broken.set(claimed, error);
    }
  }
  return { ...catalogue, roles: [...firsts.values()] };
}

const stem = (file: string): string => file.slice(0, -".md".length);

function roleFiles(folder: string, problems: Problem[]): string[] {
  try {
    const names = existsSync(folder) ? readdirSync(folder).sort((a, b) => (stem(a) < stem(b) ? -1 : 1)) : [];
    return names.filter((name) => /^(?!readme\.md$)[^.].*\.md$/is.test(name)).map((name) => join(folder, name));
  } catch (error) {
    problems.push({ path: folder, line: 1, severity: "error", message: explain(error) });
    return [];
  }
}

/** The role of a name. Throws, with the cause, if there is none. */
export function findRole({ roles, broken, untrusted }: Catalogue, name: string): Role {
  const role = roles.find((each) => isSameName(each.name, name));
  if (role) return role;
  const error = broken.get(nameKey(name));
  if (error) throw new BelayError(describeProblem(error), `Mend the file to use the role "${oneLine(name)}".`);
  const names = roles.map((each) => each.name);
  throw new BelayError(
    `There is no role named "${oneLine(name)}". There are: ${listOf(names, 40)}.`,
    untrusted && describeUntrusted(untrusted),
  );
}

/** Why a role that the person expects may be missing. */
export function troublesOf({ problems, untrusted }: Catalogue): string[] {
  const errors = problems.filter(({ severity }) => severity === "error").map(describeProblem);
  return untrusted ? [...errors, describeUntrusted(untrusted)] : errors;
}

export function describeUntrusted(folder: string): string {
  return `The roles in ${folder} are not loaded until you trust the project, with /trust in Pi.`;
}

/** Whether the person has trusted a folder for good, as Pi's own files say. For use where no Pi runs in that folder. */
export function isTrustedFolder(start: string): boolean {
  const read = (name: string): Record<string, unknown> => {
    const file = join(agentFolder(), name);
    try {
      return JSON.parse(readText(file) ?? "{}") ?? {};
    } catch (error) {
      throw new BelayError(`${file}: ${explain(error)}`, "Mend the file, then try again.");
    }
  };
  const decisions = read("trust.json");
  for (let folder = realPath(start); ; folder = dirname(folder)) {
    if (typeof decisions[folder] === "boolean") return decisions[folder] === true;
    if (folder === "/") return read("settings.json").defaultProjectTrust === "always";
  }
}
