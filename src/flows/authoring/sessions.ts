import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { attemptStream } from "../../base/envelope/index.ts";
import { BelayError, expandHome, explain, workspaceOf } from "../../base/system/index.ts";
import { isSameName, listOf, oneLine } from "../../base/text/index.ts";
import {
  branchOf,
  type Entry,
  type Header,
  listSessionFiles,
  readHeader,
  readTranscript,
  sessionFolders,
  type Transcript,
  textOf,
} from "../../base/transcript/index.ts";
import {
  approvalsOf,
  type ExcerptQuery,
  excerptsOf,
  foldBranches,
  spendingOf,
  statsOf,
  stepsOf,
} from "../../features/authoring/index.ts";
import { roleMarkOf } from "../../features/roles/index.ts";
import { openOtherProjects } from "../history/consent/index.ts";
import type { Workshop } from "./workshop.ts";

const MAX_FILE_BYTES = 256 * 2 ** 20;
/** Of the session files that one search reads. */
const MAX_SEARCH_BYTES = 2 ** 30;
const LISTED = 10;

interface Selection {
  path: string;
  agentName?: string;
  /** The id of a branch's last entry, or `all`. By default the branch that Pi would resume. */
  branch?: string;
}

/** The newest sessions in which a role was active, on any branch. */
export async function findSessions(
  workshop: Workshop,
  { agentName, allProjects, limit = LISTED }: { agentName?: string; allProjects?: boolean; limit?: number },
): Promise<object> {
  if (allProjects) await openOtherProjects(workshop.session, workshop.person);
  const files = sessionFiles(workshop)
    .flatMap((path) => {
      const stats = existsSync(path) ? statSync(path) : undefined;
      return stats?.isFile() ? { path, size: stats.size, changed: stats.mtimeMs } : [];
    })
    .sort((a, b) => b.changed - a.changed);
  const sessions: object[] = [];
  const skipped: string[] = [];
  let room = MAX_SEARCH_BYTES;
  for (const { path, size, changed } of files) {
    if (sessions.length === limit) break;
    await breathe();
    try {
      const header = readHeader(path);
      if (!allProjects && !isOfProject(workshop, header)) continue;
      room -= size;
      if (room < 0) throw new BelayError("the search had already read 1 GB");
      const { entries } = readSession(path);
      const roles = rolesOf(entries);
      const active = entries.filter((entry) => !agentName || isSameName(roles.get(entry) ?? "", agentName));
      if (active.length === 0) continue;
      const first = active.find(({ data }) => data.message?.role === "user");
      sessions.push({
        path,
        cwd: header?.cwd,
        lastActive: new Date(changed).toJSON(),
        isThisSession: `session:${header?.id}` === workshop.session.stream || undefined,
        parentSession: header?.parentSession,
        replies: active.filter(({ data }) => data.message?.role === "assistant").length,
        ...spendingOf(active),
        firstRequest: first && oneLine(workshop.session.ledger.redact(textOf(first.data)), 200),
      });
    } catch (error) {
      skipped.push(`${path}: ${explain(error)}`);
    }
  }
  return { sessions, skipped: skipped.length > 0 ? listOf(skipped) : undefined };
}

export async function sessionStats(workshop: Workshop, selection: Selection): Promise<object> {
  const { transcript, entries, elsewhere, steps, source } = await select(workshop, selection);
  const parents = new Set(transcript.entries.map(({ parentId }) => parentId));
  const types = ["request.started", "request.finished", "call.refused", "approval.answered"] as const;
  const events = workshop.session.ledger.events(`session:${source.session}`, { types });
  return {
    ...statsOf(entries, steps, source),
    approvals: events.length > 0 ? approvalsOf(events, entries) : "unknown: the ledger has no record of this session",
    otherBranches: elsewhere.length > 0 ? { entries: elsewhere.length, ...spendingOf(elsewhere) } : undefined,
    branches: transcript.entries.flatMap(({ id }) => (parents.has(id) ? [] : id)).slice(-LISTED),
    damage: transcript.damage.slice(0, LISTED).map(({ line, message }) => `line ${line}: ${message}`),
  };
}

export async function extractSession(workshop: Workshop, query: Selection & ExcerptQuery): Promise<object> {
  const { steps, source } = await select(workshop, query);
  return excerptsOf(steps, query, source);
}

interface Selected {
  transcript: Transcript;
  /** The role's entries on the branch, and on all the others. */
  entries: Entry[];
  elsewhere: Entry[];
  steps: ReturnType<typeof stepsOf>;
  source: Parameters<typeof excerptsOf>[2];
}

async function select(workshop: Workshop, { path, agentName, branch }: Selection): Promise<Selected> {
  const file = resolve(workshop.project.folder, expandHome(path));
  // These tools read past the guard, so they take nothing but Pi's sessions.
  if (!sessionFiles(workshop).includes(file) || !statSync(file).isFile())
    throw new BelayError(`${oneLine(path, 400)} is not one of Pi's session files.`, "Take a path from session_find.");
  if (!isOfProject(workshop, readHeader(file))) await openOtherProjects(workshop.session, workshop.person);

  const transcript = readSession(file);
  const roles = rolesOf(transcript.entries);
  const ofRole = transcript.entries.filter((entry) => !agentName || isSameName(roles.get(entry) ?? "", agentName));
  if (agentName && ofRole.length === 0) {
    const others = [...new Set(roles.values())].filter((role) => role !== null);
    throw new BelayError(
      `The role "${oneLine(agentName)}" was never active in that session. Its roles: ${listOf(others, LISTED) || "none"}.`,
    );
  }
  const onBranch = new Set(branch === "all" ? transcript.entries : branchOf(transcript.entries, branch || undefined));
  const chosen = new Set(ofRole.filter((entry) => onBranch.has(entry)));
  if (chosen.size === 0) throw new BelayError("Nothing of that is on this branch.", 'Ask for branch "all".');
  return {
    transcript,
    entries: [...chosen],
    elsewhere: ofRole.filter((entry) => !onBranch.has(entry)),
    steps: stepsOf(transcript.entries).filter(({ entry }) => chosen.has(entry)),
    source: { session: transcript.header?.id ?? "unknown", redact: workshop.session.ledger.redact },
  };
}

function sessionFiles({ sessionFolder }: Workshop): string[] {
  return listSessionFiles([...sessionFolders(), ...(sessionFolder ? [sessionFolder] : [])]);
}

function readSession(file: string): Transcript {
  if (statSync(file).size > MAX_FILE_BYTES) throw new BelayError("The session is over the limit of 256 MB.");
  return readTranscript(file);
}

/** The role under which each entry was made. It is handed down each branch. */
function rolesOf(entries: readonly Entry[]): Map<Entry, string | null> {
  return foldBranches<string | null>(entries, null, (role, { data }) => {
    const mark = roleMarkOf(data);
    return mark ? mark.role : role;
  });
}

/** A worker's session belongs to the repository that its clone was made from. */
function isOfProject({ session: { ledger, workspace } }: Workshop, header: Header | undefined): boolean {
  if (!header?.cwd) return false;
  const attempt = ledger.last(`session:${header.id}`, "session.started")?.payload.attempt;
  const repository = attempt && ledger.last(attemptStream(attempt), "envelope.issued")?.payload.repository;
  return workspaceOf(repository || header.cwd) === workspace;
}
