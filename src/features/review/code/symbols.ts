import { textOf } from "../files.ts";
import type { Unit } from "./facts.ts";
import { LANGUAGES, type Language, languageOf } from "./languages.ts";
import type { Wanted } from "./prior-art.ts";
import { factsOf } from "./walk.ts";

export interface Planned {
  name?: string;
  signature?: string;
  body?: string;
  file?: string;
  uses: string[];
  line: number;
  /** For a block of code in Markdown: the word after its fence. */
  language?: string;
  /** It was not listed as a symbol. The plan's text asks for it to be added, or only shows its code. */
  source?: "added" | "shown";
}

const FENCE_WORDS: Record<string, string> = {
  typescript: "ts",
  javascript: "js",
  python: "py",
  golang: "go",
  rust: "rs",
};
const DECLARED =
  /^(?:(?:export|pub|abstract|default) )*(?:class|interface|type|struct|enum|trait|const|function|def|func|fn) ([\w$]+)/;
const KEYWORDS: [RegExp, string][] = [
  [/^(?:@.*\n\s*)*(?:async )?def /, "py"],
  [/^func /, "go"],
  [/^(?:pub\S* )?(?:async |const |unsafe )*fn /, "rs"],
];
/** Python's grammar takes most bare signatures too. These are spelt as TypeScript and JavaScript are. */
const SCRIPT_STYLE = /^[a-z]+[A-Z]\w*\(|^\w+\(.*\): \w/;
const EMPTY_BODY_TOKENS = 1;

/** What a planned symbol's code defines: a block can hold several functions. */
export async function wantedIn(planned: Planned, usual: Language[]): Promise<Wanted[]> {
  const { name, signature, body, file, uses, line, language: word = "", source } = planned;
  const code = textOf(Buffer.from(body ?? signature ?? ""));
  const fenced = languageOf(`.${FENCE_WORDS[word.toLowerCase()] ?? word.toLowerCase()}`);
  const keyword = KEYWORDS.find(([start]) => start.test((signature ?? code).trim()))?.[1];
  const stated = fenced ?? languageOf(file ?? "") ?? LANGUAGES[keyword ?? ""];
  const common = { file, uses, line, isNew: source === "added", isUnread: false };
  const language = source === "shown" ? fenced : (stated ?? usual[0]);
  const { units = [] } =
    body && !name && !signature && language ? await factsOf(language, code).catch(() => ({ units: [] })) : {};
  const own = units.filter(({ name, isTest, isMember }) => name !== "(anonymous)" && !isTest && !isMember);
  if (own.length > 1 || source === "shown") {
    const lineOf = (unit: Unit): number => (planned.language === undefined ? line : line + unit.line - 1);
    const hasBody = (unit: Unit): boolean => unit.print.tokens > unit.parameters.length + 3;
    return own.map((unit) => ({
      ...common,
      name: unit.name,
      family: language?.family,
      unit,
      hasBody: hasBody(unit),
      line: lineOf(unit),
    }));
  }
  const read = code ? await readOne(planned, code, stated, usual) : undefined;
  if (read) return [{ ...common, ...read, name: name ?? read.unit.name, hasBody: body !== undefined }];
  const guessed = DECLARED.exec(name ?? code)?.[1] ?? name ?? /[\w$]+(?=\s*[(<])/.exec(code)?.[0] ?? "(unnamed)";
  return [{ ...common, name: guessed, family: stated?.family, hasBody: false, isUnread: code !== "" && !source }];
}

/** One function, whole or as a bare body or signature. With no language stated, those of the repository are tried. */
async function readOne(
  { signature, body }: Planned,
  code: string,
  stated: Language | undefined,
  usual: Language[],
): Promise<{ unit: Unit; family: Language["family"] } | undefined> {
  const likely = SCRIPT_STYLE.test(code) ? usual.filter(({ family }) => family === "js") : [];
  const candidates = stated ? [stated] : new Set([...likely, ...usual, LANGUAGES.ts as Language]);
  for (const language of candidates) {
    const forms =
      body && signature
        ? [code, `${signature} {\n${code}\n}`, `${signature.replace(/:$/, "")}:\n${code.replace(/^/gm, " ")}`]
        : [code];
    const wrapped = forms.map((form) =>
      language.wrap(body || language.family !== "js" ? form : `${form.replace(/;$/, "")} {}`),
    );
    // The less that has to be put around the code, the likelier that reading of it.
    for (const source of (wrapped[0] ?? []).flatMap((_, way) => wrapped.map((each) => each[way] as string))) {
      const { units, isPartial } = await factsOf(language, source);
      const unit: Unit | undefined = units[0];
      if (isPartial || !unit || (body && unit.print.tokens <= EMPTY_BODY_TOKENS)) continue;
      // A callback inside a bare body is not the planned function.
      if (unit.name === "(anonymous)" && !/^\s*(?:async\s*)?(?:function\b|\(|\w+\s*=>)/.test(source)) continue;
      return { unit, family: language.family };
    }
  }
  return undefined;
}
