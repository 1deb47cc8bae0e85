import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { userConfigFile } from "../../base/config/index.ts";
import type { Effect } from "../../base/effects/index.ts";
import { isEnvFile, type Places, zoneOf } from "../../base/places/index.ts";
import type { Command, Outcome } from "../../base/system/index.ts";
import { listOf } from "../../base/text/index.ts";
import type { Access } from "./mounts.ts";
import { type Network, openNetwork } from "./network.ts";
import { protectWorkspace } from "./protection.ts";
import { proveSandbox, runContained } from "./sandbox.ts";

const MOUNT_ERROR = /Read-only file system|EROFS|Device or resource busy/;
const READ_ONLY =
  "Belay's sandbox keeps some files read-only: all outside the workspace and /tmp, .env files, agents' settings, and git's config and hooks. If the change is needed, ask the person to make it.";

/** Where one session's bash commands run. */
export interface Shell {
  /** `approved` are the effects that a person allowed beyond the default policy. The sandbox opens for those. */
  run(command: Command, approved: readonly Effect[]): Promise<Outcome & { blocked?: string }>;
  /** Lets later commands read a file that Pi made for the model, such as a command's full output. */
  reveal(path: string): void;
  close(): Promise<void>;
}

interface ShellOptions {
  hosts: readonly string[];
  attended: boolean;
  /** Whether the agent wrote this file itself, so that it holds no secret of the person's. */
  isOwn?(path: string): boolean;
}

export function createShell(places: Places, options: ShellOptions): Shell {
  const protection = protectWorkspace(places, options);
  const revealed: [string, Access][] = [];
  let opening: Promise<Network> | undefined;

  async function open(): Promise<Network> {
    const network = await openNetwork(options.hosts);
    await proveSandbox({ places, network }).catch((error) => {
      network.close();
      throw error;
    });
    return network;
  }

  return {
    async run(command, approved) {
      // A failure is not remembered: the person may install what was missing and go on.
      opening ??= open().catch((error) => {
        opening = undefined;
        throw error;
      });
      const isOpen = (path: string): boolean =>
        options.isOwn?.(path) || approved.some((effect) => "path" in effect && effect.path === path);
      const [network, protections] = await Promise.all([opening, protection.overrides(isOpen)]);
      const overrides = [...revealed, ...protections, ...approved.flatMap((effect) => openingsFor(places, effect))];
      const withdraw = network.permit(approved.flatMap((effect) => (effect.kind === "network" ? [effect.host] : [])));
      try {
        let metMount = false;
        const onOutput: Command["onOutput"] =
          command.onOutput &&
          ((chunk, stream) => {
            metMount ||= MOUNT_ERROR.test(chunk.toString("latin1"));
            command.onOutput?.(chunk, stream);
          });
        const outcome = await runContained(
          { places, network, overrides, scratchHome: !options.attended },
          { ...command, onOutput },
        );
        return {
          ...outcome,
          blocked: explainRefusals(network) ?? (metMount && outcome.exitCode !== 0 ? READ_ONLY : undefined),
        };
      } finally {
        withdraw();
        protection.repair();
      }
    },
    reveal: (path) => void revealed.push([path, "read"]),
    async close() {
      (await opening?.catch(() => undefined))?.close();
      protection.release();
    },
  };
}

function openingsFor(places: Places, effect: Effect): [string, Access][] {
  if (effect.kind !== "read" && effect.kind !== "write" && effect.kind !== "delete") return [];
  const zone = zoneOf(places, effect.path);
  // Leave to read an .env file is not leave to change it.
  if (zone === "workspace")
    return isEnvFile(effect.path) ? [[effect.path, effect.kind === "read" ? "read" : "write"]] : [];
  if (effect.kind === "read") return [[effect.path, "read"]];
  // Making or removing an entry changes the folder that holds it.
  let path = effect.kind === "delete" ? dirname(effect.path) : effect.path;
  while (!existsSync(path)) path = dirname(path);
  // An entry with a mount of its own could not be removed.
  return [path, effect.path].map((each) => [each, "write"]);
}

/** What the proxy refused since this was last called, and how a person can allow it. */
export function explainRefusals(network: Network): string | undefined {
  const hosts = network.takeRefusals();
  if (hosts.length === 0) return undefined;
  return `Belay's sandbox refused to reach ${listOf(hosts)}. A person can allow a host under "network.allow" in ${userConfigFile()}.`;
}
