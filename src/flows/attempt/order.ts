import type { Question } from "../../base/approval/index.ts";
import { loadConfig, PROJECT_CONFIG } from "../../base/config/index.ts";
import { openRepository, openTree, type Repository } from "../../base/git/index.ts";
import type { Limits } from "../../base/ledger/index.ts";
import { BelayError, readText, realPath } from "../../base/system/index.ts";
import { formatCost, formatDuration, oneLine } from "../../base/text/index.ts";
import { type Plan, planVerification, type Wishes } from "../../features/verification/index.ts";

const MAX_TASK_LENGTH = 100_000;

/** What a verification starts from. */
export interface Ground {
  repository: Repository;
  plan: Plan;
  hosts: string[];
  limits: Limits;
  repairs: number;
  /** What the person might not expect. */
  notes: string[];
}

/** One task, with all that was settled before the start. A person approves exactly this. */
export interface Order extends Ground {
  task: string;
  model?: string;
  thinking?: string;
}

export interface TaskRequest extends Wishes, Partial<Limits> {
  task: string;
  model?: string;
  thinking?: string;
  repairs?: number;
}

export async function surveyGround(cwd: string, wishes: Omit<TaskRequest, "task">): Promise<Ground> {
  const repository = await openRepository(cwd);
  const { run, network } = loadConfig(repository.root);
  const tree = await openTree(repository.root, repository.head);
  const plan = await planVerification(tree, wishes);
  const committed = (await tree.read([PROJECT_CONFIG])).get(PROJECT_CONFIG);
  const same =
    committed?.replaceAll("\r", "") === readText(`${repository.root}/${PROJECT_CONFIG}`)?.replaceAll("\r", "");
  return {
    repository,
    plan,
    hosts: network.allow,
    limits: {
      maxTurns: wishes.maxTurns ?? run.maxTurns,
      maxTimeMs: wishes.maxTimeMs ?? run.maxTime,
      maxSilenceMs: wishes.maxSilenceMs ?? run.maxSilence,
      maxCostUsd: wishes.maxCostUsd ?? run.maxCost,
    },
    repairs: wishes.repairs ?? run.repairs,
    notes: [
      ...(same ? [] : [`${PROJECT_CONFIG} has uncommitted changes. Set-up and checks come from the committed one.`]),
      ...(realPath(cwd) === repository.root
        ? []
        : [`Commands and scope start at the top of the repository, ${repository.root}.`]),
    ],
  };
}

export async function draftOrder(cwd: string, { task, ...wishes }: TaskRequest): Promise<Order> {
  if (!task.trim()) throw new BelayError("The task is empty.", 'Say what to do: --task "Mend the rounding bug"');
  if (task.length > MAX_TASK_LENGTH) {
    throw new BelayError(
      `The task is over the limit of ${MAX_TASK_LENGTH} characters.`,
      "Put the details in a committed file, and name it.",
    );
  }
  return { ...(await surveyGround(cwd, wishes)), task, model: wishes.model, thinking: wishes.thinking };
}

export function describeGround({ plan, notes }: Ground): string[] {
  const commands = (label: string, list: string[], origin: string, none: string): string[] =>
    list.length === 0
      ? [`${label}${none}`]
      : list.map((command) => `${label}${oneLine(command, 1000)}  (from ${origin})`);
  return [
    ...commands("Set-up  ", plan.setup, plan.origins.setup, "none"),
    ...commands(
      "Check   ",
      plan.checks,
      plan.origins.checks,
      "none, so the work cannot be verified. Name one with --check.",
    ),
    ...(plan.scope.length > 0 ? [`Scope   ${oneLine(plan.scope.join(", "), 1000)}`] : []),
    ...notes.map((note) => `Note    ${note}`),
  ];
}

export function questionFor(order: Order): Question {
  const { maxTurns, maxTimeMs, maxSilenceMs, maxCostUsd } = order.limits;
  return {
    title: "Start a worker?",
    details: [
      `Task    ${oneLine(order.task, 300)}`,
      `Base    ${order.repository.head.slice(0, 10)}, without your uncommitted changes`,
      ...describeGround(order),
      `Limits  ${maxTurns} turns, ${formatCost(maxCostUsd)}, ${formatDuration(maxTimeMs)} in all, ${formatDuration(maxSilenceMs)} of silence`,
    ],
  };
}
