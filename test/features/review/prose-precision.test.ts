import * as fc from "fast-check";
import { expect, test } from "vitest";
import { reviewProse } from "../../../src/features/review/index.ts";
import { useMachine, writeFiles } from "../../support/index.ts";

async function findingsOf(text, mode, machine = useMachine()) {
  return (await reviewProse({ texts: { text }, mode }, { cwd: machine.project })).findings;
}

const examplesOf = async (rule, text, mode) =>
  (await findingsOf(text, mode)).filter((each) => each.rule === rule).map(({ example }) => example);

const THINGS = [
  "a faster parser",
  "a shared build cache",
  "a new login page",
  "a smaller install size",
  "a dark colour theme",
];
const SERIES = `${THINGS.slice(0, -1).join(", ")}, and ${THINGS.at(-1)}`;
const BULLETS = THINGS.map((thing) => `- ${thing}`).join("\n");
const MORE = `a clearer error page, ${SERIES}`;
const MORE_BULLETS = `- a clearer error page\n${BULLETS}`;

test.each([
  [`It brings six things: ${MORE}.`, `It brings six things:\n${MORE_BULLETS}`],
  [`**News:** The release includes ${MORE}.`, `**News:** The release includes:\n${MORE_BULLETS}`],
  [`The release introduces ${MORE}.`, `The release introduces:\n${MORE_BULLETS}`],
  [`Much is new, including ${MORE}.`, `Much is new, including:\n${MORE_BULLETS}`],
  [
    "I moved the parser into its own file, added tests for empty input, fixed the retry loop, removed two dead helpers, and updated the manual.",
    "- I moved the parser into its own file\n- I added tests for empty input\n- I fixed the retry loop\n- I removed two dead helpers\n- I updated the manual",
  ],
  [
    "The script reads the key from a hidden prompt, checks it against the server, writes a short log, sends one test message, and stores the result.",
    "The script:\n- reads the key from a hidden prompt\n- checks it against the server\n- writes a short log\n- sends one test message\n- stores the result",
  ],
  [
    "To set it up, you need to clone the repository, install the packages with npm, copy the sample settings, run the two migrations, and start the local server.",
    "To set it up, you need to:\n1. Clone the repository.\n2. Install the packages with npm.\n3. Copy the sample settings.\n4. Run the two migrations.\n5. Start the local server.",
  ],
  [
    "First open the settings, then click Accounts, then choose your profile, and finally restart the app.",
    "1. Open the settings.\n2. Click Accounts.\n3. Choose your profile.\n4. Restart the app.",
  ],
  [
    "Open the settings, click Accounts, choose your profile, press Reset, and restart the app.",
    "1. Open the settings.\n2. Click Accounts.\n3. Choose your profile.\n4. Press Reset.\n5. Restart the app.",
  ],
  [
    "To ship, clone the repo, copy the settings, run the tests, build the app and restart the service.",
    "To ship:\n1. Clone the repo.\n2. Copy the settings.\n3. Run the tests.\n4. Build the app.\n5. Restart the service.",
  ],
  [
    "Stop the service and then back up the data and then run the job and then start it.",
    "1. Stop the service.\n2. Back up the data.\n3. Run the job.\n4. Start it.",
  ],
  [
    "Stop the server and then delete the cache and then run the install and then restart it.",
    "1. Stop the server.\n2. Delete the cache.\n3. Run the install.\n4. Restart it.",
  ],
  [
    "Stop the old server first, copy the data folder to a safe disk, install the new version, run the migration, and then start the server again.",
    "1. Stop the old server first.\n2. Copy the data folder to a safe disk.\n3. Install the new version.\n4. Run the migration.\n5. Start the server again.",
  ],
  [
    "It fails if: (a) the disk is full, (b) the key is old, or (c) you quit.",
    "It fails if:\n1. the disk is full\n2. the key is old, or\n3. you quit",
  ],
  [
    "To ship it, first build the small image, then push it to the registry, update the list of tags, apply it to the cluster, and finally check the rollout.",
    "To ship it:\n1. Build the small image.\n2. Push it to the registry.\n3. Update the list of tags.\n4. Apply it to the cluster.\n5. Check the rollout.",
  ],
  [
    `The release includes ${MORE} for all paying users.`,
    'Give each item a line of its own, starting with "a clearer error page" and "a faster parser".',
  ],
  [
    "Build the app, copy the files, write the log, run the checks, and send the report in one single call to the shell.",
    'Give each item a line of its own, starting with "Build the app" and "copy the files".',
  ],
])("makes a list of %j", async (text, example) => {
  expect(await examplesOf("list-in-sentence", text)).toEqual([example]);
});

