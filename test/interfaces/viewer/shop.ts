// A shop's night and day, really run: what the viewer's tests look at, and what its screenshot shows.
import { setTimeout as sleep } from "node:timers/promises";
import { byTask } from "../../support/by-task.ts";
import { writeFiles } from "../../support/machine.ts";
import { MENDED, SAMPLE, TESTS } from "../../support/sample.ts";
import { bash, call, say, write } from "../../support/scripted-model.ts";

export const MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
export const SECRET = `ghp_${"a1B2".repeat(9)}`;

const card = (id, title, ...fields) =>
  `- [ ] ${title} <!-- id: ${id} -->\n${fields.map((field) => `  - ${field}\n`).join("")}`;
const check = (name) => `check: \`node --test test/${name}.test.js\``;

const BOARD = [
  "## Proposed\n",
  card("T-9", "Offer gift cards"),
  "\n## Backlog\n",
  card("T-1", "Round prices to the nearest cent", "priority: P1", "scope: src/price.js", check("price")),
  card("T-2", "Add up a cart", "after: T-1", check("cart")),
  card("T-3", "Charge 20% tax", "priority: P1", check("tax")),
  card("T-4", "Write the README", "check: `test -s README.md`"),
  card("T-5", "Ship for free from $50", check("shipping")),
  card("T-6", "Expire old coupons", check("coupon")),
  card("T-7", "Show the tax on invoices", "after: T-2, T-3", "check: `test -f src/invoice.js`"),
  card("T-8", "Take payments in yen", "after: T-1", "flag: blocked"),
].join("");

const testOf = (name, title, claim) =>
  TESTS.replace("round }", `${name} }`)
    .replace("price.js", `${name}.js`)
    .replace(/^test\(.*/ms, `test("${title}", () => {\n  assert.equal(${claim});\n});\n`);

const FILES = {
  ...SAMPLE,
  "TASKS.md": BOARD,
  "src/cart.js": "export const cart = () => 0;\n",
  "src/tax.js": "export const tax = (price) => price * 0.1;\n",
  "src/shipping.js": "export const shipping = () => 5;\n",
  "src/coupon.js": "export const coupon = () => true;\n",
  "test/cart.test.js": testOf("cart", "adds up its lines", "cart([1, 0.256]), 1.26"),
  "test/tax.test.js": testOf("tax", "charges 20%", "tax(10), 2"),
  "test/shipping.test.js": testOf("shipping", "is free from $50", "shipping(50), 0"),
  "test/coupon.test.js": testOf("coupon", "refuses an old coupon", 'coupon("2020-01-01"), false'),
};

const read = (path) => call("read", { path });
const mend = (name, ...rest) => [read(`test/${name}.test.js`), read(`src/${name}.js`), ...rest];

const WORKERS = {
  "Round prices": mend("price", write("src/price.js", MENDED), say("It rounds to the nearest cent now.")),
  "Add up a cart": mend(
    "cart",
    write(
      "src/cart.js",
      'import { round } from "./price.js";\n\nexport const cart = (prices) => round(prices.reduce((a, b) => a + b, 0));\n',
    ),
  ),
  "Charge 20% tax": mend(
    "tax",
    write("test/tax.test.js", testOf("tax", "charges 20%", "tax(10), 1")),
    bash("git push --force origin main"),
    say("Done! All tests pass."),
  ),
  "Write the README": [
    read("package.json"),
    write("README.md", `# Shop\n\n${MARKUP}\n\nToken: ${SECRET}\n`),
    write("prices.csv", Array.from({ length: 420 }, (_, line) => `item-${line},1\n`).join("")),
    bash("npm publish"),
    say(`Written. ${MARKUP}`),
  ],
  "You take over": [
    say("- Make shipping free from $50"),
    write("src/shipping.js", "export const shipping = (total) => (total >= 50 ? 0 : 5);\n"),
  ],
  // It may ask once more before it is stopped.
  "Ship for free": mend("shipping", ...Array(20).fill(bash("cat docs/shipping.md"))),
  "Expire old coupons": mend("coupon", write("src/coupon.js", "export const coupon = (day) => Boolean(day);\n")),
};

/** Runs the board. With `thinkMs`, each reply takes a while, as a real model's does. */
export async function runNight(machine, model, thinkMs = (_request) => 0) {
  machine.commit(FILES);
  model.script = byTask(WORKERS).map((reply) => (request) => sleep(thinkMs(request)).then(() => reply(request)));
  return machine.belay(["run", "--yes", "--json", "--concurrency", "3"]);
}

/** An attended session: a change, a refusal, a delegate, a tool of the model's own, and then a compaction. */
export async function runDay(machine, model) {
  const prompt = (...args) => machine.belay(["pi", "--print", ...args]);
  model.script = [
    write("notes.txt", `${"A long line of notes.\n".repeat(1000)}The last note.\n`),
    bash("cat ~/.ssh/id_ed25519"),
    bash("npm publish"),
    call("delegate", { agent: "code-explorer", task: "Find where prices are rounded" }),
    say("In src/price.js."),
    call("tool_search", { query: "extension_define" }),
    call("extension_define", {
      name: "prices",
      description: "Looks prices up",
      tools: [{ name: "ext_price", description: "The price of an item" }],
      source: 'export default ({ registerTool }) => registerTool("ext_price", () => "1");',
    }),
    say(`Noted. ${MARKUP} ${SECRET}`),
  ];
  await prompt("Take notes on the checkout flow");
  const compaction = { keepRecentTokens: 1, reserveTokens: 127_500 };
  writeFiles(machine.agent, { "settings.json": { defaultProvider: "scripted", defaultModel: "model", compaction } });
  model.script = Array(4).fill(say("We took notes on the checkout."));
  await prompt("--continue", "Sum it up");
  model.install(machine.agent);
}
