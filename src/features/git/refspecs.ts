import { parseArgs } from "node:util";
import { BelayError } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";
import type { Checkout } from "./checkout.ts";
import { BY_HAND, type Listing } from "./remote.ts";

const flag = { type: "boolean" } as const;

/** No other option is ever passed on: some name a program to run, and some push what the dialog would not show. */
const OPTIONS = {
  "set-upstream": { ...flag, short: "u" },
  force: { ...flag, short: "f" },
  delete: { ...flag, short: "d" },
  quiet: { ...flag, short: "q" },
  verbose: { ...flag, short: "v" },
  "push-option": { type: "string", short: "o", multiple: true },
  "force-with-lease": flag,
  "follow-tags": flag,
  tags: flag,
  all: flag,
  atomic: flag,
  porcelain: flag,
  progress: flag,
  "no-progress": flag,
} as const;

export type PushWords = ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>>;

/** One ref of the remote, and the id that it would get. A delete has no `id`, and a new ref no `old`. */
export interface Update {
  /** The local ref, or what was written for a commit. */
  source: string;
  target: string;
  id: string | undefined;
  old: string | undefined;
  forced: boolean;
}

export function parsePush(args: string[]): PushWords {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    const option = String(error).match(/'(-[^' ]*)/)?.[1] ?? "that option";
    throw new BelayError(
      `Belay refused this push: it does not pass on ${oneLine(option)} in that form.`,
      "Use only -u, --force, --force-with-lease, --delete, --tags, --follow-tags, --all, --atomic and -o.",
    );
  }
}

export function remoteOf(checkout: Checkout, { positionals }: PushWords, branch: string | undefined): string {
  const keys = [`branch.${branch}.pushremote`, "remote.pushdefault", `branch.${branch}.remote`];
  return positionals[0] ?? keys.map((key) => checkout.value(key)).find(Boolean) ?? "origin";
}

/** Turns the words of a push into ids, as git would. */
export async function updatesOf(
  checkout: Checkout,
  { values, positionals }: PushWords,
  { remote, branch }: { remote: string; branch: string | undefined },
  { refs }: Listing,
): Promise<Update[]> {
  const forced = values.force === true || values["force-with-lease"] === true;
  const updates: Update[] = [];
  const addAll = async (type: RegExp, ...filter: string[]): Promise<void> => {
    const lines = await checkout.git(["for-each-ref", "--format=%(objecttype) %(objectname) %(refname)", ...filter]);
    for (const [kind = "", id, ref = ""] of lines.split("\n").map((line) => line.split(" "))) {
      if (type.test(kind)) updates.push({ source: ref, target: ref, id, old: refs.get(ref), forced });
    }
  };
  const named = positionals.slice(1).map((word) => (values.delete ? `:${word}` : word));
  const isImplied = named.length === 0 && !values.all && !values.tags && !values.delete;
  for (const refspec of isImplied ? impliedRefspecs(checkout, remote, branch) : named) {
    updates.push(await resolveRefspec(checkout, refspec, forced, refs));
  }
  if (values.all) await addAll(/./, "refs/heads");
  if (values.tags) await addAll(/./, "refs/tags");
  const asked = updates.length;
  const tips = updates.flatMap(({ id }) => (id ? [`--merged=${id}`] : []));
  if (tips.length > 0 && (values["follow-tags"] || checkout.isOn("push.followtags")))
    await addAll(/^tag$/, ...tips, "refs/tags");
  // A tag that only follows is never moved.
  const wanted = updates.filter(({ old }, index) => index < asked || !old);
  return [...new Map(wanted.map((update) => [update.target, update])).values()];
}

function impliedRefspecs(checkout: Checkout, remote: string, branch: string | undefined): string[] {
  if (checkout.isOn(`remote.${remote}.mirror`))
    throw new BelayError("Belay refused this push: the remote is a mirror.", BY_HAND);
  const configured = checkout.values(`remote.${remote}.push`);
  if (configured.length > 0) return configured;
  const mode = checkout.value("push.default") ?? "simple";
  const own = `refs/heads/${branch}`;
  const upstream = checkout.value(`branch.${branch}.remote`) === remote && checkout.value(`branch.${branch}.merge`);
  if (branch && upstream && ["upstream", "tracking"].includes(mode)) return [`${own}:${upstream}`];
  if (branch && (mode === "current" || (mode === "simple" && (upstream || own) === own))) return [own];
  throw new BelayError("It is not clear which branch to push.", `Name it: git push ${oneLine(remote)} BRANCH`);
}

async function resolveRefspec(
  checkout: Checkout,
  refspec: string,
  isForced: boolean,
  refs: Listing["refs"],
): Promise<Update> {
  const unclear = (why: string): BelayError =>
    new BelayError(`"${oneLine(refspec)}" ${why}.`, "Name a branch or a tag, or write COMMIT:refs/heads/BRANCH.");
  const [, plus, from = "", to] = refspec.match(/^(\+?)((?:[^-:*][^:*]*)?)(?::([^\s:*^~?[\\]+))?$/) ?? [];
  if (!from && !to) throw unclear("is not one ref");
  const id = from ? await checkout.ask("rev-parse", "--verify", "--quiet", from) : undefined;
  if (from && !/^[\da-f]+$/.test(id ?? "")) throw unclear("names nothing here");
  const source = (from && (await checkout.ask("rev-parse", "--symbolic-full-name", from))) || from;

  const kind = source.match(/^refs\/(heads|tags)\//)?.[0];
  const existing = ["refs/heads/", "refs/tags/", "refs/"].map((prefix) => prefix + to).find((ref) => refs.has(ref));
  let target = kind && source;
  if (to) target = to.startsWith("refs/") ? to : (existing ?? (kind && kind + to));
  if (!target || (!id && !refs.has(target))) throw unclear("names no ref of the remote");
  return { source, target, id, old: refs.get(target), forced: isForced || plus === "+" };
}
