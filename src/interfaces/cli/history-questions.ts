import { expandHome, workspaceOf } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import {
  discardIndex,
  formatCount,
  formatDamage,
  formatHits,
  formatTrace,
  type History,
  type Query,
  type Scope,
  search,
  trace,
  withHistory,
} from "../../features/history/index.ts";
import { printJson } from "./terminal.ts";

const PROGRESS_MS = { terminal: 0, log: 5000 };

interface Flags {
  project?: string;
  all?: boolean;
  json?: boolean;
}

/** Runs a question, with the progress of any indexing on stderr. */
async function withProgress<T>(work: (watch: Scope) => Promise<T>): Promise<T> {
  const { isTTY } = process.stderr;
  let shownAt = -Infinity;
  const onProgress: Scope["onProgress"] = (done, total) => {
    if (performance.now() - shownAt < (isTTY ? PROGRESS_MS.terminal : PROGRESS_MS.log)) return;
    shownAt = performance.now();
    const words = `Indexing sessions: ${Math.floor((100 * done) / total)}% of ${Math.ceil(total / 2 ** 20)} MiB`;
    process.stderr.write(isTTY ? `\r${words}` : `${words}\n`);
  };
  try {
    return await work({ onProgress });
  } finally {
    if (isTTY && shownAt > -Infinity) process.stderr.write("\r\x1b[K");
  }
}

function inScope<T>(project: string | undefined, work: (history: History) => T | Promise<T>): Promise<T> {
  return withProgress((watch) => withHistory({ ...watch, project }, work));
}

/** A session's id says which project is meant. */
function projectFor({ project, all, session }: Flags & { session?: string }): string | undefined {
  return all || (session && !project) ? undefined : workspaceOf(expandHome(project ?? "."));
}

function print(lines: string[], write = console.log): void {
  if (lines.length > 0) write(lines.join("\n"));
}

export async function searchCommand(words: string[], flags: Flags & Query & { rebuild?: boolean }): Promise<void> {
  if (flags.rebuild) discardIndex();
  const project = projectFor(flags);
  const results = await inScope(project, (history) => search(history, { ...flags, text: words.join(" ") }));
  process.exitCode = results.total > 0 ? 0 : 1;
  if (flags.json) return printJson(results);
  print(formatHits(results, flags.all === true));
  const more = results.next === null ? "" : ` Pass --offset ${results.next} for more.`;
  const wider =
    results.total === 0 && project ? ` That was in ${oneLine(project, 300)}; --all searches every project.` : "";
  print([formatCount(results, flags.offset) + more + wider, ...formatDamage(results.damage)], console.error);
}

const hitOf = ({ id, label }: { id: string; label: string }): { cite: string; snippet: string } => ({
  cite: id,
  snippet: label,
});

export async function traceCommand(cite: string, flags: Flags & { around: number; page: number }): Promise<void> {
  const traced = await inScope(undefined, (history) => trace(history, { cite, ...flags }));
  if (flags.json) {
    const hits =
      "id" in traced
        ? [traced, ...traced.causes, ...traced.effects].map(hitOf)
        : [traced.self, ...traced.ancestors, ...traced.descendants].map(({ session, relation }) => ({
            cite: session,
            snippet: relation,
          }));
    return printJson({ total: hits.length, hits, ...traced });
  }
  print(formatTrace(traced));
  if (traced.pages > 1) console.error(`Page ${traced.page} of ${traced.pages}. Pass --page for another.`);
  print(formatDamage("damage" in traced ? traced.damage : []), console.error);
}

export async function whyCommand(target: string, flags: Flags & { at?: string; limit: number }): Promise<void> {
  const { formatAnswer, isRecorded, why } = await import("../../flows/history/index.ts");
  const answer = await withProgress((watch) => why(process.cwd(), { target, ...flags }, watch));
  process.exitCode = answer.changes.some(isRecorded) ? 0 : 1;
  if (flags.json) printJson({ ...answer, hits: answer.graph.nodes.map(hitOf) });
  else print(formatAnswer(answer));
}

export async function graphCommand(flags: Flags & { session?: string; full?: boolean }): Promise<void> {
  const { graphOf } = await import("../../flows/history/index.ts");
  printJson(await inScope(projectFor(flags), (history) => graphOf(history, flags)));
}
