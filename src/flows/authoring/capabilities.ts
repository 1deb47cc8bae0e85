import { readText } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { findRole, loadRoles, modelName, troublesOf } from "../../features/roles/index.ts";
import { draftsFolder } from "./folders.ts";
import type { Workshop } from "./workshop.ts";

/** One provider can offer hundreds of models. */
const MAX_LINES = 80;

/** What really exists in this Pi, a line each. `filter` keeps the lines that hold it. */
export function listCapabilities(workshop: Workshop, { filter = "" }: { filter?: string }): string {
  const { tools, models, currentModel, skills, project, piFolder } = workshop;
  const catalogue = loadRoles(project);
  const inUse = currentModel && modelName(currentModel);
  const sections = {
    Tools: tools.map(({ name, source, description }) => `${name} (${source}): ${oneLine(description, 160)}`),
    "Models that Pi is logged in to": models.map((model) =>
      [
        modelName(model),
        `${model.contextWindow} tokens`,
        model.reasoning && "thinks",
        modelName(model) === inUse && "in use",
      ]
        .filter(Boolean)
        .join(", "),
    ),
    Skills: skills.map(({ name, path, description = "" }) => `${name} (${path}): ${oneLine(description, 240)}`),
    Roles: catalogue.roles.map(({ name, origin, description }) => `${name} (${origin}): ${oneLine(description, 240)}`),
    "Roles that did not load": troublesOf(catalogue),
    Folders: [
      `global skill drafts: ${draftsFolder(workshop, "global")}`,
      `project skill drafts: ${draftsFolder(workshop, "project")}`,
      `Pi's docs/ and examples/: ${piFolder}`,
    ],
  };
  return Object.entries(sections)
    .flatMap(([heading, all]) => {
      const lines = all.filter((line) => line.toLowerCase().includes(filter.toLowerCase()));
      // "none" under a filter would read as if there were none at all.
      if (filter && lines.length === 0) return all.length > 0 ? `## ${heading}\nnone of ${all.length} matches` : [];
      const rest = lines.length > MAX_LINES ? [`and ${lines.length - MAX_LINES} more: narrow them with filter`] : [];
      return [`## ${heading}`, ...lines.slice(0, MAX_LINES), ...rest, ...(lines.length > 0 ? [] : ["none"])].join("\n");
    })
    .join("\n\n");
}

/** The text of a role, which the file tools cannot read in Pi's private folder. */
export function showRole({ project }: Workshop, name: string): string {
  const { path } = findRole(loadRoles(project), name);
  return `${path}:\n${readText(path)}`;
}
