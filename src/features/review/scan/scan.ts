import { dirname, relative, resolve } from "node:path";
import { BelayError, isInside, sha256 } from "../../../base/system/index.ts";
import { listFiles, overLimit, type Reach, readBytes, shownPath, textOf } from "../files.ts";
import { type Review, reviewOf, type Skipped } from "../finding.ts";
import { type ScanFinding, withoutRepeats } from "./findings.ts";
import { withoutIdleScripts } from "./install-scripts.ts";
import { type Advice, SCAN_RULES } from "./rules.ts";
import { type Read, rolesAmong, samplesAmong, unusedAmong } from "./samples.ts";
import { ShellReader } from "./shell.ts";
import { createTextScanner, type ScannedText } from "./text.ts";

const MAX_MEGABYTES = 16;
/** Pictures, fonts and the like, which nobody runs or obeys, and source maps, which repeat the code. */
const INERT = /\.(?:png|jpe?g|gif|webp|ico|woff2?|[ot]tf|mp[34]|wav|map)$/i;
/** A NUL in one of these must not hide the rest. */
const ALWAYS_TEXT = /\.(?:md|mdx|txt|jsonc?|toml|ya?ml|sh|py|[cm]?[jt]s)$/i;
/** No honest page, script or config of these kinds is too large to scan. */
const OBEYED = /(?:\.(?:mdx?|sh)|\b(?:mcp|settings|package)\.json)$/i;
const GRAVITY: Advice[] = ["reject", "redact", "accept"];
const UNUSED = "it is a test or a sample that nothing points to (name it to see its findings)";

export interface Scan extends Review<ScanFinding> {
  /** The gravest advice among the findings. */
  advice: Advice;
  files: number;
  /** Places to look, where the evidence is too weak for a finding. */
  leads: Omit<ScanFinding, "advice">[];
}

/** Scans files and folders. It runs nothing, and writes nothing. */
export async function scanPaths(paths: readonly string[], reach: Reach = { cwd: process.cwd() }): Promise<Scan> {
  const skipped: Skipped[] = [];
  const scanned: ScannedText[] = [];
  const shell = new ShellReader();
  const scanText = createTextScanner(shell);
  const roots = paths.map((path) => resolve(reach.cwd, path));
  const files = await listFiles(reach, roots, skipped, (name) => !INERT.test(name));
  const read: Read = async (path) => {
    const bytes = await readBytes(reach, path, MAX_MEGABYTES);
    return "reason" in bytes ? undefined : textOf(bytes).replaceAll("\0", "");
  };
  // The folders above what was named say nothing of what kind of file this is.
  const within = (path: string): string => relative(dirname(roots.find((root) => isInside(path, root)) ?? path), path);
  let idle: Set<string> | undefined;
  const all = new Set(files);
  const roleOf = rolesAmong(all, read, within);
  const samples = samplesAmong(all, roots);
  for (const path of files) {
    const file = shownPath(reach, path);
    const bytes = await readBytes(reach, path, MAX_MEGABYTES);
    if ("reason" in bytes && OBEYED.test(path) && bytes.reason === overLimit(MAX_MEGABYTES)) {
      const [family, advice] = SCAN_RULES["oversized-file"];
      const message = `This is over ${MAX_MEGABYTES} MB, so it was not scanned. Padding is a way to hide orders.`;
      scanned.push({
        findings: [{ rule: "oversized-file", file, line: 1, level: "error", message, family, advice }],
        skipped: [],
      });
    } else if ("reason" in bytes) skipped.push(bytes);
    else if (bytes.includes(0) && !ALWAYS_TEXT.test(path)) skipped.push({ file, reason: "it is binary" });
    else {
      const text = textOf(bytes).replaceAll("\0", "");
      const result = await scanText(file, text, await roleOf(path));
      const findings = await withoutIdleScripts(result.findings, path, read, shell);
      if (findings.length > 0 && samples.has(path)) idle ??= await unusedAmong(samples, all, roleOf, read);
      const isSetAside = findings.length > 0 && idle?.has(path);
      scanned.push(isSetAside ? { findings: [], skipped: [{ file, reason: UNUSED }] } : { ...result, findings });
    }
  }
  const [unread] = skipped;
  if (unread && scanned.length === 0) {
    throw new BelayError(`${unread.file} was not scanned: ${unread.reason}.`, "If it is an archive, unpack it first.");
  }
  return scanOf(scanned, skipped);
}

/** Scans files that have not been written yet, given as text by path. */
export async function scanTexts(files: Readonly<Record<string, string>>): Promise<Scan> {
  const shell = new ShellReader();
  const scanText = createTextScanner(shell);
  const texts = new Map(Object.entries(files).map(([file, text]) => [file, textOf(Buffer.from(text))]));
  const read: Read = async (path) => texts.get(path);
  const roleOf = rolesAmong(new Set(texts.keys()), read);
  const scanned: ScannedText[] = [];
  for (const [file, text] of texts) {
    const { findings, skipped } = await scanText(file, text, await roleOf(file));
    scanned.push({
      findings: await withoutIdleScripts(findings, file, read, shell),
      skipped,
    });
  }
  return scanOf(scanned, []);
}

/** The gravest findings come first. */
function scanOf(scanned: ScannedText[], unread: Skipped[]): Scan {
  const skipped = [...unread, ...scanned.flatMap((each) => each.skipped)];
  const all = scanned.flatMap((each) => each.findings);
  const review = reviewOf(withoutRepeats(all.filter(({ isLead }) => !isLead)), skipped);
  const leads = withoutRepeats(all.filter(({ isLead }) => isLead)).map(({ advice: _, ...lead }) => lead);
  const findings = review.findings.toSorted((a, b) => GRAVITY.indexOf(a.advice) - GRAVITY.indexOf(b.advice));
  return { ...review, findings, leads, advice: findings[0]?.advice ?? "accept", files: scanned.length };
}

/** A digest of the names and contents of all the files at a path. */
export async function digestTree(path: string): Promise<string> {
  const reach = { cwd: path };
  const lines: string[] = [];
  for (const file of await listFiles(reach, [path], [])) {
    const bytes = await readBytes(reach, file, 256);
    lines.push(`${"reason" in bytes ? bytes.reason : sha256(bytes)} ${shownPath(reach, file)}`);
  }
  return sha256(lines.join("\0"));
}
