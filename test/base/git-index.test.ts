import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatIndex, parseIndex, plainBlob, readIndex } from "../../src/base/git-index/index.ts";
import { useMachine } from "../support/index.ts";

function useRepository(hash = "sha1") {
  const machine = useMachine();
  machine.git("init", "--quiet", `--object-format=${hash}`);
  const git = (args, input) => execFileSync("git", args, { cwd: machine.project, env: machine.env, input });
  const file = join(machine.project, ".git/index");
  return { ...machine, raw: git, file, bytes: () => readFileSync(file) };
}

const name = fc.array(fc.constantFrom("a", "ab", "é c", "\n", "TREE", "x".repeat(1400)), {
  minLength: 1,
  maxLength: 4,
});
const entry = fc.record({
  path: name.map((parts) => `${parts.join("/")}.f`),
  mode: fc.constantFrom("100644", "100755", "120000", "160000"),
  stage: fc.constantFrom(0, 0, 0, 1, 3),
  digit: fc.constantFrom(..."123abc"),
});

test.each([
  ["sha1", 40],
  ["sha256", 64],
])("an index of %s is read as git reads it, and written so that git does", async (hash, length) => {
  const { raw, file, bytes } = useRepository(hash);
  const list = () => raw(["ls-files", "--stage", "-z"]).toString("latin1");
  await fc.assert(
    fc.property(fc.array(entry, { minLength: 1, maxLength: 12 }), fc.constantFrom("2", "4"), (entries, version) => {
      raw(["read-tree", "--empty"]);
      const lines = entries.map(
        ({ path, mode, stage, digit }) => `${mode} ${digit.repeat(length)} ${stage}\t${path}\0`,
      );
      raw(["update-index", "--index-version", version, "-z", "--index-info"], lines.join(""));
      const listed = list();
      const rows = [...listed.matchAll(/(\d+) (\w+) (\d)\t([^\0]+)\0/g)];
      const expected = [...Map.groupBy(rows, (row) => row[4])].map(([path, [[, mode, id, stage], other]]) => [
        path,
        mode.startsWith("100") && stage === "0" && !other ? id : undefined,
      ]);
      const index = parseIndex(bytes());
      expect([...index].map(([path, sides]) => [path, plainBlob(sides)])).toEqual(expected);
      writeFileSync(file, formatIndex(index));
      expect(list()).toBe(listed);
    }),
    { numRuns: fc.readConfigureGlobal().numRuns / 5 },
  );
});

test("the cached tree is given only while it is true, and a split index is not whole", () => {
  const { commit, git, bytes } = useRepository();
  commit({ "a/b": "b", c: "c" });
  expect(readIndex(bytes())).toMatchObject({ tree: git("rev-parse", "HEAD^{tree}"), isWhole: true });
  git("rm", "--quiet", "c");
  expect(readIndex(bytes()).tree).toBeUndefined();
  git("update-index", "--split-index");
  expect(parseIndex(bytes())).toBeUndefined();
});

test.each(["2", "4"])("a damaged index of version %s is refused, or read without an error", async (version) => {
  const { commit, git, bytes } = useRepository();
  commit({ "a/b": "b", "a/c": "c", d: "d" });
  git("update-index", "--index-version", version);
  const sound = bytes();
  const damage = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.oneof(fc.constantFrom(0, 128, 255), fc.nat(255))));
  await fc.assert(
    fc.property(damage, fc.oneof(fc.constant(sound.length), fc.nat(sound.length)), (changes, length) => {
      const copy = Buffer.from(sound);
      for (const [at, byte] of changes) copy[at] = byte;
      const entries = [...(readIndex(copy.subarray(0, length))?.entries.values() ?? [])];
      expect(entries.length).toBeLessThanOrEqual(3);
      for (const sides of entries) expect(plainBlob(sides) ?? "0".repeat(40)).toMatch(/^[\da-f]{40}$/);
    }),
    { numRuns: fc.readConfigureGlobal().numRuns * 10 },
  );
});
