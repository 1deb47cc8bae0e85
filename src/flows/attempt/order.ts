import type { Person } from "../../base/approval/index.ts";
import { loadConfig, PROJECT_CONFIG, type Rule } from "../../base/config/index.ts";
import { openRepository, openTree, type Repository } from "../../base/git/index.ts";
import type { Envelope, Grantable, Limits, Policy, QueuedCard } from "../../base/ledger/index.ts";
import { readText, realPath } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { type Plan, planVerification, pythonOf, type Wishes } from "../../features/verification/index.ts";
import type { Dialog } from "../placements/index.ts";
import type { BaseTrials } from "./base-trials.ts";
import type { Watcher } from "./progress.ts";

/** What a verification starts from. */
export interface Ground {
  repository: Repository;
  plan: Plan;
  hosts: string[];
  limits: Limits;
  placement: string;
  /** What the person might not expect. */
  notes: string[];
}

/** One card, as the person approved it. */
export interface Assignment extends QueuedCard {
  /** All of its words. */
  task: string;
  stop: string | null;
  onBoard: boolean;
  plan: Plan;
  /** For a retry: what the person says, and how the last attempt went. */
  note?: string;
  earlier?: { commit: string | null; reasons: string[] };
  grants: Grantable[];
}

/** All that is settled before an attempt starts. Its repository's `head` is the card's base. */
export interface Order {
  journey: string;
  /** Its id, if a coordinator has named it already. */
  attempt?: string;
  card: Assignment;
  repository: Repository;
  /** Whether the base holds the work of cards that no person has accepted yet. */
  isProvisional: boolean;
  policy: Policy;
  constraints: string[];
  /** Beside those of this host's config. */
  rules?: Rule[];
  /** An attempt at this card from this base, which was cut off after its worker had the task. Without a commit that was `saved`, its work is in its clone. */
  cutOff?: { attempt: string; saved: string | null };
}

/** A person who follows a journey, and takes its workers' questions. */
export interface Attendant extends Pick<Person, "by"> {
  relay(dialog: Dialog, signal: AbortSignal): Promise<string | boolean | undefined>;
}

/** The attendant, for a yes or no. Once `signal` fires the answer is no. */
export function personOf({ by, relay }: Attendant, signal: AbortSignal): Person {
  return {
    by,
    ask: async ({ title, details }) => ({
      yes: (await relay({ method: "confirm", title, message: details.join("\n"), options: [] }, signal)) === true,
    }),
  };
}

/** What an attempt needs of its journey. */
export interface Conductor extends Watcher {
  attendant: Attendant | undefined;
  bases: BaseTrials;
  isWaiting(): boolean;
  spend(usd: number): void;
  /** The journey's limit that another reply would pass, if there is one. */
  exhausted(): string | undefined;
  /** Starts no more cards, because each would meet the same end. */
  halt(reason: string): void;
  /** Throws unless the card is still as it was approved. Returns where it was found. */
  confirmCard(): Envelope["board"];
}

export async function surveyGround(
  cwd: string,
  wishes: Wishes & { maxTimeMs?: number; base?: string },
): Promise<Ground> {
  const opened = await openRepository(cwd);
  const repository = { ...opened, head: wishes.base ?? opened.head };
  const { run, network } = loadConfig(repository.root);
  const tree = await openTree(repository.root, repository.head);
  const plan = await planVerification(tree, wishes);
  const committed = (await tree.read([PROJECT_CONFIG])).get(PROJECT_CONFIG);
  const same =
    committed?.replaceAll("\r", "") === readText(`${repository.root}/${PROJECT_CONFIG}`)?.replaceAll("\r", "");
  const { venv } = pythonOf(repository.root, tree, plan.setup);
  return {
    repository,
    plan,
    hosts: network.allow,
    limits: {
      maxTurns: run.maxTurns,
      maxTimeMs: wishes.maxTimeMs ?? run.maxTime,
      maxSilenceMs: run.maxSilence,
      maxCostUsd: run.maxCost,
    },
    placement: "sandbox",
    notes: [
      ...(venv ? [`Each checkout gets a copy of your ${venv}, which leads to that checkout's code.`] : []),
      ...(same ? [] : [`${PROJECT_CONFIG} has uncommitted changes. Set-up and checks come from the committed one.`]),
      ...(realPath(cwd) === repository.root
        ? []
        : [`Commands and scope start at the top of the repository, ${repository.root}.`]),
    ],
  };
}

export function describeGround({ plan, notes }: Pick<Ground, "plan" | "notes">): string[] {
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
