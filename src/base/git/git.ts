import { delimiter } from "node:path";
import { BelayError, type Command, findProgram, type Outcome, type Run, run, trustedFolders } from "../system/index.ts";
import { shellWord } from "../text/index.ts";

/** Settings under which git starts no program that a repository names, and never enters a submodule. */
const SAFE_SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.alternateRefsCommand=",
  "submodule.recurse=false",
  "fetch.recurseSubmodules=false",
  "diff.ignoreSubmodules=dirty",
  "gc.auto=0",
  "maintenance.auto=false",
  "log.showSignature=false",
];

/** The same, for a program that starts git itself. */
export function safeGitVariables(): NodeJS.ProcessEnv {
  const variables = SAFE_SETTINGS.map((setting) => setting.split("=")).flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(SAFE_SETTINGS.length) };
}

const TRANSPORT = ["fetch", "push", "ls-remote"];

/** For writes after which Belay deletes the only other copy. */
export const DURABLE = ["core.fsync=all"];

/** Variables by which a git that started Belay (from a hook, say) would point this one at its own repository. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|EXTERNAL_DIFF)$/;

export interface GitOptions extends Partial<Pick<Command, "env" | "input" | "outputFile" | "signal">> {
  /** Runs git contained. That is required wherever the agent could have written the repository's config. */
  contained?: Run;
  /** More settings, each as `key=value`. */
  settings?: readonly string[];
}

/** Runs git and returns its outcome, whatever the exit code. */
export function tryGit(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<Outcome> {
  return start(cwd, (git) => [...git, ...args], TRANSPORT.includes(args[0] ?? ""), options);
}

/** Runs git and returns what it printed, without the last line feed. A failure throws with git's own words. */
export async function git(cwd: string, args: readonly string[], options?: GitOptions): Promise<string> {
  const stdout = outputOf(await tryGit(cwd, args, options), `git ${args[0]}`, options);
  return stdout.toString().replace(/\n$/, "");
}

/** Runs a shell script of git commands, up to the first that fails. One sandbox costs less than one for each. */
export async function gitScript(cwd: string, script: string, args: string[], options: GitOptions): Promise<Buffer> {
  const shell = (git: string[]): string[] => {
    return ["/bin/sh", "-ec", `git() { ${git.map(shellWord).join(" ")} "$@"; }\n${script}`, "sh", ...args];
  };
  return outputOf(await start(cwd, shell, false, options), "git", options);
}

/** This is the only place where Belay starts git. `argvFor` is given the words that do so safely. */
async function start(
  cwd: string,
  argvFor: (git: string[]) => string[],
  isTransport: boolean,
  { contained, settings = [], env, ...io }: GitOptions,
): Promise<Outcome> {
  const folders = trustedFolders();
  const program = findProgram("git", folders);
  if (!program) throw new BelayError("git was not found.", "Install git, and put it on PATH.");
  const options = [...settings, ...SAFE_SETTINGS].flatMap((setting) => ["-c", setting]);
  return (contained ?? run)({
    ...io,
    argv: argvFor([program, "--no-pager", "--no-optional-locks", "--no-replace-objects", ...options]),
    cwd,
    env: {
      ...withoutRepository(process.env),
      PATH: folders.join(delimiter),
      LC_ALL: "C",
      GIT_TERMINAL_PROMPT: "0",
      // In a partial clone any command may fetch, and start the program that the repository names for that.
      ...(isTransport ? {} : { GIT_ALLOW_PROTOCOL: "" }),
      ...env,
    },
  });
}

function outputOf({ exitCode, stdout, stderr }: Outcome, name: string, options: GitOptions | undefined): Buffer {
  options?.signal?.throwIfAborted();
  if (exitCode !== 0) throw new BelayError(`${name} failed: ${stderr.trim().replace(/\s*\n\s*/g, "; ")}`);
  return stdout;
}

/** For git's `-z` output. */
export async function gitList(cwd: string, args: readonly string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).split("\0").slice(0, -1);
}

/** Husky's set-up fails an install where it cannot change git's config. This skips the set-up, and husky's hooks too. */
export const WITHOUT_HUSKY = { HUSKY: "0" };

export function withoutRepository(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name)));
}
