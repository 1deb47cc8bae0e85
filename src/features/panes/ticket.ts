import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import * as v from "valibot";
import { withoutRepository } from "../../base/git/index.ts";
import { BelayError, belayCommand, personsEnvironment, until } from "../../base/system/index.ts";
import { privateFile } from "./files.ts";
import type { Multiplexer, Pane, Place } from "./multiplexer.ts";

const LIFE_MS = 60_000;
/** These describe a terminal, so the new pane keeps its own. */
const OF_THE_PANE = /^(TMUX|TMUX_PANE|HERDR_.*|TERM|TERM_PROGRAM.*|COLUMNS|LINES)$/;

const schema = v.strictObject({ cwd: v.string(), args: v.array(v.string()), env: v.record(v.string(), v.string()) });

/** A guarded Pi to start in a new pane. */
export interface Launch {
  /** A plain name. */
  name: string;
  place: Place;
  cwd: string;
  /** Added to this process's own. */
  env: Record<string, string>;
  /** Pi's arguments, apart from those that load Belay. */
  args: string[];
}

/**
 * A pane gets its server's environment, which may lack the provider's key. Ours goes in a ticket, a private file that
 * is read once, because anyone can read a command line. It is gone afterwards, whatever happens.
 */
export async function launchPi(multiplexer: Multiplexer, launch: Launch, onPane: (pane: Pane) => void): Promise<void> {
  const { name, place, cwd, args, env } = launch;
  const file = privateFile("json");
  const ours = Object.entries(withoutRepository(personsEnvironment())).filter(([key]) => !OF_THE_PANE.test(key));
  const ticket = { cwd, args, env: { ...Object.fromEntries(ours), ...env, PWD: cwd } };
  writeFileSync(file, JSON.stringify(ticket), { mode: 0o600 });
  try {
    await multiplexer.open(name, place, belayCommand("panes", "enter", file), onPane);
    if (!(await until(() => !existsSync(file), LIFE_MS))) throw new BelayError("Belay did not start in the pane.");
  } finally {
    rmSync(file, { force: true });
  }
}

/** Makes this process what the ticket says, and gives Pi's arguments. */
export function spendTicket(file: string): string[] {
  const { cwd, args, env } = v.parse(schema, JSON.parse(readFileSync(file, "utf8")));
  rmSync(file);
  for (const name of Object.keys(process.env)) if (!OF_THE_PANE.test(name)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  return args;
}
