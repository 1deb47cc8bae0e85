import { words } from "../../../base/text/index.ts";

/** What a kind of syntax node means to the walk. */
export type Role =
  | "function"
  /** A named type or class. */
  | "declaration"
  | "if"
  /** A loop, a catch or a conditional expression: a path of its own, which nests what it holds. */
  | "branch"
  | "switch"
  | "case"
  /** A path of its own that nests nothing. */
  | "clause"
  | "logical"
  | "jump"
  | "call"
  | "block"
  | "import"
  | "export"
  /** Gives a name to a variable. */
  | "binding"
  | "assignment"
  /** Says that names in a function are the module's. */
  | "global"
  | "literal"
  /** Not part of a function's shape. */
  | "ignored";

export interface Language {
  /** Functions are compared only within a family. */
  family: "js" | "python" | "go" | "rust";
  grammar: string;
  roles: Map<string, Role>;
  /** The modules that an import's text names. */
  modules: RegExp;
  /** The module that an import's text takes names from, as a path. A relative one starts with a dot. */
  origin(text: string): string;
  /** Whether a name is public, going by the name and by the text that its declaration starts with. */
  isPublic(name: string, text: string): boolean;
  /** Matches the start of a top-level declaration whose variables can be assigned to. */
  variable?: RegExp;
  /** Ways to make a whole file of a function, a method, a signature or a bare body. */
  wrap(code: string): string[];
}

function roles(table: Partial<Record<Role, string>>): Map<string, Role> {
  return new Map(Object.entries(table).flatMap(([role, types]) => words(types).map((type) => [type, role as Role])));
}

const script = (grammar: string): Language => ({
  family: "js",
  grammar,
  roles: roles({
    function: `function_declaration function_expression generator_function generator_function_declaration arrow_function
      method_definition function_signature`,
    declaration:
      "class_declaration abstract_class_declaration interface_declaration type_alias_declaration enum_declaration",
    if: "if_statement",
    branch: "for_statement for_in_statement while_statement do_statement catch_clause ternary_expression",
    switch: "switch_statement",
    case: "switch_case",
    logical: "binary_expression",
    jump: "break_statement continue_statement",
    call: "call_expression new_expression",
    block: "statement_block",
    import: "import_statement",
    export: "export_statement",
    binding: "variable_declarator",
    assignment: "assignment_expression augmented_assignment_expression update_expression",
    literal: "string string_fragment number regex jsx_text",
    ignored: "comment type_annotation type_parameters type_arguments",
  }),
  modules: /["']([^"'\n]+)["']/g,
  origin: (text) => /["']([^"'\n]+)["']/.exec(text)?.[1] ?? "",
  isPublic: (_name, text) => /^(?:module\.)?exports\b/.test(text),
  variable: /^(?:let|var)\b/,
  wrap: (code) => [
    code,
    `function ${code}`,
    `class C { ${code} }`,
    `o = { ${code} }`,
    `function f${code}`,
    `function f() { ${code}\n}`,
  ],
});

const python: Language = {
  family: "python",
  grammar: "python",
  roles: roles({
    function: "function_definition lambda",
    declaration: "class_definition",
    if: "if_statement",
    branch: "for_statement while_statement except_clause conditional_expression",
    switch: "match_statement",
    case: "case_clause",
    clause: "elif_clause for_in_clause if_clause",
    logical: "boolean_operator",
    call: "call",
    block: "block",
    import: "import_statement import_from_statement",
    assignment: "assignment augmented_assignment",
    global: "global_statement",
    literal: "string integer float",
    ignored: "comment type line_continuation",
  }),
  modules: /(?:^from\s+|^import\s+|(?<=^import\s[^\n]{0,500}),\s*)([\w.]+)/g,
  origin: (text) => {
    const [, dots = "", name = ""] = /^\w+\s+(\.*)([\w.]*)/.exec(text) ?? [];
    return (dots && `./${"../".repeat(dots.length - 1)}`) + name.replaceAll(".", "/");
  },
  isPublic: (name) => !name.startsWith("_"),
  wrap: (code) => [
    code,
    `${code.replace(/:\s*$/, "")}: pass`,
    `def ${code}: pass`,
    `def f():\n${code.replace(/^/gm, " ")}`,
  ],
};

