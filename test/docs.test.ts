import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { parse } from "unbash";
import { expect, test } from "vitest";
import { PAGES } from "../scripts/generate.ts";
import { createProgram } from "../src/interfaces/cli/program.ts";
import { CHECKOUT } from "./support/index.ts";

const FILES = globSync(["*.md", "{docs,skills,agents,templates}/**/*.md"], { cwd: CHECKOUT });
const read = (file) => readFileSync(join(CHECKOUT, file), "utf8");
const blocksOf = (file) => new MarkdownIt().parse(read(file), {});
const tokensOf = (file) => blocksOf(file).flatMap((block) => block.children ?? block);

test.each(Object.keys(PAGES))("%s is current (run `node scripts/generate.ts`)", async (file) => {
  expect(read(file)).toBe(await PAGES[file]());
});

/** As GitHub makes them. */
function anchorsOf(file) {
  return blocksOf(file).flatMap((block, index, blocks) => {
    if (blocks[index - 1]?.type !== "heading_open") return [];
    const text = block.children.map(({ content }) => content.toLowerCase()).join("");
    return text.replace(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-");
  });
}

function linksOf(file) {
  const targets = tokensOf(file).flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []);
  return targets
    .filter((target) => !/^\w+:/.test(target))
    .map((target) => {
      const [path, anchor] = decodeURI(target).split("#");
      return { file, target, path: path ? join(dirname(file), path) : file, anchor };
    });
}

test("every link leads to a file, and to a heading that it has", () => {
  const links = FILES.flatMap(linksOf);
  const broken = links.filter(
    ({ path, anchor }) => !existsSync(join(CHECKOUT, path)) || (anchor && !anchorsOf(path).includes(anchor)),
  );
  expect(links.length).toBeGreaterThan(100);
  expect(broken.map(({ file, target }) => `${file}: ${target}`)).toEqual([]);
});

test("the README lists every page", () => {
  const listed = linksOf("README.md").map(({ path }) => path);
  expect(FILES.filter((file) => file.startsWith("docs/") && !listed.includes(file))).toEqual([]);
});

/** The arguments of each `belay` in a script. */
function callsIn(script) {
  const calls = [];
  JSON.stringify(parse(script), (_key, node) => {
    if (node?.type === "Command" && node.name?.text === "belay")
      calls.push(node.suffix.flatMap(({ value }) => value ?? []));
    return node;
  });
  return calls;
}

function commandLinesOf(file) {
  return tokensOf(file).flatMap(({ type, info, content }) => {
    // A sentence can name a command without all that it needs, or with [optional] parts.
    if (type === "code_inline" && /^!?belay [a-z]/.test(content))
      return callsIn(content.replace(/^!|\[[^\]]*\](\.\.\.)?/g, "")).map((args) => ({ args, isMention: true }));
    if (type !== "fence") return [];
    const script = info === "sh" ? content : (content.match(/(?<=^|^\$ )belay [a-z].*/gm) ?? []).join("\n");
    return callsIn(script).map((args) => ({ args, isMention: false }));
  });
}

/** Why the real program would reject a command line. No command runs. */
async function objectionTo({ args, isMention }) {
  if (args.length === 0 || args[0] === "pi" || args[0].startsWith("-")) return undefined;
  const disarm = (command) => {
    command.configureOutput({ writeOut() {}, writeErr() {} }).commands.forEach(disarm);
    if (command.commands.length === 0 || command._actionHandler) command.action(() => {});
    for (const each of [...command.options, ...command.registeredArguments]) {
      const { parseArg } = each;
      if (parseArg)
        each.argParser((text, before) => (/^[A-Z_]+$|^\$/.test(text) ? text : parseArg.call(each, text, before)));
    }
  };
  const program = createProgram();
  disarm(program);
  try {
    await program.parseAsync(args, { from: "user" });
  } catch ({ code, exitCode, message }) {
    if (exitCode !== 0 && !(isMention && /missing|help/i.test(code))) return message;
  }
}

test("the real program takes every command line that is shown", async () => {
  expect(await objectionTo({ args: ["run", "--nonsense"], isMention: true })).toContain("unknown option");
  const shown = FILES.filter((file) => !(file in PAGES)).flatMap((file) =>
    commandLinesOf(file).map((line) => ({ file, ...line })),
  );
  const rejected = [];
  for (const line of shown) {
    const objection = await objectionTo(line);
    if (objection) rejected.push(`${line.file}: belay ${line.args.join(" ")}: ${objection}`);
  }
  expect(shown.filter(({ isMention }) => !isMention).length).toBeGreaterThan(20);
  expect(rejected).toEqual([]);
});
