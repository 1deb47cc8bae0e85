import { stripVTControlCharacters } from "node:util";
import { attemptStream } from "../../base/envelope/index.ts";
import { type Events, eventName, type Ledger } from "../../base/ledger/index.ts";
import { BelayError, explain } from "../../base/system/index.ts";
import { type FilePatch, readPatch } from "./patch.ts";

/** What comes unasked: so many files, of so many changed lines each. */
const AT_ONCE = { files: 12, lines: 400 };

export interface Work {
  /** In the order of the receipt's files. Null for one that must be asked for. */
  patches: (FilePatch | null)[];
  commands: (Events["command.finished"] & { cite: string })[];
}

type Changes = { base: string; commit: string | null; files: { path: string; added: number; removed: number }[] };

function changesOf(ledger: Ledger, attempt: string): Changes | undefined {
  return ledger.last(attemptStream(attempt), "attempt.finished")?.payload as Changes | undefined;
}

/** An attempt's diff, and all that its set-up and checks printed. */
export async function workOf(ledger: Ledger, root: string, attempt: string, atOnce = AT_ONCE): Promise<Work> {
  const stream = attemptStream(attempt);
  const reused = ledger.last(stream, "base.reused")?.payload.stream;
  const onBase = reused ? ledger.read(reused, "command.finished").filter(({ payload }) => payload.on === "base") : [];
  const commands = [...onBase, ...ledger.read(stream, "command.finished")].map((event) => ({
    ...event.payload,
    output: stripVTControlCharacters(event.payload.output),
    cite: eventName(event),
  }));
  const patches = (changesOf(ledger, attempt)?.files ?? []).map(({ added, removed }, place) =>
    place < atOnce.files && added + removed <= atOnce.lines ? patchOf(ledger, root, attempt, place) : null,
  );
  return { patches: await Promise.all(patches), commands };
}

/** The change to the attempt's file number `place`, from 0. */
export async function patchOf(ledger: Ledger, root: string, attempt: string, place: number): Promise<FilePatch> {
  const { base = "", commit, files } = changesOf(ledger, attempt) ?? {};
  const path = files?.[place]?.path;
  if (!commit || path === undefined) throw new BelayError("This attempt changed no such file.");
  try {
    return await readPatch(ledger, root, [base, commit], path);
  } catch (error) {
    return { lines: [{ text: `The repository cannot give this change: ${explain(error)}` }] };
  }
}
