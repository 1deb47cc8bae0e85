import picomatch from "picomatch";
import { isKnown, LIMITS, Unparsed } from "./text.ts";
import { entryAt, type View } from "./view.ts";

const WILDCARD = /(?<!\\)(?:\\\\)*[*?[(]/;

/** Text as a pattern that matches only itself. */
export function escapeGlob(text: string): string {
  return text.replace(/[\\*?[\](){}!+@|"]/g, "\\$&");
}

/** A test for a shell pattern, in which `*` also matches slashes and leading dots. */
export function matcher(pattern: string, nocase = false): (text: string) => boolean {
  // Matching takes time that grows as a power of the number of wildcards.
  if ((pattern.match(/\*+|[+*]\(/g)?.length ?? 0) > LIMITS.wildcards)
    throw new Unparsed("a pattern has too many wildcards");
  if (pattern === "") return (text) => text === "";
  // picomatch treats slashes and dots as parts of a path. Here they are characters like any other.
  const plain = (text: string): string => text.replaceAll("/", "\u2215").replaceAll(".", "\u2024");
  const options = { nocase, nobrace: true, nonegate: true, posix: true, fastpaths: false, flags: nocase ? "is" : "s" };
  const expression = picomatch.makeRe(plain(pattern.replace(/\*{2,}/g, "*")), options);
  return (text) => (text === "" ? /^\*+$/.test(pattern) : expression.test(plain(text)));
}

/** The paths that a pattern matches, spelled as the shell would spell them. */
export function glob(view: View, cwd: string, pattern: string): string[] {
  if (!isKnown(pattern) || (!isKnown(cwd) && !pattern.startsWith("/"))) return [];
  const segments = pattern.split("/");
  let paths = [""];
  for (const [index, segment] of segments.entries()) {
    const slash = index < segments.length - 1 ? "/" : "";
    if (!WILDCARD.test(segment)) {
      paths = paths.map((path) => path + segment.replace(/\\(.)/g, "$1") + slash);
      continue;
    }
    const matches = matcher(segment);
    const isLast = segments.slice(index + 1).every((rest) => rest === "");
    paths = paths.flatMap((path) => {
      const folder = view.locate(cwd, path || ".");
      const names = view.names(folder).filter((name) => (name[0] !== "." || segment[0] === ".") && matches(name));
      if (isLast && /^\*+$/.test(segment) && !slash) {
        for (const name of names) view.starred.set(path + name, folder);
      }
      return names.sort().map((name) => path + name + slash);
    });
  }
  const last = segments.at(-1) as string;
  if (WILDCARD.test(last)) return paths;
  return paths.filter((path) => (last ? entryAt(view.locate(cwd, path, false)) : view.isFolder(cwd, path)));
}
