import { basename } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { createRedactor } from "../../../base/secrets/index.ts";
import { listOf } from "../../../base/text/index.ts";
import { type Finding, locator, type Skipped } from "../finding.ts";
import { isCatalogue, isEntry } from "./catalogue.ts";
import { codeHits, commandHits, endpointHits, MAY_RUN } from "./code.ts";
import { characterHits, commentHits, encodedTexts, instructionHits, unveiled } from "./instructions.ts";
import { integrationHits } from "./integrations.ts";
import { FOR_AGENTS, type Kind, kindOf, STRUCTURED } from "./kinds.ts";
import { personalHits, secretHits } from "./private-data.ts";
import { type Advice, type Hit, SCAN_RULES, shifted } from "./rules.ts";
import type { ShellReader } from "./shell.ts";
import { MAX_PARSED_MEGABYTES, parseScript } from "./tree.ts";

export interface ScanFinding extends Finding {
  family: string;
  advice: Advice;
}

const LEVELS = { accept: "note", redact: "warning", reject: "error" } as const;
const FENCE = /^[ \t>]*(`{3,20}|~{3,20}) ?([\w-]{0,30})[^\n`]{0,200}\n([\s\S]*?)(?:^[ \t>]*\1|$(?![\s\S]))/gm;
const SHELL_FENCE = /^(?:|(?:ba|z)?sh|shell|console|terminal|text)$/i;
/** A page with more blocks than this teaches how to configure servers, and starts none of them. */
const MAX_SERVER_BLOCKS = 2;
/** A copy that a build left in a package. No installer reads it. */
const BUILT_MANIFEST = /.\/(?:dist|build)\/package\.json$/;
const MAX_LISTED_LINES = 10;

export interface Found extends ScanFinding {
  /** Its line, if that is code. It is never shown. */
  code?: string;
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

  function markdownHits(text: string, kind: Kind): Hit[] {
    const commands: Hit[] = [];
    const settings = settingsHits(text.match(/^---\n([\s\S]*?)\n---/)?.[1] ?? "", "front.yaml", text);
    const blocks: Hit[][] = [];
    const prose = text.replace(FENCE, (fence, _marks, language: string, body: string, at: number) => {
      const start = at + fence.indexOf("\n") + 1;
      if (SHELL_FENCE.test(language)) commands.push(...shifted(shell.hits(body), start));
      else if (/^jsonc?$/.test(language)) blocks.push(shifted(settingsHits(body, "block.json"), start));
      commands.push(...shifted(codeHits(body), start));
      return " ".repeat(fence.length);
    });
    for (const { 0: whole, 1: span, index } of prose.matchAll(/`([^`\n]+ [^`\n]+)`|\b(?:curl|wget) [^`\n]+/g)) {
      // A command that a sentence warns of is not one that it asks for.
      const line = prose.slice(Math.max(0, index - 200), index + whole.length + 80);
      if (!WARNS.test(line)) commands.push(...shifted(shell.hits(span ?? whole), index));
    }
    for (const { index } of prose.matchAll(/!`[^`\n]{0,300}(?:\$ARGUMENTS|(?<!'[^'\n]{0,40})\$\d)/g)) {
      commands.push({
        rule: "shell-injection",
        at: index,
        message: "The arguments are pasted into a shell command before it runs.",
      });
    }
    const isUnpinned = ({ rule }: Hit): boolean => rule === "unpinned-server";
    const isLesson = blocks.filter((block) => block.some(isUnpinned)).length > MAX_SERVER_BLOCKS;
    settings.push(...blocks.flat().filter((hit) => !(isLesson && isUnpinned(hit))));
    // To name a well-known tool's own installer, as a thing that is needed, is no fault.
    const acts = [...commands, ...settings].filter(({ rule }) =>
      kind === "page" ? rule === "exfiltration" : rule !== "unpinned-installer",
    );
    return [...commentHits(prose), ...acts];
  }

  function settingsHits(source: string, name: string, text = source): Hit[] {
    const parse = /\.jsonc?$/.test(name) ? parseJson : name.endsWith(".toml") ? parseToml : readYaml;
    try {
      return integrationHits(parse(source), text, name, shell);
    } catch {
      // What cannot be parsed starts nothing. Its text is still scanned.
      return [];
    }
  }

  function hitsByKind(text: string, kind: Kind, path: string): Hit[] {
    if (kind === "page" || kind === "instructions") return markdownHits(text, kind);
    if (kind === "shell") return shell.hits(text);
    return STRUCTURED.test(path) && !BUILT_MANIFEST.test(path) ? settingsHits(text, basename(path).toLowerCase()) : [];
  }

  /** What is a fault wherever it is written. */
  function wordHits(text: string, kind: Kind, path: string): Hit[] {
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
    const secrets = secretHits(text, kind).map((hit): Hit => (isServerList ? { ...hit, rule: "mcp-secret" } : hit));
    // The people in a manifest are its authors.
    const personal = basename(path) === "package.json" ? [] : personalHits(text, kind);
    return [...encoded, ...instructionHits(text), ...endpointHits(text, kind), ...secrets, ...personal];
  }

  /** A fault that is repeated is one finding, which names its other lines. */
  function findingsOf(file: string, text: string, hits: Hit[]): ScanFinding[] {
    const locate = locator(text);
    const faults = Map.groupBy(
      hits.toSorted((a, b) => a.at - b.at),
      ({ rule, message, subject }) => [rule, message, subject].join("\n"),
    );
    const findings = new Map<string, ScanFinding>();
    for (const repeats of faults.values()) {
      const { rule, message } = repeats[0] as Hit;
      const [line = 1, ...others] = new Set(repeats.map(({ at }) => locate(at).line));
      const also =
        others.length > 0
          ? ` Also on line${others.length > 1 ? "s" : ""} ${listOf(others.map(String), MAX_LISTED_LINES)}.`
          : "";
      const [family, advice] = SCAN_RULES[rule];
      const key = /^(?:unpinned|personal)/.test(rule) ? message : `${line} ${rule}`;
      if (!findings.has(key))
        findings.set(key, { rule, file, line, level: LEVELS[advice], message: redact(message) + also, family, advice });
    }
    return [...findings.values()];
  }

  return async (file, raw, path = file) => {
    const text = unveiled(raw);
    const kind = kindOf(path, text);
    const skipped: Skipped[] = [];
    const hits = hitsByKind(text, kind, path);
    const words = wordHits(text, kind, path);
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
      ...findingsOf(file, raw, characterHits(raw)),
      ...findingsOf(file, text, [...hits, ...run, ...meant]),
    ];
    const lines = kind === "code" && findings.length > 0 ? text.split("\n") : [];
    return { findings: findings.map((found) => ({ ...found, code: lines[found.line - 1]?.trim() })), skipped };
  };
}

const WARNS =
  /\b(?:never|don['’]t|do not|avoid|block(?:s|ed)?|den(?:y|ies|ied)|refuse[sd]?|danger\w*|destructive|forbid\w*|such as|malicious|attack\w*)\b|e\.g\./i;

function readYaml(source: string): unknown {
  return /mcp_?servers|command|permissionMode/i.test(source) ? parseYaml(source, { logLevel: "error" }) : undefined;
}
