import { basename, dirname, join } from "node:path";
import { type Person, type Question, requestApproval } from "../../base/approval/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { isInside, realPath } from "../../base/system/index.ts";
import { essence, kindOf } from "./changes.ts";
import { type Line, linesOf, pathOf } from "./describe.ts";
import { History, type Plan } from "./history.ts";
import { doubtQuestion, mainQuestion, type UndoResult } from "./messages.ts";
import { formatPatch } from "./patch.ts";
import { toRaw } from "./paths.ts";
import type { Step } from "./plan.ts";
import { restore } from "./restore.ts";
import { type Checkpoint, newId } from "./store.ts";

export interface UndoRequest {
  workspace: string;
  ledger: Ledger;
  stream: string;
  /** Go back to before this checkpoint. Without it, revert the last prompt that changed something. */
  id?: string;
  /** Absolute paths. Only these, and what is under them, are put back. */
  only?: string[];
}

/** What an undo would do, as a diff. It changes nothing. */
export async function previewUndo(
  request: UndoRequest,
): Promise<{ checkpoint: string | null; changes: Line[]; diff: string }> {
  using history = new History(request.workspace);
  const { checkpoints, steps } = await planOf(history, await select(history, request), request);
  const [first] = checkpoints;
  if (!first) return { checkpoint: null, changes: [], diff: "" };
  const diff = request.ledger.redact(await formatPatch(steps, first, history.store.contents));
  return { checkpoint: first.id, changes: linesOf(steps, first), diff };
}

/** Shows the person what would be put back, and does it on a yes. `overwrite` includes what others changed since. */
export async function undo(
  request: UndoRequest & { person: Person | undefined; overwrite?: boolean },
): Promise<UndoResult> {
  const { workspace, ledger, stream, person, overwrite } = request;
  using history = new History(workspace);
  const checkpoints = await select(history, request);
  const [first] = checkpoints;
  const none = { checkpoint: first?.id ?? null, undoneBy: null, restored: [], kept: [], failed: [] };
  let plan = await planOf(history, checkpoints, request);
  if (!first || plan.steps.length === 0) return { outcome: "nothing", ...none };

  const ask = async (question: Question) => {
    const current = async (): Promise<unknown> => {
      plan = await planOf(history, checkpoints, request);
      return subjectOf(plan);
    };
    return (await requestApproval(ledger, stream, person, { question, subject: subjectOf(plan), current })).outcome;
  };
  const isLost = ({ target }: Step): boolean => kindOf(target) === "unsaved";
  const isDoubted = (step: Step): boolean => step.doubt !== undefined && !overwrite && !isLost(step);
  const isPlain = (step: Step): boolean => !isLost(step) && !isDoubted(step);
  const shown = (test: (step: Step) => boolean): Line[] => linesOf(plan.steps.filter(test), first);

  if (plan.steps.some(isPlain)) {
    const outcome = await ask(mainQuestion(checkpoints, shown(isPlain), shown(isDoubted)));
    if (outcome !== "approved") return { outcome, ...none };
  }
  // A flag is given before the person knows of these, so only an answer to this very question overwrites them.
  let all = false;
  if (plan.steps.some(isDoubted) && person?.by !== "flag") {
    const outcome = await ask(doubtQuestion(shown(isDoubted)));
    if (outcome === "drifted" || outcome === "unanswered") return { outcome, ...none };
    all = outcome === "approved";
  }

  const chosen = plan.steps.filter((step) => isPlain(step) || (all && isDoubted(step)));
  const kept = all ? [] : shown(isDoubted);
  const { undoneBy, failures } = await apply(history, plan, chosen, request, kept.length === 0);
  const restored = linesOf(
    chosen.filter((step) => !failures.has(step)),
    first,
  );
  for (const step of plan.steps.filter(isLost)) failures.set(step, "it was past the size limit, or could not be read");
  const failed = linesOf([...failures.keys()], first, failures);
  if (undoneBy)
    ledger.append(stream, "undo.applied", { checkpoint: first.id, undoneBy, workspace, files: restored.length });
  const outcome = kept.length + failed.length > 0 ? "partial" : "undone";
  return { outcome, checkpoint: first.id, undoneBy, restored, kept, failed };
}

function subjectOf({ steps }: Plan): unknown {
  return steps.map(({ item, current, target, doubt }) => [item.path, essence(current), essence(target), doubt]);
}

async function select(history: History, { id, stream }: UndoRequest): Promise<Checkpoint[]> {
  return id === undefined ? history.lastPrompt(stream) : history.since(id);
}

async function planOf(history: History, checkpoints: Checkpoint[], { only }: UndoRequest): Promise<Plan> {
  const plan = await history.plan(checkpoints);
  const [first] = checkpoints;
  if (!only || !first) return plan;
  // A link that is named is meant itself, and so is one that stands where a folder was.
  const named = only.flatMap((path) => [path, join(realPath(dirname(path)), basename(path))]).map(toRaw);
  const isNamed = ({ item, target }: Step): boolean =>
    named.some(
      (path) => isInside(pathOf(item, first), path) || (kindOf(target) === "folder" && isInside(path, item.path)),
    );
  const needsObjects = plan.steps.some((step) => step.item.git && step.target !== null && isNamed(step));
  return {
    ...plan,
    steps: plan.steps.filter((step) => isNamed(step) || (needsObjects && step.item.kind === "object")),
  };
}

/** An undo is recorded as a call is, so the same code takes it back. */
async function apply(
  history: History,
  { checkpoints, now }: Plan,
  steps: Step[],
  { workspace, stream, only }: UndoRequest,
  complete: boolean,
): Promise<{ undoneBy: string | null; failures: Map<Step, string> }> {
  const [first] = checkpoints;
  if (!first || steps.length === 0) return { undoneBy: null, failures: new Map() };
  const id = newId();
  const label = `Undo to before ${first.id}`;
  const record = { id, workspace, git: first.git, time: Date.now(), stream, prompt: id, label, before: now, undid: [] };
  history.store.save(record);
  const failures = await restore(steps, history.store.contents);
  const undid = complete && !only && failures.size === 0 ? checkpoints.map((checkpoint) => checkpoint.id) : [];
  const after = await history.snapshot(now.map(([root]) => root));
  history.store.save({ ...record, after, ended: Date.now(), undid });
  return { undoneBy: id, failures };
}