test.each([
  [
    "is short",
    "It suits small tools, local agents, web servers, old phones, and large teams, or so we like to think when we are in a good mood.",
  ],
  ["may belong to its first item", `The release includes a guide to ${MORE}.`],
  [
    "may stand under another verb",
    "Ask the agent to read the long manual, check the two settings, write a short plan, run the whole suite, and send a report.",
  ],
  ["is quoted", `Write this: "It brings six things: ${MORE}."`],
  ["is in an aside", `It is new (it includes ${MORE}).`],
  ["only refers to steps", "Compare step (1) with step (2) before you start step (3) again."],
])("makes no list of a series that %s", async (_, text) => {
  expect(await examplesOf("list-in-sentence", text)).toEqual([]);
});

const LEFT = "The cache is kept on the local disk of each worker between two runs";
const RIGHT = "can be out of date for a few minutes after a deploy";

test.each([
  [`${LEFT}; it ${RIGHT}.`, `${LEFT}. It ${RIGHT}.`],
  [`${LEFT}, but the index ${RIGHT}.`, `${LEFT}. But the index ${RIGHT}.`],
  [`**Note:** ${LEFT}, which means it ${RIGHT}.`, `**Note:** ${LEFT}. This means it ${RIGHT}.`],
  [`> ${LEFT},\n> and it ${RIGHT}.`, `${LEFT}. It ${RIGHT}.`],
  [
    `${LEFT}, which ${RIGHT} of ours.`,
    'Give each idea a sentence. Reword the part from "which can be out of date…" to stand alone.',
  ],
  [`${LEFT} (and it ${RIGHT}).`, 'Give the aside "and it can be out of…" a sentence of its own.'],
  [
    `${LEFT} for logs, daily test reports, old keys, lock files, and the notes that nobody ever reads.`,
    'Make a list of the series that holds "daily test reports" and "old keys".',
  ],
  [
    `${LEFT}; old keys stay for a week; lock files go at once when it stops.`,
    'Give each part between semicolons a sentence or a line of a list: "old keys stay for a week", "lock files go at once when…".',
  ],
  [
    `Given the cache, which ${RIGHT} of ours, the worker reads each key from the store.`,
    expect.stringContaining("For example"),
  ],
  [
    `${LEFT} because the index ${RIGHT}.`,
    'Say the part from "because the index can be out…" in a sentence of its own.',
  ],
  [
    `If ${LEFT.toLowerCase()}, the index ${RIGHT}.`,
    'Describe the case in one sentence, and go on: "In that case, the index can…"',
  ],
  [`If ${LEFT.toLowerCase()}, and it ${RIGHT}, tell us.`, expect.stringContaining("For example")],
  [`${LEFT} **now, but it ${RIGHT}**.`, expect.stringContaining("For example")],
])("cuts %j only between whole clauses", async (text, example) => {
  expect(await examplesOf("long-sentence", text, "simple")).toEqual([example]);
});

test.each([
  "Fix a crash when the list is empty.",
  "Use a hook that fires when the file is saved.",
  "Set the flag to log a line when the disk is full.",
  "Make sure it stops if the disk is full.",
  "Use when the disk is nearly full.",
  "STOP here if the disk is full.",
  'Use it when they ask "is it full?"',
])("leaves the condition where it is in %j", async (text) => {
  expect(await examplesOf("condition-last", text, "ste")).toEqual([]);
});

