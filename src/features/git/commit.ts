import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { type Question, quoted } from "../../base/approval/index.ts";
import { git, outside, tryGit } from "../../base/git/index.ts";
import { isEnvFile } from "../../base/places/index.ts";
import { BelayError, digestOf, isInside, realPath, workspaceOf } from "../../base/system/index.ts";
import { countOf, firstLine, oneLine } from "../../base/text/index.ts";
import { Checkout, hookFailed, shortRef } from "./checkout.ts";
import type { Errand, Ground } from "./errand.ts";

/** While one of these exists, git has a commit of its own to finish. */
const UNFINISHED = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
const STATUS: Record<string, string> = { A: "new", D: "deleted" };

/** All that decides what a commit is, apart from who makes it and when. */
interface Draft {
  /** Undefined when HEAD is detached. */
  branch: string | undefined;
  parent: string | undefined;
  tree: string;
  message: string;
}

/** A session's last message that its hooks rewrote. The next try shows their version, or they would add to it for ever. */
const rewrites = new WeakMap<Ground["places"], { from: string; to: string }>();

/** Works out the commit of exactly these files, as they are now. The person's index is left as it is. */
export async function planCommit(ground: Ground, cwd: string, files: string[], text: string): Promise<Errand> {
  const paths = files.map((file) => pathOf(ground.places.workspace, cwd, file));
  const rewrite = rewrites.get(ground.places);
  const isHooked = rewrite !== undefined && [rewrite.from, rewrite.to].includes(tidy(text));
  const message = isHooked ? rewrite.to : tidy(text);
  if (paths.length === 0 || !message) throw new BelayError("A commit needs a message and at least one file.");
  const checkout = await Checkout.open(ground);
  const current = (): Promise<Draft> => withScratchFile(checkout, (index) => stage(checkout, index, paths, message));
  const draft = await current();
  return {
    approval: { question: await questionFor(checkout, draft), subject: draft, current },
    async run(print, signal) {
      const now = await Checkout.open({ ...ground, signal });
      await runHooks(now, draft, paths, isHooked, print);
      rewrites.delete(ground.places);
      const commit = await writeCommit(now, draft);
      const subject = oneLine(firstLine(message), 200);
      await now.git(["update-ref", "-m", `commit: ${subject}`, draft.branch ?? "HEAD", commit, draft.parent ?? ""]);
      print(`Committed ${commit.slice(0, 10)} on ${placeOf(draft)}: ${subject}\n`);
      await now.git(["reset", "--quiet", commit, "--", ...paths]);
      await now.hook("post-commit", [], print, {});
    },
  };
}

function pathOf(workspace: string, cwd: string, file: string): string {
  const named = resolve(cwd, file);
  // A link is committed as a link.
  const path = join(realPath(dirname(named)), basename(named));
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new BelayError(`${oneLine(file)} is a folder.`, "Name each file.");
  if (!isInside(path, workspace) || workspaceOf(dirname(path)) !== workspace)
    throw new BelayError(`${oneLine(file)} is not in the workspace's repository.`, "Name only its files.");
  return relative(workspace, path);
}

/** As git cleans a message that was given with -m. */
function tidy(message: string): string {
  const lines = message.split("\n").map((line) => line.trimEnd());
  return lines
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+|\n+$/g, "");
}

/** Hooks expect git's files in the git folder. */
async function withScratchFile<T>({ ground }: Checkout, use: (file: string) => Promise<T>): Promise<T> {
  const file = join(ground.places.gitFolders[0] ?? "", `belay-${randomUUID()}`);
  try {
    return await use(file);
  } finally {
    rmSync(file, { force: true, recursive: true });
  }
}

/** Fills `index` with HEAD and the named files. */
async function stage(checkout: Checkout, index: string, paths: string[], message: string): Promise<Draft> {
  if (UNFINISHED.some((name) => existsSync(join(dirname(index), name))))
    throw new BelayError("A merge, cherry-pick or revert is under way.", "Finish it with git in bash.");
  const [branch, parent] = await Promise.all([
    checkout.ask("symbolic-ref", "--quiet", "HEAD"),
    checkout.ask("rev-parse", "--verify", "--quiet", "HEAD"),
  ]);
  const env = { GIT_INDEX_FILE: index };
  // Starting from the real index keeps its file times, without which a hook's `git diff` would read every file.
  await checkout.git(["read-tree", `--index-output=${index}`, ...(parent ? ["--reset", parent] : ["--empty"])]);
  await checkout.git(["add", "--", ...paths], { env });
  return { branch, parent, tree: await checkout.git(["write-tree"], { env }), message };
}

