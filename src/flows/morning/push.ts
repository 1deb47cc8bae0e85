import { requestApproval } from "../../base/approval/index.ts";
import { loadConfig } from "../../base/config/index.ts";
import { git, openRepository } from "../../base/git/index.ts";
import { decisionStream, type Events, type Ledger, seal } from "../../base/ledger/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { firstLine } from "../../base/text/index.ts";
import { planPush } from "../../features/git/index.ts";
import { lastNight, readJourney } from "../journey/index.ts";
import { type Acceptance, acceptances, lastAttempts } from "./acceptances.ts";
import { candidatesFor, objectionTo } from "./candidates.ts";
import { groundOf, isAncestor } from "./checkout.ts";
import { type Decider, mayUseHost, wasOnHost } from "./host.ts";

export interface PushRequest {
  /** With none, the accepted cards of the newest journey and its retries. */
  cards: string[];
  remote?: string;
  reviewed?: boolean;
}

export interface Pushed {
  outcome: "pushed" | "up-to-date" | "declined";
  remote: string;
  /** The commit that each branch of the remote gets. */
  refs: Record<string, string>;
}

/**
 * Pushes exactly what receipts vouch for: an accepted card's merge to the branch that it went into, and another card's
 * commit to its own branch. The approval names those receipts.
 */
export async function pushCards(
  ledger: Ledger,
  cwd: string,
  request: PushRequest,
  decider: Decider,
  print: (text: string) => void,
): Promise<Pushed> {
  const { root } = await openRepository(cwd);
  const works = await candidatesFor(
    ledger,
    root,
    request.cards.length > 0 ? request.cards : await acceptedLast(ledger, root),
  );
  const accepted = await acceptances(
    ledger,
    root,
    works.map(({ attempt }) => attempt),
  );
  const sent: Omit<Events["card.pushed"], "approval">[] = [];
  for (const work of works) {
    const acceptance = accepted.get(work.attempt);
    const objection = await (acceptance
      ? objectionToMerge(root, acceptance)
      : objectionTo(ledger, root, work, request.reviewed === true));
    if (objection) throw new BelayError(`${work.card} was not pushed.`, objection);
    sent.push({
      card: work.card,
      attempt: work.attempt,
      commit: acceptance?.merged ?? work.commit,
      ref: acceptance?.target ?? (work.branch as string),
      receipts: acceptance?.receipts ?? [work.receiptDigest],
    });
  }
  const newest = new Map<string, string>();
  for (const { ref, commit } of sent) {
    const other = newest.get(ref);
    if (!other || (await isAncestor(root, other, commit))) newest.set(ref, commit);
  }
  const remote = request.remote ?? (await remoteFor(root, sent[0]?.ref ?? ""));
  const args = ["--", remote, ...[...newest].map(([ref, commit]) => `${commit}:refs/heads/${ref}`)];
  const ground = {
    ...groundOf(root, works.every(wasOnHost) && (await mayUseHost(ledger, root, works, decider))),
    signal: decider.signal,
  };
  const { approval, run } = await planPush(ground, args, loadConfig(root).git.protectedBranches).catch(forPerson);
  const result = { remote, refs: Object.fromEntries(newest) };
  if (!approval) return { outcome: "up-to-date", ...result };

  const stream = decisionStream(root);
  const vouched = sent.map(({ card, attempt }) => `${card}: receipt ${attempt}`);
  const { outcome, digest } = await requestApproval(ledger, stream, decider.person, {
    question: { title: "Push with your credentials?", details: [...approval.question.details, ...vouched] },
    subject: { push: approval.subject, sent },
    current: async () => ({ push: await approval.current?.(), sent }),
  });
  if (outcome === "approved") {
    await run(print, undefined);
    for (const each of sent) ledger.append(stream, "card.pushed", { ...each, approval: digest });
  }
  seal(ledger, stream);
  return { outcome: outcome === "approved" ? "pushed" : "declined", ...result };
}

async function acceptedLast(ledger: Ledger, root: string): Promise<string[]> {
  const cards = lastNight(ledger, root).flatMap((id) => readJourney(ledger, id).cards);
  const accepted = await acceptances(ledger, root, lastAttempts(cards));
  if (accepted.size > 0) return [...accepted.values()].map(({ card }) => card);
  throw new BelayError(
    "No card of the last journey is accepted.",
    "Run `belay accept`, or name a card to push its branch.",
  );
}

async function objectionToMerge(root: string, { merged, target }: Acceptance): Promise<string | undefined> {
  if (await isAncestor(root, merged, `refs/heads/${target}`)) return undefined;
  return `Its merge is no longer in ${target}. Push with git yourself.`;
}

async function remoteFor(root: string, branch: string): Promise<string> {
  const remote = await git(root, ["for-each-ref", "--format=%(push:remotename)", `refs/heads/${branch}`]);
  return remote || "origin";
}

/** Those refusals are worded for a model. */
function forPerson(error: unknown): never {
  if (!(error instanceof BelayError && error.fix?.startsWith("Tell the person"))) throw error;
  throw new BelayError(firstLine(error.message), "Name another with --remote, or push with git yourself.");
}
