import { sha256 } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import { type Field, readProse, readYaml, splitFrontMatter } from "./front-matter.ts";
import { type Origin, type Problem, type Role, THINKING_LEVELS } from "./role.ts";
import { DELEGATE_TOOL, piToolName } from "./tools.ts";

/** Each key, with its spellings in Claude Code and pi-subagents. Case, - and _ do not count. */
const SPELLINGS = {
  name: [],
  description: [],
  tools: ["allowedTools"],
  disallowedTools: ["excludeTools"],
  skills: ["skill"],
  inheritSkills: [],
  model: [],
  thinkingLevel: ["thinking"],
  useAgentFile: ["inheritProjectContext"],
  delegate: ["delegates"],
  requires: [],
};
type Key = keyof typeof SPELLINGS;

const fold = (key: string): string => key.replace(/[-_]/g, "").toLowerCase();
const KEYS = new Map(
  Object.entries(SPELLINGS).flatMap(([key, others]) => [key, ...others].map((each) => [fold(each), key as Key])),
);

const MAX_PROBLEMS = 20;
const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_. -]{0,63}$/u;
const PACKAGE = /^(@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*$/;
const TOOL = /^([\w.:/*@-]+)(?:\((.*)\))?$/;

export interface ParsedRole {
  /** Undefined if there is an error among the problems. */
  role?: Role;
  /** The name that the file gives, even if it has an error. */
  name?: string;
  problems: Problem[];
  /** The line of each key, for problems that only show against a running Pi. */
  lines: Partial<Record<Key, number>>;
}

/** Reads one role file. It never throws. */
export function parseRole(text: string, path: string, origin: Origin): ParsedRole {
  const problems: Problem[] = [];
  const fields: Partial<Record<Key, Field>> = {};
  const lines: ParsedRole["lines"] = {};
  const report = (severity: Problem["severity"], line: number | undefined, message: string): undefined =>
    void problems.push({ path, line: line ?? 1, severity, message: oneLine(message, 300) });
  const bad = (key: Key, message: string, line = lines[key]): undefined =>
    report("error", line, `"${fields[key]?.key ?? key}" ${message}.`);

  const parts = text.includes("\0") ? { line: 1, message: "The file is not UTF-8 text." } : splitFrontMatter(text);
  if ("message" in parts) {
    report("error", parts.line, parts.message);
    return { problems, lines };
  }
  for (const field of parts.fields) {
    const key = KEYS.get(fold(field.key));
    if (!key) report("warning", field.line, `"${field.key}" is not a key that Belay knows, and is ignored.`);
    else if (fields[key]) bad(key, "is given a second time", field.line);
    else [fields[key], lines[key]] = [field, field.line];
  }

  function value(key: Key): unknown {
    const field = fields[key];
    const yaml = field && (field.text.trim() === "*" ? { value: "*" } : readYaml(field));
    if (yaml && "message" in yaml) return bad(key, yaml.message, yaml.line);
    return yaml && (["null", "~", null].includes(yaml.value as string) ? "" : yaml.value);
  }
  function word(key: Key): string | undefined {
    const found = value(key) ?? "";
    if (typeof found !== "string") return bad(key, "must be one value");
    return found.trim().normalize() || undefined;
  }
  function choice<T extends string>(key: Key, options: readonly T[], written = word(key)): T | undefined {
    const found = options.find((option) => option === written?.toLowerCase());
    return found ?? (written ? bad(key, `must be one of ${options.join(", ")}, not "${written}"`) : undefined);
  }
  function flag(key: Key): boolean | undefined {
    const found = choice(key, ["true", "false", "yes", "no"]);
    return found && (found === "true" || found === "yes");
  }
  function list(key: Key, item: RegExp = /[^,，、;\n]+/g): string[] | undefined {
    const found = value(key);
    if (found === undefined) return undefined;
    const entries = [found].flat();
    if (!entries.every((entry) => typeof entry === "string")) return bad(key, "must be a list of names");
    const names = (entries.join(",").normalize().match(item) ?? []).map((name) => name.trim());
    return [...new Set(names)].filter((name) => name && !/^(none|false)$/i.test(name));
  }
  /** Claude Code narrows a tool in brackets: `Bash(git:*)`, `Agent(tester)`. */
  function toolList(key: Key): { tool: string; only?: string }[] | undefined {
    return list(key, /[^\s,，、;(]+(\([^)]*\)?)?/g)?.flatMap((written) => {
      const [, tool, only] = written.match(TOOL) ?? [];
      return tool ? { tool: piToolName(tool), only } : (bad(key, `holds "${written}", which is no tool's name`) ?? []);
    });
  }

  const name = word("name");
  if (!name && !problems.some(({ line }) => line === lines.name)) bad("name", "is required");
  if (name && !NAME.test(name)) bad("name", "must be up to 64 letters, digits, spaces, dots, - or _");
  if (name?.toLowerCase() === "off") bad("name", 'cannot be "off", which ends a role');
  const description = fields.description && readProse(fields.description);
  if (!description) bad("description", "is required");
  // Read as prose, an indented `tools:` would vanish, and the role would inherit every tool.
  const [head = "", ...rest] = fields.description?.text.split("\n") ?? [];
  const swallowed = rest.findIndex((line) => KEYS.has(fold(line.match(/^\s+([\w-]+):/)?.[1] ?? "")));
  if (swallowed >= 0 && !/^\s*[|>]/.test(head))
    report("error", (lines.description ?? 0) + swallowed + 1, "A key must start at the margin.");

  const listed = toolList("tools");
  const delegate = list("delegate") ?? [];
  for (const { tool, only } of listed ?? []) {
    if (tool === DELEGATE_TOOL) delegate.push(...(only?.match(/[^\s,]+/g) ?? []));
    else if (only !== undefined)
      report("warning", lines.tools, `Belay cannot narrow ${tool} to (${only}), so that entry gives no tool.`);
  }
  if (delegate.length === 0 && listed?.some(({ tool }) => tool === DELEGATE_TOOL))
    report("warning", lines.tools, 'The role cannot delegate until "delegate" names the roles that it may use.');
  const tools = listed
    ?.filter(({ tool, only }) => only === undefined && tool !== DELEGATE_TOOL)
    .map(({ tool }) => tool);

  const suffix = new RegExp(`^(.+?)(?::(${THINKING_LEVELS.join("|")}))?$`, "s");
  const [, model, modelThinking] = word("model")?.match(suffix) ?? [];
  const thinking = (word("thinkingLevel") ?? modelThinking)?.replace(/^false$/i, "off").replace(/^inherit$/i, "");
  const requires = (list("requires") ?? []).map((each) => each.replace(/^npm:/, ""));
  if (!requires.every((each) => PACKAGE.test(each))) bad("requires", "must list names of npm packages");
  const prompt = parts.body.trim();
  if (!prompt) report("warning", 1, "The file has no prompt after its front matter, so its description is used.");

  const role: Role = {
    name: name ?? "",
    description: description ?? "",
    prompt: prompt || (description ?? ""),
    origin,
    path,
    digest: sha256(text),
    tools: tools?.includes("*") ? undefined : tools && [...new Set(tools)],
    disallowedTools: toolList("disallowedTools")?.map(({ tool }) => tool) ?? [],
    skills: list("skills") ?? (flag("inheritSkills") === false ? [] : undefined),
    model: model?.toLowerCase() === "inherit" ? undefined : model,
    thinkingLevel: choice("thinkingLevel", THINKING_LEVELS, thinking ?? ""),
    useAgentFile: flag("useAgentFile") ?? false,
    delegate: [...new Set(delegate)],
    requires,
  };
  const { error = [], warning = [] } = Object.groupBy(problems, ({ severity }) => severity);
  const shown = [...error, ...warning].slice(0, MAX_PROBLEMS).sort((a, b) => a.line - b.line);
  return { role: error.length > 0 ? undefined : role, name, problems: shown, lines };
}
