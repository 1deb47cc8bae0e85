import { randomBytes } from "node:crypto";
import { type Question, requestApproval } from "../../base/approval/index.ts";
import { type Events, type Ledger, type PaneSighting, seal } from "../../base/ledger/index.ts";
import { agentFolder, BelayError, explain, isAlive, markOf, until } from "../../base/system/index.ts";
import {
  type Launch,
  launchPi,
  type Multiplexer,
  type Pane,
  surroundingMultiplexer,
} from "../../features/panes/index.ts";
import type { Desk } from "./desk.ts";
import { type Models, type Plan, planWorker, type StartRequest } from "./plan.ts";
import { differences, paneStream } from "./roster.ts";

const START_MS = 120_000;
const WHERE = { right: "in a split on the right", below: "in a split below", tab: "in a new tab" };
const NOT_APPROVED = {
  declined: "The person declined.",
  unanswered: "Only a person can allow a worker, and there is nobody to ask.",
  drifted: "The role or the repository changed while the person was asked.",
};

export interface Start extends Pick<Plan, "name" | "role" | "model" | "repository">, Opened {
  status: "started" | "partial" | "not-started";
}

type Opened = Events["pane.opened"];

/** Starts exactly one worker, once the person agrees. Whatever fails, nothing is tried again, moved or closed. */
export async function startWorker(desk: Desk, request: StartRequest, models: Models): Promise<Start> {
  const { ledger, person, workspace } = desk;
  const multiplexer = surroundingMultiplexer();
  const current = (): Plan => planWorker(desk, request, models);
  const plan = current();
  const { name, role, model, repository } = plan;
  const terms = { name, role, model, repository };
  await multiplexer.check();

  const question = questionFor(plan, multiplexer);
  const { outcome } = await requestApproval(ledger, desk.stream, person, { question, subject: plan, current });
  if (outcome !== "approved") return { ...terms, status: "not-started", done: [], problem: NOT_APPROVED[outcome] };

  const id = randomBytes(6).toString("hex");
  const stream = paneStream(id);
  ledger.transaction(() => {
    // Another coordinator may have taken the name since.
    current();
    const starter = markOf(process.pid);
    ledger.append(stream, "pane.requested", { ...terms, workspace, multiplexer: multiplexer.name, process: starter });
  });
  const opened = await open(desk, multiplexer, plan, id);
  ledger.append(stream, "pane.opened", opened);
  seal(ledger, stream);
  const status = !opened.problem ? "started" : opened.done.length > 0 ? "partial" : "not-started";
  return { ...terms, status, ...opened };
}

function questionFor(plan: Plan, multiplexer: Multiplexer): Question {
  return {
    title: `Start the worker ${plan.name} ${WHERE[plan.place]}?`,
    details: [
      `Role        ${plan.role} (${plan.roleFile.path})`,
      `Model       ${plan.model}`,
      `Repository  ${plan.repository}, ${plan.loadsProject ? "with" : "without"} its own Pi settings`,
      ...(plan.isContained ? [] : ["Sandbox     OFF, as in your config"]),
      `It runs under guard in ${multiplexer.name}, takes prompts from this workspace, and asks you in its own pane.`,
    ],
  };
}

async function open(desk: Desk, multiplexer: Multiplexer, plan: Plan, id: string): Promise<Opened> {
  const done: Opened["done"] = [];
  let pane: Pane | undefined;
  try {
    await launchPi(multiplexer, launchOf(plan, id), (made) => {
      pane = made;
      done.push(plan.place === "tab" ? "tab_created" : "pane_created");
    });
    done.push("agent_started");
    const seen = await firstSighting(desk.ledger, paneStream(id), pane?.pid, desk.signal);
    return { done, pane: pane?.id, problem: differences({ ...plan, pane: pane?.id ?? "" }, seen) };
  } catch (error) {
    return { done, pane: pane?.id, problem: explain(error) };
  }
}

function launchOf({ name, place, role, model, repository, loadsProject, path }: Plan, id: string): Launch {
  return {
    name,
    place,
    cwd: repository,
    env: { BELAY_PANE: id, PI_DEFAULT_AGENT: role, PI_CODING_AGENT_DIR: agentFolder(), PATH: path },
    args: [loadsProject ? "--approve" : "--no-approve", "--model", model, "--name", name],
  };
}

async function firstSighting(
  ledger: Ledger,
  stream: string,
  pid?: number,
  signal?: AbortSignal,
): Promise<PaneSighting> {
  const mark = pid && markOf(pid);
  const sighting = (): PaneSighting | undefined => ledger.last(stream, "pane.seen")?.payload;
  const hasEnded = (): boolean => (mark ? !isAlive(mark) : false);
  await until(() => sighting() !== undefined || hasEnded(), START_MS, signal);
  const seen = sighting();
  if (seen) return seen;
  if (hasEnded()) throw new BelayError("Pi ended as it started.", "Run `belay pi` in that repository to see why.");
  throw new BelayError("Belay has not answered from inside the worker, so it gets no prompts.", "Look at its pane.");
}
