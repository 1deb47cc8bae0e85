import { relative } from "node:path";
import type { Ledger } from "../../base/ledger/index.ts";
import { BelayError, workspaceOf } from "../../base/system/index.ts";
import * as reviews from "../../features/review/index.ts";

export type Request =
  | { kind: "scan"; paths: string[] }
  | { kind: "prose"; paths?: string[]; texts?: Record<string, string>; mode?: reviews.Mode }
  | { kind: "code"; path?: string; base?: string; patch?: string; patchFile?: string }
  | ({ kind: "plan"; card?: string; patchFile?: string } & Omit<reviews.PlanRequest, "card">);

const MAX_PATCH_MEGABYTES = 16;

/** What a model's tool, a slash command and the CLI all call. Only a review of code or of a plan opens the ledger. */
export async function review(
  request: Request,
  reach: reviews.Reach,
  ledger: () => Ledger,
): Promise<reviews.Review & Partial<Pick<reviews.PlanReview, "inventory">>> {
  if (request.kind === "scan") return reviews.scanPaths(request.paths, reach);
  if (request.kind === "prose") return reviews.reviewProse(request, reach);
  const patch =
    request.patchFile === undefined
      ? request.patch
      : await reviews.readSource(reach, request.patchFile, MAX_PATCH_MEGABYTES);
  if (typeof patch === "object") throw new BelayError(`${patch.file} was not read: ${patch.reason}.`);
  const opened = ledger();
  const result = await (request.kind === "code"
    ? reviews.reviewCode(opened, { ...request, patch }, reach)
    : reviews.reviewPlan(opened, { ...request, patch, card: await cardOf(reach, request.card) }, reach));
  // A manifest's version range, or a plan's own words, can hold a token.
  const { costs, inventory, ...quoting } = result;
  return { ...JSON.parse(opened.redactedJson(quoting)), costs, inventory };
}

async function cardOf({ cwd, mayRead }: reviews.Reach, name: string | undefined): Promise<reviews.PlanRequest["card"]> {
  if (name === undefined) return undefined;
  const { findCard, readBoard } = await import("../../features/board/index.ts");
  const workspace = workspaceOf(cwd);
  const { file, cards } = readBoard(workspace);
  if (mayRead && !(await mayRead(file))) throw new BelayError(`The guard does not let the model read ${file}.`);
  const { PROJECT_CONFIG, parseProjectConfig } = await import("../../base/config/index.ts");
  const settings = await reviews.readSource({ cwd: workspace, mayRead }, PROJECT_CONFIG, 1);
  const { check = [] } = parseProjectConfig(PROJECT_CONFIG, typeof settings === "string" ? settings : undefined);
  const card = findCard(cards, name);
  return { ...card, checks: card.checks.length > 0 ? card.checks : check, file: relative(workspace, file) };
}
