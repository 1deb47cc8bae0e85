import { basename, dirname, join } from "node:path";
import { type Approval, type Person, type Question, requestApproval } from "../../base/approval/index.ts";
import { toRaw } from "../../base/disk/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { isInside, realPath } from "../../base/system/index.ts";
import { essence, kindOf } from "./changes.ts";
import { type Line, linesOf, type Place, pathOf } from "./describe.ts";
import { History, type Plan } from "./history.ts";
import { doubtQuestion, KEEP, mainQuestion, type UndoResult } from "./messages.ts";
import type { OwnWork } from "./own-work.ts";
import { formatPatch } from "./patch.ts";
import type { Step } from "./plan.ts";
import { restore } from "./restore.ts";
import { type Checkpoint, newId } from "./store.ts";

interface UndoRequest {
  workspace: string;
  own: OwnWork;
  ledger: Ledger;
  stream: string;
  /** Go back to before this checkpoint. Without it, revert the last prompt that changed something. */
  id?: string;
  /** Absolute paths. Only these, and what is under them, are put back. */
  only?: string[];
  /** Also put back what may hold someone else's work. */
  overwrite?: boolean;
}

/** What an undo would do, as a diff. It changes nothing. */
export async function previewUndo(
  request: UndoRequest,
): Promise<{ checkpoint: string | null; changes: Line[]; diff: string }> {
  using history = new History(request.workspace, request.own);
  const checkpoints = await select(history, request);
  const [first] = checkpoints;
  if (!first) return { checkpoint: null, changes: [], diff: "" };
  const steps = wanted(await history.plan(checkpoints), first, request);
  const diff = request.ledger.redact(await formatPatch(steps, first, history.store.contents));
  return { checkpoint: first.id, changes: linesOf(steps, first), diff };
}

/** Shows the person what would be put back, and does it on a yes. */
export async function undo(request: UndoRequest & { person: Person | undefined }): Promise<UndoResult> {
  const { workspace, ledger, stream, person } = request;
  using history = new History(workspace, request.own);
  const checkpoints = await select(history, request);
  const [first] = checkpoints;
  const none = { checkpoint: first?.id ?? null, undoneBy: null, restored: [], kept: [], failed: [] };
  if (!first) return { outcome: "nothing", ...none };

  let plan = await history.plan(checkpoints);
  const steps = (...sorts: Sort[]): Step[] =>
    wanted(plan, first, request).filter((step) => sorts.includes(sortOf(step, request)));
  const lines = (sort: Sort): Line[] => linesOf(steps(sort), first);
  const subject = (): unknown => steps("plain", "doubted").map(subjectOf);
  const current = async (): Promise<unknown> => {
    plan = await history.plan(checkpoints);
    return subject();
  };
  const ask = (question: Question): Promise<Approval> =>
    requestApproval(ledger, stream, person, { question, subject: subject(), current });
  if (steps("plain", "doubted", "lost").length === 0) return { outcome: "nothing", ...none };

  if (steps("plain").length > 0) {
    const { outcome } = await ask(mainQuestion(checkpoints, lines("plain"), lines("doubted")));
    if (outcome !== "approved") return { outcome, ...none };
  }
  // A flag is given before the person knows of these, so only an answer to this very question overwrites them.
  let all = false;
  /** What the person chose to keep is settled, so that the next undo goes further back. */
  let settled: Step[] = [];
  if (steps("doubted").length > 0 && person?.by !== "flag") {
    const { outcome, choice } = await ask(doubtQuestion(lines("doubted")));
    if (outcome === "drifted" || outcome === "unanswered") return { outcome, ...none };
    all = outcome === "approved" && choice !== KEEP;
    if (!all) settled = steps("doubted");
  }

  const chosen = all ? steps("plain", "doubted") : steps("plain");
  const undoneBy = chosen.length > 0 ? newId() : null;
  const label = `Undo to before ${first.id}`;
  const id = undoneBy ?? newId();
  const identity = { id, prompt: id, workspace, git: first.git, stream, label };
  const failures =
    chosen.length + settled.length > 0
      ? await apply(history, plan, { chosen, settled }, identity)
      : new Map<Step, string>();
  const done = chosen.filter((step) => !failures.has(step));
  for (const step of steps("lost")) failures.set(step, "it was past the size limit, or could not be read");
  const restored = linesOf(done, first);
  const kept = all ? [] : lines("doubted");
  const failed = linesOf([...failures.keys()], first, failures);
  if (undoneBy) {
    ledger.append(stream, "undo.applied", { checkpoint: first.id, undoneBy, workspace, files: restored.length });
  }
  const outcome = kept.length + failed.length > 0 ? "partial" : "undone";
  return { outcome, checkpoint: first.id, undoneBy, restored, kept, failed };
}

/** A step can be taken on a plain yes, needs a question of its own, or has nothing saved to put back. */
type Sort = "plain" | "doubted" | "lost";

function sortOf({ target, doubt }: Step, { overwrite }: Pick<UndoRequest, "overwrite"> = {}): Sort {
  if (kindOf(target) === "unsaved") return "lost";
  return doubt && !overwrite ? "doubted" : "plain";
}

function subjectOf({ item, current, target, doubt }: Step): unknown {
  return [item.path, essence(current), essence(target), doubt];
}

async function select(history: History, { id, stream }: UndoRequest): Promise<Checkpoint[]> {
  return id === undefined ? history.lastPrompt(stream) : history.since(id);
}

/** The steps for the named paths, with the folders above them and the objects that their staged state needs. */
function wanted({ steps }: Plan, place: Place, { only }: UndoRequest): Step[] {
  if (!only) return steps;
  // A link that is named is meant itself, and so is one that stands where a folder was.
  const named = only.flatMap((path) => [path, join(realPath(dirname(path)), basename(path))]).map(toRaw);
  const isNamed = ({ item, target }: Step): boolean =>
    named.some(
      (path) => isInside(pathOf(item, place), path) || (kindOf(target) === "folder" && isInside(path, item.path)),
    );
  const needsObjects = steps.some((step) => step.item.git && step.target !== null && isNamed(step));
  return steps.filter((step) => isNamed(step) || (needsObjects && step.item.kind === "object"));
}

/** An undo is recorded as a call is, so the same code takes it back. Gives the steps that failed, with the cause. */
async function apply(
  history: History,
  plan: Plan,
  { chosen, settled }: { chosen: Step[]; settled: Step[] },
  identity: Omit<Checkpoint, "time" | "before">,
): Promise<Map<Step, string>> {
  const record = { ...identity, time: Date.now(), before: plan.now, undid: [] };
  history.store.save(record);
  const failures = await restore(chosen, history.store.contents);

  const done = new Set([...chosen.filter((step) => !failures.has(step)), ...settled]);
  const left = new Set(
    plan.steps.filter((step) => !done.has(step) && sortOf(step) !== "lost").map(({ item }) => item.path),
  );
  const undid = plan.checkpoints
    .filter((_, index) => !plan.spans[index]?.changes.some(({ item }) => left.has(item.path)))
    .map(({ id }) => id);
  const after = await history.snapshot(plan.now.map(([root]) => root));
  history.store.save({ ...record, after, ended: Date.now(), undid });
  return failures;
}
