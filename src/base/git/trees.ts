import { git, gitList, tryGit } from "./git.ts";

export const SUBMODULE_MODE = "160000";
const ABSENT_MODE = "000000";
/** Larger files are data, not settings or source that someone wrote. Lockfiles come closest. */
const MAX_TEXT_BYTES = 16 * 1024 * 1024;

interface Entry {
  mode: string;
  id: string;
}

export interface Change {
  path: string;
  status: "added" | "modified" | "deleted";
  /** Lines. Both are 0 for a binary file. */
  added: number;
  removed: number;
  before: Entry;
  after: Entry;
}

export async function listFiles(cwd: string, commit: string): Promise<(Entry & { path: string })[]> {
  return (await gitList(cwd, ["ls-tree", "-r", "-z", "--full-tree", commit])).map((line) => {
    const tab = line.indexOf("\t");
    const [mode = "", , id = ""] = line.slice(0, tab).split(" ");
    return { mode, id, path: line.slice(tab + 1) };
  });
}

/** What differs between two commits. A renamed file is one deleted and one added. */
export async function listChanges(cwd: string, from: string, to: string): Promise<Change[]> {
  const fields = await gitList(cwd, ["diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", from, to]);
  // Each file has two raw fields, and after all of those, one of line counts.
  const count = fields.length / 3;
  return Array.from({ length: count }, (_, index) => {
    const [oldMode = "", newMode = "", oldId = "", newId = ""] = (fields[index * 2] ?? "").slice(1).split(" ");
    const [added, removed] = (fields[count * 2 + index] ?? "").split("\t", 2).map((lines) => Number(lines) || 0);
    return {
      path: fields[index * 2 + 1] ?? "",
      status: oldMode === ABSENT_MODE ? "added" : newMode === ABSENT_MODE ? "deleted" : "modified",
      added: added ?? 0,
      removed: removed ?? 0,
      before: { mode: oldMode, id: oldId },
      after: { mode: newMode, id: newId },
    };
  });
}

/** The text of blobs, by id. Those that are absent or too large are left out. */
export async function readBlobs(cwd: string, ids: string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  if (ids.length === 0) return texts;
  const sizes = await git(cwd, ["cat-file", "--batch-check"], { input: [...new Set(ids)].join("\n") });
  const blobs = [...sizes.matchAll(/^(\w+) blob (\d+)$/gm)].filter(([, , size]) => Number(size) <= MAX_TEXT_BYTES);
  const { stdout } = await tryGit(cwd, ["cat-file", "--batch"], {
    input: blobs.map(([, id]) => id).join("\n"),
  });
  let offset = 0;
  for (const [header, id = "", size] of blobs) {
    offset += header.length + 1;
    texts.set(id, new TextDecoder().decode(stdout.subarray(offset, offset + Number(size))));
    offset += Number(size) + 1;
  }
  return texts;
}

/** The files of one commit. */
export interface Tree {
  paths: ReadonlySet<string>;
  /** The text of each of these paths that the commit has. */
  read(paths: string[]): Promise<Map<string, string>>;
}

export async function openTree(cwd: string, commit: string): Promise<Tree> {
  const ids = new Map((await listFiles(cwd, commit)).map(({ path, id }) => [path, id]));
  return {
    paths: new Set(ids.keys()),
    async read(paths) {
      const texts = await readBlobs(
        cwd,
        paths.flatMap((path) => ids.get(path) ?? []),
      );
      return new Map(
        paths.flatMap((path) => {
          const text = texts.get(ids.get(path) ?? "");
          return text === undefined ? [] : [[path, text]];
        }),
      );
    },
  };
}