const HALF =
  "the worker reads one job from the queue and writes its result to the store that all the other workers share with it";

test.each([
  ["a sentence that ends in a letter", `First ${HALF} as plan B. Then ${HALF}.`],
  ["a label", `**When ${HALF}:** ${HALF}.`],
  ["separate lines", "Keep each change small enough to read\n".repeat(30)],
  ["lettered lines", `a) ${HALF}\nb) ${HALF}\nc) ${HALF}`],
  [
    "a tree in a nested fence",
    `\`\`\`md\n\`\`\`\nsrc/\n${"├── lib/ holds the shared parts\n".repeat(12)}\`\`\`\n\`\`\``,
  ],
  ["a run of names", `${"red, green, blue, ".repeat(20)}black.`],
  ["a long quotation", `She wrote: "First ${HALF}, and ${HALF} and ${HALF}."`],
  ["a licence", `Leave is hereby given so that ${HALF} and ${HALF} prior to use.`],
  ["a table of words", "| Not | But |\n|-|-|\n| Groundbreaking | New |\n| utilize | use |"],
  ["a series of words", "Pick a level (new, good, best-in-class)."],
  ["a named word", "The word seamlessly says little, and *utilize* is long."],
  ["a sample", "**Before:**\n\n> We utilize a seamless cache."],
  ["a list under a warning", "## Phrases to avoid\n\n- I hope this helps you"],
  ["a real order", "Apply the rules in order to each line."],
  ["things in order", "Put the files in order to match the list. Run the migrations in order to be safe."],
  ["a table of data", `| Name | Text |\n|-|-|\n${"| a | Call it prior to use |\n".repeat(120)}`],
  ["a notice", `This program is free software: ${HALF} and ${HALF} prior to use.`],
  ["a licence's section", "## Enterprise License\n\nAsk prior to use."],
  ["a run of numbers", Array.from({ length: 60 }, (_, year) => 1950 + year).join(" ")],
  ["sentences with no space between them", `First ${HALF}.Then ${HALF}.`],
  ["a phrase that its better word would not fit", "Call it prior to the view being attached."],
  ["a switch without a break", "Nodes join by a seamless change."],
  ["nouns", "The prior to this model is flat. The bank leverages are high."],
  ["a sequence", "Work through these in order to narrow it down."],
  ["a lead-in to a list", "But it's worth noting that:\n\n- It is slow"],
  ["a small gain", "The end result is checked on a regular basis."],
  ["French", "La CLI utilise le même analyseur et le même stockage.\n\n- Utilise SQLite"],
  ["a purpose among other uses of the word", "Bind it to a value in order to show it."],
  ["a warning with a subject of its own", "When sharing the key, please be aware that the agent can delete files."],
  ["a verb that would join the shorter word", "It is the length that a page must have in order to pass."],
  ["a directive", "Use it for for:each loops."],
  ["a name", "Flags come from Unleash today."],
  ["a literal sense", "Read the field in the event that fired. The disk is 90% utilized."],
])("finds nothing in %s", async (_, text) => {
  expect(await findingsOf(text)).toEqual([]);
});

test("a slight fault counts in a text or a paragraph that is full of faults, and in the stricter modes", async () => {
  const slight = `It leverages a cutting-edge switch.\n\nRun it in order to start. It includes ${MORE}.\n\n`;
  const firm = "In order to stop, press the the key.\n\n";
  const clean = "The tool reads each file once and keeps it.\n\n".repeat(120);
  const rules = async (text, mode) => (await findingsOf(text, mode)).map(({ rule }) => rule);
  const all = ["inflated", "stock-phrase", "wordy", "list-in-sentence", "wordy", "repeated-word"];
  expect(await rules(slight + firm)).toEqual(all);
  expect(await rules(slight + firm + clean)).toEqual(["wordy", "repeated-word"]);
  expect(await rules(`${clean}Then ${"word ".repeat(70)}ends.`)).toEqual(["long-sentence"]);
  const { skipped } = await reviewProse({ texts: { a: slight + clean, b: clean } }, { cwd: useMachine().project });
  expect(skipped).toEqual([{ file: "a", reason: expect.stringContaining("slight faults") }]);
  expect(await rules(slight.replace("\n\n", " ") + firm + clean)).toEqual(all);
  expect(await rules(slight + firm + clean, "simple")).toEqual(expect.arrayContaining(all));
});

