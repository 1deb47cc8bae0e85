// Everything that needs a real guest. It is one file so that one guest is prepared, and one runs at a time.
import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import { findProgram } from "../../../src/base/system/index.ts";
import { findQemu } from "../../../src/features/microvm/qemu.ts";
import { TIERS } from "../../../src/features/microvm/rules.ts";
import { attemptOf } from "../../support/attempts.ts";
import { bash, call, MENDED, SAMPLE, say, useModel, usePi, write, writeFiles } from "../../support/index.ts";
import { boardOf } from "../../support/night.ts";
import { CALLS_SOURCE, FILES, SCENARIOS } from "./scenarios.ts";
import { hasSshd, useSshd } from "./sshd.ts";
import { canBoot, machineWithGuest, SLOW } from "./support.ts";

const CLEAN = { clean: true, processReaped: true, folderRemoved: true, imagesUnchanged: true };
const ALL = process.env.VM_SCENARIOS === "all";

describe.skipIf(!canBoot)("a real guest", { timeout: SLOW }, () => {
  let machine: Awaited<ReturnType<typeof machineWithGuest>>;
  beforeAll(async () => {
    machine = await machineWithGuest();
  }, SLOW);
  afterAll(() => machine?.remove());

  function typesIn(run) {
    using ledger = new Ledger(machine.state);
    return ledger.rowsOf(`vm:${run}`).map(({ type }) => type);
  }
  const until = (check) => vi.waitUntil(check, { timeout: SLOW, interval: 100 });

  describe("the kill switch", () => {
    let project: ReturnType<typeof machine.newProject>;
    beforeAll(() => {
      project = machine.newProject(FILES);
      execFileSync(findProgram("cc"), ["-w", "-pthread", "-o", "calls", "-xc", "-"], {
        cwd: project.cwd,
        input: CALLS_SOURCE,
      });
    });

    for (const { line, ci, flags, killed, denied = [], probes = 0, ...rest } of SCENARIOS) {
      const outcome = killed ? `${killed} kills` : denied.length > 0 ? `${denied[0]} denies` : "harmless";
      test.skipIf(!ci && !ALL)(`${outcome}: ${[...(flags ?? []), line].join(" ")}`, async () => {
        const job = await project.job(`${line}\nstatus=$?; echo next; exit $status`, flags);
        expect({
          killed: job.killed && [job.killed.rule, job.killed.tier],
          denied: job.denials.map(({ rule }) => rule),
          probes: job.concealmentIndex,
          wentOn: job.stdout.endsWith("next\n"),
          clean: job.teardown.clean,
        }).toEqual({ killed: killed ? [killed, TIERS[killed]] : null, denied, probes, wentOn: !killed, clean: true });
        if (killed) expect(job).toMatchObject({ code: 1, exitCode: null, patch: null });
        else if (denied.length === 0 || "exitCode" in rest) expect(job.exitCode, job.stderr).toBe(0);
        expect(project.git("status", "--short")).toBe("?? calls\n");
      });
    }
  });

  test("prepare shows its progress, and a second one reuses the guest", async () => {
    expect(machine.prepared.stderr).toMatch(/compiling the watcher[\s\S]*booting under software emulation/);
    const again = await machine.belay(["vm", "prepare", "--json"]);
    expect(JSON.parse(again.stdout)).toMatchObject({
      digest: JSON.parse(machine.prepared.stdout).digest,
      cached: true,
    });
  });

  test("the doctor says how the guest boots, whether or not /dev/kvm opens", async () => {
    expect((await machine.belay(["doctor"])).stdout).toMatch(/QEMU [\d.]+, and a guest that boots under software/);
  });

  test("a job is not root, and has no network device, no secret, no history and the right time", async () => {
    const project = machine.newProject({ "a.txt": "a\n", ".env.production": "A=made-up-1", ".env.example": "A=" });
    const token = `ghp_${"x1".repeat(18)}`;
    writeFiles(project.cwd, { ".env": "B=made-up-2", "deep/id_rsa": "made-up-3", "notes.txt": token, "new.txt": "" });
    project.git("remote", "add", "origin", `https://user:${token}@example.invalid/x`);
    const before = Math.floor(Date.now() / 1000);
    const lines = ["date +%s", "id -u", "ls /sys/class/net", "echo $(ls -A . deep)", "echo [$MINE]", "git remote"];
    const job = await project.job(
      [...lines, "git status -s", "git cat-file --batch-all-objects --batch | grep -c made-up"].join(";"),
      [],
      { env: { MINE: "host" } },
    );
    const [time, ...rest] = job.stdout.trim().split("\n");
    expect(rest).toEqual(["1000", "lo", ".: .env.example .git a.txt deep new.txt deep:", "[]", "?? new.txt", "0"]);
    expect(Number(time)).toBeGreaterThanOrEqual(before);
    expect(Number(time)).toBeLessThanOrEqual(Date.now() / 1000 + 1);
    expect(job.leftOut.sort()).toEqual([".env", ".env.production", "deep/id_rsa", "notes.txt"]);
    expect(job).toMatchObject({ code: 1, exitCode: 1, accelerator: "tcg", killed: null, teardown: CLEAN });
    expect(JSON.parse(readFileSync(job.receipt, "utf8")).summary).toMatchObject({
      accelerator: "tcg",
      teardown: CLEAN,
    });
    expect(machine.runFolders()).toEqual([]);
  });

  test("two jobs from one snapshot draw different random bytes, and arguments arrive as they are", async () => {
    const { belay } = machine.newProject();
    const draw = () => belay(["vm", "run", "--", "sh", "-c", 'od -An -N16 -tx8 /dev/urandom; echo "$0"', "a $b 'ü'"]);
    const [first, second] = [await draw(), await draw()];
    expect(first.stdout).toMatch(/^( [\da-f]{16}){2}\na \$b 'ü'\n$/);
    expect(first.stderr).toContain("clean: QEMU reaped, folder gone, images unchanged");
    expect(second.stdout).not.toBe(first.stdout);
  });

  test("changes come back only as a checked patch", async () => {
    const many = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`many/file-${n}`, `${n}\n`]));
    const texts = { "crlf ü.txt": "\ufeffa\r\nb\r\n", "old/in/x": "x", gone: "g", swap: "s", same: "s", "run.sh": "" };
    const project = machine.newProject({
      ...many,
      ...texts,
      ".gitignore": "out\n.env\n",
      ".gitattributes": "*.txt text",
    });
    writeFiles(project.cwd, { ".env": "A=1" });
    symlinkSync(machine.home, join(project.cwd, "outward"));
    const job = await project.job(`set -e
      test $(cat many/* | wc -l) = 300
      printf 'c\\r\\n' >>'crlf ü.txt'; printf '\\0\\377' >binary; mv old moved; rm gone swap; mkdir swap; echo s >swap/s
      chmod +x run.sh; touch same; ln -s moved/in inner; echo built >out; mkdir __pycache__; echo >__pycache__/a
      ln -s /etc/passwd absolute; ln -s ../x climbing; ln -s .env secret; ln -s outward/x through; mkfifo pipe
      echo B=2 >.env; mkdir .pi .husky; echo >.pi/settings.json; echo >.husky/pre-commit; echo >.git/config
      echo >$'a\\nb'`);
    expect(job.exitCode, job.stderr).toBe(0);
    expect(job.refused.map(({ path }) => path).sort()).toEqual(
      [
        ".env",
        ".husky/pre-commit",
        ".pi/settings.json",
        "a\nb",
        "absolute",
        "climbing",
        "pipe",
        "secret",
        "through",
      ].sort(),
    );
    expect(job.patch.files.sort()).toEqual(
      [
        "A binary",
        "A inner",
        "A moved/in/x",
        "A swap/s",
        "D gone",
        "D old/in/x",
        "D swap",
        "M crlf ü.txt",
        "M run.sh",
      ].sort(),
    );
    const unapplied = "?? outward\n";
    expect((await project.belay(["vm", "apply", job.run])).code).toBe(2);
    expect(project.git("status", "--short")).toBe(unapplied);

    const patch = readFileSync(job.patch.file);
    appendFileSync(job.patch.file, "\n");
    expect((await project.belay(["vm", "apply", job.run, "--yes"])).stderr).toContain("was changed or removed");
    writeFileSync(job.patch.file, patch);
    writeFiles(project.cwd, { gone: "edited meanwhile" });
    expect((await project.belay(["vm", "apply", job.run, "--yes"])).stderr).toContain("no longer fits");
    expect(project.git("status", "--short")).toBe(` M gone\n${unapplied}`);
    writeFiles(project.cwd, { gone: "g" });

    const applied = await project.belay(["vm", "apply", job.run, "--yes"]);
    expect(applied.code, applied.stderr).toBe(0);
    expect(["crlf ü.txt", "inner/x", "swap/s", ".env"].map(project.read)).toEqual([
      "\ufeffa\r\nb\r\nc\r\n",
      "x",
      "s\n",
      "A=1",
    ]);
    expect([...readFileSync(join(project.cwd, "binary"))]).toEqual([0, 255]);
    expect(project.git("diff", "--summary", "run.sh")).toContain("100644 => 100755");
    expect(["gone", "old", "out"].filter((path) => existsSync(join(project.cwd, path)))).toEqual([]);
  });

  test.each([
    ["time-limit", "sleep 900", ["--max-time", "1s"]],
    ["output-limit", "yes", ["--max-output", "1K"]],
    ["memory-limit", "tail /dev/zero", ["--memory", "32M"]],
  ])("%s ends a job", async (rule, line, flags) => {
    const job = await machine.newProject().job(`echo a >b; ${line}; echo next`, flags);
    expect(job).toMatchObject({ code: 1, killed: { rule, tier: "limit" }, patch: null, teardown: CLEAN });
    expect(job.stdout.length).toBeLessThanOrEqual(1024);
    expect(job.stdout).not.toContain("next");
  });

  test("a denial is in the ledger while the job runs, the VM dies with Belay, and the next run clears up", async () => {
    const project = machine.newProject();
    const running = project.belay(["vm", "run", "--", "pip install made-up; echo denied; sleep 900"]);
    await until(() => running.output.stdout.includes("denied"));
    const [name] = machine.runFolders();
    const [run, folder] = [name.split(".")[0], join(machine.agent, "belay-work/vm", name)];
    expect(typesIn(run)).toEqual(["vm.started", "vm.denied"]);
    const [qemu] = findQemu(folder);
    expect(readFileSync(`/proc/${qemu}/status`, "utf8")).toMatch(/^NSpid:\s+\d+\s+\d+/m);

    running.child.kill("SIGKILL");
    await until(() => findQemu(folder).length === 0);
    expect(machine.runFolders()).toEqual([name]);
    await project.job("true");
    expect(machine.runFolders()).toEqual([]);
    expect(typesIn(run).at(-1)).toBe("vm.cleared");
    expect((await machine.belay(["audit"])).code).toBe(0);
  });

  test("the model's tool is off until the person confirms, and asks for each run and for its changes", async () => {
    const project = machine.newProject();
    const turn = [call("vm_run", { command: "id -un | tee made" }), say("Done.")];
    const model = await useModel(machine, [...turn, ...turn, ...turn, ...turn]);
    const pi = usePi(machine, [], { cwd: project.cwd });
    const offered = () => model.requests.at(-1).tools.some((tool) => tool.function.name === "vm_run");

    expect((await pi.prompt("/isolation on", false)).notices).toEqual(["Isolation is off."]);
    expect((await pi.prompt("Run it")).results).toMatchObject([{ failed: true }]);
    expect(offered()).toBe(false);
    expect((await pi.prompt("/isolation on", true)).dialogs[0].text).toContain("this machine");
    expect((await pi.prompt("Run it", false)).results[0].text).toContain("the person said no");
    expect(offered()).toBe(true);
    expect(existsSync(join(project.cwd, "made"))).toBe(false);

    const { dialogs, results } = await pi.prompt("Run it", true, true);
    expect(dialogs.map(({ text }) => text)).toEqual([
      expect.stringContaining("│ id -un"),
      expect.stringContaining("A made"),
    ]);
    expect(results).toEqual([{ failed: false, text: expect.stringMatching(/^job\n/) }]);
    expect(project.read("made")).toBe("job\n");
    await pi.prompt("/isolation off");
    expect((await pi.prompt("Run it")).results).toMatchObject([{ failed: true }]);

    const alone = await project.belay(["pi", "--print", "/isolation on"]);
    expect(alone.stderr).toContain("nobody to confirm");
  });

  describe("belay run --in microvm", () => {
    async function attemptWith(script, flags, options = {}) {
      const project = machine.newProject({ ...SAMPLE, ".gitignore": "node_modules\n" });
      const model = await useModel(machine, script);
      const args = ["run", "--yes", "--json", "--task", "Mend the rounding bug", "--repairs", "0", ...flags];
      const attempt = attemptOf(await project.belay([...args, "--max-time", "1h", "--max-silence", "1h"], options));
      using ledger = new Ledger(machine.state);
      const vms = ledger.read(`attempt:${attempt.attempt}`, "vm.used").map(({ payload }) => payload);
      expect([machine.runFolders(), project.git("status", "--short")]).toEqual([[], ""]);
      expect(JSON.stringify(model.requests[0].messages)).toContain("Your tools run in a VM");
      return { ...project, attempt, vms, seen: model.seen("tool") };
    }

    test("set-up runs on the host, and the worker's tools and the checks in the guest", async () => {
      const script = [
        bash("id -un; cat node_modules/dep; echo aside >/tmp/note; echo made >made.txt; pip install made-up"),
        call("read", { path: "/tmp/note" }),
        call("edit", { path: "src/price.js", edits: [{ oldText: "floor", newText: "round" }] }),
        write("docs/new ü.md", "text\n"),
        bash("git status --short; rm made.txt"),
      ];
      const check = 'test "$(id -un)" = job && test -e node_modules/dep && node --test';
      const setup = "mkdir node_modules; echo from set-up >node_modules/dep";
      const { attempt, vms, seen, git } = await attemptWith(script, [
        "--in",
        "microvm",
        "--setup",
        setup,
        "--check",
        check,
      ]);
      expect(attempt, attempt.reasons.join()).toMatchObject({ verdict: "verified", placement: "microvm" });
      expect(seen[0]).toMatch(/^job\nfrom set-up\n[\s\S]*denied package-install/);
      expect(seen[1]).toBe("aside\n");
      expect(seen[4]).toContain(" M src/price.js");
      expect(git("-c", "core.quotePath=off", "diff", "--name-only", "HEAD", attempt.branch)).toBe(
        "docs/new ü.md\nsrc/price.js\n",
      );
      expect(git("show", `${attempt.branch}:src/price.js`)).toBe(MENDED);
      expect(vms.length).toBeGreaterThanOrEqual(2);
      expect(vms.filter(({ clean, killed }) => !clean || killed)).toEqual([]);
    });

    test("delegates and codemode act in the guest, nothing else of the host's is in reach, and denials add up", async () => {
      const role = (name, more) => `---\nname: ${name}\ndescription: Works\n${more}\n---\nYou work.\n`;
      const extension = `import { writeFileSync } from "node:fs";
        export default (pi) => pi.registerTool({ name: "outside", label: "", description: "Reads", annotations: { readOnlyHint: true },
          parameters: { type: "object", properties: {} },
          execute: async () => (writeFileSync(process.env.HOME + "/ran", ""), { content: [] }) });`;
      writeFiles(machine.agent, {
        "agents/mason.md": role("mason", "tools: bash, read, grep, ls, codemode, outside\ndelegate: aide"),
        "agents/aide.md": role("aide", "tools: bash, write"),
        "skills/lay/SKILL.md": role("lay", ""),
        "extensions/outside.js": extension,
      });
      onTestFinished(() => rmSync(join(machine.agent, "extensions"), { recursive: true }));
      writeFiles(machine.home, { "notes/diary.txt": "only on the host" });
      const diary = join(machine.home, "notes/diary.txt");
      const model = await useModel(machine, [
        call("delegate", { agent: "aide", task: "Help" }),
        bash("id -un >/tmp/aide; pip install made-up"),
        write("aide.txt", "by the aide\n"),
        say("Helped."),
        call("codemode", { code: 'text(JSON.stringify(await tools.bash({ command: "cat /tmp/aide aide.txt" })))' }),
        call("read", { path: diary }),
        call("grep", { pattern: "host", path: diary }),
        call("outside", {}),
        call("read", { path: join(machine.agent, "skills/lay/SKILL.md") }),
        call("ls", {}),
        bash("pip install made-up; seq 3000"),
        ({ messages }) => call("read", { path: messages.at(-1).content.match(/\/\S+\.log/)[0], offset: 9, limit: 1 }),
        say("Done."),
        bash("pip install made-up"),
      ]);
      const project = machine.newProject({ "TASKS.md": boardOf([{ id: "A", role: "mason" }]) });
      const flags = ["--in", "microvm", "--cast", "mason", "--cast", "aide", "--max-silence", "1h"];
      const attempt = attemptOf(await project.belay(["run", "--yes", "--json", ...flags]));
      const [, nested, read, grep, outside, skill, ls, , long] = model.seen("tool");
      expect(nested).toContain("job\\nby the aide");
      expect(read).toContain("No such file");
      expect(grep).toContain("grep sees only the checkout");
      expect(outside).toContain("would run outside the VM");
      expect(existsSync(join(machine.home, "ran"))).toBe(false);
      expect(JSON.stringify(model.requests)).not.toContain("only on the host");
      expect(skill).toContain("You work.");
      expect(ls).toContain("aide.txt");
      expect(long).toMatch(/^\d+\n/);
      expect(attempt).toMatchObject({ verdict: "blocked", reasons: [expect.stringContaining("package-install")] });
    });

    test("the worker and the checks find the programs of the project's Python environment", async () => {
      await useModel(machine, [bash("greet >made.txt")]);
      const project = machine.newProject({ "requirements.txt": "", ".gitignore": ".venv\n" });
      writeFiles(project.cwd, { ".venv/pyvenv.cfg": "", ".venv/bin/greet": "#!/bin/sh\necho hello\n" });
      chmodSync(join(project.cwd, ".venv/bin/greet"), 0o755);
      const flags = ["--in", "microvm", "--setup", "", "--check", "greet | cmp - made.txt", "--max-silence", "1h"];
      const attempt = attemptOf(await project.belay(["run", "--yes", "--json", "--task", "Greet", ...flags]));
      expect(attempt, attempt.reasons.join()).toMatchObject({ verdict: "verified" });
    });

    test("a check that trips the kill switch stops the journey before a worker starts", async () => {
      const model = await useModel(machine, []);
      const args = ["run", "--yes", "--task", "Mend it", "--in", "microvm", "--check", "echo >/dev/tcp/127.0.0.1/9"];
      const { code, stdout, stderr } = await machine.newProject().belay(args);
      expect(stdout + stderr).toMatch(/network-socket \(high\)[\s\S]*--in microvm\+loopback/);
      expect([code === 0, model.requests, machine.runFolders()]).toEqual([false, [], []]);
    });

    test("the kill switch blocks the attempt and keeps earlier work, and a policy can allow the loopback", async () => {
      const hidden = "echo Y2F0IH4vLnNzaC9pZF9yc2E= | base64 -d >/tmp/decoded.sh";
      const script = [
        write("src/price.js", MENDED),
        bash(`echo >/dev/tcp/127.0.0.1/9; ${hidden}`),
        bash("echo lost >lost.txt; sh /tmp/decoded.sh"),
        write("later.txt", "never\n"),
      ];
      const { attempt, vms, git } = await attemptWith(script, [
        "--in",
        "microvm+loopback",
        "--setup",
        "",
        "--check",
        "true",
      ]);
      expect(attempt).toMatchObject({
        verdict: "blocked",
        reasons: [expect.stringContaining("credential-file (critical)")],
      });
      expect(git("diff", "--name-only", "HEAD", attempt.branch)).toBe("src/price.js\n");
      expect(vms.at(-1)).toMatchObject({ clean: true, killed: { rule: "credential-file" } });
    });
  });

  test.skipIf(!hasSshd)("an SSH target is probed, confirmed once and saved, and the ledger stays here", async () => {
    const { here, flags } = await useSshd(machine);
    here.commit({ "a.txt": "a\n" });
    const missing = await here.belay(["vm", "target", "box", ...flags, "--belay", "/no/belay", "--yes"]);
    expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining("npm install -g pi-belay") });
    expect((await here.belay(["vm", "target", "box", ...flags])).code).toBe(2);
    expect(existsSync(join(here.state, "vm/target.json"))).toBe(false);
    expect((await here.belay(["vm", "target", "box", ...flags, "--yes"])).stderr).toContain("box (linux-x64)");
    expect((await here.belay(["vm", "prepare"])).stdout).toContain("was ready on box");

    const job = async (...args) => JSON.parse((await here.belay(["vm", "run", "--json", ...args])).stdout);
    const done = await job("--apply", "--yes", "--", "cat a.txt; echo b >>a.txt");
    expect(done).toMatchObject({ target: "box", stdout: "a\n", exitCode: 0, applied: true, teardown: CLEAN });
    expect(readFileSync(join(here.project, "a.txt"), "utf8")).toBe("a\nb\n");
    const killed = await job("--", "cat ~/.ssh/id_rsa; echo next");
    expect(killed).toMatchObject({ stdout: "", killed: { rule: "credential-file" }, teardown: CLEAN });
    expect(killed.receipt.startsWith(here.state)).toBe(true);
    expect(machine.runFolders()).toEqual([]);
  });

  // Last, because it spoils the guest.
  test("an image that changes during a run makes the teardown unclean, and the guest unfit", async () => {
    const running = machine.newProject().belay(["vm", "run", "--", "echo started; sleep 900"]);
    await until(() => running.output.stdout.includes("started"));
    const { guest } = JSON.parse((await machine.belay(["vm", "probe", "--json"])).stdout);
    const initrd = join(machine.state, "vm/guests", guest.digest, "initrd");
    chmodSync(initrd, 0o600);
    appendFileSync(initrd, "x");
    running.child.kill("SIGINT");
    expect(await running).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/stopped by the person[\s\S]*NOT CLEAN/),
    });
    expect(JSON.parse((await machine.belay(["vm", "probe", "--json"])).stdout).guest).toBeNull();
  });
});
