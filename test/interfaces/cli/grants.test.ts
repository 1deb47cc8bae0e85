import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import { addRules } from "../../../src/flows/grants/index.ts";
import { useMachine, writeFiles } from "../../support/index.ts";

const CONFIG = `{
  // Mine
  "profile": "default", /* for now */
  "rules": [
    // Keep this one
    { "verdict": "ask", "host": "example.com", "reason": "Old" }, // and this remark
  ],
}
`;

function useGrants(config) {
  const machine = useMachine();
  if (config) writeFiles(machine.state, { "config.json": config });
  const file = join(machine.state, "config.json");
  const grants = (...args) => machine.belay(["grants", ...args]);
  const json = async (...args) => JSON.parse((await grants(...args, "--json")).stdout);
  const verdict = async (command) =>
    JSON.parse((await machine.belay(["check", "--json", "--", command])).stdout).verdict;
  return { machine, grants, json, verdict, file, text: () => readFileSync(file, "utf8") };
}

test("a rule is added once, counts in belay check, is listed, and can be removed; comments stay", async () => {
  const { grants, json, verdict, text } = useGrants(CONFIG);
  const add = ["add", "deny", "--command", "make clean", "--reason", "Too slow", "--yes"];
  const [{ id }] = (await json(...add)).rules;
  expect(await json(...add)).toMatchObject({ outcome: "unchanged" });
  expect(await verdict("make clean")).toBe("deny");
  expect((await grants()).stdout).toContain(`${id}  deny  command "make clean": Too slow`);
  const comments = () => text().match(/\/[/*].*/g);
  expect(comments()).toEqual(CONFIG.match(/\/[/*].*/g));

  expect((await grants("revoke", id, "--yes")).code).toBe(0);
  expect((await json()).rules).toMatchObject([{ host: ["example.com"] }]);
  expect(comments()).toEqual(CONFIG.match(/\/[/*].*/g));
});

test("no terminal, a bad rule or an unknown id changes nothing", async () => {
  const { grants, json, text } = useGrants(CONFIG);
  const [{ id }] = (await json("list")).rules;
  const outcomes = await Promise.all([
    grants("add", "--host", "example.org"),
    grants("revoke", id),
    grants("add", "deny", "--yes"),
    grants("add", "deny", "--command", "make", "--example", "ls", "--yes"),
    grants("import", "missing.json", "--yes"),
    grants("revoke", id, "nothing", "--yes"),
  ]);
  expect(outcomes.map(({ code }) => code)).toEqual([2, 2, 2, 2, 2, 1]);
  expect(text()).toBe(CONFIG);
});

test("imports Claude Code's permissions, and says what it left out", async () => {
  const { machine, grants, json, verdict, file } = useGrants();
  const permissions = { deny: ["Bash(make deploy:*)"], allow: ["WebFetch(domain:example.com)", "WebSearch"] };
  writeFiles(machine.project, { "settings.json": { permissions } });
  expect([(await grants("import", "settings.json")).code, existsSync(file)]).toEqual([2, false]);
  expect(await json("import", "settings.json", "--yes")).toMatchObject({
    rules: [{ verdict: "deny" }, { verdict: "allow" }],
    skipped: [{ entry: "WebSearch" }],
  });
  expect([await verdict("make deploy now"), await verdict("curl https://example.com")]).toEqual(["deny", "allow"]);
});

test("an edit of the config during the question is not overwritten", async () => {
  const { machine, text } = useGrants(CONFIG);
  using ledger = new Ledger();
  const ask = async () => {
    writeFiles(machine.state, { "config.json": "{}" });
    return { yes: true };
  };
  const change = await addRules(ledger, { by: "terminal", ask }, [{ verdict: "deny", tool: "x", reason: "No" }]);
  expect([change.outcome, text()]).toEqual(["drifted", "{}"]);
});
