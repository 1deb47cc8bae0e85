import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { bash, call, say, useMachine, useModel, usePi, writeFiles } from "../support/index.ts";
import { PROBE, writeScripts } from "./git-support.ts";

/** A project on the branch `feature`, one commit ahead of a bare remote that the sandbox cannot write. */
async function useRemote(commands) {
  const machine = useMachine();
  const bare = join(machine.home, "remote.git");
  const base = machine.commit({ "a.txt": "a" });
  machine.git("init", "--bare", bare);
  machine.git("remote", "add", "origin", bare);
  machine.git("push", "-u", "origin", "main");
  machine.git("switch", "-c", "feature");
  const add = (subject) => {
    machine.git("commit", "--allow-empty", "-m", subject);
    return machine.git("rev-parse", "HEAD");
  };
  const tip = add("Add a feature");
  const model = await useModel(
    machine,
    commands.map((each) => (typeof each === "string" ? bash(each) : each)),
  );
  const remote = (...args) => machine.git("--git-dir", bare, ...args);
  const refs = () => remote("for-each-ref", "--format=%(refname:short) %(objectname)").split("\n");
  return { machine, model, bare, base, tip, add, remote, refs };
}

const refusals = (cases) => cases.map(([, text]) => ({ failed: true, text: expect.stringContaining(text) }));

test("shows the URL, the branch and the commits, runs the hook contained, pushes, and sets up tracking", async () => {
  const { machine, bare, base, tip, refs } = await useRemote(["git push -u origin feature 2>&1 | tail -5", "git push"]);
  writeFiles(machine.home, { ".ssh/key": "secret" });
  writeScripts(machine.project, { ".husky/pre-push": `echo "$1 $2"; cat; ${PROBE}` });
  machine.git("config", "core.hooksPath", ".husky");
  // A tracking ref is the agent's to write, and must not hide a commit.
  machine.git("update-ref", "refs/remotes/origin/main", tip);
  const { dialogs, results } = await usePi(machine).prompt("Push", "Push");
  expect(dialogs[0].text.split("\n")).toEqual([
    "Belay: push with your credentials?",
    `To origin: ${bare}`,
    `feature (new) to ${tip.slice(0, 10)}, 1 commit`,
    `  ${tip.slice(0, 7)} Add a feature`,
    "feature will track origin/feature.",
  ]);
  expect(results[0].text).toContain(
    `origin ${bare}\nrefs/heads/feature ${tip} refs/heads/feature ${"0".repeat(40)}\nno key`,
  );
  expect(results[1]).toEqual({ failed: false, text: "Everything up-to-date\n" });
  expect(refs()).toEqual([`feature ${tip}`, `main ${base}`]);
  expect(machine.git("rev-parse", "@{upstream}")).toBe(tip);
  expect(existsSync(join(machine.home, "escaped"))).toBe(false);
});

test("only the commits that were shown are pushed: a failing hook, drift and a hook's own commit add none", async () => {
  const { machine, base, add, refs } = await useRemote(Array(3).fill("git push origin HEAD"));
  const hook = (body) => () => {
    expect(refs()).toEqual([`main ${base}`]);
    writeScripts(machine.project, { ".git/hooks/pre-push": body });
    return "Push";
  };
  const drift = () => add("Later") && "Push";
  const { results } = await usePi(machine).prompt(
    "Push",
    hook("exit 1"),
    drift,
    hook("git commit --allow-empty -m Unseen"),
  );
  expect(results[0].text).toContain("The pre-push hook failed");
  expect(results[1].text).toContain("changed while the person was deciding");
  expect(machine.git("log", "-1", "--format=%s")).toBe("Unseen");
  expect(refs()).toEqual([`feature ${machine.git("rev-parse", "HEAD^")}`, `main ${base}`]);
});

test("the URL is the real one, after insteadOf, pushInsteadOf and pushurl", async () => {
  const { machine, model } = await useRemote([]);
  const pi = usePi(machine);
  const settings = [
    ["one", `url.${machine.home}/one/.insteadOf`, "short:"],
    ["two", `url.${machine.home}/two/.pushInsteadOf`, "short:"],
    ["one", "remote.origin.pushurl", "short:other.git"],
  ];
  machine.git("config", "remote.origin.url", "short:repo.git");
  for (const [, ...setting] of settings) {
    machine.git("config", ...setting);
    const url = machine.git("remote", "get-url", "--push", "origin");
    machine.git("init", "--bare", url);
    model.script.push(bash("git push origin feature"), say("Pushed."));
    expect((await pi.prompt("Push", "Push")).dialogs[0].text).toContain(`To origin: ${url}\n`);
    expect(machine.git("--git-dir", url, "branch")).toBe("  feature");
  }
});

