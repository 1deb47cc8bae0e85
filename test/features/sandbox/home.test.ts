// Tools act for the agent as they do for the person.
import { chmodSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SAMPLE, useMachine, writeFiles } from "../../support/index.ts";
import { EVENTUALLY, useServer, useShell } from "./support.ts";

test("git has the author, the ignores and the hooks that the person's config names, and none of its secrets", async () => {
  const machine = useMachine();
  machine.commit(SAMPLE);
  writeFiles(machine.home, {
    ".gitconfig": `[user]\nname = Home\nemail = home@example.com\n[include]\npath = ~/.ssh/config\n[includeIf "gitdir:~/project/"]\n\tpath = .work # mine\n[url "https://made-up-1@example.com/"]\ninsteadOf = ex:\n`,
    ".dotfiles/work": `[user]\r\nemail = work@example.com\r\n[core]\r\nexcludesFile = "~/.my ignores"\r\nhooksPath = ~/.hooks\r\n[difftool "a"]\r\npath = ~/.tool\r\n[github]\r\ntoken = made-up-2\r\n[http]\r\nextraHeader = X: made-up-3\r\n`,
    ".my ignores": "*.swp\n",
    ".hooks/pre-commit": "#!/bin/sh\necho hook\n",
    ".tool": "made-up-5",
    ".ssh/config": "# made-up-4\n",
  });
  symlinkSync(".dotfiles/work", join(machine.home, ".work"));
  chmodSync(join(machine.home, ".hooks/pre-commit"), 0o755);
  const sh = useShell(machine);
  expect(await sh("touch a a.swp; git add -A; git commit -qm A 2>&1; git show --name-only --format=%ae")).toMatchObject(
    {
      stdout: "hook\nwork@example.com\n\na\n",
    },
  );
  const { stdout } = await sh("git config --list; cat ~/.gitconfig ~/.work ~/.dotfiles/work ~/.ssh/config ~/.tool");
  expect(stdout).toContain("url.https://example.com/.insteadof=ex:");
  expect(stdout).not.toContain("made-up");
});

test.each([".", "inner"])(
  "a repository that is made in %s does not commit the cover of an .env file",
  async (folder) => {
    const machine = useMachine();
    if (folder !== ".") machine.commit(SAMPLE);
    writeFiles(machine.home, { ".config/git/ignore": "*.swp" });
    writeFiles(join(machine.project, folder), { ".env": "A=1", a: "", "a.swp": "" });
    const sh = useShell(machine);
    if (folder !== ".") await sh.git("git init -q inner");
    expect(await sh.git(`cd ${folder}; git init -q; git add -A; git ls-files`)).toMatchObject({ stdout: "a\n" });
  },
);

test("a copy of a folder with an .env file can be removed again, and another user's archive unpacks", async () => {
  const machine = useMachine();
  writeFiles(machine.project, { "api/.env": "A=1" });
  const sh = useShell(machine);
  await sh("cp -r api copy");
  expect(await sh("rm -r copy && tar c --owner=1234 api | tar x -C /tmp")).toMatchObject({ exitCode: 0 });
});

test("a tool can leave its telemetry and logs, and the person's folders get none of it", async () => {
  const machine = useMachine();
  writeFiles(machine.home, { ".config/other/a": "private", ".cache/ms-playwright/browser": "browser" });
  const folders = [".config/tool", ".cache/tool", ".local/share/tool", ".local/state/tool"];
  const script = `cd; mkdir ${folders.join(" ")} && ! ls .config/other && cat $PLAYWRIGHT_BROWSERS_PATH/browser`;
  expect(await useShell(machine)(script)).toMatchObject({ exitCode: 0, stdout: "browser" });
  expect(folders.filter((folder) => existsSync(join(machine.home, folder)))).toEqual([]);
});

test("pnpm finds a private store at the path of the person's", async () => {
  const machine = useMachine();
  const store = join(machine.home, ".local/share/pnpm/store");
  writeFiles(store, { theirs: "" });
  const sh = useShell(machine);
  await sh("echo kept > $pnpm_config_store_dir/mine");
  expect((await sh(`cat ${store}/mine ~/.config/pnpm/rc`)).stdout).toBe(`kept\nstore-dir=${store}\n`);
  expect(readdirSync(store)).toEqual(["theirs"]);
});

