import { isSecretVariable } from "../secrets/index.ts";

/** Stands for text that is known only at run time. No real argument can hold this character. */
export const UNKNOWN = "\0";

/** Stands for the value of a variable whose name says that it is a secret. */
export const SECRET = `${UNKNOWN}\x01`;

/** Stands for names that a search finds, which cannot lead out of the folder before them. */
export const FOUND = `${UNKNOWN}\x02`;

export function isKnown(text: string): boolean {
  return !text.includes(UNKNOWN);
}

/** Text with `mark` for each unknown part. */
export function shown(text: string, mark = "…"): string {
  return [SECRET, FOUND, UNKNOWN].reduce((marked, part) => marked.replaceAll(part, mark), text);
}

/** Names in lower case are a script's own, such as a counter called `pass`. */
export function isSecretName(name: string): boolean {
  return name === name.toUpperCase() && isSecretVariable(name, process.env[name] ?? "");
}

export { words } from "../text/index.ts";

/** The call cannot be followed to its end, so nothing can be said for it. */
export class Unparsed extends Error {}

/** Past any of these, a call is refused. */
export const LIMITS = {
  characters: 1_000_000,
  depth: 64,
  commands: 50_000,
  /** Past this one, only the rest of the agent's script files is passed over. */
  scriptCommands: 3000,
  words: 100_000,
  variables: 1000,
  entries: 500_000,
};

/** What a command prints. Some of it is costly to work out, and stays unknown unless the reader is `thorough`. */
export type Output = (thorough: boolean) => string;

export const unknownOutput: Output = () => UNKNOWN;

/** Worked out once, as several commands may read the same pipe. */
export function concatenated(printed: Output[]): Output {
  const texts = new Map<boolean, string>();
  return (thorough) => {
    const parts = texts.has(thorough) ? [] : printed.map((output) => output(thorough));
    const isShort = parts.reduce((length, part) => length + part.length, 0) <= LIMITS.characters;
    const text = texts.get(thorough) ?? (isShort ? parts.join("") : UNKNOWN);
    texts.set(thorough, text);
    return text;
  };
}

export function lines(text: string): string[] {
  return text.split("\n").filter(Boolean);
}

/** Pi cuts a tool's output off past this much. */
export const SHOWN = { bytes: 50 * 1024, lines: 2000 };