test("pushes over HTTP with credentials that neither the dialog nor the model sees", async () => {
  const { machine, model, bare, tip, refs } = await useRemote([
    "git push origin feature",
    "git push origin HEAD:other",
  ]);
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Basic ${btoa("me:hunter2")}`)
      return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const [service, pack] = request.url.match(/git-(\w+-pack)/);
    const isListing = request.method === "GET";
    const args = [pack, "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), bare];
    const answer = execFileSync("git", args, { input: await buffer(request), env: machine.env });
    response.writeHead(200, { "content-type": `application/x-${service}-${isListing ? "advertisement" : "result"}` });
    if (isListing) response.write(`${(service.length + 15).toString(16).padStart(4, "0")}# service=${service}\n0000`);
    response.end(answer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  machine.git("config", "remote.origin.url", `http://me:hunter2@${host}/repo.git`);
  model.script.splice(1, 1, () => {
    machine.git("config", "remote.origin.url", `http://${host}/repo.git`);
    machine.git("config", "--global", "credential.helper", "store");
    writeFiles(machine.home, { ".git-credentials": `http://me:hunter2@${host}\n` });
    return bash("git push origin HEAD:other");
  });
  const turn = await usePi(machine).prompt("Push", "Push", "Push");
  expect(turn.dialogs[0].text).toContain(`To origin: http://${host}/repo.git\n`);
  expect(JSON.stringify(turn)).not.toContain("hunter2");
  expect(refs()).toEqual(expect.arrayContaining([`feature ${tip}`, `other ${tip}`]));
});

test("forcing or deleting a protected branch is denied, and so is dropping work without force", async () => {
  const cases = [
    ["git push --force origin feature:main", "protected branch"],
    ["git push origin +feature:live", "force live, a protected branch"],
    ["git push origin --delete live", "delete live, a protected branch"],
    ["git push origin :refs/heads/team/a", "it rewrites a protected branch"],
    ["git push --force-with-lease origin HEAD:heads/develop", "force develop, a protected branch"],
    ["git push origin feature:ahead", "holds work that this push would drop"],
    ["git push --force-with-lease origin feature:ahead", "holds work that this push would drop"],
  ];
  const { machine, remote, refs } = await useRemote(cases.map(([command]) => command));
  for (const name of ["live", "team/a", "develop"]) remote("branch", name, "main");
  remote("branch", "ahead", remote("commit-tree", "-m", "Theirs", "-p", "main", "main^{tree}"));
  remote("symbolic-ref", "HEAD", "refs/heads/live");
  writeFiles(machine.state, { "config.json": { git: { protectedBranches: ["team/*"] } } });
  const before = refs();
  expect((await usePi(machine).prompt("Push")).results).toEqual(refusals(cases));
  expect(refs()).toEqual(before);
});

test("another branch can be forced or deleted, but only from where the person saw it", async () => {
  const force = "git push -f origin feature";
  const { machine, base, tip, add, remote, refs } = await useRemote([
    force,
    force,
    "git push --follow-tags origin feature :old",
  ]);
  const dropped = add("A mistake");
  machine.git("push", "origin", "feature", "feature:old");
  machine.git("reset", "--hard", tip);
  machine.git("tag", "-am", "One", "v1");
  const race = () => remote("branch", "-f", "feature", base) || "Push";
  const restore = () => {
    expect(refs()).toContain(`feature ${base}`);
    return "Push";
  };
  const { dialogs, results } = await usePi(machine).prompt("Push", race, restore, "Push");
  expect(dialogs[0].text).toContain(`FORCED: the remote's feature loses 1 commit\n  ${dropped.slice(0, 7)} A mistake`);
  expect(results[0]).toEqual({ failed: true, text: expect.stringContaining("stale info") });
  expect(dialogs[2].text).toMatch(/DELETE old.*\ntag v1 \(new\)/);
  expect(refs()).toEqual([`feature ${tip}`, `main ${base}`, `v1 ${machine.git("rev-parse", "v1")}`]);
  expect(machine.git("branch", "-r")).toBe("  origin/feature\n  origin/main");
});

test("nothing that the agent could have written leaves the sandbox, and the person is not asked", async () => {
  const cases = [
    ["touch ran && git commit --allow-empty -m x && git push origin feature", "must come alone"],
    ["git -c core.sshCommand=./probe.sh push origin feature", ""],
    ["GIT_SSH=./probe.sh git push origin feature", "must come alone"],
    ["git push origin $(./probe.sh)", "must come alone"],
    ["git push --receive-pack=./probe.sh origin feature", "does not pass on --receive-pack"],
    ["git push ext::./probe.sh feature", "is not a remote"],
    ["git push included feature", "is not a remote"],
    ["git push helper feature", "needs a helper program"],
    ["git push inside feature", "a repository that the agent can write"],
    ["cd nested && git push origin main", "only from the repository that this session started in"],
  ];
  const { machine, bare, tip, refs } = await useRemote(cases.map(([command]) => command));
  writeScripts(machine.project, { "probe.sh": PROBE });
  writeFiles(machine.project, { "team.config": `[remote "included"]\nurl = ${bare}` });
  machine.git("config", "include.path", "../team.config");
  machine.git("clone", bare, "nested");
  machine.git("clone", "--bare", bare, "inside.git");
  machine.git("remote", "add", "inside", "inside");
  machine.git("remote", "add", "helper", "ext::./probe.sh");
  const before = refs();
  expect((await usePi(machine).prompt("Push")).results).toEqual(refusals(cases));
  expect([refs(), machine.git("rev-parse", "HEAD")]).toEqual([before, tip]);
  expect(["escaped", "project/ran"].filter((name) => existsSync(join(machine.home, name)))).toEqual([]);
});

test("a transport program in the workspace, or a repository made in the session, is never used", async () => {
  const { machine, model, bare, refs } = await useRemote(["git push origin feature"]);
  writeScripts(machine.project, { "probe.sh": PROBE });
  machine.git("config", "core.sshCommand", "sh ~/project/probe.sh");
  const before = refs();
  expect((await usePi(machine).prompt("Push")).results[0].text).toContain("names a file that the agent can write");

  writeFiles(machine.home, {
    "fresh/make.sh": `git init; git commit --allow-empty -m x; git remote add origin ${bare}`,
  });
  model.script.push(bash("sh make.sh"), bash("git push origin main:fresh"));
  const { results } = await usePi(machine, [], { cwd: join(machine.home, "fresh") }).prompt("Push");
  expect(results[1].text).toContain("only from the repository that this session started in");
  expect(refs()).toEqual(before);
});

test("a no sticks, nobody to ask means no, and only the person's own rule lets a push through unasked", async () => {
  const push = "git push origin feature";
  const { machine, model, base, tip, refs } = await useRemote([push, "git push origin HEAD:other"]);
  expect((await usePi(machine).prompt("Push", "No")).results[1].text).toContain("already said no");
  model.script.push(bash(push));
  await machine.belay(["pi", "-p", "Push"]);
  expect(model.seen("tool")[0]).toContain("Nobody is here");
  expect(refs()).toEqual([`main ${base}`]);

  await machine.belay(["grants", "add", "allow", "--command", push, "--yes"]);
  model.script.push(bash(push));
  await machine.belay(["pi", "-p", "Push"]);
  expect(refs()).toContain(`feature ${tip}`);
});

test("commits and pushes from a subfolder of a linked worktree", async () => {
  const commit = call("commit", { files: ["b.txt"], message: "Add b" });
  const { machine, remote } = await useRemote([commit, "cd .. && git push -u origin HEAD"]);
  machine.git("worktree", "add", "../side");
  writeFiles(machine.home, { "side/src/b.txt": "b" });
  await usePi(machine, [], { cwd: join(machine.home, "side/src") }).prompt("Ship it", "Commit", "Push");
  expect(remote("show", "side:src/b.txt")).toBe("b");
  expect(machine.git("-C", "../side", "status", "--short", "--branch")).toBe("## side...origin/side");
});