const go: Language = {
  family: "go",
  grammar: "go",
  roles: roles({
    function: "function_declaration method_declaration func_literal",
    declaration: "type_spec",
    if: "if_statement",
    branch: "for_statement",
    switch: "expression_switch_statement type_switch_statement select_statement",
    case: "expression_case type_case communication_case",
    logical: "binary_expression",
    jump: "break_statement continue_statement goto_statement",
    call: "call_expression",
    block: "block",
    import: "import_declaration",
    binding: "var_spec short_var_declaration range_clause",
    assignment: "assignment_statement inc_statement dec_statement",
    literal: "interpreted_string_literal raw_string_literal rune_literal int_literal float_literal",
    ignored: "comment",
  }),
  modules: /"([^"\n]+)"/g,
  origin: () => "",
  isPublic: (name) => /^\p{Lu}/u.test(name),
  variable: /^(?:var\b|\()/,
  wrap: (code) => [`${code}\n`, `func ${code}\n`, `func f() {\n${code}\n}\n`],
};

const rust: Language = {
  family: "rust",
  grammar: "rust",
  roles: roles({
    function: "function_item closure_expression",
    declaration: "struct_item enum_item trait_item type_item",
    if: "if_expression",
    branch: "for_expression while_expression loop_expression",
    switch: "match_expression",
    case: "match_arm",
    logical: "binary_expression",
    jump: "break_expression continue_expression",
    call: "call_expression macro_invocation",
    block: "block",
    import: "use_declaration extern_crate_declaration",
    binding: "static_item let_declaration",
    assignment: "assignment_expression compound_assignment_expr",
    literal: "string_literal raw_string_literal char_literal integer_literal float_literal",
    ignored: "line_comment block_comment attribute_item",
  }),
  modules: /\b(?:use|crate)\s+(?:::)?(\w+)/g,
  origin: (text) =>
    (/\buse\s+(?:crate::)?([\w:]+)::[{\w]/.exec(text)?.[1] ?? "").replace(/^super\b/, ".").replaceAll("::", "/"),
  isPublic: (_name, text) => /^pub\b/.test(text),
  variable: /^(?:pub\S* )?static mut\b/,
  wrap: (code) => [code, `${code.replace(/;\s*$/, "")} {}`, `fn ${code} {}`, `fn f() { ${code}\n}`],
};

const [javascript, typescript] = [script("javascript"), script("typescript")];

export const LANGUAGES: Readonly<Record<string, Language>> = {
  ...{ js: javascript, mjs: javascript, cjs: javascript, jsx: javascript },
  ...{ ts: typescript, mts: typescript, cts: typescript, tsx: script("tsx") },
  ...{ py: python, go, rs: rust },
};

export function languageOf(path: string): Language | undefined {
  const extension = path.slice(path.lastIndexOf(".") + 1);
  return Object.hasOwn(LANGUAGES, extension) ? LANGUAGES[extension] : undefined;
}

/** Source in a language that is not parsed. */
export const OTHER_CODE =
  /\.(?:c|h|cc|cpp|hpp|cs|java|kt|scala|swift|m|rb|php|pl|lua|sh|bash|ex|exs|erl|hs|ml|dart|zig|vue|svelte|r|jl|clj)$/i;

export function isTest(path: string): boolean {
  return /(?:^|\/)(?:tests?|__tests__|spec|testdata|fixtures|benches|mocks|__mocks__)\/|[._-](?:tests?|specs?|testing)\.\w+$|(?:^|\/)(?:(?:test|mock)_[^/]*|tests?|testing|conftest)\.\w+$/.test(
    path,
  );
}

/** The JavaScript files that have a TypeScript twin, beside them or across a folder such as `dist`, second formats, and a bundler's chunks. */
export function compiledAmong(paths: string[]): Set<string> {
  const stem = (path: string): string =>
    path.replace(/(?<=^|\/)(?:(?:src|dist|build|out|lib|esm?|cjs)\/)+|\.\w+$/g, "");
  const scripts = paths.filter((path) => /\.[cm]?js$/.test(path));
  const sources = new Set(scripts.length > 0 ? paths.filter((path) => /\.[cm]?tsx?$/.test(path)).map(stem) : []);
  const all = new Set(scripts);
  const isSecondFormat = (path: string): boolean => /\.[cm]js$/.test(path) && all.has(`${path.slice(0, -3)}js`);
  return new Set(
    scripts.filter((path) => sources.has(stem(path)) || isSecondFormat(path) || /\bchunk-[A-Z0-9]{8}\./.test(path)),
  );
}
