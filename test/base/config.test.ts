import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { SCHEMAS } from "../../scripts/generated/schemas.ts";
import { loadConfig, parseProjectConfig } from "../../src/base/config/index.ts";
import { BelayError } from "../../src/base/system/index.ts";
import { CHECKOUT, useMachine, writeFiles } from "../support/index.ts";

function load(user, project) {
  const machine = useMachine();
  if (user !== undefined) writeFiles(machine.state, { "config.json": user });
  if (project !== undefined) writeFiles(machine.project, { ".pi/belay.json": project });
  return loadConfig(machine.project);
}

test("needs no file", () => {
  expect(load()).toMatchObject({
    profile: "default",
    rules: [],
    features: { guard: true, sandbox: true },
    run: { maxTime: 3_600_000, repairs: 2 },
  });
});

test("reads a file as people save it", () => {
  const typed = '\uFEFF// mine\r\n{\r\n\t"profile": "strict", /* safe */\r\n\t"run": { "maxTime": "1h30m", },\r\n}\r\n';
  expect(load(typed)).toEqual(load({ profile: "strict", run: { maxTime: "90m" } }));
});

test.each([
  [{ profile: "stirct" }, /config\.json: "profile": expected \("default" \| "strict"\), found "stirct"/],
  [{ profil: "strict" }, /"profil" is not a setting\. Expected one of: profile, /],
  [{ run: { maxTime: 30 } }, /"run\.maxTime": expected a duration/],
  [{ run: { maxCost: "5" } }, /"run\.maxCost": expected number, found "5"/],
  [{ features: { sandbox: "false" } }, /"features\.sandbox": expected boolean/],
  [{ features: true }, /"features": expected an object/],
  [{ network: { allow: ["https://example.com/x"] } }, /"network\.allow\.0": expected a host/],
  ['{\n"profile": "strict"\n"rules": []}', /line 3 is not valid JSON \(comma expected\)/],
  ['{"profile": "strict",\n"profile": "default"}', /line 2 gives "profile" a second time/],
  ["", /is empty/],
  ["{\n“profile”: “strict”}", /line 2 .*straight double quotes/],
  ['{\u00a0"profile": "strict"}', /plain spaces/],
  ['{"rules": [{"matches": "\\d"}]}', /each backslash twice/],
  ['["]",'.repeat(100_000), /nested too deeply/],
  [" ".repeat(1_000_001), /over the limit of 1 MB/],
  ["[]", /must be an object/],
  ['{\0"\0', /not UTF-8/],
  ["[".repeat(200_000), /nested too deeply/],
])("a bad file is an error that names the cause: %#", (content, message) => {
  expect(() => load(content)).toThrow(message);
});

test("a project can tighten the policy", () => {
  const rule = { verdict: "deny", command: "make deploy", reason: "Only from CI." };
  expect(load(undefined, { profile: "strict", rules: [rule] })).toMatchObject({
    profile: "strict",
    rules: [{ verdict: "deny" }],
  });
});

test.each([
  [{ profile: "default" }, '"profile"'],
  [{ rules: [{ verdict: "allow", command: "git push", reason: "Fine." }] }, '"rules.0.verdict"'],
  [{ features: { sandbox: false } }, '"features" is not a setting'],
  [{ network: { allow: ["example.com"] } }, '"network" is not a setting'],
])("a project cannot loosen it with %j", (project, key) => {
  expect(() => load({ profile: "strict" }, project)).toThrow(`belay.json: ${key}`);
});

test("a project's config that leads to a device is refused, not read", () => {
  const { project } = useMachine();
  mkdirSync(join(project, ".pi"));
  symlinkSync("/dev/zero", join(project, ".pi/belay.json"));
  expect(() => loadConfig(project)).toThrow(/is not a file/);
});

test("a rule in another encoding, or behind a dead link, is an error and not a rule less", () => {
  const { project } = useMachine();
  const file = join(project, ".pi/belay.json");
  mkdirSync(join(project, ".pi"));
  symlinkSync("../moved.json", file);
  expect(() => loadConfig(project)).toThrow("leads nowhere");
  writeFileSync(file, '{"rules": [\n{"verdict": "deny", "path": "Büro", "reason": "Mine"}]}', "latin1");
  expect(() => loadConfig(project)).toThrow("line 2 is not UTF-8");
});

test("any text gives a config or a message that names the file", async () => {
  const keyed = fc.dictionary(fc.constantFrom("setup", "check", "rules", "profile", "__proto__"), fc.jsonValue());
  await fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json(), keyed.map(JSON.stringify)), (text) => {
      try {
        expect(parseProjectConfig("belay.json", text).rules).toBeInstanceOf(Array);
      } catch (error) {
        expect(error).toBeInstanceOf(BelayError);
        expect(error.message).toMatch(/^belay\.json: /);
      }
    }),
  );
});

test.each(Object.keys(SCHEMAS))("%s is current (run `node scripts/generate.ts`)", (file) => {
  expect(JSON.parse(readFileSync(join(CHECKOUT, file), "utf8"))).toEqual(SCHEMAS[file]);
});
