import { closeSync, mkdirSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Run } from "../system/index.ts";
import { type GitOptions, git, gitScript } from "./git.ts";
import type { Store } from "./store.ts";
import { listUntracked } from "./work-tree.ts";

const MAX_NESTING = 4;

/** The copy of the index keeps what was staged by force, and saves git from reading files that have not changed. */
const STEP_ASIDE = `
  git rev-parse --verify HEAD^{tree}
  git rev-parse --path-format=absolute --git-path objects >"$1/objects/info/alternates"
  cp -p -- "$(git rev-parse --git-path index)" "$1/index"
`;

/** Reads the untracked files to add, and prints the commit's id on a line and then its pack. */
const COMMIT_AND_PACK = `
  base=$1 message=$2
  git add --update </dev/null >&2
  git update-index --add --replace -z --stdin >&2
  tree=$(git write-tree)
  commit=$(git rev-parse HEAD)
  # History that was rewritten or left behind is not kept: the branch must follow from the base.
  [ "$commit" = "$base" ] || git merge-base --is-ancestor "$base" "$commit" || commit=$base
  [ "$tree" = "$(git rev-parse "$commit^{tree}")" ] || commit=$(git commit-tree "$tree" -p "$commit" -m "$message")
  echo "$commit"
  printf '%s\\n' "$commit" "^$base" | git pack-objects --quiet --revs --stdout
`;

interface SnapshotOptions {
  workTree: string;
  /** Runs commands in a sandbox that sees the work tree, and can write `scratch`. */
  contained: Run;
  /** A new, empty folder. */
  scratch: string;
  message: string;
  /** Patterns of untracked files to leave out, beside those that git ignores. */
  exclude?: string[];
  /** Untracked files to leave out, as `listUntracked` names them. */
  skip?: string[];
  /** Takes the files of an untracked repository inside as plain files. Otherwise they are left out. */
  flatten: boolean;
  /** Where the work tree's Git LFS filter keeps content. */
  lfsFolder: string;
  signal: AbortSignal;
}

/**
 * Commits all that is in a work tree, on top of its own commits, and brings that into the store. The work tree's git
 * folder may be the agent's to write, so git reads it only contained, and leaves its index, objects and refs unchanged.
 */
export async function takeSnapshot(store: Store, options: SnapshotOptions): Promise<string> {
  const { workTree, contained, scratch, message, exclude = [], lfsFolder, signal } = options;
  const base = store.source.head;
  const env = { GIT_INDEX_FILE: join(scratch, "index"), GIT_OBJECT_DIRECTORY: join(scratch, "objects") };
  const settings = [`lfs.storage=${lfsFolder}`, "core.splitIndex=false", "commit.gpgsign=false", ...store.identity];
  const aside: GitOptions = { contained, signal, env, settings };
  mkdirSync(join(scratch, "objects/info"), { recursive: true });
  const [untracked] = await Promise.all([
    listUntracked(workTree, exclude, { contained, signal }),
    gitScript(workTree, STEP_ASIDE, [scratch], { contained, signal }),
  ]);
  const input = await filesToAdd(untracked, options, aside, base);

  const packFile = join(store.folder, "incoming.pack");
  const [writer, reader] = [openSync(packFile, "w"), openSync(packFile, "r")];
  try {
    await gitScript(workTree, COMMIT_AND_PACK, [base, message], { ...aside, input, outputFile: writer });
    const line = Buffer.alloc(base.length + 1);
    readSync(reader, line);
    const commit = line.toString().trim();
    if (commit !== base) await store.receive(reader, commit, lfsFolder);
    return commit;
  } finally {
    closeSync(writer);
    closeSync(reader);
  }
}

/** The untracked files to add, as git's input. */
async function filesToAdd(
  untracked: string[],
  options: SnapshotOptions,
  aside: GitOptions,
  anyId: string,
): Promise<Buffer> {
  const { workTree, exclude = [], skip, flatten } = options;
  const input = (lines: string[]): Buffer => Buffer.from(lines.map((line) => `${line}\0`).join(""), "latin1");
  const skipped = new Set(skip);
  for (let depth = 0; ; depth++) {
    const paths = (depth === 0 ? untracked : await listUntracked(workTree, exclude, aside)).filter(
      (path) => !skipped.has(path),
    );
    const repositories = paths.filter((path) => path.endsWith("/"));
    if (!flatten || repositories.length === 0 || depth === MAX_NESTING) return input(paths);
    // git enters a nested repository once the index has a path in it. `add --update` then drops these made-up ones.
    const entries = repositories.map((folder) => `100644 ${anyId}\t${folder}.no-such-file`);
    await git(workTree, ["update-index", "-z", "--index-info"], { ...aside, input: input(entries) });
  }
}
