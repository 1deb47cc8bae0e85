import type { Effect } from "../../base/effects/index.ts";
import { personsSettings, type Setting } from "../../base/git/index.ts";
import type { Places } from "../../base/places/index.ts";
import { isSecretVariable } from "../../base/secrets/index.ts";
import {
  BelayError,
  type Command,
  type Outcome,
  personsEnvironment,
  type Run,
  run,
  setAsideFolder,
} from "../../base/system/index.ts";
import { listOf } from "../../base/text/index.ts";
import { type Access, planAccess } from "./access.ts";
import { Enclosure, type EnclosureOptions } from "./enclosure.ts";
import { ignoreEverywhere } from "./home.ts";
import { type Job, LateOutput } from "./jobs.ts";
import {
  accessLacked,
  complaintsIn,
  explainRefusals,
  explainWalls,
  type Failure,
  type ProjectAccess,
  portsIn,
  servedOnHost,
} from "./obstacles.ts";
import { openingsFor } from "./openings.ts";
import { mask, maskStream, secretsAmong } from "./redaction.ts";
import { runContained } from "./sandbox.ts";

/** How much of a failed command's output is searched for the reason, from each end. */
const MAX_CLUE_LENGTH = 16_384;

export type ShellOptions = EnclosureOptions;

export interface ShellOutcome extends Outcome {
  /** What the sandbox stopped, and how the person can grant it. */
  blocked?: string;
  /** What a failed command seems to have needed of what a project can be given. */
  lacked?: ProjectAccess;
}

export function createShell(places: Places, options: ShellOptions): Shell {
  return new Shell(places, options);
}

/** Where one session's bash commands run. */
export class Shell {
  readonly #places: Places;
  readonly #options: ShellOptions;
  readonly #revealed: [string, Access][] = [];
  #opening: Promise<Enclosure> | undefined;
  #enclosure: Enclosure | undefined;
  #secrets: string[] = [];

  constructor(places: Places, options: ShellOptions) {
    this.#places = places;
    this.#options = options;
  }

