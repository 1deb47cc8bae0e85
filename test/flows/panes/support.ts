import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { isAlive, markOf } from "../../../src/base/system/index.ts";
import { SAMPLE, say, useMachine, useModel, writeFiles } from "../../support/index.ts";

const STAND_IN = fileURLToPath(new URL("./herdr-stand-in.ts", import.meta.url));

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

export const promptOf = ({ messages }) => {
  const { content } = messages.findLast(({ role }) => role === "user");
  return typeof content === "string" ? content : content[0].text;
};

/** A reply that is made from the two markers of the prompt. */
export const marked = (compose) => (request) => say(compose(...promptOf(request).split("\n").slice(-2)));
export const report = (text) => marked((begin, end) => `Here it is.\n${begin}\n${text}\n${end}`);

/** A repository, a scripted model, and a tmux server with one pane. `env` is that of a program in that pane. */
export async function usePanes(kind = "tmux", script = []) {
  const machine = useMachine();
  const model = await useModel(machine, script);
  machine.commit(SAMPLE);
  const socket = join(machine.root, "tmux");
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", socket, ...args], { env: machine.env, encoding: "utf8" }).trim();
  tmux("new-session", "-d", "-s", "test", "-x", "200", "-y", "100", "sleep", "600");
  const panes = (format = "#{pane_id}") => tmux("list-panes", "-a", "-F", format).split("\n");
  onTestFinished(async () => {
    const running = panes("#{pane_pid}").map((pid) => markOf(Number(pid)));
    for (const { pid } of running) process.kill(pid, "SIGCONT");
    tmux("kill-server");
    await eventually(() => expect(running.filter(isAlive)).toEqual([]));
  });

  const standIn = `#!/bin/sh\nexec '${process.execPath}' '${STAND_IN}' '${machine.root}' "$@"\n`;
  writeFiles(machine.root, { "bin/herdr": standIn, "herdr-calls": "" });
  chmodSync(join(machine.root, "bin/herdr"), 0o755);
  const env = {
    PATH: `${machine.root}/bin:${machine.env.PATH}`,
    TMUX_TMPDIR: machine.root,
    ...(kind === "tmux"
      ? { TMUX: `${socket},0,0`, TMUX_PANE: "%0" }
      : { HERDR_ENV: "1", HERDR_PANE_ID: "w1:p1", HERDR_WORKSPACE_ID: "w1" }),
  };

  /** Runs `belay panes`, and adds the fields of its JSON. */
  async function cli(...args) {
    const outcome = await machine.belay(["panes", args[0], "--json", ...args.slice(1)], { env });
    return { ...outcome, ...JSON.parse(outcome.stdout || "{}") };
  }
  const herdrCalls = () =>
    (readFileSync(join(machine.root, "herdr-calls"), "utf8").match(/.+/g) ?? []).map((line) => JSON.parse(line));
  const see = (target, text) => eventually(() => expect(tmux("capture-pane", "-p", "-t", target)).toContain(text));
  return { machine, model, env, tmux, panes, cli, see, herdrCalls };
}