test("a lead-in to a list keeps its other faults", async () => {
  expect(await findingsOf("We utilize a cache such that:\n\n- It is fast")).toMatchObject([{ rule: "inflated" }]);
});

test("a sentence that is pasted into several pages is one finding", async () => {
  const texts = { a: "Ask prior to use.", b: "# B\n\nAsk prior to use.", c: "Ask prior to a sale." };
  expect((await reviewProse({ texts }, { cwd: useMachine().project })).findings).toMatchObject([
    { file: "a", message: '"prior to" has a plainer word. Also in b:3.' },
    { file: "c", message: '"prior to" has a plainer word.' },
  ]);
});

test("a wall of text is parted at a new point, and never before a sentence that leans on the last", async () => {
  const some = `First ${HALF}. `.repeat(3);
  const start = async (text) => (await examplesOf("wall-of-text", text))[0].split('"')[1];
  expect(await start(`${some}${some}There is one more problem. ${some}`)).toBe("There is one more problem.");
  expect(await start(`${some}Now ${HALF}. We set it high. Keys last a day. ${some}`)).toBe("Keys last a day.");
});

test("a dropped phrase gives its capital to no name", async () => {
  const findings = await findingsOf("Please note that npm is needed. Please note that the cache is old.");
  expect(findings.map(({ fixable }) => fixable)).toEqual([false, true]);
});

test.each([
  "LICENSE.md",
  "CHANGELOG.md",
  "CONDUCT.md",
  "NODE-LICENSES.md",
  "licenses/paid.md",
  "docs/change_log/2.0.md",
  "vendor/a/README.md",
  "lib/testdata/a.md",
  "news/0.16/index.md",
  "docs/archive/a.md",
])("a folder's %s is reviewed only when it is named", async (name) => {
  const { project } = useMachine();
  writeFiles(project, { [name]: "Ask prior to use.", "notes.md": "Ask prior to use." });
  const review = (path) => reviewProse({ paths: [path] }, { cwd: project });
  expect(await review(".")).toMatchObject({ findings: [{ file: "notes.md" }], skipped: [{ file: name }] });
  expect(await review(name)).toMatchObject({ findings: [{ file: name }], skipped: [] });
});

test("a vendored folder is reviewed when it is named, and so is a project inside one", async () => {
  const { project } = useMachine();
  writeFiles(project, { "vendor/a/README.md": "Ask prior to use." });
  const found = async (paths, cwd) => (await reviewProse({ paths }, { cwd })).findings.length;
  expect([await found([".", "vendor"], project), await found(["."], `${project}/vendor/a`)]).toEqual([1, 1]);
});

test("wrapping and line ends change no finding", async () => {
  const machine = useMachine();
  const text = `${LEFT} of the Linux build and of the Windows build that Jenkins starts each night; it ${RIGHT} to Berlin, Paris or Rome. It includes ${MORE}.`;
  const read = async (each) =>
    (await findingsOf(each, "default", machine)).map(({ message, example }) => [message, example]);
  const expected = await read(text);
  expect(expected).toHaveLength(2);
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 60, max: 120 }), fc.constantFrom("\n", "\r\n"), async (width, end) => {
      expect(await read(text.replace(new RegExp(`(.{1,${width}})(?: |$)`, "g"), `$1${end}`))).toEqual(expected);
    }),
  );
});
