import { dirname, relative, resolve } from "node:path";
import { isInside, sha256 } from "../../../base/system/index.ts";
import { listFiles, overLimit, type Reach, readBytes, shownPath, textOf } from "../files.ts";
import { type Review, reviewOf, type Skipped } from "../finding.ts";
import { type Advice, SCAN_RULES } from "./rules.ts";
import { createTextScanner, type ScanFinding } from "./text.ts";

const MAX_MEGABYTES = 16;
/** Pictures, fonts and the like, which nobody runs or obeys, and source maps, which repeat the code. */
const INERT = /\.(?:png|jpe?g|gif|webp|ico|woff2?|[ot]tf|mp[34]|wav|map)$/i;
/** A NUL in one of these must not hide the rest. */
const ALWAYS_TEXT = /\.(?:md|mdx|txt|jsonc?|toml|ya?ml|sh|py|[cm]?[jt]s)$/i;
/** No honest page, script or config of these kinds is too large to scan. */
const OBEYED = /(?:\.(?:mdx?|sh)|\b(?:mcp|settings|package)\.json)$/i;

export interface Scan extends Review<ScanFinding> {
  /** The gravest advice among the findings. */
  advice: Advice;
  files: number;
}

/** Scans files and folders. It runs nothing, and writes nothing. */
export async function scanPaths(paths: readonly string[], reach: Reach = { cwd: process.cwd() }): Promise<Scan> {
  const skipped: Skipped[] = [];
  const findings: ScanFinding[][] = [];
  const scanText = createTextScanner();
  const roots = paths.map((path) => resolve(reach.cwd, path));
  for (const path of await listFiles(reach, roots, skipped, (name) => !INERT.test(name))) {
    const file = shownPath(reach, path);
    // The folders above what was named say nothing of what kind of file this is.
    const within = relative(dirname(roots.find((root) => isInside(path, root)) ?? path), path);
    const bytes = await readBytes(reach, path, MAX_MEGABYTES);
    if ("reason" in bytes && OBEYED.test(path) && bytes.reason === overLimit(MAX_MEGABYTES)) {
      const [family, advice] = SCAN_RULES["oversized-file"];
      const message = `This is over ${MAX_MEGABYTES} MB, so it was not scanned. Padding is a way to hide orders.`;
      findings.push([{ rule: "oversized-file", file, line: 1, level: "error", message, family, advice }]);
    } else if ("reason" in bytes) skipped.push(bytes);
    else if (bytes.includes(0) && !ALWAYS_TEXT.test(path)) skipped.push({ file, reason: "it is binary" });
    else findings.push(scanText(file, textOf(bytes).replaceAll("\0", ""), within));
  }
  return scanOf(findings, skipped);
}

/** Scans files that have not been written yet, given as text by path. */
export async function scanTexts(files: Readonly<Record<string, string>>): Promise<Scan> {
  const scanText = createTextScanner();
  return scanOf(
    Object.entries(files).map(([file, text]) => scanText(file, textOf(Buffer.from(text)))),
    [],
  );
}

function scanOf(byFile: ScanFinding[][], skipped: Skipped[]): Scan {
  const findings = byFile.flat();
  const advice = (["reject", "redact"] as const).find((each) => findings.some((found) => found.advice === each));
  return { ...reviewOf(findings, skipped), advice: advice ?? "accept", files: byFile.length };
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
