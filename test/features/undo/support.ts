import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { onTestFinished } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import { describePlaces } from "../../../src/base/places/index.ts";
import { createCheckpoints, listCheckpoints, undo } from "../../../src/features/undo/index.ts";
import { ownWorkIn } from "../../../src/flows/undo/index.ts";
import { useMachine } from "../../support/index.ts";

/** A person who gives these answers in turn, and remembers what they were asked. */
export function personWho(...answers) {
  const asked = [];
  const ask = async (question) => {
    asked.push([question.title, ...question.details].join("\n"));
    const answer = answers.shift();
    if (typeof answer === "string") return { yes: true, choice: answer };
    return { yes: typeof answer === "function" ? answer() : answer === true };
  };
  return { by: "dialog", ask, asked };
}

const somePath = fc
  .array(fc.constantFrom("a", "b", "é c"), { minLength: 1, maxLength: 3 })
  .map((names) => `'${names.join("/")}'`);
const command = fc.oneof(
  fc.tuple(somePath, fc.nat(3)).map(([to, text]) => `mkdir -p "$(dirname ${to})"; echo ${text} > ${to}`),
  somePath.map((to) => `mkdir -p ${to}`),
  somePath.map((to) => `rm -rf ${to}`),
  fc.tuple(somePath, somePath).map(([from, to]) => `mv -T ${from} ${to}`),
  fc.tuple(somePath, somePath).map(([from, to]) => `ln -sT ${from} ${to}`),
  fc.tuple(somePath, fc.constantFrom(700, 755, 750)).map(([to, mode]) => `chmod ${mode} ${to}`),
);

/** A shell script that makes, moves, links and removes a few names, so that they often collide. */
export const fileScript = fc
  .array(command, { maxLength: 6 })
  .map((commands) => `set +e; ${[...commands, "true"].join("; ")}`);

const FLAG = { by: "flag", ask: async () => ({ yes: true }) };

/** Every path under a folder, with its mode and its bytes or target. */
export function contentsOf(folder, skipped = [".git"], prefix = "", found = {}) {
  const at = (path) => Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(path, "latin1")]);
  for (const name of readdirSync(at(prefix), "latin1").filter((name) => !skipped.includes(name))) {
    const path = prefix + name;
    const stats = lstatSync(at(path));
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) found[path] = `-> ${readlinkSync(at(path))}`;
    else found[path] = stats.isFile() ? `${mode} ${readFileSync(at(path), "latin1")}` : mode;
    if (stats.isDirectory()) contentsOf(folder, skipped, `${path}/`, found);
  }
  return found;
}

/** A throwaway project, with what a test needs to play the agent and the person in it. */
export function useProject(files = undefined) {
  const machine = useMachine();
  if (files) machine.commit(files);
  const ledger = new Ledger();
  const notices = [];
  const sessions = [];
  onTestFinished(async () => {
    for (const session of sessions) await session.close();
    ledger.close();
  });
  const sh = (script, cwd = machine.project) =>
    execFileSync("bash", ["-ec", script], { cwd, env: machine.env, encoding: "utf8", stdio: "pipe" }).trimEnd();

  function start({ workspace = machine.project, limits = undefined } = {}) {
    const stream = `session/${sessions.length}`;
    const { gitFolders } = describePlaces({ workspace, temporary: machine.root, cache: machine.root });
    const notify = (message) => notices.push(message);
    const checkpoints = createCheckpoints({ workspace, gitFolders, ledger, stream, notify, limits });
    sessions.push(checkpoints);
    return {
      ...checkpoints,
      /** One call by the agent. Gives its checkpoint. */
      async call(script, change = {}) {
        const { checkpoint, done } = await checkpoints.before({ doomed: [], ...change });
        typeof script === "string" ? sh(script, workspace) : script();
        done();
        await checkpoints.settle();
        return checkpoint;
      },
      undo: (options = {}) =>
        undo({ workspace, own: ownWorkIn(ledger, workspace), ledger, stream, person: FLAG, ...options }),
    };
  }

  const path = (name) => join(machine.project, name);
  return {
    ...machine,
    ledger,
    notices,
    sh,
    start,
    path,
    listed: () => listCheckpoints(machine.project, ownWorkIn(ledger, machine.project), 20),
    read: (name) => (existsSync(path(name)) ? readFileSync(path(name), "utf8") : undefined),
    files: () => contentsOf(machine.project),
    /** All that git says about the repository. It fails if an object is missing. */
    gitState: (cwd = machine.project) =>
      sh(
        `git fsck --no-dangling --no-progress >/dev/null; git for-each-ref; git stash list; git ls-files --stage -t
         git status --porcelain=v2 --branch`,
        cwd,
      ),
  };
}
