// The code review against ESLint with sonarjs and against jscpd, and the prose review against Vale, as whole commands.
// Needs `npm ci --prefix bench`, and `vale` on PATH for the last row.
import { appendFileSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { findProgram, pathFolders } from "../src/base/system/index.ts";
import { createMachine, writeFiles } from "../test/support/machine.ts";
import { race, showRatio } from "./measure.ts";
import { PI_PACKAGES, writePiSources } from "./sources.ts";

const machine = createMachine();
const peer = (name) => join(import.meta.dirname, "node_modules/.bin", name);

/** A command that must have printed what shows that it did its work. */
const expecting = (start, proof) => async () => {
  const { stdout, stderr } = await start();
  if (!proof.test(stdout))
    throw new Error(`A contender did not do its work:\n${stdout.slice(-500)}${stderr.slice(-500)}`);
};

try {
  const lines = writePiSources(machine.project);
  const resolved = (name) => JSON.stringify(import.meta.resolve(name));
  writeFiles(machine.home, {
    "eslint.config.mjs": `import sonarjs from ${resolved("eslint-plugin-sonarjs")};
      import parser from ${resolved("@typescript-eslint/parser")};
      export default [{ ...sonarjs.configs.recommended, files: ["**/*.ts"], languageOptions: { parser } }];`,
    ".vale.ini": "StylesPath = styles\n[*.md]\nBasedOnStyles = Bench\n",
    "styles/Bench/Length.yml":
      "extends: occurrence\nmessage: Too long\nlevel: warning\nscope: sentence\nmax: 25\ntoken: \\b(\\w+)\\b\n",
  });
  machine.commit({});
  const warm = expecting(() => machine.belay(["review", "code"]), /\[clone\]/);
  const cold = () => {
    rmSync(join(machine.state, "inventories"), { recursive: true, force: true });
    return warm();
  };
  const eslint = expecting(
    () => machine.run(peer("eslint"), ["--config", "../eslint.config.mjs", "."]),
    /cognitive-complexity/,
  );
  const jscpd = expecting(() => machine.run(peer("jscpd"), ["."]), /clones/i);
  const first = await race({ cold, eslint }, { rounds: 1, warmUp: 0 });
  showRatio(`cold code review, ${lines} lines, against ESLint`, first.cold, first.eslint, 0.25);
  const again = await race({ warm, jscpd }, { rounds: 7, warmUp: 1 });
  showRatio("warm code review, against jscpd", again.warm, again.jscpd, 0.5);
  const edited = () => {
    appendFileSync(join(machine.project, "pi-tui/src/fuzzy.ts"), "edited();\n");
    return warm();
  };
  const after = await race({ edited, jscpd }, { rounds: 5, warmUp: 1 });
  showRatio("code review after one edit, against jscpd", after.edited, after.jscpd);

  cpSync(join(PI_PACKAGES, "pi-coding-agent/docs"), join(machine.home, "docs"), { recursive: true });
  const inHome = { cwd: machine.home };
  const prose = expecting(() => machine.belay(["review", "prose", "--mode", "ste", "docs"], inHome), /long-sentence/);
  const vale = expecting(() => machine.run("vale", ["docs"], inHome), /Too long/);
  if (findProgram("vale", pathFolders())) {
    const times = await race({ prose, vale }, { rounds: 3, warmUp: 1 });
    showRatio("prose review of Pi's docs, all rules, against Vale", times.prose, times.vale, 1);
  } else console.log("prose review: skipped, as vale is not on PATH");
} finally {
  machine.remove();
}
