import { cpSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { unneededSecrets } from "../../src/flows/launch/index.ts";
import { CHECKOUT, useMachine, writeFiles } from "../support/index.ts";

test("Pi keeps the key of each of its providers, and a cloud's only where that is the provider", async () => {
  const machine = useMachine();
  const [source] = globSync(`${CHECKOUT}/node_modules/**/pi-ai/dist/env-api-keys.js`);
  const names = new Set(readFileSync(source, "utf8").match(/(?<=")[A-Z_]+(KEY|TOKEN|CREDENTIALS)(_ID|_FILE)?(?=")/g));
  for (const name of names) vi.stubEnv(name, "made-up");
  writeFiles(machine.agent, { "settings.json": { defaultProvider: "openai" } });
  const dropped = async (...args) =>
    (await unneededSecrets(args, machine.project)).filter((name) => names.has(name)).sort();
  expect(await dropped()).toEqual([
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "CLOUDFLARE_API_KEY",
    "HF_TOKEN",
  ]);
  expect(await dropped("--model", "amazon-bedrock/a")).toEqual(["CLOUDFLARE_API_KEY", "HF_TOKEN"]);
});

test("only a trusted project keeps a secret by naming it", async () => {
  const { agent, project } = useMachine();
  vi.stubEnv("DOCS_TOKEN", "made-up-4f9a1c77e2b0");
  writeFiles(project, { ".pi/mcp.json": { mcpServers: { docs: { env: { KEY: "$DOCS_TOKEN" } } } } });
  const isKept = async (...args) => !(await unneededSecrets(args, project)).includes("DOCS_TOKEN");
  expect([await isKept(), await isKept("--approve")]).toEqual([false, true]);
  writeFiles(agent, { "trust.json": { [project]: true } });
  expect([await isKept(), await isKept("--no-approve")]).toEqual([true, false]);
});

test("a copy that is not built says how to build it, and Pi does not start", async () => {
  const machine = useMachine();
  const copy = join(machine.home, "copy");
  for (const name of ["package.json", "extension.ts", "bin"])
    cpSync(join(CHECKOUT, name), join(copy, name), { recursive: true });
  const stderr = expect.stringContaining(`not built. Run \`node scripts/prepare.js\` in ${copy}`);
  expect(await machine.run(join(copy, "bin/belay.js"), [])).toMatchObject({ code: 2, stderr });
  expect(await machine.run("pi", ["-e", copy, "-p", "Go"])).toMatchObject({ code: 1, stderr });
});
