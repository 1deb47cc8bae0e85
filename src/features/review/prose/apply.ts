import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { chmodSync, chownSync, readFileSync, renameSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createTwoFilesPatch } from "diff";
import { type Person, requestApproval } from "../../../base/approval/index.ts";
import type { Ledger } from "../../../base/ledger/index.ts";
import { BelayError, realPath, sha256, writeDurably } from "../../../base/system/index.ts";
import { type Reach, readBytes, shownPath, withLineFeeds } from "../files.ts";
import type { Mode } from "./modes.ts";
import { createReviewer, MAX_MEGABYTES } from "./prose.ts";
import type { Remark } from "./words.ts";

const DIFF_TIMEOUT_MS = 10_000;

export interface ApplyRequest {
  path: string;
  mode?: Mode;
  /** The whole new text. Without it, the review's own replacements are applied. */
  rewrite?: string;
  ledger: Ledger;
  stream: string;
  person: Person | undefined;
}

export interface Applied {
  file: string;
  outcome: "applied" | "unchanged" | "declined" | "unanswered" | "drifted";
  diff: string;
}

/** Shows the diff, asks, checks that the file is still what was shown, writes it atomically and reads it back. */
export async function applyProse(request: ApplyRequest, reach: Reach): Promise<Applied> {
  const { ledger, stream, person, rewrite, mode = "default" } = request;
  const named = resolve(reach.cwd, request.path);
  const path = realPath(named);
  const file = shownPath(reach, path);
  const bytes = await readBytes(reach, path, MAX_MEGABYTES);
  if ("reason" in bytes) throw new BelayError(`${file} was not read: ${bytes.reason}.`);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new BelayError(`${file} is not UTF-8 text.`, "Save it as UTF-8.");
  if (rewrite?.trim() === "") throw new BelayError("The rewrite is empty.", "Give the whole new text.");

  const old = new TextDecoder().decode(bytes);
  const text =
    rewrite === undefined
      ? withReplacements(old, (await createReviewer(reach, mode))(old).remarks)
      : withLineFeeds(rewrite).replaceAll("\n", old.includes("\r\n") ? "\r\n" : "\n");
  if (text === old) return { file, outcome: "unchanged", diff: "" };
  const options = { context: 1, timeout: DIFF_TIMEOUT_MS };
  const patch = createTwoFilesPatch(file, file, withLineFeeds(old), withLineFeeds(text), "", "", options);
  if (!patch) throw new BelayError("The rewrite changes too much to show.", "Rewrite the file in parts.");
  const diff = patch.slice(patch.indexOf("--- ")).trimEnd();

  const written = Buffer.from(bytes.toString().startsWith("\ufeff") ? `\ufeff${text}` : text);
  const subject = { path, before: sha256(bytes), after: sha256(written) };
  const { outcome } = await requestApproval(ledger, stream, person, {
    question: { title: `Apply this to ${file}?`, details: diff.split("\n") },
    subject,
    async current() {
      const now = await readBytes(reach, path, MAX_MEGABYTES);
      return { ...subject, path: realPath(named), before: "reason" in now ? now.reason : sha256(now) };
    },
  });
  if (outcome !== "approved") return { file, outcome, diff: ledger.redact(diff) };

  const { mode: permissions, uid, gid } = statSync(path);
  // The draft's name cannot be guessed, so no link can be waiting there.
  writeDurably(join(dirname(path), `.belay-${randomUUID()}`), written, (draft) => {
    if (process.getuid?.() === 0) chownSync(draft, uid, gid);
    chmodSync(draft, permissions);
    renameSync(draft, path);
  });
  ledger.append(stream, "prose.applied", subject);
  if (!readFileSync(path).equals(written)) {
    throw new BelayError(
      `${file} does not hold what was just written.`,
      "Something else is writing it. Look at it now.",
    );
  }
  return { file, outcome: "applied", diff: ledger.redact(diff) };
}

function withReplacements(text: string, remarks: Remark[]): string {
  let [result, end] = ["", 0];
  for (const { at, length, replacement } of remarks.toSorted((a, b) => a.at - b.at)) {
    if (replacement === undefined || at < end) continue;
    result += text.slice(end, at) + replacement;
    end = at + length;
  }
  return result + text.slice(end);
}
