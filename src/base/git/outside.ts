import { mkdir, mkdtemp } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { type Places, zoneOf } from "../places/index.ts";
import { BelayError, personsEnvironment, realPath, removeTree, trustedFolders, workFolder } from "../system/index.ts";
import { type GitOptions, gitList, withoutRepository } from "./git.ts";
import { createPrivateCopy } from "./private-copy.ts";

/** These name no program and no address, so they count even from a file that the agent can write. */
const HARMLESS = /^((user|author|committer)\.(name|email)|branch\..*|push\..*|commit\.gpgsign|core\.hookspath)$/;
/** What transport and signing need. Remotes and rewrites are left out: the URL that was shown is the one that is used. */
const NEEDED =
  /^((credential|http|ssh|protocol|gpg|user|author|committer|pack)\..*|core\.(sshcommand|askpass|gitproxy))$/;
const PROGRAM = /\.(helper|program|defaultkeycommand|sshcommand|askpass|gitproxy)$/;

export interface Setting {
  key: string;
  value: string;
  /** Whether only the person can have written it. */
  trusted: boolean;
}

export function isAgentWritable(places: Places, path: string): boolean {
  return [path, realPath(path)].some((each) => ["workspace", "temporary"].includes(zoneOf(places, each)));
}

/** Names the workspace's repository outright. */
export function inWorkspace({ gitFolders, workspace }: Places): NodeJS.ProcessEnv {
  return { GIT_DIR: gitFolders[0], GIT_WORK_TREE: workspace };
}

/** The workspace's git settings in order, without what an included file in the agent's reach could do harm with. */
export async function personsSettings(places: Places): Promise<Setting[]> {
  const fields = await gitList(places.workspace, ["config", "-z", "--list", "--show-origin"], {
    env: inWorkspace(places),
  });
  const own = join(places.gitFolders.at(-1) ?? "", "config");
  const settings: Setting[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const origin = fields[index]?.match(/^file:(.*)/s)?.[1];
    const [key = "", ...lines] = fields[index + 1]?.split("\n") ?? [];
    // Belay's own -c options come from no file.
    if (origin === undefined && key === "core.hookspath") continue;
    const file = origin && resolve(places.workspace, origin);
    const trusted = !file || file === own || !isAgentWritable(places, file);
    if (trusted || HARMLESS.test(key)) settings.push({ key, value: lines.length ? lines.join("\n") : "true", trusted });
  }
  return settings;
}

/** An address after the longest of the settings `url.*.insteadOf` or `url.*.pushInsteadOf` that fits it, if one does. */
export function withRewrites(
  settings: readonly Setting[],
  url: string,
  kind: "insteadof" | "pushinsteadof",
): string | undefined {
  const [rule] = settings
    .filter(({ key, value }) => key.startsWith("url.") && key.endsWith(`.${kind}`) && url.startsWith(value))
    .sort((a, b) => b.value.length - a.value.length);
  return rule && rule.key.slice("url.".length, -kind.length - 1) + url.slice(rule.value.length);
}

/** Where git may run on the host, with the person's keys: it sees the workspace's objects, and nothing else of it. */
export interface Outside {
  folder: string;
  options: GitOptions;
}

/** Lends `work` an empty repository that no contained command can reach, with a copy of the person's settings. */
export async function outside<T>(
  places: Places,
  settings: readonly Setting[],
  signal: AbortSignal | undefined,
  work: (outside: Outside) => Promise<T>,
): Promise<T> {
  const needed = settings.filter(({ key }) => NEEDED.test(key));
  for (const { key, value } of needed) if (PROGRAM.test(key)) refuseOwnProgram(places, key, value);
  const commonFolder = places.gitFolders.at(-1) ?? "";
  const [objectFormat = "sha1"] = settings.filter(({ key }) => key === "extensions.objectformat").map((s) => s.value);

  await mkdir(workFolder(), { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(workFolder(), "git-"));
  try {
    const traits = { objectFormat, tags: "", settings: needed.map(({ key, value }): [string, string] => [key, value]) };
    await createPrivateCopy(folder, { root: places.workspace, commonFolder, head: "" }, traits);
    const env = {
      // A credential helper may read its token from a variable.
      ...withoutRepository(personsEnvironment()),
      PATH: trustedFolders(places.workspace).join(delimiter),
      GIT_TERMINAL_PROMPT: "0",
      LC_ALL: "C",
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_COUNT: "0",
      GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
    };
    return await work({ folder, options: { env, signal, settings: ["core.commitGraph=false"] } });
  } finally {
    await removeTree(folder);
  }
}

export function refuseOwnProgram(places: Places, key: string, value: string): void {
  const words = value.replace(/(?<![\w/])(~|\$HOME|\$\{HOME\})(?=\/)/g, () => places.home);
  const paths = words.split(/["']/).flatMap((part) => [part, ...part.split(/[\s=!;]+/)]);
  if (!paths.some((path) => path.startsWith("/") && isAgentWritable(places, resolve(path)))) return;
  throw new BelayError(
    `Git's setting ${key} names a file that the agent can write, so Belay does not use it outside the sandbox.`,
    "The person must move that file out of the workspace, or do this themselves.",
  );
}
