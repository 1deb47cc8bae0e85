import { isProtectedRef } from "../../base/branches/index.ts";
import { git, type Outside, outside, tryGit } from "../../base/git/index.ts";
import { BelayError } from "../../base/system/index.ts";
import { countOf, oneLine } from "../../base/text/index.ts";
import { Checkout, hookFailed, shortRef } from "./checkout.ts";
import type { Errand, Ground } from "./errand.ts";
import { type PushWords, parsePush, remoteOf, type Update, updatesOf } from "./refspecs.ts";
import { type Listing, listRemote, pushUrlOf, withoutCredentials } from "./remote.ts";
import { setUpstreams, trackingRefOf, updateTrackingRefs } from "./tracking.ts";

const MAX_COMMITS_SHOWN = 200;

interface Push {
  remote: string;
  url: string;
  updates: Update[];
  /** Those whose local branch is to follow its target from now on. */
  upstreams: Update[];
}

/** Works out what `git push ARGS` would send, by id. It asks the remote what it has, and changes nothing. */
export async function planPush(ground: Ground, args: string[], protectedBranches: string[]): Promise<Errand> {
  const words = parsePush(args);
  let listing: Listing | undefined;
  async function survey(checkout: Checkout): Promise<[Push, Listing]> {
    const branch = (await checkout.ask("symbolic-ref", "--quiet", "HEAD"))?.replace("refs/heads/", "");
    const remote = remoteOf(checkout, words, branch);
    const url = pushUrlOf(checkout, remote);
    listing ??= await listRemote(checkout, url);
    const updates = await updatesOf(checkout, words, { remote, branch }, listing);
    const isAutomatic = checkout.isOn("push.autosetupremote") && !checkout.value(`branch.${branch}.merge`);
    const follows = words.values["set-upstream"] || (isAutomatic && words.positionals.length < 2);
    const upstreams = updates.filter(
      ({ source, target }) => follows && source.startsWith("refs/heads/") && target.startsWith("refs/heads/"),
    );
    return [{ remote, url, updates: updates.filter(({ id, old }) => id !== old), upstreams }, listing];
  }

  const checkout = await Checkout.open(ground);
  const [push, known] = await survey(checkout);
  if (push.updates.length + push.upstreams.length === 0)
    return { run: async (print) => print("Everything up-to-date\n") };
  for (const { target, id, old, forced } of push.updates) {
    if (old && (forced || !id) && (target === known.defaultBranch || isProtectedRef(target, protectedBranches))) {
      const what = `${id ? "force" : "delete"} ${oneLine(shortRef(target))}`;
      throw new BelayError(`Belay refused this call. This would ${what}, a protected branch.`, "Push to a new branch.");
    }
    if (words.values["force-with-lease"] && old) await checkLease(checkout, push.remote, target, old);
  }

  const details = [`To ${oneLine(push.remote)}: ${oneLine(withoutCredentials(push.url), 4096)}`];
  await outside(ground.places, checkout.settings, ground.signal, async (place) => {
    for (const update of push.updates) details.push(...(await describeUpdate(place, update, known)));
  });
  for (const { source, target } of push.upstreams)
    details.push(oneLine(`${shortRef(source)} will track ${push.remote}/${shortRef(target)}.`, 600));
  for (const option of words.values["push-option"] ?? []) details.push(`Push option: ${oneLine(option, Infinity)}`);
  return {
    approval: {
      question: { title: "Belay: push with your credentials?", details, choices: ["Push"] },
      subject: push,
      current: async () => (await survey(await Checkout.open(ground)))[0],
    },
    run: async (print, signal) => send(await Checkout.open({ ...ground, signal }), push, words, print),
  };
}

async function checkLease(checkout: Checkout, remote: string, target: string, old: string): Promise<void> {
  const tracking = trackingRefOf(checkout, remote, target);
  if (tracking && (await checkout.ask("rev-parse", "--verify", "--quiet", tracking)) === old) return;
  throw behind(target);
}