async function questionFor(checkout: Checkout, draft: Draft): Promise<Question> {
  const base = draft.parent ?? (await checkout.git(["hash-object", "-t", "tree", "/dev/null"]));
  const diff = async (format: string): Promise<string[]> =>
    (await checkout.git(["diff-tree", "-r", "-z", "--no-renames", format, base, draft.tree])).split("\0").slice(0, -1);
  const [statuses, counts] = await Promise.all([diff("--name-status"), diff("--numstat")]);
  if (counts.length === 0) throw new BelayError("There is nothing to commit: those files are unchanged.");
  const files = counts.map((line, index) => {
    const [added, removed] = line.split("\t");
    const [status = "", name = ""] = statuses.slice(index * 2);
    // The sandbox shows an untracked one as empty.
    if (status === "A" && isEnvFile(name))
      throw new BelayError(`${oneLine(name)} may hold secrets.`, "Leave it out. Only the person can commit it.");
    const size = added === "-" ? "binary" : `+${added} -${removed}`;
    return `  ${(STATUS[status] ?? "changed").padEnd(7)} ${oneLine(name, 4096)} (${size})`;
  });
  const signed = checkout.isOn("commit.gpgsign") ? ", signed with your key" : "";
  return {
    title: `Belay: commit ${countOf(files.length, "file")} on ${placeOf(draft)}${signed}?`,
    details: [...files, "", ...quoted(draft.message)],
    choices: ["Commit"],
  };
}

function placeOf({ branch }: Draft): string {
  return branch ? oneLine(shortRef(branch)) : "a detached HEAD";
}

/** Throws unless the hooks pass, and leave the commit as the person saw it. */
function runHooks(
  checkout: Checkout,
  draft: Draft,
  paths: string[],
  isHooked: boolean,
  print: (text: string) => void,
): Promise<void> {
  const { contained, places, signal } = checkout.ground;
  const expectSame = (now: Draft, cause: string): void => {
    if (digestOf(now) !== digestOf(draft))
      throw new BelayError(`Nothing was committed: ${cause} after the person said yes.`, "Look, then commit again.");
  };
  return withScratchFile(checkout, (index) =>
    withScratchFile(checkout, async (file) => {
      expectSame(await stage(checkout, index, paths, draft.message), "the files or the branch changed");
      writeFileSync(file, `${draft.message}\n`, { flag: "wx" });
      const env = { GIT_INDEX_FILE: index, GIT_EDITOR: ":" };
      const hooks = {
        "pre-commit": [],
        ...(isHooked ? {} : { "prepare-commit-msg": [file, "message"], "commit-msg": [file] }),
      };
      for (const [name, args] of Object.entries(hooks)) {
        if (!(await checkout.hook(name, args, print, { env }))) throw hookFailed(name, "committed");
      }
      expectSame({ ...draft, tree: await checkout.git(["write-tree"], { env }) }, "a hook changed what is staged");
      expectSame(await stage(checkout, index, paths, draft.message), "a hook changed the files");
      // A hook could have made the file a link to a secret, so it is read contained.
      const { stdout } = await contained({ argv: ["cat", file], cwd: places.workspace, env: process.env, signal });
      const message = tidy(stdout.toString());
      if (message !== draft.message) {
        rewrites.set(places, { from: draft.message, to: message });
        print(`The hooks want this message:\n${message}\n`);
      }
      expectSame({ ...draft, message }, "a hook changed the message");
    }),
  );
}

/** Makes and signs the commit outside the sandbox, then hands it to the repository. */
async function writeCommit(checkout: Checkout, { tree, parent, message }: Draft): Promise<string> {
  const { places, signal } = checkout.ground;
  const flags = [...(checkout.isOn("commit.gpgsign") ? ["-S"] : []), ...(parent ? ["-p", parent] : [])];
  const { commit, stdout } = await outside(places, checkout.settings, signal, async ({ folder, options }) => {
    const commit = await git(folder, ["commit-tree", ...flags, tree], { ...options, input: `${message}\n` });
    return { commit, ...(await tryGit(folder, ["cat-file", "commit", commit], options)) };
  });
  await checkout.git(["hash-object", "-t", "commit", "-w", "--stdin"], { input: stdout });
  return commit;
}
