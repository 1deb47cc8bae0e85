import { type Output, unknownOutput, words } from "../text.ts";
import { agents } from "./agents.ts";
import { archives } from "./archives.ts";
import { cloud } from "./cloud.ts";
import type { Command } from "./command.ts";
import { containers } from "./containers.ts";
import { databases } from "./databases.ts";
import { files } from "./files.ts";
import { find } from "./find.ts";
import { forges } from "./forges.ts";
import { git } from "./git.ts";
import { interpreters } from "./interpreters.ts";
import { launchers } from "./launchers.ts";
import { machine } from "./machine.ts";
import { network } from "./network.ts";
import type { Syntax } from "./options.ts";
import { packages } from "./packages.ts";
import { printers } from "./printers.ts";
import { readers } from "./readers.ts";
import { runners } from "./runners.ts";
import { secrets } from "./secrets.ts";
import { type Family, fits, type Program, type Use } from "./table.ts";
import { terminals } from "./terminals.ts";

export { Command, type Context, type Launch } from "./command.ts";
export { Options } from "./options.ts";
export { followOwnScript } from "./own-scripts.ts";

export const FAMILIES: Family[] = [
  readers,
  printers,
  files,
  archives,
  find,
  launchers,
  terminals,
  runners,
  interpreters,
  git,
  forges,
  network,
  packages,
  secrets,
  databases,
  containers,
  cloud,
  machine,
  agents,
];

const PROGRAMS = new Map<string, Program>();
const USES = new Map<string, Use[]>();
for (const { programs = [], uses = [] } of FAMILIES) {
  for (const program of programs) for (const name of words(program.names)) PROGRAMS.set(name, program);
  for (const use of uses) for (const name of words(use.names)) USES.set(name, [...(USES.get(name) ?? []), use]);
}

const VERSIONED = /^(python|pip|pypy|ruby|perl|mkfs)(?:[\d.]+|\.\w+)$/;

export interface Knowledge {
  name: string;
  isKnown: boolean;
  syntax: Syntax | undefined;
  follow(command: Command): Output;
}

/** What the tables know of a program. `python3.12`, `mkfs.ext4` and `prisma@6` are known by their stems. */
export function programNamed(name: string): Knowledge {
  const stem = PROGRAMS.has(name) ? name : (name.match(VERSIONED)?.[1] ?? name.replace(/(?<=.)@.*/, ""));
  const program = PROGRAMS.get(stem);
  const uses = USES.get(stem);
  return {
    name,
    isKnown: program !== undefined || uses !== undefined,
    syntax: program,
    follow(command) {
      const use = uses?.find((candidate) => fits(candidate, command));
      if (use && use.is !== "harmless") command.act(use.is);
      if (program) return program.does(command) ?? unknownOutput;
      command.opaque();
      return unknownOutput;
    },
  };
}
