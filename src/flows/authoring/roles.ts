import { basename, join } from "node:path";
import { BelayError } from "../../base/system/index.ts";
import { isSameName, oneLine } from "../../base/text/index.ts";
import type { Draft, Remark } from "../../features/authoring/index.ts";
import {
  allowsTool,
  findModel,
  findRole,
  loadRoles,
  missingTools,
  ORIGINS,
  type Origin,
  type ParsedRole,
  parseRole,
  type Role,
  readRole,
  roleFolder,
} from "../../features/roles/index.ts";
import { inScope } from "./folders.ts";
import { report, save, scan } from "./proposals.ts";
import type { Workshop } from "./workshop.ts";

const MAX_LENGTH = 64_000;

interface RoleInput {
  scope: Origin;
  name: string;
  content?: string;
}

/** Checks an installed role, or the `content` that would become one, against the Pi that is running. */
export function validateRole(workshop: Workshop, input: RoleInput): string {
  const { path, remarks } = examine(workshop, input);
  return report(path, remarks);
}

export function saveRole(workshop: Workshop, input: Required<RoleInput>): Promise<string> {
  const { scope, name, content } = input;
  if (scope === "bundled")
    throw new BelayError(
      "An update of Belay would overwrite a bundled role.",
      "Save it under the same name as global or project, which wins.",
    );
  return save(workshop, scope === "global" || workshop.project.trusted, async () => {
    const { path, remarks } = examine(workshop, input);
    const draft: Draft = new Map([[basename(path), { bytes: Buffer.from(content), executable: false }]]);
    const folder = inScope(workshop, scope, "agents");
    return { kind: "role", name, folder, draft, remarks: [...(await scan(draft)), ...remarks] };
  });
}

function examine(workshop: Workshop, { scope, name, content }: RoleInput): { path: string; remarks: Remark[] } {
  if (!/^[^./\0][^/\0]{0,63}$/.test(name)) throw new BelayError(`"${oneLine(name)}" is not a role's name.`);
  if (content && content.length > MAX_LENGTH) throw new BelayError("The role is over 64,000 characters.");
  const { project } = workshop;
  // Also the roles of a project that is not trusted, which are only read here and never used.
  const { roles, shadowed } = loadRoles({ ...project, trusted: true });
  const all = [...roles, ...shadowed];
  const namesakes = all.filter((role) => isSameName(role.name, name));
  const path =
    namesakes.find(({ origin }) => origin === scope)?.path ?? join(roleFolder(scope, project.folder), `${name}.md`);
  const parsed = content === undefined ? readRole(path, scope) : parseRole(content, path, scope);

  const remarks: Remark[] = parsed.problems.map(({ severity, line, message }) => ({
    severity,
    message: `line ${line}: ${message}`,
  }));
  remarks.push(...checkAgainstPi(workshop, parsed, name, all));
  const occupant = all.find((role) => role.path === path && !namesakes.includes(role));
  if (occupant) remarks.push({ severity: "error", message: `That file holds the role "${occupant.name}".` });
  for (const other of namesakes.filter(({ origin }) => origin !== scope)) {
    const wins = ORIGINS.indexOf(other.origin) < ORIGINS.indexOf(scope);
    remarks.push({
      severity: "warning",
      message: `It ${wins ? "is hidden by" : "hides"} the ${other.origin} role of that name.`,
    });
  }
  return { path, remarks };
}

function checkAgainstPi(workshop: Workshop, { role, lines }: ParsedRole, name: string, roles: Role[]): Remark[] {
  if (!role) return [];
  const { tools, skills, models, currentModel: current, defaultModel: byDefault } = workshop;
  const remarks: Remark[] = [];
  const note = (severity: Remark["severity"], key: keyof typeof lines, message: string): void =>
    void remarks.push({ severity, message: `line ${lines[key] ?? 1}: ${message}` });

  if (role.name !== name) note("error", "name", `The name must be "${name}".`);
  const absent = missingTools(
    role,
    tools.map((tool) => tool.name),
  );
  for (const tool of absent) {
    // A name that nothing vouches for is most likely made up.
    const from = [role, ...roles.filter(({ tools }) => tools?.includes(tool))].flatMap(({ requires }) => requires)[0];
    if (from) note("warning", "tools", `There is no tool "${tool}" here. It may come with ${from}.`);
    else note("error", "tools", `There is no tool "${tool}" here.`);
  }
  if (!role.tools) note("warning", "tools", 'It lists no "tools", so it inherits all of the session\'s.');
  for (const skill of role.skills?.filter((each) => !skills.some((loaded) => loaded.name === each)) ?? [])
    note("error", "skills", `No skill "${skill}" is loaded. A new one needs /reload first.`);
  for (const other of role.delegate.filter(
    (each) => each !== name && !roles.some((other) => isSameName(other.name, each)),
  ))
    note("error", "delegate", `There is no role "${other}".`);
  const model = role.model && findModel(role.model, models, { current, byDefault });
  if (role.model && !model) note("error", "model", `"${role.model}" is not one model that Pi is logged in to.`);
  if (model && !model.reasoning && role.thinkingLevel && role.thinkingLevel !== "off")
    note("warning", "thinkingLevel", `${model.id} does not think, so the level has no effect.`);
  return remarks;
}

/** Throws unless the active role lists this tool. Pi's own list is not enough: any extension can change that. */
export function checkRoleNames({ project }: Workshop, active: string | undefined, tool: string): void {
  const role = active === undefined ? undefined : findRole(loadRoles(project), active);
  if (role?.tools && allowsTool(role, tool)) return;
  throw new BelayError(`${tool} is only for a role that names it.`, "A person can choose one with /agent.");
}
