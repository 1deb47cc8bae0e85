import { expect, test } from "vitest";
import { FEATURES, registeredWith } from "../../../scripts/generated/registered.ts";
import { useProject } from "../../support/attempts.ts";
import { bash, write, writeFiles } from "../../support/index.ts";

const namesIn = ({ tools, commands }) => [...tools.map(({ name }) => name), ...commands.map(({ name }) => `/${name}`)];

test("a feature that is off takes away what it brings alone, and nothing else", async () => {
  const lists = FEATURES.flatMap((feature) => [[feature], FEATURES.filter((other) => other !== feature)]);
  const [all, none, ...rest] = (await registeredWith([FEATURES, [], ...lists])).map(namesIn);
  expect(none).toEqual(["/belay"]);
  for (const [index, feature] of FEATURES.entries()) {
    const [alone, without] = rest.slice(2 * index);
    const own = alone.filter((name) => !none.includes(name));
    expect(own, feature).not.toEqual([]);
    expect(without, feature).toEqual(all.filter((name) => !own.includes(name)));
  }
});

test.each([
  ["guard", "Belay refused", undefined],
  ["sandbox", "No such file", undefined],
  ["review", "made-up-key", "reviews"],
])("%s works alone, and the model hears of nothing else", async (feature, result, hint) => {
  const { belay, home, state, model, git } = await useProject([write("new.txt", ""), bash("cat ~/.ssh/id_ed25519")]);
  writeFiles(home, { ".ssh/id_ed25519": "made-up-key" });
  const features = Object.fromEntries(FEATURES.map((name) => [name, name === feature]));
  writeFiles(state, { "config.json": { features } });
  expect(await belay(["-p", "Go"])).toMatchObject({ code: 0, stderr: "" });
  expect(git("status", "--short")).toBe("?? new.txt");
  expect(model.seen("tool")[1]).toContain(result);
  const [{ messages, tools }] = model.requests;
  expect(JSON.stringify(messages).match(/has tools for: ([^.]*)/)?.[1]).toBe(hint);
  expect(tools.slice(4).map((tool) => tool.function.name)).toEqual(hint ? ["tool_search"] : []);
});
