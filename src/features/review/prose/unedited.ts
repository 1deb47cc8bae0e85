/** A file's own name, or its folder's, wherever the review started. */
const RECORDS = [
  /\/(?:licen[cs]es?|change.?logs?|releases|release.notes)\/[^/]+$/i,
  /\/(?:licen[cs]e[\w-]*|[\w-]+[-_](?:licen[cs]es|notices)|eula|[al]?gpl[\d.-]*|copying|(?:code.of.)?conduct|change.?log[^/]*|changes|[^/]*rel(?:ease.)?notes)\.\w+$/i,
  /\/(?:HISTORY|History|NEWS)\.\w+$/,
];
/** Other people's pages, a build's, a test's input, and what has been put away or published under a date. */
const FOLDER =
  /(?:^|\/)(?:_?vendor(?:ed)?|\w*(?:third|3rd)[_-]?party|\.pc|dist|test.?data|_*(?:fixtures?|snapshots)_*|[._]?archived?|deprecated|news|showcases?|testimonials|[^/]*rel(?:ease.)?notes)\//i;

/** Why nobody would reword a page that was found in a folder. `below` is its path from there. */
export function whyUnedited(path: string, below: string): string | undefined {
  if (RECORDS.some((name) => name.test(path))) return "it is a changelog or a legal text (name it to review it)";
  return FOLDER.test(below)
    ? "it is somebody else's, built, archived or a test's data (name it to review it)"
    : undefined;
}
