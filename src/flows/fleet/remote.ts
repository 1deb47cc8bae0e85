import { fetchCommit, git, type Outside, outside, type Repository } from "../../base/git/index.ts";
import { BelayError, explain } from "../../base/system/index.ts";
import { firstLine, oneLine } from "../../base/text/index.ts";
import { Checkout, pushUrlOf, withoutCredentials } from "../../features/git/index.ts";
import type { Fleet } from "../journey/index.ts";
import { groundOf } from "../morning/index.ts";
import { refsOf } from "./messages.ts";
import { transfer } from "./transfer.ts";

/** By default an SSH server drops connections once ten are logging in. */
const MAX_TRANSFERS = 8;

/** Where a remote of the checkout leads, without credentials. Workers know the repository by this. */
export async function remoteAddress(root: string, name: string): Promise<string> {
  return (await Remote.open(root, name)).address;
}

/** The git remote that code travels through, as the coordinator uses it. No branch or tag of it is touched. */
export class Remote {
  readonly address: string;
  readonly #checkout: Checkout;
  readonly #url: string;
  readonly #waiting: (() => void)[] = [];
  #transfers = 0;

  private constructor(checkout: Checkout, url: string) {
    this.#checkout = checkout;
    this.#url = url;
    this.address = withoutCredentials(url);
  }

  static async open(root: string, name: string): Promise<Remote> {
    const checkout = await Checkout.open(groundOf(root));
    try {
      return new Remote(checkout, pushUrlOf(checkout, name));
    } catch (error) {
      throw new BelayError(
        firstLine(explain(error)),
        "Code travels through a git remote that workers can reach. Name it with --remote.",
      );
    }
  }

  /** Throws unless the remote still leads where it did when the person was asked. */
  static async of(root: string, { remote: name, url }: Fleet): Promise<Remote> {
    const remote = await Remote.open(root, name);
    if (remote.address !== url) throw new BelayError(`The remote ${oneLine(name)} is no longer ${oneLine(url, 300)}.`);
    return remote;
  }

  async offer(attempt: string, base: string, signal: AbortSignal): Promise<void> {
    await this.#use(signal, ({ folder, options }) =>
      git(folder, ["push", "--quiet", "--atomic", "--", this.#url, `${base}:${refsOf(attempt).base}`], options),
    );
  }

  /** Brings a worker's commit into the repository, once git has checked it and it builds on the base. */
  async collect(attempt: string, commit: string, { root, head }: Repository): Promise<void> {
    await this.#use(undefined, async ({ folder, options }) => {
      const { work } = refsOf(attempt);
      // Without a ref to the base, the remote would send all of the history.
      await git(folder, ["update-ref", "refs/heads/base", head]);
      const settings = [...(options.settings ?? []), "fetch.fsckObjects=true"];
      await git(folder, ["fetch", "--quiet", "--no-tags", "--", this.#url, `${work}:${work}`], {
        ...options,
        settings,
      });
      if (
        (await git(folder, ["rev-parse", work])) !== commit ||
        (await git(folder, ["merge-base", head, work])) !== head
      )
        throw new BelayError(`${work} is not the work on the base that the worker's receipt names.`);
      await fetchCommit(root, folder, commit);
    });
  }

  async withdraw(attempt: string): Promise<void> {
    const refs = Object.values(refsOf(attempt)).map((ref) => `:${ref}`);
    await this.#use(undefined, ({ folder, options }) =>
      git(folder, ["push", "--quiet", "--", this.#url, ...refs], options),
    );
  }

  async inTurn(work: () => Promise<unknown>): Promise<void> {
    if (++this.#transfers > MAX_TRANSFERS) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      await work();
    } finally {
      this.#transfers--;
      this.#waiting.shift()?.();
    }
  }

  async #use(stop: AbortSignal | undefined, work: (outside: Outside) => Promise<unknown>): Promise<void> {
    const { ground, settings } = this.#checkout;
    try {
      await this.inTurn(() => transfer(stop, (signal) => outside(ground.places, settings, signal, work)));
    } catch (error) {
      stop?.throwIfAborted();
      throw new BelayError(`${oneLine(this.address, 300)}: ${oneLine(withoutCredentials(explain(error)), 500)}`);
    }
  }
}
