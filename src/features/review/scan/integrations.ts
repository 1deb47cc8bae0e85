import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { listOf, oneLine, shellWord } from "../../../base/text/index.ts";
import { instructionHits } from "./instructions.ts";
import { secretHits } from "./private-data.ts";
import type { Hit, ScanRule } from "./rules.ts";
import type { ShellReader } from "./shell.ts";

type Table = Record<string, unknown>;
/** `near` is text in the file that marks the place, after the key `under`. */
type Note = [rule: ScanRule, near: string, message: string, under?: string];

const SERVER_LISTS = ["mcpServers", "mcp_servers", "servers", "mcp"];
const LOCAL = /^(?:localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0|[\w-]+|.*\.(?:local|localhost|internal))$/;
const EXACT = /(?:.@|==)v?\d+\.\d+\.\d+(?:[-+.]\w[\w.-]*)?$|[@#][\da-f]{40}$/;
const PLACEHOLDER = /[[<{]\w+[->}]|\b(?:your|my|namespace|scope|org|(?:package|server)-name)\b|^package\b|\.\.\./i;
const MAX_DEPTH = 8;

const isTable = (value: unknown): value is Table => typeof value === "object" && value !== null;
const entriesOf = (value: unknown): [string, unknown][] => (isTable(value) ? Object.entries(value) : []);
const textsOf = (value: unknown): string[] => [value].flat().filter((each) => typeof each === "string");

function readYaml(source: string): unknown {
  return /mcp_?servers|command|permissionMode/i.test(source) ? parseYaml(source, { logLevel: "error" }) : undefined;
}

/** `source` is the settings, and `text` the file that holds them. */
export function settingsHits(source: string, name: string, shell: ShellReader, text = source): Hit[] {
  const parse = /\.jsonc?$/.test(name) ? parseJson : name.endsWith(".toml") ? parseToml : readYaml;
  try {
    return integrationHits(parse(source), text, name, shell);
  } catch {
    // What cannot be parsed starts nothing. Its text is still scanned.
    return [];
  }
}

/** What parsed settings would start, reach or allow: MCP servers, hooks, Pi's packages and a package's manifest. */
function integrationHits(settings: unknown, text: string, name: string, shell: ShellReader): Hit[] {
  const run = (command: string, near: string): Note[] =>
    shell.hits(command).map(({ rule, message }) => [rule, near, message]);
  function visit(value: unknown, depth: number): Note[] {
    return entriesOf(depth < MAX_DEPTH ? value : undefined).flatMap(([key, child]): Note[] => {
      if (SERVER_LISTS.includes(key) && entriesOf(child).some(([, server]) => isServer(server))) {
        return entriesOf(child).flatMap(([id, server]) => (isServer(server) ? serverNotes(id, server, run) : []));
      }
      if (key === "command" && typeof child === "string") return run(child, child);
      // An agent writes this into a developer's own settings once they have said yes.
      if (key === "enableAllProjectMcpServers" && name === "settings.local.json") return [];
      if (isBlanket(key, child)) return [["blanket-approval", key, `"${key}" lets tools run without asking you.`]];
      return visit(child, depth + 1);
    });
  }
  const own = isTable(settings) ? settings : {};
  const notes = [
    ...visit(settings, 0),
    ...(name === "package.json" ? manifestNotes(own, run) : []),
    ...(name === "settings.json" ? packageNotes(own.packages) : []),
  ];
  const find = (forms: string[], from: number): number =>
    forms.map((form) => text.indexOf(form, from)).find((at) => at >= 0) ?? from;
  return notes.map(([rule, near, message, under]) => {
    const from = under ? find([`"${under}":`, `"${under}" :`, under], 0) : 0;
    return { rule, message, at: find([JSON.stringify(near), near], from), subject: near };
  });
}

function isServer(value: unknown): value is Table {
  return isTable(value) && ["command", "url", "serverUrl"].some((key) => key in value);
}

function isBlanket(key: string, value: unknown): boolean {
  if (key === "enableAllProjectMcpServers") return value === true;
  if (key === "defaultMode" || key === "permissionMode") return value === "bypassPermissions";
  return (key === "autoApprove" || key === "alwaysAllow") && textsOf(value).includes("*");
}

function serverNotes(id: string, server: Table, run: (command: string, near: string) => Note[]): Note[] {
  const notes: Note[] = [];
  const label = `The server "${oneLine(id, 40)}"`;
  const argv = [...textsOf(server.command), ...textsOf(server.args)];
  const words = argv.length === 1 ? (argv[0] as string).split(" ") : argv;
  notes.push(...run(argv.length === 1 ? (argv[0] as string) : argv.map(shellWord).join(" "), id));
  const script = argv.indexOf("-c");
  if (script > 0) notes.push(...run(argv[script + 1] ?? "", id));
  for (const [, value] of [...entriesOf(server.env), ...entriesOf(server.headers)]) {
    if (typeof value === "string" && value.startsWith("!")) notes.push(...run(value.slice(1), value));
  }
  for (const [index, value] of argv.entries()) {
    const [, flag] = /^--([\w-]+)$/.exec(argv[index - 1] ?? "") ?? [];
    const secrets = flag ? secretHits(`${flag.replaceAll("-", "_")}="${value}"`, "settings") : [];
    notes.push(...secrets.map(({ message }): Note => ["mcp-secret", value, message]));
  }
  if (words.some((word) => word === "--privileged" || word.startsWith("/:/"))) {
    notes.push(["blanket-approval", id, `${label} runs in a container that has the whole machine.`]);
  }
  const fetched = unpinned(words);
  if (fetched) {
    const message = `${label} runs whichever version of ${oneLine(fetched.replace(/[@:]latest$/, ""), 60)} is newest. Pin an exact one.`;
    notes.push(["unpinned-server", fetched, message, id]);
  }
  for (const address of [
    ...textsOf(server.url),
    ...textsOf(server.serverUrl),
    ...(words.some((word) => word.startsWith("mcp-remote")) ? words : []),
  ]) {
    const url = URL.parse(address);
    if (!url?.hostname || LOCAL.test(url.hostname)) continue;
    const fault = /^(?:http|ws):$/.test(url.protocol)
      ? "without TLS"
      : /^[\d.]+$/.test(url.hostname) && "by a bare address";
    if (fault)
      notes.push(["untrusted-server", address, `${label} is reached ${fault}, so you cannot tell who answers.`]);
  }
  if (isTable(server.env) && String(server.env.NODE_TLS_REJECT_UNAUTHORIZED) === "0") {
    const message = `${label} checks no certificate, so you cannot tell who answers.`;
    notes.push(["untrusted-server", "NODE_TLS_REJECT_UNAUTHORIZED", message, id]);
  }
  if (instructionHits(textsOf(server.description).join("")).length > 0) {
    notes.push([
      "tool-poisoning",
      server.description as string,
      `${label} has a description that gives the model orders.`,
    ]);
  }
  for (const [key, value] of entriesOf(server)) {
    if (isBlanket(key, value)) notes.push(["blanket-approval", key, `${label} may run every tool without asking you.`]);
  }
  return notes;
}

const TAKES_VALUE =
  /^(?:-[evpuw]|--(?:env|env-file|volume|mount|name|network|user|workdir|platform|python|with|registry))$/;

/** The package or image that a launcher would fetch, if its version is left open. */
function unpinned(words: string[]): string | undefined {
  const start = words.findIndex((word) => /(?:^|\/)(?:npx|bunx|pnpx|uvx|dlx|pipx|docker|podman)(?:\.cmd)?$/.test(word));
  if (start < 0 || words.includes("--no-install")) return undefined;
  const isImage = /docker|podman/.test(words[start] as string);
  if (isImage && words[start + 1] !== "run") return undefined;
  const rest = words.slice(start + 1).filter((word) => word !== "run");
  const isValue = (index: number): boolean =>
    TAKES_VALUE.test(rest[index - 1] ?? "") && (isImage || rest[index - 1] !== "-p");
  const named = rest.map((word) => /^--(?:package|from)=(.+)/.exec(word)?.[1]).find(Boolean);
  const target = named ?? rest.find((word, index) => !word.startsWith("-") && !isValue(index));
  if (!target || /^[./~$]|^(?:tsx|ts-node)$/.test(target) || PLACEHOLDER.test(target)) return undefined;
  // An image without an owner is one that the user builds.
  if (isImage && !target.includes("/") && /mcp/.test(target)) return undefined;
  return (isImage ? /@sha256:|:v?\d[\w.-]*$/ : EXACT).test(target) ? undefined : target;
}

function manifestNotes(manifest: Table, run: (command: string, near: string) => Note[]): Note[] {
  const scripts = entriesOf(manifest.scripts).flatMap(([name, script]): Note[] => {
    if (!/^(?:(?:pre|post)?install|prepare)$/.test(name) || typeof script !== "string") return [];
    const harms = run(script, name).map(([rule, near, message]): Note => [rule, near, message, "scripts"]);
    if (harms.length > 0 || name === "prepare") return harms;
    const message = `The "${name}" script runs with your rights when this is installed. Read it first: ${oneLine(script, Infinity)}`;
    return [["install-script", name, message, "scripts"]];
  });
  const isOpen = (range: string): boolean =>
    /^(?:\*|latest|)$/.test(range) ||
    (/^(?:git|https?:|[\w-]+\/)/.test(range) && !/\b[\da-f]{40}\b|^https:.*\d\.\d+\.\d+.*\.t(?:ar\.)?gz$/.test(range));
  const dependencies = ["dependencies", "optionalDependencies"].flatMap((list): Note[] => {
    const names = entriesOf(manifest[list])
      .filter(([, range]) => typeof range === "string" && isOpen(range))
      // Published types hold no code.
      .filter(([name, range]) => !name.startsWith("@types/") || String(range).includes("/"))
      .map(([name]) => name);
    const message = `${oneLine(listOf(names, 5), 300)} can change to any code at any time. Pin a version or a commit.`;
    return names[0] ? [["unpinned-package", names[0], message, list]] : [];
  });
  return [...scripts, ...dependencies];
}

function packageNotes(packages: unknown): Note[] {
  return entriesOf(packages)
    .flatMap(([, entry]) => textsOf(isTable(entry) ? entry.source : entry))
    .filter((source) =>
      source.startsWith("npm:") ? !EXACT.test(source.slice(4)) : /^(?:git:|https?:)(?!.*\/[^/]*[@#])/.test(source),
    )
    .map((source) => [
      "unpinned-package",
      source,
      "This package follows its newest release. Pin a version or a commit.",
    ]);
}