  /** Does ahead what the first command would wait for. */
  async prepare(): Promise<void> {
    await (await this.#open()).connect();
  }

  /**
   * `approved` are the effects that a person allowed beyond the default policy, and the sandbox opens for those.
   * With `runsGit`, the settings that git may have to change are writable, and their changes are judged.
   * With `onlyReads`, what it prints is some file's text, and tells nothing of what it lacked.
   */
  async run(
    command: Command,
    approved: readonly Effect[],
    { runsGit = false, onlyReads = false } = {},
  ): Promise<ShellOutcome> {
    const places = this.#places;
    const enclosure = await this.#open();
    const network = await enclosure.connect();
    const access = this.#options.access?.() ?? { files: [], variables: [], ports: [] };
    await network.forward(access.ports);
    const openings = openingsFor(places, approved);
    const isOpen = (path: string): boolean =>
      access.files.includes(path) || openings.overrides.some(([each]) => each === path);
    const variables = Object.fromEntries(access.variables.map((name) => [name, personsEnvironment()[name]]));
    const late = new LateOutput();
    const clues = { start: "", end: "" };

    const withdraw = network.permit(approved.flatMap((effect) => (effect.kind === "network" ? [effect.host] : [])));
    const { result, notes } = await enclosure
      .supervise(runsGit ? "what git changes" : "nothing", late, async (mounts) => {
        const granted = enclosure.envFiles.paths().filter((path) => access.files.includes(path));
        const given = [variables, ...granted.map((path) => enclosure.envFiles.variablesOf(path))];
        const earlier = [...this.#secrets, ...enclosure.protection.secrets()].map(
          (secret) => ["SECRET", secret] as const,
        );
        this.#secrets = secretsAmong([...earlier, ...given.flatMap(Object.entries)]);
        const [stdout, stderr] = (["stdout", "stderr"] as const).map((stream) =>
          maskStream(this.#secrets, (chunk) => {
            if (clues.start.length < MAX_CLUE_LENGTH) clues.start += chunk.subarray(0, MAX_CLUE_LENGTH);
            else clues.end = (clues.end + chunk.subarray(-MAX_CLUE_LENGTH)).slice(-MAX_CLUE_LENGTH);
            command.onOutput?.(chunk, stream);
          }),
        );
        const ignoring = ignoreEverywhere(places, enclosure.envFiles.namesElsewhere());
        const overrides = [
          ...this.#revealed,
          ...mounts,
          ...enclosure.envFiles.covers(isOpen, granted),
          ...ignoring.overrides,
          ...granted.map((path) => [path, "read"] as const),
          ...openings.overrides,
        ];
        const containment = {
          places,
          network,
          overrides,
          variables: { ...variables, ...ignoring.variables },
          sockets: enclosure.sockets(),
        };
        const outcome = await runContained(
          { ...containment, scratchHome: !this.#options.attended, lasting: !openings.opensFolder },
          {
            ...command,
            onOutput: command.onOutput && ((chunk, stream) => ({ stdout, stderr })[stream]?.write(chunk)),
            onLateOutput: late.add,
          },
        );
        for (const stream of [stdout, stderr]) stream?.end();
        return outcome;
      })
      .finally(withdraw);

    const aside = setAsideFolder();
    const strays = openings.sweep(aside);
    if (strays.length > 0)
      notes.push(`Belay moved ${listOf(strays)} to ${aside}: the person had not approved of making that.`);
    const refusals = explainRefusals(network, result.exitCode !== 0);
    if (refusals) notes.push(refusals);
    const printed = [clues.start, clues.end, result.stderr.slice(-MAX_CLUE_LENGTH)].join("\n");
    // A pipe to `tail`, or a second command, hides the exit code of the one that failed.
    const text = result.exitCode !== 0 ? `${command.argv.at(-1)}\n${printed}` : onlyReads ? "" : complaintsIn(printed);
    if (!text) return { ...result, blocked: notes.join("\n") || undefined };

    const failure: Failure = {
      places,
      exitCode: result.exitCode,
      text,
      covered: new Map(
        enclosure.envFiles
          .paths()
          .flatMap((path) => (isOpen(path) ? [] : [[path, enclosure.envFiles.variablesOf(path)]])),
      ),
      withheld: secretVariables().filter((name) => !access.variables.includes(name)),
    };
    return {
      ...result,
      blocked: [...notes, ...explainWalls(failure)].join("\n") || undefined,
      lacked: accessLacked(failure),
    };
  }

  /** Runs a command that has only the files: no network, no granted secret, and nothing that outlives it. */
  async runOffline(command: Command, access: "read" | "write"): Promise<Outcome> {
    const places = this.#places;
    const enclosure = await this.#open();
    const { result, notes, isKept } = await enclosure.supervise("nothing", undefined, (mounts) => {
      const overrides = [...mounts, ...enclosure.envFiles.covers(() => false, [])];
      const readOnly = planAccess(places, overrides).flatMap(([path, planned]) =>
        access === "read" && planned === "write" ? [[path, "read"] as const] : [],
      );
      return runContained({ places, overrides: [...overrides, ...readOnly], sockets: enclosure.sockets() }, command);
    });
    if (!isKept) throw new BelayError(notes.join("\n"));
    return result;
  }

  /** Runs a file tool's write. It can make what a command can, such as a repository's config, so it is watched too. */
  async write(work: () => Promise<void>): Promise<void> {
    const { notes, isKept } = await (await this.#open()).supervise("anything", undefined, work);
    if (!isKept) throw new BelayError(notes.join("\n"));
  }

  /** The workspace's `.env` files, the secret variables that its templates name, and the host's ports that they use. */
  async offer(): Promise<ProjectAccess> {
    const { envFiles } = await (await this.#open()).refreshed();
    const files = envFiles.paths();
    const described = [...files.map((path) => envFiles.variablesOf(path)), ...envFiles.templates()];
    return {
      files,
      variables: secretVariables().filter((name) => described.some((variables) => name in variables)),
      ports: servedOnHost(described.flatMap(portsIn)),
    };
  }

  /** Masks the values that commands have been given, which they may have written anywhere. */
  mask(text: string): string {
    return mask(text, this.#secrets);
  }

  /** Lets later commands read a file that Pi made for the model, such as a command's full output. */
  reveal(path: string): void {
    this.#revealed.push([path, "read"]);
  }

  async jobs(): Promise<Job[]> {
    const jobs = (await this.#enclosure?.jobs?.list()) ?? [];
    return jobs.map((job) => ({ ...job, command: this.mask(job.command), output: this.mask(job.output) }));
  }

  async stopJobs(pids?: readonly number[]): Promise<void> {
    await this.#enclosure?.jobs?.stop(pids);
  }

  /** Git's settings, read at a time when no contained process can have had a hand in them. */
  async gitSettings(): Promise<Setting[]> {
    const enclosure = await (await this.#open()).refreshed();
    const settings = await enclosure.protection.vouch(() => personsSettings(this.#places));
    if (settings) return settings;
    throw new BelayError("Git's config changed while Belay read it.", "Stop the background jobs, and try again.");
  }

  /** Runs Belay's own git on the workspace. While contained processes live, its config could change at any moment. */
  readonly runGit: Run = (command) =>
    this.#enclosure?.isBusy
      ? runContained({ places: this.#places, variables: gitVariables(command) }, command)
      : run(command);

  async close(): Promise<void> {
    await (await this.#opening?.catch(() => undefined))?.close();
  }

  /** A failure is not remembered: the person may mend what was wrong and go on. */
  async #open(): Promise<Enclosure> {
    this.#opening ??= Enclosure.open(this.#places, this.#options).catch((error) => {
      this.#opening = undefined;
      throw error;
    });
    this.#enclosure = await this.#opening;
    return this.#enclosure;
  }
}

function secretVariables(): string[] {
  return Object.entries(personsEnvironment()).flatMap(([name, value = ""]) =>
    isSecretVariable(name, value) ? [name] : [],
  );
}

function gitVariables({ env }: Command): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => name.startsWith("GIT_CONFIG_")));
}