function behind(target: string): BelayError {
  return new BelayError(
    `Nothing was pushed: the remote's ${oneLine(shortRef(target))} holds work that this push would drop.`,
    "Fetch it and build on it, or push to a new branch.",
  );
}

async function describeUpdate({ folder, options }: Outside, update: Update, { refs }: Listing): Promise<string[]> {
  const { target, id, old, forced } = update;
  const name = oneLine(shortRef(target), 600);
  if (!id) return [`DELETE ${name}, which is at ${old?.slice(0, 10)}`];
  const log = async (tip: string, without: string[]): Promise<string[]> => {
    const input = [tip, ...without.map((each) => `^${each}`), ""].join("\n");
    const lines = await git(folder, ["log", "--format=%h %s", "--ignore-missing", "--stdin"], { ...options, input });
    return lines.split("\n").filter(Boolean);
  };
  const list = (commits: string[]): string[] => [
    ...commits.slice(0, MAX_COMMITS_SHOWN).map((commit) => `  ${oneLine(commit)}`),
    ...(commits.length > MAX_COMMITS_SHOWN ? [`  … and ${commits.length - MAX_COMMITS_SHOWN} older`] : []),
  ];
  const sent = await log(id, old ? [old] : [...refs.values()]);
  const lines = [
    `${name}${old ? "" : " (new)"} to ${id.slice(0, 10)}, ${countOf(sent.length, "commit")}`,
    ...list(sent),
  ];
  if (!old) return lines;
  const { exitCode } = await tryGit(folder, ["merge-base", "--is-ancestor", old, id], options);
  if (exitCode === 0 && !target.startsWith("refs/tags/")) return lines;
  if (!forced) throw behind(target);
  const dropped = await log(old, [id]);
  const lost = dropped.length > 0 ? countOf(dropped.length, "commit") : `what it has at ${old.slice(0, 10)}`;
  return [`FORCED: the remote's ${name} loses ${lost}`, ...list(dropped), ...lines];
}

async function send(checkout: Checkout, push: Push, words: PushWords, print: (text: string) => void): Promise<void> {
  const { remote, url, updates, upstreams } = push;
  const { places, signal } = checkout.ground;
  const input = updates.map(({ source, target, id, old }) => {
    const none = "0".repeat((id ?? old ?? "").length);
    return `${source || "(delete)"} ${id ?? none} ${target} ${old ?? none}\n`;
  });
  if (!(await checkout.hook("pre-push", [remote, withoutCredentials(url)], print, { input: input.join("") })))
    throw hookFailed("pre-push", "pushed");

  const args = [
    ...(words.values.atomic ? ["--atomic"] : []),
    ...(words.values["push-option"] ?? []).map((option) => `--push-option=${option}`),
    // A force or a delete removes only what the person saw.
    ...updates.flatMap(({ target, id, old, forced }) =>
      forced || !id ? [`--force-with-lease=${target}:${old ?? ""}`] : [],
    ),
    "--",
    url,
    ...updates.map(({ id, target }) => `${id ?? ""}:${target}`),
  ];
  await outside(places, checkout.settings, signal, async (place) => {
    const outcome =
      updates.length > 0 ? await tryGit(place.folder, ["push", "--porcelain", ...args], place.options) : undefined;
    const report = outcome?.stdout.toString() ?? "";
    print(withoutCredentials((outcome?.stderr ?? "") + report));
    const accepted = new Set([...report.matchAll(/^[ +*=-]\t[^:]*:(\S+)\t/gm)].map((match) => match[1]));
    await updateTrackingRefs(
      checkout,
      remote,
      updates.filter(({ target }) => accepted.has(target)),
    );
    const following = upstreams.filter(({ target, id, old }) => id === old || accepted.has(target));
    if (following.length > 0) await setUpstreams(checkout, place, remote, following);
    for (const { source, target } of following) print(`${shortRef(source)} tracks ${remote}/${shortRef(target)}.\n`);
    if (outcome?.exitCode) throw new BelayError("The push failed.");
  });
}
