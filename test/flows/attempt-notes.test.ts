import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { useProject } from "../support/attempts.ts";
import { MENDED, write } from "../support/index.ts";

test("a receipt carries the notes on its diff, and they leave the verdict alone", async () => {
  const counter = `let count = 0;\nexport function bump(a) { ${"if (a) ".repeat(8)}return ++count; }\n`;
  const project = await useProject([
    write("src/price.js", MENDED),
    write("src/count.js", counter),
    write("tool/package.json", '{ "dependencies": { "ms": "2.1.3" } }'),
  ]);
  const attempt = await project.attempt();
  expect(JSON.parse(readFileSync(attempt.receipt, "utf8")).summary).toMatchObject({
    verdict: "verified",
    review: {
      advisory: true,
      findings: [{ rule: "complexity", file: "src/count.js", line: 2 }],
      costs: { files: 2, untestedBranches: 8, mutableGlobals: [{ name: "count" }] },
    },
  });
  const { stdout } = await project.belay(["report", attempt.card]);
  expect(stdout).toMatch(
    /^Adds {6}ms 2\.1\.3.*^Tests {5}none changed, for 8 new branches.*^Advisory {2}src\/count\.js:2 bump is hard/ms,
  );
});
