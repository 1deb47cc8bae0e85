import type { Rule } from "../config/index.ts";

export interface Conversion {
  rules: Rule[];
  skipped: { entry: string; why: string }[];
}

type Target = Omit<Rule, "verdict" | "reason">;

const VERDICTS = ["deny", "ask", "allow"] as const;
const ACCESS: Record<string, Rule["access"]> = {
  Read: "read",
  Grep: "read",
  Glob: "read",
  Edit: "write",
  Write: "write",
  MultiEdit: "write",
};
const TOOLS: Record<string, string[]> = {
  Bash: ["bash"],
  Read: ["read"],
  Grep: ["grep"],
  Glob: ["find"],
  Edit: ["edit", "write"],
  Write: ["write"],
};

/** Turns the `permissions` of a parsed Claude Code settings file into rules, and says what has no counterpart. */
export function convertClaudePermissions(settings: unknown): Conversion {
  const permissions: Record<string, unknown> = { ...(settings as { permissions?: object } | null)?.permissions };
  const conversion: Conversion = { rules: [], skipped: [] };
  for (const [key, entries] of Object.entries(permissions)) {
    const verdict = key === "additionalDirectories" ? "allow" : VERDICTS.find((name) => name === key);
    if (!verdict || !Array.isArray(entries)) {
      conversion.skipped.push({ entry: key, why: verdict ? "It is not a list." : "Belay has no such setting." });
      continue;
    }
    for (const entry of entries) {
      let target: Target | string = "It is not a permission.";
      if (typeof entry === "string" && entry.trim())
        target = key === verdict ? targetOf(entry.trim(), verdict) : { path: [entry], access: "write" };
      const shown = typeof entry === "string" ? entry : JSON.stringify(entry);
      if (typeof target === "string") conversion.skipped.push({ entry: shown, why: target });
      else conversion.rules.push({ verdict, ...target, reason: `Imported from Claude Code: ${entry}` });
    }
  }
  return conversion;
}

/** What an entry such as `Bash(npm run test:*)` covers, or why it cannot be converted. */
function targetOf(entry: string, verdict: Rule["verdict"]): Target | string {
  const [, tool = "", written = ""] = entry.match(/^([\w*-]+)(?:\((.*)\))?$/s) ?? [];
  const specifier = written.trim();
  const isWhole = ["", "*", ":*"].includes(specifier);
  if (tool.startsWith("mcp__") && isWhole) return { tool: [/^mcp__.+__|\*$/.test(tool) ? tool : `${tool}__*`] };
  if (isWhole && Object.hasOwn(TOOLS, tool)) {
    return verdict === "allow"
      ? "It would lift every question about the tool, which Belay already allows for ordinary work."
      : { tool: TOOLS[tool] };
  }
  if (tool === "Bash") return commandTarget(specifier);
  if (tool === "WebFetch" && /^domain:\S+$/.test(specifier)) return { host: [specifier.slice("domain:".length)] };
  if (isWhole || !Object.hasOwn(ACCESS, tool)) return "Pi has no such tool, or Belay no such form.";
  // There, `//` starts an absolute path and `/` starts one in the project.
  return { path: [specifier.replace(/^\/(?!\/)/, "./").replace(/^\/\//, "/")], access: ACCESS[tool] };
}

function commandTarget(specifier: string): Target | string {
  if (/[|;&<>$`"']|^\w+=/.test(specifier))
    return "It holds shell syntax, and Belay matches one command's words at a time.";
  const prefix = specifier.match(/^([^*]*[^*\s:])(:\*| \*)$/)?.[1];
  if (prefix) return { command: [prefix] };
  const escaped = specifier
    .replace(/^\S*\//, "")
    .replace(/:\*$/, "*")
    .replace(/[.+?^{}()[\]\\]/g, "\\$&");
  return { matches: `^${escaped.replace(/\s+/g, " ").replaceAll("*", ".*")}$` };
}
