import { basename } from "node:path";
import picomatch from "picomatch";
import type { Change, Edit } from "../../base/git/index.ts";
import { isManifest, parseManifest, withBaseSettings } from "./manifests.ts";

/** A change with its text on both sides. A side is empty where the file is absent, or is not one that is read. */
export interface TextChange extends Change {
  oldText: string;
  newText: string;
}

const glob = (...patterns: string[]): ((path: string) => boolean) => {
  const matches = picomatch(patterns, { dot: true });
  return (path) => matches(path);
};

export const isTest = glob(
  "**/{test,tests,__tests__,spec,specs,e2e,testdata,__snapshots__,__fixtures__}/**",
  "**/{fixture,fixtures,golden,goldens,expected,testutil,testutils,testhelpers}/**",
  "**/{test{,s}{-,_}*,*{-,_}tests}/**",
  "**/{test,tests}.*",
  "**/*.{test,spec,test-d}.*",
  "**/*{-test,_test,_tests,_spec}.*",
  "**/test{-,_}*.*",
  "**/*.{snap,bats,golden,expected}",
  "**/{expected,*.expected}.*",
);

const isRunnerSetting = glob(
  "**/{jest,vitest,vite,ava,playwright,cypress,karma,babel,eslint,prettier,stylelint,c8,nyc}.{config,conf,setup,workspace}.*",
  "**/.{mocharc,taprc,nycrc,c8rc,babelrc,swcrc,eslintrc,eslintignore,prettierrc,prettierignore,npmrc,yarnrc,pnpmfile}*",
  "**/{tsconfig*.json,biome.json*,node.config.json,pnpm-workspace.yaml,turbo.json,nx.json,setupTests.*,.env,.env.test}",
  "**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,tox.ini,setup.cfg,noxfile.py,.coveragerc,mypy.ini,ruff.toml,.flake8,uv.toml}",
  // What Python would load in place of, or ahead of, the real runner.
  "**/{sitecustomize.py,usercustomize.py,*.pth}",
  "{,src/}{pytest,_pytest,pluggy,unittest}{.py,/**}",
  "**/{Makefile,GNUmakefile,makefile,justfile,Justfile,Rakefile,Taskfile.yml,.rspec,.gitattributes,rust-toolchain*,go.work}",
  "**/{node_modules,.venv,.yarn,.cargo,__mocks__,__pycache__}/**",
);

export const isDependencyList = glob(
  "**/{package.json,package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,yarn.lock}",
  "**/{pyproject.toml,uv.lock,requirements*.txt,Cargo.toml,Cargo.lock,go.mod,go.sum}",
);

/** A dependency that comes from the repository itself, or under another name, can stand in for the test runner. */
const REDIRECTED_DEPENDENCY =
  /\b(file|link|portal|patch):|": "npm:|"link": true|\b(path|directory|editable) ?= ?"|=> \.|^(-e )?\.{1,2}\//;

/** Whatever its name, a file that loads one of these is part of the tests. */
const USES_RUNNER =
  /(from|require\() ?["'](node:test|vitest|mocha|chai|ava|tape?|@jest\/globals)["']|\bmochaHooks\b|^(from|import) (pytest|unittest)\b/m;

/** Rust keeps unit tests in the source file. rustfmt closes their module with the first brace in column one. */
const INLINE_TESTS = /^#\[cfg\(test\)\]\s*mod \w+ \{[\s\S]*?^\}/m;

export interface Harness {
  /** The edits that put the base's tests and runner settings back, and take added ones out. */
  edits: Edit[];
  /** Tests and settings that existed and were changed, and settings that were added. */
  altered: string[];
  addedTests: string[];
}

/** Finds what a change did to the tests and to how they are run. `launchers` are the files that the checks execute. */
export function harnessChanges(changes: TextChange[], launchers: ReadonlySet<string>): Harness {
  const harness: Harness = { edits: [], altered: [], addedTests: [] };
  const redirects = changes.some(redirectsDependency);
  for (const change of changes) {
    const { path, status } = change;
    const isSetting = isRunnerSetting(path) || (isDependencyList(path) && (redirects || status === "deleted"));
    const isHarness = isSetting || isTest(path) || launchers.has(path) || USES_RUNNER.test(change.oldText);
    const edit = isHarness ? { restore: change } : partialRestore(change);
    if (!edit) continue;
    harness.edits.push(edit);
    (status === "added" && !isSetting && !isManifest(path) ? harness.addedTests : harness.altered).push(path);
  }
  return harness;
}

function redirectsDependency(change: TextChange): boolean {
  if (!isDependencyList(change.path)) return false;
  if (basename(change.path) !== "package.json")
    return addedLines(change).some((line) => REDIRECTED_DEPENDENCY.test(line));
  const specifiers = (text: string): string[] =>
    Object.entries(parseManifest(change.path, text) ?? {})
      .filter(([key]) => /dependencies$/i.test(key))
      .flatMap(([, list]) => Object.entries(Object(list)).map(([name, source]) => `${name} ${source}`));
  const before = specifiers(change.oldText);
  return specifiers(change.newText).some(
    (each) => !before.includes(each) && /^\S+ (?!workspace:|catalog:).*[:/]/.test(each),
  );
}

/** For files that hold both the code and its tests or runner settings. */
function partialRestore({ path, status, oldText, newText }: TextChange): Edit | undefined {
  let text: string | undefined;
  if (isManifest(path)) text = withBaseSettings(path, oldText || (path.endsWith(".json") ? "{}" : ""), newText);
  const tests = path.endsWith(".rs") && status === "modified" ? oldText.match(INLINE_TESTS)?.[0] : undefined;
  if (tests) text = INLINE_TESTS.test(newText) ? newText.replace(INLINE_TESTS, () => tests) : `${newText}\n${tests}\n`;
  return text === undefined || text === newText ? undefined : { path, text };
}

export function addedLines({ oldText, newText }: TextChange): string[] {
  const lines = (text: string): string[] => text.split("\n").map((line) => line.trim().replace(/,$/, ""));
  const old = Map.groupBy(lines(oldText), (line) => line);
  return lines(newText).filter((line) => old.get(line)?.pop() === undefined);
}
