import picomatch from "picomatch";

/** The paths that no glob of the scope covers. A folder covers what is in it, and a glob after `!` takes paths out. */
export function outsideScope(scope: readonly string[], paths: string[]): string[] {
  const matcher = (globs: string[]): ((path: string) => boolean) => {
    const roots = globs.map((glob) =>
      glob
        .trim()
        .replace(/^(\.?\/)+|\/+$/g, "")
        .replace(/^\.?$/, "**"),
    );
    const matches = picomatch(
      roots.flatMap((root) => [root, `${root}/**`]),
      { dot: true },
    );
    // A name such as app/[id] is meant as it is written.
    return (path) => matches(path) || roots.some((root) => `${path}/`.startsWith(`${root}/`));
  };
  const included = scope.filter((glob) => !glob.startsWith("!"));
  const isIncluded = matcher(included);
  const isExcluded = matcher(scope.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  return paths.filter((path) => (included.length > 0 && !isIncluded(path)) || isExcluded(path));
}
