import { type Step, stepsOf } from "../../base/effects/index.ts";
import { WITHOUT_HUSKY } from "../../base/git/index.ts";
import { type Command, explain } from "../../base/system/index.ts";
import { offerAccess } from "./access.ts";
import type { Permit } from "./call.ts";
import { runOutside } from "./outing.ts";
import type { Session } from "./session.ts";

export interface Ending {
  exitCode: number;
  /** Belay's own words about it, for the model and the person. They may wait for a dialog. */
  note(): Promise<string | undefined>;
}

/** Runs a bash call in the way that its permit says: as an errand, outside, or contained. */
export async function runBash(session: Session, permit: Permit, asked: Command): Promise<Ending> {
  const command: Command = { ...asked, env: { ...asked.env, ...session.envelope?.variables } };
  const { call, approved, errand, outside } = permit;
  if (outside) return { exitCode: await runOutside(session, outside, command), note: async () => undefined };
  if (errand) {
    // To the model, an errand ends as its command would have: with its output and an exit code.
    const failure = await errand
      .run((text) => command.onOutput?.(Buffer.from(text), "stdout"), command.signal)
      .then(() => undefined, explain);
    return { exitCode: failure ? 1 : 0, note: async () => failure };
  }
  const steps = permit.steps ?? stepsOf(session.places, call);
  const onlyReads = steps.every(({ nature }) => nature === "reads");
  const runsGit = steps.some(({ argv: [program], nature }) => program === "git" && nature !== "reads");
  // Where git runs, this would skip its hooks.
  if (steps.some(isInstall) && !runsGit) Object.assign(command.env, WITHOUT_HUSKY);
  const { exitCode, blocked, lacked } = await (await session.shell()).run(command, approved, { runsGit, onlyReads });
  return {
    exitCode,
    async note() {
      const offer = lacked && (await offerAccess(session, session.person(), lacked));
      return [blocked, offer].filter(Boolean).join("\n") || undefined;
    },
  };
}

function isInstall({ argv: [program = "", verb = "install"] }: Step): boolean {
  return ["npm", "pnpm", "yarn", "bun"].includes(program) && ["install", "i", "ci", "add"].includes(verb);
}