test("what was blocked is told also when a pipe hides the failure, and not for a test that passed", async () => {
  const machine = useMachine();
  machine.commit(SAMPLE);
  writeFiles(machine.project, { ".env": "SHOP_KEY=made-up" });
  const { port } = await useServer();
  const shell = useShell(machine);
  const sh = (script) => shell(script, { onOutput() {} });
  expect(await sh(`(: > /dev/tcp/127.0.0.1/${port}) 2>&1 | tail`)).toMatchObject({
    exitCode: 0,
    lacked: { ports: [port] },
  });
  expect((await sh("echo 'Error: SHOP_KEY is not set' >&2; true")).lacked.files).toEqual([
    join(machine.project, ".env"),
  ]);
  expect((await sh("touch ~/a 2>&1 | tail")).blocked).toContain("read-only");
  expect((await sh("echo '✓ an error without SHOP_KEY'")).lacked).toBeUndefined();
});

test("a commit that cannot be signed says what can sign it", async () => {
  const machine = useMachine();
  machine.commit(SAMPLE);
  machine.git("config", "commit.gpgSign", "true");
  expect((await useShell(machine)("git commit --allow-empty -m A")).blocked).toContain("commit tool");
});

test("a user's name in an address, or the path of a key, leaves git's config open to git", async () => {
  const machine = useMachine();
  machine.commit(SAMPLE);
  machine.git("remote", "add", "origin", "https://me@example.com/app.git");
  machine.git("config", "http.sslKey", "~/key.pem");
  expect(await useShell(machine).git("git config pull.rebase true && git remote get-url origin")).toMatchObject({
    stdout: "https://me@example.com/app.git\n",
  });
  expect(machine.git("config", "pull.rebase")).toBe("true");
});

test("settings that cannot be read stop no command", async () => {
  const machine = useMachine();
  machine.commit(SAMPLE);
  writeFiles(machine.home, { ".npmrc/a": "", ".cargo/config.toml/a": "" });
  expect(await useShell(machine)("echo ran")).toMatchObject({ stdout: "ran\n" });
});

test("a job is stopped when git saves a config that holds a login, and what it may have seen is masked", async () => {
  const machine = useMachine();
  machine.commit(SAMPLE);
  machine.git("remote", "add", "origin", "https://me:made-up-4711@example.com/app.git");
  const sh = useShell(machine);
  await sh("sleep 600 &");
  await sh.shell.write(async () => {});
  await sh.git("git commit -qm A --allow-empty");
  expect([(await sh.shell.jobs()).length, sh.notices]).toEqual([1, []]);

  machine.git("config", "pull.rebase", "true");
  await expect.poll(() => sh.notices, EVENTUALLY).toEqual([expect.stringMatching(/stopped 1 background job.*config/)]);
  let printed = "";
  await sh("sleep 600 & echo made-up-4711", { onOutput: (chunk) => (printed += chunk) });
  expect([printed, (await sh.shell.jobs()).length]).toEqual(["[redacted]\n", 1]);
});

test("a job that is slow to stop is reported once, however often the config is saved meanwhile", async () => {
  const machine = useMachine();
  machine.commit(SAMPLE);
  machine.git("remote", "add", "origin", "https://me:made-up-4711@example.com/app.git");
  const sh = useShell(machine);
  await sh("mkfifo idle; (trap ': > asked' TERM; : > up; while :; do read -t 1 <> idle; done) &");
  await expect.poll(() => existsSync(join(machine.project, "up")), EVENTUALLY).toBe(true);

  machine.git("config", "pull.rebase", "true");
  await expect.poll(() => existsSync(join(machine.project, "asked")), EVENTUALLY).toBe(true);
  machine.git("config", "pull.rebase", "false");
  await expect.poll(() => sh.notices.length, EVENTUALLY).toBeGreaterThan(0);
  await sh("sleep 0.5");
  expect([await sh.shell.jobs(), sh.notices]).toEqual([[], [expect.stringContaining("stopped 1 background job")]]);
});
