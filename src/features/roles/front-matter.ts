import { parseDocument } from "yaml";

/** A top-level key, with the lines that belong to it. */
export interface Field {
  key: string;
  line: number;
  /** What follows the colon. */
  text: string;
}

export interface Flaw {
  line: number;
  message: string;
}

/** The YAML parser takes seconds for some texts of ten times this length. */
const MAX_YAML_LENGTH = 16_000;
const KEY = /^["']?([\w-]+)["']?[^\S\n]*[:：]/;

/**
 * Splits a file into its fields and its body. Each field is read as YAML by itself, because files in the wild hold
 * descriptions, and keys of other programs, that would make the whole invalid.
 */
export function splitFrontMatter(text: string): { fields: Field[]; body: string } | Flaw {
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
  const start = lines.findIndex((line) => line.trim() !== "");
  const isFence = (line = ""): boolean => line.trimEnd() === "---";
  if (!isFence(lines[start])) return { line: start + 1 || 1, message: "A role starts with a line of ---." };
  const end = lines.findIndex((line, index) => index > start && isFence(line));
  if (end < 0) return { line: start + 1, message: "The front matter is never closed by a line of ---." };

  const fields: Field[] = [];
  for (let index = start + 1; index < end; index++) {
    const line = lines[index] as string;
    const match = line.match(KEY);
    const last = fields.at(-1);
    if (match) fields.push({ key: match[1] as string, line: index + 1, text: line.slice(match[0].length) });
    else if (last) last.text += `\n${line}`;
    else if (!/^\s*(#|$)/.test(line)) return { line: index + 1, message: "Expected `key: value` at the margin." };
  }
  return { fields, body: lines.slice(end + 1).join("\n") };
}

/** A field as YAML. Every scalar is text, so that a name such as 007 stays as it was typed. */
export function readYaml({ text, line }: Field): { value: unknown } | Flaw {
  // Nearly every field is plain words, and a delegate starts sooner for not warming up the parser.
  if (/^ *\w[\w ,./-]*$/.test(text)) return { value: text.trim() };
  if (text.length > MAX_YAML_LENGTH) return { line, message: "is over the limit of 16,000 characters" };
  const document = parseDocument(`key: ${text.replace(/^[^\S\n]+/, "")}`, { schema: "failsafe" });
  const [error] = document.errors;
  if (error) {
    const offset = Math.min(error.linePos?.[0].line ?? 1, text.trimEnd().split("\n").length) - 1;
    return { line: line + offset, message: `is not valid YAML (${error.message.replace(/ at line .*/s, "")})` };
  }
  try {
    const { key, ...others } = document.toJS();
    return Object.keys(others).length > 0
      ? { line, message: "is followed by a line that is no field" }
      : { value: key };
  } catch {
    return { line, message: "is not valid YAML (put a value that starts with * in quotes)" };
  }
}

/** A field as prose. Unless it is a quoted or block scalar, a colon, a bracket or a # in it is only text. */
export function readProse(field: Field): string {
  const yaml = /^\s*["'|>]/.test(field.text) ? readYaml(field) : undefined;
  const text = yaml && "value" in yaml && typeof yaml.value === "string" ? yaml.value : field.text;
  return text.replace(/\n#.*/g, "").replace(/\s+/g, " ").trim();
}
