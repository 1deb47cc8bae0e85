import { rename } from "node:fs/promises";
import { join } from "node:path";
import { git, gitList } from "../../base/git/index.ts";
import { removeTree } from "../../base/system/index.ts";
import { type Checkout, type CommandResult, runSetup } from "../../features/verification/index.ts";
import type { Workbench } from "./workbench.ts";

/** What running tests leaves behind in projects that do not ignore it. It is never the worker's work. */
export const BY_PRODUCTS = ["node_modules/", "__pycache__/", ".pytest_cache/", ".nyc_output/"];

/** The worker's private clone of the base. */
export class Clone {
  readonly #bench: Workbench;
  readonly #checkout: Checkout;
  #leftBySetup: string[] = [];

  private constructor(bench: Workbench, checkout: Checkout) {
    this.#bench = bench;
    this.#checkout = checkout;
  }

  static async create(bench: Workbench): Promise<Clone> {
    return new Clone(bench, await bench.checkOut("worker", bench.store.source.head));
  }

  get folder(): string {
    return this.#checkout.folder;
  }

  /** Runs the set-up, and returns the command that failed, if any. What set-up writes does not count as work. */
  async setUp(): Promise<CommandResult | undefined> {
    await this.#bench.copyBaseCache("worker");
    if (this.#bench.plan.setup.length === 0) return undefined;
    const failed = await runSetup(this.#checkout, this.#bench.plan);
    const options = { contained: this.#checkout.run };
    await git(this.folder, ["reset", "--quiet", "--hard"], options);
    const made = await gitList(
      this.folder,
      ["ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"],
      options,
    );
    this.#leftBySetup = made.map((path) => `/${path.replace(/[*?[\\ ]/g, "\\$&")}`);
    return failed;
  }

  /** Commits what the worker left, and returns the commit. That is the base itself if it left nothing. */
  async commit(message: string): Promise<string> {
    const options = { message, exclude: [...BY_PRODUCTS, ...this.#leftBySetup], readOnly: false };
    const snapshot = (): Promise<string> => this.#bench.snapshot(this.#bench.placesAt("worker"), options);
    try {
      return await snapshot();
    } catch {
      // The worker may have broken its git folder. Its files are still its work.
      return this.#withNewGitFolder(snapshot);
    }
  }

  async #withNewGitFolder(snapshot: () => Promise<string>): Promise<string> {
    const { store, folder } = this.#bench;
    const [own, aside] = [join(this.folder, ".git"), join(folder, `git-${Date.now()}`)];
    await rename(own, aside);
    try {
      await store.adopt(this.folder, store.source.head);
      return await snapshot();
    } catch (error) {
      // So the cause lay elsewhere, such as a full disk, and the worker's own commits must stay.
      await removeTree(own);
      await rename(aside, own);
      throw error;
    }
  }
}
