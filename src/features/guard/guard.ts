import type { Config } from "../../base/config/index.ts";
import { type Call, type Effect, entryAt, stepsOf } from "../../base/effects/index.ts";
import { isEnvFile, type Places, zoneOf } from "../../base/places/index.ts";
import { decide, type Judgement } from "../../base/policy/index.ts";
import { Repository } from "./repository.ts";

export interface GuardOptions {
  places: Places;
  config: Config;
  granted?: (key: string) => boolean;
  /** A worker's private clone: all in the workspace was made by this session. */
  disposable?: boolean;
  /** Hosts that the sandbox's proxy allows beside `config.network.allow`: the user's package registries. */
  hosts?: readonly string[];
}

export interface Guard {
  /** Records and changes nothing. The same state gives an equal result. */
  judge(call: Call): Promise<Judgement>;
  /** Call these two around the tool's body, so that the guard learns what this session made and has read. */
  starting(call: Call, judgement: Judgement): void;
  ran(call: Call, judgement: Judgement, failed: boolean): void;
  /** The person said no. Until they speak again, the same effect on the same target is denied without asking. */
  declined(judgement: Judgement): void;
  /** A new message from the person. */
  heard(message: string): void;
  /** Lifts a hold until the next message. */
  confirmed(): void;
  /** Drops the lines of credential files from the output of Pi's grep tool. */
  filterSearch(call: Call, text: string): Promise<string>;
}

export function createGuard({ places, config, granted = () => false, disposable, hosts = [] }: GuardOptions): Guard {
  const made = new Set<string>();
  const refused = new Set<string>();
  const repository = new Repository(places);
  async function lossOf(effect: Effect): Promise<string[]> {
    if (disposable) return [];
    const path = effect.kind === "delete" || (effect.kind === "write" && effect.how === "replace") ? effect.path : "";
    if (effect.kind !== "discard" && !(path && entryAt(path) && zoneOf(places, path) === "workspace")) return [];
    if (places.gitFolders.length === 0) return path && !made.has(path) ? [path] : [];
    const changes = await repository.changes(
      places.workspace,
      effect.kind === "discard" ? effect.targets : [path],
      !!path,
    );
    return changes.map((change) => change.path).filter((changed) => !made.has(changed));
  }
  return {
    async judge(call) {
      const steps = stepsOf(places, call);
      const facts = { losses: new Map<Effect, string[]>(), secrets: new Set<string>() };
      for (const effect of steps.flatMap((step) => step.effects)) {
        const lost = await lossOf(effect);
        if (lost.length > 0) facts.losses.set(effect, lost);
        if (effect.kind === "read" && isEnvFile(effect.path)) facts.secrets.add(effect.path);
      }
      const judgement = decide(steps, { places, config, facts, granted, hosts: [...hosts, ...config.network.allow] });
      return judgement.objections.some(({ key }) => refused.has(key)) ? { ...judgement, verdict: "deny" } : judgement;
    },
    starting(_call, { effects }) {
      for (const effect of effects) if (effect.kind === "write" && !entryAt(effect.path)) made.add(effect.path);
    },
    ran() {},
    declined({ objections }) {
      for (const { key } of objections) refused.add(key);
    },
    heard: () => refused.clear(),
    confirmed() {},
    filterSearch: async (_call, text) => text.replace(/^(.*\/)?\.env[^/]*?[:-]\d+[:-] .*\n?/gm, ""),
  };
}

/** For the model: what was refused, why, and what to do instead. */
export function refusalText({ reason, objections }: Judgement, _config: Config): string {
  return `Belay refused this call. ${reason}\n${objections[0]?.advice ?? ""}`.trimEnd();
}
