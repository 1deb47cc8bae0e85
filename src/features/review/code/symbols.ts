import { textOf } from "../files.ts";
import type { Unit } from "./facts.ts";
import { LANGUAGES, type Language, languageOf } from "./languages.ts";
import type { Wanted } from "./prior-art.ts";
import { factsOf } from "./walk.ts";

interface Planned {
  name?: string;
  signature?: string;
  body?: string;
  file?: string;
  uses: string[];
}

const KEYWORDS: [RegExp, string][] = [
  [/^(?:@.*\n\s*)*(?:async )?def /, "py"],
  [/^func /, "go"],
  [/^(?:pub\S* )?(?:async |const |unsafe )*fn /, "rs"],
];
/** Python's grammar takes most bare signatures too. These are spelt as TypeScript and JavaScript are. */
const SCRIPT_STYLE = /^[a-z]+[A-Z]\w*\(|^\w+\(.*\): \w/;
const EMPTY_BODY_TOKENS = 1;

/** Parses a planned symbol's code. Its language is that of its file, of its first keyword, or of the repository. */
export async function wantedOf({ name, signature, body, file, uses }: Planned, usual: Language[]): Promise<Wanted> {
  const code = textOf(Buffer.from(body ?? signature ?? ""));
  const keyword = KEYWORDS.find(([start]) => start.test((signature ?? code).trim()))?.[1];
  const stated = languageOf(file ?? "") ?? LANGUAGES[keyword ?? ""];
  const likely = SCRIPT_STYLE.test(code) ? usual.filter(({ family }) => family === "js") : [];
  const candidates = stated ? [stated] : new Set([...likely, ...usual, LANGUAGES.ts as Language]);
  for (const language of code ? candidates : []) {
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
      return {
        name: name ?? unit.name,
        file,
        family: language.family,
        unit,
        hasBody: body !== undefined,
        uses,
        isUnread: false,
      };
    }
  }
  const guessed = name ?? /[\w$]+(?=\s*[(<])/.exec(code)?.[0] ?? "(unnamed)";
  return { name: guessed, file, family: stated?.family, hasBody: false, uses, isUnread: code !== "" };
}
