/** Who reads a file: the agent obeys `instructions`, and a `page` is for people. */
export type Kind = "instructions" | "page" | "code" | "shell" | "settings" | "data";

const MAX_WRITTEN_LENGTH = 500_000;

export const STRUCTURED = /\.(?:jsonc?|toml|ya?ml)$/i;
const MARKDOWN = /\.(?:md|mdx|mdc|markdown|txt)$/i;
/** How to install or set up a thing is their subject, and the agent is not told to follow them. */
const FOR_PEOPLE =
  /(?:^|\/)(?:[Rr]eadme|[Cc]hangelog|[Ee]xamples?\.|[A-Z_-]*(?:README|CHANGE|HISTORY|LICEN[CS]E|NOTICE|AUTHORS|SECURITY|CONDUCT|CONTRIBUT|INSTALL|SETUP|NOTES|DOCUMENTATION|MIGRAT|UPGRAD|GUIDE|START|TROUBLE|DEVELOP))[^/]*$|(?:^|\/)\.?docs?\//;
export const FOR_AGENTS = /(?:^|\/)(?:skills?|agents|commands|prompts)\/|(?:SKILL|AGENTS|CLAUDE)\.md$/;

export function kindOf(path: string, text: string): Kind {
  if (MARKDOWN.test(path)) return FOR_PEOPLE.test(path) && !FOR_AGENTS.test(path) ? "page" : "instructions";
  if (
    /(?:^|\/)(?:PKG-INFO|METADATA|LICEN[CS]E|NOTICE|AUTHORS|README|[^/]*\.rst|[^/]*\.(?:example|sample)|\.env\.(?:template|example\.\w+))$/.test(
      path,
    ) &&
    !FOR_AGENTS.test(path)
  )
    return "page";
  if (STRUCTURED.test(path)) {
    const isSettings =
      /(?:mcp|settings|hooks|plugin|package)\.\w+$/i.test(path) || /^\W*mcp_?servers\b|"mcpServers":/im.test(text);
    return isSettings ? "settings" : "data";
  }
  if (/\.(?:ba|z)?sh$/i.test(path) || /^#!.*\b(?:ba|z|da)?sh\b/.test(text)) return "shell";
  return /\.(?:[cm]?[jt]sx?|py)$/i.test(path) || text.startsWith("#!") ? "code" : "data";
}

/** A bundle holds libraries, with their samples, public keys and tables of characters. */
export function isBundled(text: string): boolean {
  const isMinified = /^.{5000}/m.test(text) && text.length > 300 * text.split("\n").length;
  return isMinified || text.length > MAX_WRITTEN_LENGTH || /^\/\/(?:#region)? \S*node_modules\//m.test(text);
}
