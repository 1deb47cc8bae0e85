import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Ledger } from "../../../src/base/ledger/index.ts";
import { applyProse, reviewProse } from "../../../src/features/review/index.ts";
import { useMachine, writeFiles } from "../../support/index.ts";

const sentence = (count, start = "The") =>
  `${start} ${Array(count - 1)
    .fill("word")
    .join(" ")}.`;

async function findingsOf(text, mode, machine = useMachine()) {
  return (await reviewProse({ texts: { text }, mode }, { cwd: machine.project })).findings;
}

test.each([
  ["default", "Run it in order to see.", "wordy", "Run it to see."],
  ["default", "Utilize the cache.", "inflated", "Use the cache."],
  ["default", "It is important to note that the tests fail.", "filler", "The tests fail."],
  ["default", "It may possibly fail.", "hedge", "It may fail."],
  ["default", "Great question! It works.", "stock-phrase", "Leave it out."],
  ["default", "Open the\nthe file.", "repeated-word", "Open the file."],
  [
    "default",
    "Do this: (1) stop it, (2) copy it, and (3) start it.",
    "list-in-sentence",
    "Do this:\n1. stop it\n2. copy it\n3. start it",
  ],
  ["simple", "Press [Stop](a.md) if the light is red.", "condition-last", "If the light is red, press [Stop](a.md)."],
  ["simple", "Give a name and/or a number.", "vague", 'Write instead: "A, B or both"'],
  [
    "ste",
    "You should stop.",
    "modal",
    'Write instead: "must" for a requirement, "will" for a result, or "we recommend" for advice',
  ],
])("in %s mode, %j is %s", async (mode, text, rule, example) => {
  expect(await findingsOf(text, mode)).toMatchObject([{ rule, example }]);
});

test("holds instructions to 20 words and descriptions to 25, only in the stricter modes", async () => {
  const text = [sentence(20, "Open"), sentence(21, "Open"), sentence(25), sentence(26), sentence(46)].join("\n\n");
  const lines = async (mode) => (await findingsOf(text, mode)).map(({ line }) => line);
  expect([await lines("simple"), await lines("ste"), await lines("default")]).toEqual([[3, 7, 9], [3, 7, 9], [9]]);
});

test("points out a wall of text, and not a long list", async () => {
  const sentences = Array(12).fill(sentence(15));
  expect(await findingsOf(sentences.join(" "))).toMatchObject([{ rule: "wall-of-text", line: 1 }]);
  expect(await findingsOf(sentences.map((each) => `- ${each}`).join("\n"))).toEqual([]);
});

test("skips code, front matter, addresses and quotations, and keeps every place", async () => {
  const skipped = [
    "```\nin order to\n```",
    "    utilize",
    "`utilize`",
    "<https://a.example/utilize>",
    "[a](utilize)",
    "<!-- utilize -->",
    'Say "utilize".',
    "- a\n\n  ```\n  utilize\n  ```\n\nb",
  ];
  const machine = useMachine();
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom(...skipped)),
      fc.constantFrom("\n", "\r\n", "\r"),
      async (blocks, end) => {
        const before = ["---\ntitle: in order to\n---", ...blocks, "Größe: we "].join("\n\n");
        const findings = await findingsOf(`${before}utilize it.\n`.replaceAll("\n", end), "ste", machine);
        expect(findings).toMatchObject([{ rule: "inflated", line: before.split("\n").length, column: 11 }]);
      },
    ),
  );
});

test("follows the project's own terms", async () => {
  const machine = useMachine();
  writeFiles(machine.project, {
    ".pi/belay.json": { terms: { allow: ["Seamless Mode"], replace: { "log on": "sign in", github: "GitHub" } } },
  });
  const findings = await findingsOf("Log on to Seamless Mode at GitHub.", "simple", machine);
  expect(findings).toMatchObject([{ rule: "project-term", example: "Sign in to Seamless Mode at GitHub." }]);
});

test("gives guidance for a rewrite", async () => {
  const { project } = useMachine();
  const guidance = async (mode) => (await reviewProse({ texts: { text: "Hi." }, mode }, { cwd: project })).guidance;
  expect(await guidance("plain")).toMatch(/everyday words/);
  expect(await guidance("analogy")).toMatch(/where the analogy stops/);
  expect(await guidance("ste")).toMatch(/certifies nothing/);
});

const ORIGINAL = "\ufeff# Notes\r\n\r\nPlease note that we utilize `utilize`.\r\n";

function useApply() {
  const { project } = useMachine();
  const ledger = new Ledger();
  onTestFinished(() => ledger.close());
  const file = join(project, "notes.md");
  writeFileSync(file, ORIGINAL);
  chmodSync(file, 0o664);
  symlinkSync("notes.md", join(project, "link.md"));
  const apply = (ask, rewrite) =>
    applyProse(
      { path: "link.md", rewrite, ledger, stream: "s", person: ask && { by: "dialog", ask } },
      { cwd: project },
    );
  return { project, file, apply, ledger, text: () => readFileSync(file, "utf8") };
}

test("applying shows the diff, and keeps the file's mark, line ends, mode and links", async () => {
  const { project, file, apply, ledger, text } = useApply();
  const { outcome } = await apply(async ({ details }) => ({ yes: details.includes("+We use `utilize`.") }));
  expect([outcome, text()]).toEqual(["applied", "\ufeff# Notes\r\n\r\nWe use `utilize`.\r\n"]);
  expect([statSync(file).mode & 0o777, lstatSync(join(project, "link.md")).isSymbolicLink()]).toEqual([0o664, true]);
  expect(readdirSync(project)).toEqual(["link.md", "notes.md"]);
  expect(ledger.read("s", "prose.applied")).toHaveLength(1);
  await apply(async () => ({ yes: true }), "New\ntext\n");
  expect(text()).toBe("\ufeffNew\r\ntext\r\n");
});

test("applying joins no wrapped lines", async () => {
  const { file, apply, text } = useApply();
  writeFileSync(file, "- Stop it in order\r\n  to save the file.\r\n");
  await apply(async () => ({ yes: true }));
  expect(text()).toBe("- Stop it to\r\n  save the file.\r\n");
});

test("applying writes nothing after a no, with nobody to ask, or once the file has drifted", async () => {
  const { file, apply, text } = useApply();
  expect([(await apply(async () => ({ yes: false }))).outcome, (await apply()).outcome, text()]).toEqual([
    "declined",
    "unanswered",
    ORIGINAL,
  ]);
  const drifted = await apply(async () => {
    writeFileSync(file, "Mine.");
    return { yes: true };
  });
  expect([drifted.outcome, text()]).toEqual(["drifted", "Mine."]);
  writeFileSync(file, Buffer.from("We utilize caf\xe9", "latin1"));
  await expect(apply(async () => ({ yes: true }))).rejects.toThrow("not UTF-8");
});
