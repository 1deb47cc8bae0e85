import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { stringify } from "yaml";
import { Ledger, seal } from "../../base/ledger/index.ts";
import { BelayError, workspaceOf } from "../../base/system/index.ts";
import { printable } from "../../base/text/index.ts";
import { readTranscript } from "../../base/transcript/index.ts";
import {
  addConstraint,
  bodyOf,
  formatConstraints,
  listConstraints,
  revokeConstraint,
} from "../../features/continuity/index.ts";
import { findSession, recordOf, saveNote, writeHandover } from "../../flows/continuity/index.ts";
import { personAtTerminal, printJson } from "./terminal.ts";

export function requestCommand(id: string | undefined, { seq, json }: { seq?: number; json?: boolean }): void {
  using ledger = new Ledger();
  const stream = findSession(ledger, id, process.cwd());
  const event = seq ? ledger.at(stream, seq) : ledger.last(stream, "request.started");
  if (event?.type !== "request.started")
    throw new BelayError(
      `${stream} has no such request, or it was purged.`,
      `See \`belay log ${stream} --type request.started\`.`,
    );
  const { file } = recordOf(ledger, stream);
  const entries = file && existsSync(file) ? readTranscript(file).entries.map(({ data }) => data) : [];
  const { complete, body } = bodyOf(ledger, event, entries);
  const { purpose, model } = event.payload;
  const shown = { stream, seq: event.seq, time: new Date(event.time).toISOString(), purpose, model, complete, body };
  if (json) printJson(shown);
  else console.log(printable(stringify(shown, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd()));
  if (complete) return;
  console.error("Some of its text is missing: the session was not saved, or its file was changed or deleted.");
  process.exitCode = 1;
}

export async function handoverCommand(
  id: string | undefined,
  { save, json }: { save?: string | true; json?: boolean },
): Promise<void> {
  using ledger = new Ledger();
  const stream = findSession(ledger, id, process.cwd());
  const note = await writeHandover(ledger, stream, "asked");
  seal(ledger, stream);
  const file = save && saveNote(ledger, workspaceOf("."), save === true ? undefined : resolve(save), note);
  if (json) printJson({ stream, note, file: file ?? null });
  else console.log(printable(file ? `Saved ${file}` : note.trimEnd()));
}

export function listCommand({ json }: { json?: boolean }): void {
  using ledger = new Ledger();
  const constraints = listConstraints(ledger, workspaceOf("."));
  if (json) printJson({ constraints });
  else console.log(formatConstraints(constraints));
}

export function addCommand(words: string): void {
  using ledger = new Ledger();
  console.log(formatConstraints([addConstraint(ledger, workspaceOf("."), words, "person")]));
}

export async function revokeCommand(id: string, { yes }: { yes?: boolean }): Promise<void> {
  using ledger = new Ledger();
  const revoked = await revokeConstraint(ledger, workspaceOf("."), id, personAtTerminal(yes));
  console.log(revoked ? `Revoked ${id}.` : "Nothing was revoked.");
  if (!revoked) process.exitCode = 1;
}
