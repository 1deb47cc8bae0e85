import { appendFileSync, lstatSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readText, realPath } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { type Board, type Card, LANES } from "./card.ts";
import { replaceFile } from "./file.ts";
import { VIEW_FILE } from "./use/index.ts";

const HEAD = "---\nkanban-plugin: board\nbelay: generated from TASKS.md; changes made here are not kept\n---\n";

/**
 * Writes `board.md` for Obsidian's Kanban plugin, unless a file of that name is someone's own. `claims` gives a few
 * words on each card that a worker has now. Returns whether the file was written.
 */
export async function writeView(
  workspace: string,
  { cards }: Board,
  claims: ReadonlyMap<string, string>,
): Promise<boolean> {
  const file = join(workspace, VIEW_FILE);
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (stats && !(stats.isFile() && /^belay: "?generated/m.test(readText(file)?.slice(0, 200) ?? ""))) return false;
  const lanes = Map.groupBy(cards, ({ id, lane }) => (claims.has(id) ? "In progress" : lane));
  const sections = LANES.map((lane) => {
    const lines = (lanes.get(lane) ?? []).map((card) => lineOf(card, claims.get(card.id)));
    return `\n## ${lane}\n\n${lane === "Done" ? "**Complete**\n" : ""}${lines.join("")}`;
  });
  replaceFile(file, HEAD + sections.join(""));
  if (!stats) await hideFromGit(workspace);
  return true;
}

/** The view changes all night, and belongs to one checkout. */
async function hideFromGit(workspace: string): Promise<void> {
  const { describePlaces } = await import("../../base/places/index.ts");
  const folder = describePlaces({ workspace, temporary: workspace, cache: workspace }).gitFolders.at(-1);
  const file = folder && join(folder, "info/exclude");
  if (!file || realPath(file) !== file || readText(file)?.includes(`/${VIEW_FILE}\n`)) return;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `\n/${VIEW_FILE}\n`);
}

function lineOf({ id, title, lane, priority, held, waitsFor }: Card, claim: string | undefined): string {
  const waiting = waitsFor.length > 0 ? `after ${waitsFor.join(", ")}` : undefined;
  const note = claim ?? (lane === "Done" || lane === "Proposed" ? undefined : (held ?? waiting));
  const notes = note ? `<br>*${inert(note)}*` : "";
  return `- [${lane === "Done" ? "x" : " "}] **${inert(id)}** ${inert(title)} #${priority}${notes}\n`;
}

/** Obsidian would fetch an image, embed a note or run a Dataview query. */
function inert(text: string): string {
  return oneLine(text, 300).replace(/[\\`<[\]%*$]/g, "\\$&");
}
