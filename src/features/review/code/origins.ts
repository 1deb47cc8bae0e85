import { anyOf, TAKEN } from "./excuses.ts";
import type { Language } from "./languages.ts";

const MAX_HEAD_LENGTH = 4000;
const MINIFIED_LINE_LENGTH = 300;
/** A file's opening comments, and the lines such as `package` that may stand among them. */
const HEAD =
  /^(?:\s|\/\*[\s\S]*?(?:\*\/|$)|"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)|(?:\/\/|#|package |from __future__ |["']use \w+["']).*)*/;
const GENERATED = anyOf(
  "im",
  /@generated\b|(?:^\W*|[.;,!] )do not (?:edit|modify)\b(?! (?:below|above|the|these|any))/,
  /\b(?:this|the following|(?<=^\W*)the) (?:\w+ )?(?:file|code|module|class|source) (?:is|was|has been|contains) (?:(?:auto(?:matically)?|machine)[- ]?)?generated\b/,
  /^\W*(?:@preserve |(?:code|file|note|warning)\W+)?(?:(?:auto(?:matically)?|machine)[- ]?)?generated\b.{0,60}\b(?:by|from|with|using)\b/,
  /^\W*(?:(?:auto(?:matically)?|machine)[- ]?generated|generated (?:file|code))\b/,
);
/** What compilers, esbuild, Rollup, webpack, Browserify, Jison and Peggy write. */
const BUNDLED =
  /^\s{0,8}(?:\/\/# sourceMappingURL=|var __\w+ = \(this && this\.__|var (?:__defProp|__commonJS|commonjsGlobal) =|function (?:_interopRequireDefault|_classCallCheck|getDefaultExportFromCjs|peg\$parse)|symbols_: \{|\/\*{3}(?:\*{3})?\/ |\},\{.{0,200}\}\],\d+:\[function\(require)/m;
/** Output that still reads like its source: a mark of an ES module, a bundler's name for each part, or its wrapper. */
const COMPILED = anyOf(
  "m",
  /^Object\.defineProperty\(exports, ["']__esModule|^exports\.__esModule = true|^var __\w+ = \/\* @__PURE__/,
  /^\/\/(?:#region)? [\w@.-]+\/\S+\.[cm]?tsx?$|^(?:function|const|var|class) \w+\$\d\b/,
  /^[;!]?\(?function ?\((?:root|global), ?factory\)/,
);
const BORROWED = new RegExp(
  String.raw`^\W{0,20}(?:(?:this|the) \w+ (?:is|was) )?(?:\w+ly )?(?:${TAKEN.source}|derived from |based on \S*[/.]\w|duplicates? |(?:an? )?(?:\w+ )?(?:copy|fork|port) of (?!the licen|this))|\bmodified (?:copy|version|fork) of\b|\bparts of this \w+ (?:are|were) (?:${TAKEN.source})`,
  "im",
);

const RETIRED = /\bthis (?:module|file|package) (?:is|are|has been) deprecated\b/i;

/** With each sentence on one line, since only a line's first words say what the file is. */
function headOf(text: string): string {
  const [head = ""] = HEAD.exec(text.slice(0, MAX_HEAD_LENGTH).replace(/^#!.*/, "")) ?? [];
  return head.replace(/(?<=[a-z,])\n[ \t/*#!]*(?=[a-z])/g, " ");
}

/** Why nobody reads or edits a file, if that is so. */
export function whyNotSource({ grammar }: Language, text: string): string | undefined {
  if (GENERATED.test(headOf(text)) || (grammar === "javascript" && BUNDLED.test(text))) return "it is generated";
  return text.length > 2000 && text.length / text.split("\n").length > MINIFIED_LINE_LENGTH
    ? "it is minified"
    : undefined;
}

/** Whether a file's code is kept somewhere else: in another project, in its successor, or in the source that it was compiled from. */
export function isDerived({ grammar }: Language, text: string): boolean {
  const head = headOf(text);
  return BORROWED.test(head) || RETIRED.test(head) || (grammar === "javascript" && COMPILED.test(text));
}
