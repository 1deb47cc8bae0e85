import { existsSync, lstatSync } from "node:fs";
import { basename, extname, join, resolve } from "node:path";
import { openPinned } from "../../base/disk/index.ts";
import { hostPath, zoneOf } from "../../base/places/index.ts";
import { agentFolder, BelayError, expandHome, isInside, realPath } from "../../base/system/index.ts";
import {
  checkExtension,
  checkName,
  checkSkill,
  type Draft,
  describeRemarks,
  hasError,
  install,
  type Proposal,
  type Remark,
  readDraft,
  recover,
  textIn,
} from "../../features/authoring/index.ts";
import { scanTexts } from "../../features/review/index.ts";
import { draftsFolder, inScope } from "./folders.ts";
import type { Scope, Workshop } from "./workshop.ts";

export interface Named {
  scope: Scope;
  name: string;
}

export async function validateSkill(workshop: Workshop, named: Named): Promise<string> {
  const { draft, folder, remarks } = await proposeSkill(workshop, named, true);
  return report(`${[...draft.keys()].join(", ")} for ${folder}`, remarks);
}

export function saveSkill(workshop: Workshop, named: Named): Promise<string> {
  return save(workshop, named.scope === "global" || workshop.isTrustedByPi, () => proposeSkill(workshop, named, false));
}

export function saveExtension(workshop: Workshop, input: Named & { path: string }): Promise<string> {
  return save(workshop, input.scope === "global" || workshop.isTrustedByPi, () => proposeExtension(workshop, input));
}

export function report(what: string, remarks: Remark[]): string {
  return [`${hasError(remarks) ? "Not valid" : "Valid"}: ${what}`, ...describeRemarks(remarks)].join("\n");
}

export async function save(
  { session: { ledger, stream }, person }: Workshop,
  loads: boolean,
  propose: () => Promise<Proposal>,
): Promise<string> {
  const done = await install({ ledger, stream, person }, propose);
  return loads ? done : `${done} It loads only once the person trusts this project, with /trust.`;
}

/** The scanner's findings are advice, so none of them is an error. */
export async function scan(draft: Draft): Promise<Remark[]> {
  const texts = [...draft].map(([path, { bytes }]) => [path, textIn(bytes) ?? ""]);
  const { findings, leads } = await scanTexts(Object.fromEntries(texts));
  return [...findings, ...leads].map(({ file, line, rule, message }) => ({
    severity: "warning",
    message: `${file}:${line}: ${message} (${rule})`,
  }));
}

/** The folder of a skill or an extension, as it was before any swap that a crash cut short. */
function folderOf(workshop: Workshop, { scope, name }: Named, kind: "skills" | "extensions"): string {
  checkName(name);
  const folder = inScope(workshop, scope, kind, name);
  workshop.session.ledger.transaction(() => recover(folder));
  return folder;
}

async function proposeSkill(workshop: Workshop, named: Named, orInstalled: boolean): Promise<Proposal> {
  const { scope, name } = named;
  const folder = folderOf(workshop, named, "skills");
  const drafted = join(draftsFolder(workshop, scope), name);
  const isDrafted = lstatSync(drafted, { throwIfNoEntry: false }) !== undefined;
  const draft = await readDraft(orInstalled && !isDrafted && existsSync(folder) ? folder : drafted, openPinned);

  const loaded = workshop.skills.filter((skill) => skill.name === name).map(({ path }) => realPath(path));
  const unloaded = [join(agentFolder(), "skills"), join(workshop.project.folder, ".pi/skills")]
    .map((skills) => realPath(join(skills, name, "SKILL.md")))
    .filter((path) => existsSync(path));
  const collisions = [...new Set([...loaded, ...unloaded])]
    .filter((path) => !isInside(path, folder))
    .map(
      (path): Remark => ({
        severity: "error",
        message: `The skill ${path} has the same name, and Pi loads only one of them.`,
      }),
    );
  const remarks = [...(await scan(draft)), ...collisions, ...checkSkill(name, draft, folder)];
  return { kind: "skill", name, folder, draft, remarks };
}

async function proposeExtension(workshop: Workshop, { path, ...named }: Named & { path: string }): Promise<Proposal> {
  const { scope, name } = named;
  const { places } = workshop.session;
  let folder = folderOf(workshop, named, "extensions");
  const source = hostPath(places, resolve(workshop.project.folder, expandHome(path)));
  // Belay reads this for the model, so it must be nothing that the model could not have written.
  const isOpen = (each: string): boolean => ["workspace", "temporary"].includes(zoneOf(places, each));
  const closed = (): BelayError => new BelayError(`The draft ${path} must lie wholly in the workspace or in /tmp.`);
  if (!isOpen(source)) throw closed();
  let draft = await readDraft(source, (file) => (isOpen(file) ? openPinned(file) : Promise.reject(closed())));

  const single = lstatSync(source).isFile() ? draft.get(basename(source)) : undefined;
  if (single) draft = new Map([[`index${extname(source)}`, single]]);
  const remarks = [...(await scan(draft)), ...checkExtension(draft, folder)];
  // Pi would load an extension of one file beside a folder of its name, and so run both.
  const parent = inScope(workshop, scope, "extensions");
  const file = [`${name}.ts`, `${name}.js`].find((each) => existsSync(join(parent, each)));
  if (file && single && extname(file) === extname(source)) [folder, draft] = [parent, new Map([[file, single]])];
  else if (file)
    remarks.push({
      severity: "error",
      message: `${join(parent, file)} exists. Update it with one ${extname(file)} file, or take another name.`,
    });
  return { kind: "extension", name, folder, draft, remarks };
}
