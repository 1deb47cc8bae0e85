import { expect, test } from "vitest";
import { useProject } from "../../support/attempts.ts";
import { usePi, writeFiles } from "../../support/index.ts";

test("a project with only roles asks for /trust, until the person has decided either way", async () => {
  const project = await useProject([], { ".pi/agents/tidier.md": "---\ndescription: Tidies up\n---\nTidy.\n" });
  async function noticesAtStart() {
    const pi = usePi(project);
    await pi.prompt("Go");
    return pi.records.filter(({ method }) => method === "notify").map(({ message }) => message);
  }
  expect(await noticesAtStart()).toEqual([expect.stringMatching(/\.pi\/agents are not loaded.*\/trust/)]);
  for (const decision of [true, false]) {
    writeFiles(project.agent, { "trust.json": { [project.project]: decision } });
    expect(await noticesAtStart()).toEqual([]);
  }
});
