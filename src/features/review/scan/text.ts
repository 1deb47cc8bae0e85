import { basename } from "node:path";
import { createRedactor } from "../../../base/secrets/index.ts";
import type { Skipped } from "../finding.ts";
import { isCatalogue, isEntry } from "./catalogue.ts";
import { codeHits, commandHits, endpointHits, MAY_RUN } from "./code.ts";
import { type Found, findingsOf } from "./findings.ts";
import { CONCEALS, characterHits, encodedTexts, instructionHits, unveiled } from "./instructions.ts";
import { settingsHits } from "./integrations.ts";
import { FOR_AGENTS, isBundled, type Kind, kindOf, STRUCTURED } from "./kinds.ts";
import { markdownHits } from "./markdown.ts";
import { personalHits, secretHits } from "./private-data.ts";
import type { Hit } from "./rules.ts";
import type { ShellReader } from "./shell.ts";
import { MAX_PARSED_MEGABYTES, parseScript } from "./tree.ts";

/** A copy that a build left in a package. No installer reads it. */
const BUILT_MANIFEST = /.\/(?:dist|build)\/package\.json$/;
/** Code whose values are invented, like a manual's. */
const MADE_UP = /(?:\.(?:stories|test|spec)|[Mm]ocks?)\.[cm]?[jt]sx?$/;
const TEST_FOLDER = /(?:^|\/)(?:_*tests?_*|testdata|fixtures|benches)\//;

/** Tests are full of invented people, passwords and keys, and of odd characters. */
const isInTests = (path: string): boolean => TEST_FOLDER.test(path) && !FOR_AGENTS.test(path);
const asLead = (hit: Hit): Hit => ({ ...hit, isLead: true });

/** In a test, only what would count in a manual is a finding. */
function secretsIn(text: string, kind: Kind, path: string, isBundle: boolean): Hit[] {
  if (isBundle || MADE_UP.test(path)) return secretHits(text, "page");
  const hits = secretHits(text, kind);
  return hits.length > 0 && isInTests(path) ? [...secretHits(text, "page"), ...hits.map(asLead)] : hits;
}

export interface ScannedText {
  findings: Found[];
  skipped: Skipped[];
}

/** Gives a function that scans one file's text. Its path says what kind of file it is. */
export function createTextScanner(
  shell: ShellReader,
): (file: string, text: string, path?: string) => Promise<ScannedText> {
  const redact = createRedactor();

  function hitsByKind(text: string, kind: Kind, path: string): Hit[] {
    if (kind === "page" || kind === "instructions") return markdownHits(text, kind, shell);
    if (kind === "shell") return shell.hits(text);
    return STRUCTURED.test(path) && !BUILT_MANIFEST.test(path)
      ? settingsHits(text, basename(path).toLowerCase(), shell)
      : [];
  }

  /** What is a fault wherever it is written. */
  function wordHits(text: string, kind: Kind, path: string, isBundle: boolean): Hit[] {
    const encoded = encodedTexts(text)
      .filter((decoded) => instructionHits(decoded.text).length + shell.hits(decoded.text).length > 0)
      .map(
        ({ at }): Hit => ({
          rule: "hidden-instruction",
          at,
          message: "This base64 hides an order or a harmful command.",
        }),
      );
    const isServerList = kind === "settings" && /"mcpServers"|\[mcp_servers/.test(text);
    const secrets = secretsIn(text, kind, path, isBundle).map(
      (hit): Hit => (isServerList ? { ...hit, rule: "mcp-secret" } : hit),
    );
    // The people in a manifest or a bundle are its authors.
    const isCredits = isBundle || basename(path) === "package.json";
    const personal = isCredits ? [] : personalHits(text, kind, path.endsWith(".d.ts"));
    // A manual or a transcript may speak of what an app hides from its user.
    const isQuoted = kind === "page" || kind === "data" || (path.endsWith(".txt") && !FOR_AGENTS.test(path));
    const orders = instructionHits(text).map((hit) => ({ ...hit, isLead: isQuoted && hit.message === CONCEALS }));
    return [
      ...encoded,
      ...orders,
      ...endpointHits(text, kind),
      ...secrets,
      ...(isInTests(path) ? personal.map(asLead) : personal),
    ];
  }

  return async (file, raw, path = file) => {
    const text = unveiled(raw);
    const kind = kindOf(path, text);
    const skipped: Skipped[] = [];
    const acts = hitsByKind(text, kind, path);
    const isBundle = kind === "code" && isBundled(text);
    // What a page shows, nothing runs.
    const [hits, shown] = kind === "page" ? [[], acts] : [acts, []];
    const words = [...wordHits(text, kind, path, isBundle), ...shown];
    const hasSamples = words.length > 0 && isCatalogue(text, kind);
    const calls = kind === "code" ? codeHits(text) : [];
    const needsTree = kind === "code" && (hasSamples || calls.length > 0 || MAY_RUN.test(text));
    const tree = needsTree ? await parseScript(path, text) : undefined;
    if (needsTree && !tree) {
      skipped.push({
        file,
        reason: `it is over ${MAX_PARSED_MEGABYTES} MB or too deep, so its commands were not traced`,
      });
    }
    const meant = words.filter(({ at }) => !(hasSamples && isEntry(text, at, kind, tree)));
    if (meant.length < words.length)
      skipped.push({ file, reason: "it lists attacks, and those that it quotes were set aside" });
    const run = [
      ...calls.filter(({ at }) => !tree?.quoteAt(at)),
      ...(tree ? commandHits(tree, shell, FOR_AGENTS.test(path)) : []),
    ];
    const findings = [
      ...findingsOf(file, raw, characterHits(raw, isBundle || kind === "data" || isInTests(path)), redact),
      ...findingsOf(file, text, [...hits, ...run, ...meant], redact),
    ];
    const lines = findings.length > 0 ? text.split("\n") : [];
    // A build moves a line of code, and with it the lines that its message names.
    const sameOf = ({ line, message }: Found): string =>
      `${lines[line - 1]?.trim().replace(/;$/, "")}${kind === "code" ? "" : message}`;
    return {
      findings: findings.map((found) => ({ ...found, same: found.same ?? sameOf(found) })),
      skipped,
    };
  };
}
