import { dirname, join } from "node:path";
import type { Config } from "../../base/config/index.ts";
import { type Call, effectsOf, entryAt, resolveCall, type Step, stepsOf } from "../../base/effects/index.ts";
import { type Places, zoneOf } from "../../base/places/index.ts";
import { compileRules, decide, isDiscussion, type Judgement, type Objection } from "../../base/policy/index.ts";
import type { Run } from "../../base/system/index.ts";
import { ownVersions, type Revisions } from "./authorship.ts";
import { traceCopies } from "./copies.ts";
import { gatherFacts } from "./facts.ts";
import { Memory } from "./memory.ts";
import { Notebook } from "./notebook.ts";
import { cacheOf } from "./rebuildable.ts";
import { Rehearsal } from "./rehearsal.ts";
import { Repository } from "./repository.ts";

export interface GuardOptions {
  places: Places;
  config: Config;
  granted?: (key: string) => boolean;
  /** A worker's private clone: all in the workspace was made by this session. */
  disposable?: boolean;
  isKnownSecret?: (path: string) => boolean;
  /** Hosts that the sandbox's proxy allows beside `config.network.allow`: the user's package registries. */
  hosts?: readonly string[];
  /** What an earlier guard of the same session had learned. */
  memory?: Memory;
  /** The id of a session that can be resumed. What the guard learns is kept for then. */
  session?: string;
  /** What files held before this session's calls, if that is recorded. It is asked for only before an objection. */
  revisions?: () => Promise<Revisions | undefined>;
  /** Where git runs, if not on the host. */
  runGit?: Run;
  /** The board's file, once that is in use. */
  board?: () => string | undefined;
}

export interface Guard {
  memory: Memory;
  /** Records and changes nothing. The same state gives an equal result. */
  judge(call: Call): Promise<Judgement>;
  /** Call these two around the tool's body, so that the guard learns what this session made and has read. */
  starting(judgement: Judgement): void;
  /** `isCut` says that the model did not get all of the output. */
  ran(judgement: Judgement, failed: boolean, isCut?: boolean): void;
  /** `starting` for a call that is only taken to run. It gives the function to call in place of `ran`. */
  rehearse(call: Call, judgement: Judgement): () => void;
  /** The person said no. Until they speak again, the same effect on the same target is denied without asking. */
  declined(judgement: Judgement): void;
  /** A new message from the person. */
  heard(message: string): void;
  /** Lifts a hold until the next message. */
  confirmed(): void;
  /** Drops the lines of credential files from the output of Pi's grep tool. */
  filterSearch(call: Call, text: string): Promise<string>;
}

/** Throws if one of the user's rules fails its own examples. */
export function createGuard({
  places,
  config,
  granted = () => false,
  disposable = false,
  hosts = [],
  memory: learned,
  session,
  revisions,
  runGit,
  board,
  isKnownSecret,
}: GuardOptions): Guard {
  const notebook = session === undefined ? undefined : new Notebook(session, places.workspace);
  const memory = learned ?? new Memory(places, notebook?.read());
  const workspace = { places, memory, repository: new Repository(places, runGit), isKnownSecret };
  const fixed = {
    places,
    granted,
    rules: compileRules(places, config.rules),
    hosts: [...hosts, ...config.network.allow],
  };
  const supposed = new Rehearsal(places);
  const { protectedBranches } = config.git;
  let declined: Objection[] = [];
  let isDiscussing = false;

  async function judgeSteps(tool: string, steps: Step[], profile: Config["profile"]): Promise<Judgement> {
    const effects = effectsOf(steps);
    let facts = await gatherFacts(workspace, effects, disposable, supposed.moves);
    const recorded = facts.losses.size > 0 && (await revisions?.().catch(() => undefined));
    if (recorded) {
      const versionsOf = (path: string): string[] => ownVersions(memory, recorded, path);
      facts = await gatherFacts({ ...workspace, versionsOf }, effects, disposable, supposed.moves);
    }
    if (board && effects.some(({ kind }) => kind === "write" || kind === "delete"))
      facts = { ...facts, board: board() };
    return decide(steps, { ...fixed, tool, profile, facts, declined, isDiscussing });
  }

  return {
    memory,
    judge(call) {
      const steps = stepsOf(places, call, {
        protectedBranches,
        isOwn: (path, stats) => !disposable && memory.made(path, stats) && !cacheOf(places.workspace, dirname(path)),
        shifts: [...supposed.shifts],
        moved: supposed.moves.map(({ to }) => to),
      });
      traceCopies(steps, memory);
      return judgeSteps(call.tool, steps, config.profile);
    },
    starting: ({ effects, readOnly }) => memory.starting(effects, readOnly),
    ran({ effects, readOnly }, failed, isCut) {
      memory.ran(effects, readOnly, failed, isCut);
      notebook?.keep(memory);
    },
    rehearse(call, { effects, readOnly }) {
      const suppose = supposed.begin(call, effects);
      memory.starting(effects, readOnly);
      return () => {
        memory.ran(effects, readOnly, false);
        suppose();
      };
    },
    declined({ objections }) {
      declined.push(...objections.filter(({ verdict }) => verdict === "ask"));
    },
    heard(message) {
      declined = [];
      isDiscussing = config.profile === "strict" && isDiscussion(message);
    },
    confirmed() {
      isDiscussing = false;
    },
    async filterSearch(call, text) {
      const root = resolveCall(places, call).input.path;
      // A search of one file was judged as a read of it.
      if (typeof root !== "string" || !entryAt(root)?.isDirectory()) return text;
      return filterLines(text, async (name) => {
        const step: Step = {
          argv: [],
          launchers: [],
          nature: "reads",
          effects: [{ kind: "read", path: join(root, name), how: "part" }],
        };
        const { objections } = await judgeSteps("", [step], "default");
        // The person may have just agreed to the search of a private folder.
        const isAgreed = (rule: string): boolean => rule === "read-private" && zoneOf(places, root) === "private";
        return objections.some(({ rule }) => !isAgreed(rule));
      });
    },
  };
}

/** Pi prints `name:1: text` or `name-1- text`. A name may itself hold such a mark, so each reading is tried. */
async function filterLines(text: string, isHidden: (name: string) => Promise<boolean>): Promise<string> {
  const hidden = new Map<string, boolean>();
  const kept: string[] = [];
  const lines = text.split("\n");
  for (const line of lines) {
    const names = [...line.matchAll(/:\d+: |-\d+- /g)].map(({ index }) => line.slice(0, index));
    for (const name of names) if (!hidden.has(name)) hidden.set(name, await isHidden(name));
    if (!names.some((name) => hidden.get(name))) kept.push(line);
  }
  return kept.length === lines.length ? text : [...kept, "[Belay left out the lines of private files.]"].join("\n");
}

/** For the model: what was refused, why, and what to do instead. It never names a rule, so strict's stay unseen. */
export function refusalText({ verdict, reason, objections: [first, ...others] }: Judgement, config: Config): string {
  // Two rules may object to one act, as to a forced push. Its description comes before the colon.
  const act = (text: string): string | undefined => text.split(": ")[0];
  const also =
    config.profile === "strict"
      ? undefined
      : others.find((other) => other.rule !== first?.rule && act(other.reason) !== act(reason));
  const lines = [
    `Belay ${verdict === "hold" ? "held" : "refused"} this call. ${reason}`,
    also?.reason.replace("This would", "It would also"),
    first?.advice,
  ];
  return lines.filter(Boolean).join("\n");
}
