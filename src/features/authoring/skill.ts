import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, normalize } from "node:path";
import { unescape as decode } from "node:querystring";
import MarkdownIt from "markdown-it";
import { parse } from "yaml";
import { explain, readText } from "../../base/system/index.ts";
import { type Draft, type Remark, textIn } from "./draft.ts";

const MAIN = "SKILL.md";
const KEYS = [
  "name",
  "description",
  "license",
  "compatibility",
  "metadata",
  "allowed-tools",
  "disable-model-invocation",
];
const MAX_LENGTHS = { description: 1024, compatibility: 500 };
/** The YAML parser's time grows with the square of this. */
const MAX_FRONT_MATTER = 16_000;
const ADVISED_LINES = 500;

const error = (message: string): Remark => ({ severity: "error", message });
const warning = (message: string): Remark => ({ severity: "warning", message });

/** Checks a skill as it would be once the draft lies over what is installed in `folder`. */
export function checkSkill(name: string, draft: Draft, folder: string): Remark[] {
  const drafted = draft.get(MAIN);
  const main = drafted ? textIn(drafted.bytes) : readText(join(folder, MAIN))?.replaceAll("\r\n", "\n");
  if (main === undefined) return [error(drafted ? `${MAIN} is not UTF-8 text.` : `${MAIN} is missing.`)];
  return [...checkMain(name, main), ...checkResources(draft, main, folder)];
}

/** The front matter is cut out as Pi cuts it, so that what passes here loads there. */
function checkMain(name: string, text: string): Remark[] {
  const lines = text.replaceAll("\r", "\n");
  const end = lines.indexOf("\n---", 3);
  if (!lines.startsWith("---") || end < 0)
    return [error(`${MAIN}:1: it must start with front matter between lines of ---.`)];
  if (end > MAX_FRONT_MATTER) return [error(`${MAIN}: the front matter is over 16,000 characters.`)];
  let fields: Record<string, unknown>;
  try {
    // The opening line stays, so that YAML's line numbers are the file's.
    fields = Object(parse(`\n${lines.slice(4, end)}`, { logLevel: "error" }));
  } catch (cause) {
    const problem = explain(cause).replace(/:?\n.*/s, "");
    return [
      error(
        `${MAIN}: the front matter is not valid YAML: ${problem}. Use plain spaces, and quote a value with a colon.`,
      ),
    ];
  }
  const remarks: Remark[] = [];
  const { description, metadata = {} } = fields;
  if (fields.name !== name) remarks.push(error(`${MAIN}: "name" must be the text "${name}", like its folder.`));
  if (typeof description !== "string" || !description.trim())
    remarks.push(error(`${MAIN}: "description" must say what the skill does and when to use it.`));
  for (const [key, most] of Object.entries(MAX_LENGTHS)) {
    if (String(fields[key] ?? "").length > most) remarks.push(error(`${MAIN}: "${key}" is over ${most} characters.`));
  }
  if (typeof metadata !== "object" || Array.isArray(metadata))
    remarks.push(error(`${MAIN}: "metadata" must be a map.`));
  const unknown = Object.keys(fields).filter((key) => !KEYS.includes(key));
  if (unknown.length > 0) remarks.push(warning(`${MAIN}: Agent Skills has no key ${unknown.join(", ")}.`));
  if (!lines.slice(end + 4).trim()) remarks.push(error(`${MAIN}: there are no instructions after the front matter.`));
  if (lines.split("\n").length > ADVISED_LINES)
    remarks.push(warning(`${MAIN}: it is over ${ADVISED_LINES} lines. Move the details to references/.`));
  return remarks;
}

function checkResources(draft: Draft, main: string, folder: string): Remark[] {
  const texts = new Map([...draft].map(([path, { bytes }]) => [path, textIn(bytes) ?? ""])).set(MAIN, main);
  const paths = [...draft.keys()];
  const exists = (path: string): boolean =>
    path === "." || paths.some((each) => `${each}/`.startsWith(`${path}/`)) || existsSync(join(folder, path));
  const remarks: Remark[] = [];
  for (const [file, text] of [...texts].filter(([path]) => path.endsWith(".md"))) {
    for (const { target, line, isLink } of referencesIn(text)) {
      const path = normalize(join(isLink ? dirname(file) : ".", target)).replace(/\/$/, "");
      const where = `${file}:${line}: ${target}`;
      if (isAbsolute(target) || `${path}/`.startsWith("../")) remarks.push(error(`${where} lies outside the skill.`));
      // A path in code may be one of the project that the skill is used in.
      else if (!exists(path)) remarks.push((isLink ? error : warning)(`${where} is not in the skill.`));
    }
  }
  const all = [...texts.values()].join("\n");
  for (const path of paths.filter((each) => !/^(SKILL\.md|LICEN[CS]E.*)$/.test(each))) {
    const stem = path.replace(/^.*\/|\.[^./]*$/g, "");
    if (!all.includes(stem) && !all.includes(encodeURI(stem))) remarks.push(warning(`${path}: nothing refers to it.`));
  }
  return remarks;
}

interface Reference {
  target: string;
  line: number;
  isLink: boolean;
}

/** The files that a Markdown text links to, or names in code under one of a skill's usual folders. */
function referencesIn(text: string): Reference[] {
  const markdown = new MarkdownIt();
  markdown.validateLink = () => true;
  const references = new Map<string, Reference>();
  let line = 1;
  for (const block of markdown.parse(text, {})) {
    line = block.map ? block.map[0] + 1 : line;
    for (const token of block.children ?? [block]) {
      const url = String(token.attrGet("href") ?? token.attrGet("src") ?? "").replace(/^file:(\/\/)?|[#?].*/g, "");
      if (url && !/^([a-z][\w+.-]*:|\/\/)/i.test(url)) references.set(url, { target: decode(url), line, isLink: true });
      const code = /^(code|fence)/.test(token.type) ? token.content : "";
      for (const [target] of code.matchAll(/(?<=^|[\s"']|(?<!\.)\.\/)(scripts|references|assets)\/[\p{L}\p{N}_./-]+/gu))
        references.set(`code ${target}`, { target, line, isLink: false });
    }
  }
  return [...references.values()];
}
