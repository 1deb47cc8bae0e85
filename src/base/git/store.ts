import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BelayError, type Run, realPath } from "../system/index.ts";
import { DURABLE, git, gitList } from "./git.ts";
import { copyLfsObjects } from "./lfs.ts";
import { createPrivateCopy } from "./private-copy.ts";
import { openRepository, type Repository, type Traits, traitsOf } from "./repository.ts";
import { type Change, listChanges, listFiles, SUBMODULE_MODE } from "./trees.ts";

/** A change to a commit: a path as it is in the base, or with this text. */
export type Edit = { restore: Change } | { path: string; text: string };

/**
 * A repository of Belay's own, which only Belay writes. It holds the commits under verification, so that nothing
 * reaches the person's repository before it is delivered. Checkouts borrow its objects, read-only.
 */
export class Store {
  readonly source: Repository;
  readonly folder: string;
  /** The folders that a checkout must be able to read. */
  readonly borrowed: string[];
  readonly #traits: Traits;
  readonly #submodules = new Map<string, Store>();

  private constructor(source: Repository, folder: string, traits: Traits) {
    this.source = source;
    this.folder = folder;
    this.#traits = traits;
    // A link here may be an agent's, and would make the private folder that it leads to readable.
    this.borrowed = this.#lenders
      .flatMap((lender) => [join(lender, "objects"), join(lender, "lfs/objects")])
      .filter((path) => realPath(path) === path);
  }

  static async create(source: Repository, folder: string): Promise<Store> {
    const store = new Store(source, folder, await traitsOf(source));
    await createPrivateCopy(folder, source, store.#traits);
    if (!existsSync(join(source.root, ".gitmodules"))) return store;
    for (const { path, mode } of await listFiles(folder, source.head)) {
      if (mode !== SUBMODULE_MODE || !existsSync(join(source.root, path, ".git"))) continue;
      const submodule = await Store.create(
        await openRepository(join(source.root, path)),
        join(folder, String(store.#submodules.size)),
      );
      store.#submodules.set(path, submodule);
      store.borrowed.push(...submodule.borrowed);
    }
    return store;
  }

  /** Settings that name the author of a commit, also where the person has told git no name. */
  get identity(): string[] {
    return this.#traits.settings.filter(([key]) => key.startsWith("user.")).map((setting) => setting.join("="));
  }

  get #lenders(): string[] {
    return [join(this.folder, ".git"), this.source.commonFolder];
  }

  /** Makes an empty repository like this one, which can also read this one's objects. */
  #copyInto(folder: string): void {
    const [from, to] = [join(this.folder, ".git"), join(folder, ".git")];
    for (const name of ["objects/info", "refs/heads", "info"]) mkdirSync(join(to, name), { recursive: true });
    for (const name of ["HEAD", "config", "packed-refs", "shallow", "info/exclude"])
      if (existsSync(join(from, name))) copyFileSync(join(from, name), join(to, name));
    writeFileSync(join(to, "objects/info/alternates"), this.#lenders.map((lender) => `${lender}/objects\n`).join(""));
  }

  /** Gives `folder` a new git folder whose HEAD and index are `commit`, and leaves its files alone. */
  async adopt(folder: string, commit: string): Promise<void> {
    this.#copyInto(folder);
    await git(folder, ["update-ref", "HEAD", commit]);
    await git(folder, ["read-tree", commit]);
  }

  /** Checks `commit` out into a new folder, with the submodules that the person has. Their filters run contained. */
  async checkOut(folder: string, commit: string, contained: Run): Promise<void> {
    this.#copyInto(folder);
    await git(folder, ["reset", "--quiet", "--hard", commit], { contained, settings: ["checkout.workers=0"] }).catch(
      (error) => {
        if (!/unable to read sha1 file/.test(error.message)) throw error;
        const fix = "If it is a partial clone, fetch them with `git sparse-checkout disable`.";
        throw new BelayError(`${this.source.root} lacks some files of its own commit.`, fix);
      },
    );
    if (this.#submodules.size === 0) return;
    for (const { path, mode, id } of await listFiles(this.folder, commit)) {
      const inner = join(folder, path);
      if (mode === SUBMODULE_MODE && realPath(inner) === inner)
        await this.#submodules.get(path)?.checkOut(inner, id, contained);
    }
  }

  /** Takes in a pack that a contained git wrote. Nothing in it is believed until git has checked it here. */
  async receive(pack: number, commit: string, lfsFolder: string): Promise<void> {
    await git(this.folder, ["index-pack", "--stdin", "--strict"], { input: pack });
    if (!/^[0-9a-f]{40,64}$/.test(commit)) throw new BelayError("git named no commit for the work.");
    await git(this.folder, ["merge-base", "--is-ancestor", this.source.head, commit]);
    await copyLfsObjects(lfsFolder, join(this.folder, ".git/lfs"), [join(this.source.commonFolder, "lfs")]);
  }

  changes(commit: string): Promise<Change[]> {
    return listChanges(this.folder, this.source.head, commit);
  }

  /** Every path that the commits up to `commit` touch, also where a later one takes the change back. */
  async touched(commit: string): Promise<string[]> {
    const args = [
      "log",
      "-z",
      "--diff-merges=separate",
      "--name-only",
      "--no-renames",
      "--format=",
      `${this.source.head}..${commit}`,
    ];
    return [...new Set(await gitList(this.folder, args))];
  }

  /** Makes a child of `commit` with these edits. */
  async amend(commit: string, edits: Edit[], message: string): Promise<string> {
    const options = { env: { GIT_INDEX_FILE: join(this.folder, ".git/amend-index") } };
    let entries = "";
    for (const edit of edits) {
      if ("restore" in edit) entries += `${edit.restore.before.mode} ${edit.restore.before.id}\t${edit.restore.path}\0`;
      else
        entries += `100644 ${await git(this.folder, ["hash-object", "-w", "--stdin"], { input: edit.text })}\t${edit.path}\0`;
    }
    await git(this.folder, ["read-tree", commit], options);
    await git(this.folder, ["update-index", "-z", "--index-info"], { ...options, input: entries });
    const tree = await git(this.folder, ["write-tree", "--missing-ok"], options);
    return git(this.folder, ["commit-tree", tree, "-p", commit], { input: message });
  }

  /** Copies a commit's objects into the person's repository. It changes no ref. */
  async deliver(commit: string): Promise<void> {
    await copyLfsObjects(join(this.folder, ".git/lfs"), join(this.source.commonFolder, "lfs"));
    await fetchCommit(this.source.root, this.folder, commit);
  }
}

/** Copies a commit's objects from one repository on this machine into another. */
export async function fetchCommit(into: string, from: string, commit: string): Promise<void> {
  const settings = [...DURABLE, "protocol.version=2", "protocol.file.allow=always"];
  await git(into, ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", from, commit], { settings });
}
