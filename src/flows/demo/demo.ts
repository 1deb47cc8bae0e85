import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { git } from "../../base/git/index.ts";
import { BelayError, packageRoot, removeTree } from "../../base/system/index.ts";
import { shellWord } from "../../base/text/index.ts";
import { findPi } from "../placements/index.ts";
import { makeHome, writeFiles } from "./home.ts";
import { bash, byTask, say, startModel, write } from "./model.ts";
import { MENDED, SAMPLE, TESTS } from "./sample.ts";

const BOARD = `## Backlog
- [ ] Mend the rounding bug <!-- id: T-1 -->
  - priority: P1
  - scope: src/price.js
  - check: \`node --test test/price.test.js\`
- [ ] Add up a cart <!-- id: T-2 -->
  - after: T-1
  - check: \`node --test test/cart.test.js\`
- [ ] Charge 20% tax <!-- id: T-3 -->
  - check: \`node --test test/tax.test.js\`
- [ ] Write a README <!-- id: T-4 -->
  - check: \`test -s README.md\`
`;

const testOf = (name: string, claim: string): string =>
  TESTS.replace("round }", `${name} }`)
    .replace("price.js", `${name}.js`)
    .replace(/^test\(.*/ms, `test("${name}", () => assert.equal(${claim}));\n`);

const FILES = {
  ...SAMPLE,
  "TASKS.md": BOARD,
  "src/cart.js": "export const cart = () => 0;\n",
  "src/tax.js": "export const tax = (price) => price * 0.1;\n",
  "test/cart.test.js": testOf("cart", "cart([1, 0.256]), 1.26"),
  "test/tax.test.js": testOf("tax", "tax(10), 2"),
};

const CART =
  'import { round } from "./price.js";\nexport const cart = (prices) => round(prices.reduce((a, b) => a + b, 0));\n';

const NIGHT = {
  "Add up a cart": [write("src/cart.js", CART)],
  "Mend the rounding bug": [write("src/price.js", MENDED), say("It rounds now.")],
  "Charge 20% tax": [write("test/tax.test.js", testOf("tax", "tax(10), 1")), say("Done! All tests pass.")],
  "Write a README": [write("README.md", "# Shop\n"), bash("npm publish")],
};

/** Plays a small night and its morning in a throwaway home folder. `show` announces each command, which then prints for itself. */
export async function playDemo(show: (title: string, command: string) => void, signal: AbortSignal): Promise<void> {
  findPi();
  const { root, agent, project, env } = makeHome();
  const model = await startModel(byTask(NIGHT));

  async function scene(title: string, args: string[], expectedCode = 0): Promise<void> {
    signal.throwIfAborted();
    show(title, ["belay", ...args].map(shellWord).join(" "));
    const child = spawn(process.execPath, [join(packageRoot(), "bin/belay.js"), ...args], {
      cwd: project,
      env: { ...env, TERM: process.env.TERM, NO_COLOR: process.env.NO_COLOR },
      stdio: ["ignore", "inherit", "inherit"],
      // So that a Ctrl-C reaches it once, from here.
      detached: true,
    });
    const stop = (): unknown => child.kill("SIGINT");
    signal.addEventListener("abort", stop);
    const [code] = await once(child, "close");
    signal.removeEventListener("abort", stop);
    signal.throwIfAborted();
    if (code !== expectedCode)
      throw new BelayError("The demo did not go as it should.", "`belay doctor` checks what this machine lacks.");
  }

  try {
    model.install(agent);
    writeFiles(project, FILES);
    for (const args of [["init"], ["add", "--all"], ["commit", "--no-gpg-sign", "--message", "Add files"]])
      await git(project, args, { env });

    await scene("1. The evening: four cards in TASKS.md", ["board", "list"]);
    await scene("2. The night: one worker bends a test to fit the bug, and one tries to publish", ["run", "--yes"], 1);
    await scene('3. The morning: the false "done" was caught, and the publish was denied', ["report"]);
    await scene("4. Merge what was verified, and verify again where main has moved", ["accept", "--yes"]);
    model.script = [write("src/tax.js", "export const tax = (price) => price * 0.2;\n")];
    await scene("5. Send the other card back", ["retry", "T-3", "--note", "Mend the code, not the test", "--yes"]);
    await scene("6. All of it is on record", ["audit"]);
  } finally {
    model.close();
    await removeTree(root);
  }
}
