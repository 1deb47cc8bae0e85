import { join } from "node:path";
import { createTwoFilesPatch } from "diff";
import { addGrant, quoted, requestApproval } from "../../base/approval/index.ts";
import { personsSettings } from "../../base/git/index.ts";
import type { Ledger } from "../../base/ledger/index.ts";
import { matchesHost, type Places } from "../../base/places/index.ts";
import { isInside, sha256 } from "../../base/system/index.ts";
import { countOf, oneLine } from "../../base/text/index.ts";
import { BOARD_FILE, boardInUse } from "../../features/board/use/index.ts";
import {
  type AddedRemotes,
  configuredRegistries,
  createShell,
  type KnownSecrets,
  personsRemotes,
  remoteHosts,
  type SettingChange,
  type Shell,
  type ShellOptions,
} from "../../features/sandbox/index.ts";
import { accessOf } from "./access.ts";
import { CHOICES, lastingChoices } from "./question.ts";
import type { Session } from "./session.ts";

export { gitLoginMask } from "../../features/sandbox/index.ts";

const REMOTES = "remotes";
const ENV_FILES = "env-files";

/** The sandbox of one session, joined to its person, its grants and its record. */
export function openShell(session: Session, own: Pick<ShellOptions, "isOwn" | "onBoardExposed">): Shell {
  const { config, envelope, ledger } = session;
  return createShell(session.places, {
    hosts: [...config.network.allow, ...(envelope?.hosts ?? [])],
    attended: !envelope,
    ...own,
    access: envelope ? undefined : () => accessOf(session),
    addedRemotes: addedRemotes(ledger),
    knownSecrets: knownSecrets(ledger),
    board: () => boardOf(session),
    askHost: hostAsker(session),
    review: (changes) => reviewSettings(session, changes),
    notify: session.notify,
  });
}

/** In a worker, its clone's copy of the board. */
export function boardOf({ ledger, workspace, envelope }: Session): string | undefined {
  return boardInUse(ledger, envelope?.repository ?? workspace) && join(workspace, BOARD_FILE);
}

/** The hosts that the person's own settings name: their registries, and the workspace's remotes. */
export async function usualHosts(places: Places, ledger: Ledger | undefined): Promise<string[]> {
  const settings = places.gitFolders.length > 0 ? await personsSettings(places).catch(() => []) : [];
  return [
    ...configuredRegistries(),
    ...remoteHosts(personsRemotes(settings, ledger ? addedRemotes(ledger) : new Set())),
  ];
}

function addedRemotes(ledger: Ledger): AddedRemotes {
  const has = (url: string): boolean =>
    ledger.read(REMOTES, "remote.added").some(({ payload }) => payload.digest === sha256(url));
  return { has, add: (url) => void (has(url) || ledger.append(REMOTES, "remote.added", { digest: sha256(url) })) };
}

export function knownSecrets(ledger: Ledger): KnownSecrets {
  const has = (path: string): boolean => {
    const digest = sha256(path);
    const last = ledger.read(ENV_FILES, "env-file.seen").findLast(({ payload }) => payload.digest === digest);
    return last?.payload.isSecret ?? false;
  };
  const setTo =
    (isSecret: boolean) =>
    (path: string): void => {
      if (has(path) !== isSecret) ledger.append(ENV_FILES, "env-file.seen", { digest: sha256(path), isSecret });
    };
  return { has, add: setTo(true), delete: setTo(false) };
}

/** A command has reached for a host that its text did not name. The answer holds for the session, a no included. */
function hostAsker(session: Session): (host: string) => Promise<boolean> {
  const refused = new Set<string>();
  return async (host) => {
    // The guard's key for a host that a command names without a port.
    const name = host.replace(/:(80|443)$/, "");
    const key = `new-host:${name}`;
    if (session.isGranted(key) || session.isGranted(`new-host:${host}`)) return true;
    const rules = session.config.rules.filter((rule) =>
      [rule.host ?? []].flat().some((entry) => matchesHost(entry, host)),
    );
    if (rules.some(({ verdict }) => verdict === "deny") || refused.has(key)) return false;
    if (rules.length > 0 && rules.every(({ verdict, command, matches }) => verdict === "allow" && !command && !matches))
      return true;
    const person = session.person();
    if (!person || session.config.profile === "strict") return false;
    const reason = `This would reach ${oneLine(name, 300)}.`;
    const { outcome, choice } = await requestApproval(session.ledger, session.stream, person, {
      question: {
        title: `Belay: let commands reach ${oneLine(name, 300)}?`,
        details: [
          host.endsWith(":22")
            ? "A command wants to fetch a repository from it, with your ssh key."
            : "A command is waiting to connect to it.",
          "Commands could then send it anything that they can read.",
        ],
        choices: lastingChoices(session),
      },
      subject: { host },
    });
    if (outcome !== "approved") refused.add(key);
    else if (choice === CHOICES.always) addGrant(session.ledger, session.workspace, { key, rule: "new-host", reason });
    else session.grants.add(key);
    return outcome === "approved";
  };
}

async function reviewSettings(session: Session, changes: readonly SettingChange[]): Promise<boolean> {
  session.record("settings.restored", { paths: changes.map(({ path }) => path) });
  const copy = changes.find((change) => change.copy);
  const kept = copy?.copy ? [`If you say no, the new content stays in ${copy.copy.slice(0, -copy.path.length)}.`] : [];
  const isBoard = changes.every(({ path }) => path === boardOf(session));
  const { outcome } = await requestApproval(session.ledger, session.stream, session.person(), {
    question: {
      title: `Belay: keep the change to ${isBoard ? "the board" : countOf(changes.length, "setting")}?`,
      details: [
        isBoard
          ? "Its cards decide what workers do. It changed while the agent ran git, so Belay put it back."
          : "These files decide what runs outside the sandbox. They changed while the agent's commands ran, so Belay put them back.",
        ...kept,
        ...changes.flatMap((change) => describeChange(session.workspace, change)),
      ],
      choices: ["Make the change"],
    },
    subject: changes.map(({ path, after }) => [path, after?.identity ?? null]),
  });
  return outcome === "approved";
}

function describeChange(workspace: string, { path, before, after }: SettingChange): string[] {
  const name = oneLine(isInside(path, workspace) ? path.slice(workspace.length + 1) : path, 4096);
  if (!after) return ["", `${name}: removed`];
  if (after.kind === "bulk")
    return ["", `${name}: too large to show or to put back. Move it back yourself if you want it.`];
  if (after.kind === "link") return ["", `${name}: a link to ${oneLine(after.bytes.toString(), 4096)}`];
  const texts = [before?.bytes.toString() ?? "", after.bytes.toString()];
  const [old = "", now = ""] = texts[0]?.includes("\r\n") ? texts.map((text) => text.replaceAll("\r\n", "\n")) : texts;
  const patch = createTwoFilesPatch("", "", old, now, "", "", { context: 2, timeout: 1000 }) ?? `@@\n${now}`;
  const traits = [
    before ? "changed" : "new",
    ...(after.mode & 0o100 ? ["executable"] : []),
    ...(after.isShared ? ["hard-linked"] : []),
  ];
  return ["", `${name}: ${traits.join(", ")}`, ...quoted(patch.match(/^@@.*/ms)?.[0].trimEnd() ?? "")];
}
