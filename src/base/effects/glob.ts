import { isKnown } from "./text.ts";
import { entryAt, type View } from "./view.ts";

const WILDCARD = /^(?:\\.|[^\\*?[])*[*?[]/s;
const TOKEN = /\\.|\*+|\[[!^]?\]?(?:\[:\w+:\]|[^\]]){0,100}\]|./gs;

/** Text as a pattern that matches only itself. */
export function escapeGlob(text: string): string {
  return text.replace(/[\\*?[\]]/g, "\\$&");
}

/**
 * A test for a shell pattern, in which `*` also matches slashes and leading dots. Glob libraries backtrack, so that
 * a pattern such as `*a*a*a*a*a*b` could keep the guard busy. Here each stretch between stars is looked for once.
 */
export function matcher(pattern: string, nocase = false): (text: string) => boolean {
  const [first, ...rest] = (pattern.match(TOKEN) ?? []).map(sourceOf).join("").split("(*)");
  const last = rest.pop();
  const middle = rest.map((stretch, index) => `(?=(.*?${stretch}))\\${index + 1}(?:)`).join("");
  const expression = new RegExp(`^${first}${middle}${last === undefined ? "" : `.*${last}`}$`, nocase ? "is" : "s");
  return (text) => expression.test(text);
}

function sourceOf(token: string): string {
  const code = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  if (token[0] === "*") return "(*)";
  // A named class is taken to match any character.
  if (token === "?" || token.includes("[:")) return ".";
  if (token[0] !== "[" || token.length === 1) return code(token.at(-1) as string);
  const members = token.slice(1, -1).replace(/^[!^]|(.)-(.)|./gs, (text, from?: string, to?: string, at?: number) => {
    if (from && to) return from <= to ? `${code(from)}-${code(to)}` : "";
    return at === 0 && "!^".includes(text) ? "^" : code(text);
  });
  return `[${members}]`;
}

/** The paths that a pattern matches, spelled as the shell would spell them. With `deep`, `**` crosses folders. */
export function glob(view: View, cwd: string, pattern: string, deep = view.options.has("globstar")): string[] {
  if (!isKnown(pattern) || (!isKnown(cwd) && !pattern.startsWith("/"))) return [];
  const segments = (deep ? pattern.replace(/(^|\/)\*\*$/, "$1**/*") : pattern).split("/");
  let paths = [""];
  for (const [index, segment] of segments.entries()) {
    const slash = index < segments.length - 1 ? "/" : "";
    if (deep && segment === "**") paths = paths.flatMap((path) => foldersUnder(view, cwd, path));
    else if (WILDCARD.test(segment)) paths = paths.flatMap((path) => matchesIn(view, cwd, path, segment, slash));
    else paths = paths.map((path) => path + segment.replace(/\\(.)/gs, "$1") + slash);
  }
  const last = segments.at(-1) as string;
  if (WILDCARD.test(last)) return paths;
  return paths.filter((path) => (last ? entryAt(view.locate(cwd, path, false)) : view.isFolder(cwd, path)));
}

function matchesIn(view: View, cwd: string, path: string, segment: string, slash: string): string[] {
  const matches = matcher(segment);
  const folder = view.locate(cwd, path || ".");
  view.searched.push(folder);
  const showsDots = segment[0] === "." || view.options.has("dotglob");
  const found = view
    .names(folder)
    .filter((name) => (showsDots || name[0] !== ".") && matches(name))
    .sort()
    .map((name) => path + name + slash);
  if (/^\*+$/.test(segment)) for (const match of found) view.starred.set(match, folder);
  return found;
}

function foldersUnder(view: View, cwd: string, path: string): string[] {
  const folders = view
    .list(view.locate(cwd, path || "."))
    .filter((entry) => entry.isDirectory() && entry.name[0] !== ".");
  return [path, ...folders.flatMap(({ name }) => foldersUnder(view, cwd, `${path}${name}/`))];
}
