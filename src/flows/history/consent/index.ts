import { type Person, requestApproval } from "../../../base/approval/index.ts";
import { BelayError } from "../../../base/system/index.ts";
import type { Session } from "../../call/index.ts";

/** Among the session's grants, it says that the person has let the model look into other projects. */
const WIDENED = "history: all projects";

/** Throws unless the person lets the model read the sessions of other projects. One yes serves every tool. */
export async function openOtherProjects(session: Session, person: Person | undefined): Promise<void> {
  const { config, grants, ledger, stream } = session;
  if (config.history.scope === "all" || grants.has(WIDENED)) return;
  const question = {
    title: "Belay: let the model search your other projects' sessions?",
    details: ["It holds for this session. What is found goes to the model's provider, with known secrets masked."],
  };
  const { outcome } = await requestApproval(ledger, stream, person, { question, subject: WIDENED });
  if (outcome !== "approved") {
    const cause = outcome === "declined" ? "the person said no" : "nobody is here to approve it";
    throw new BelayError(`Other projects stay closed: ${cause}.`, "Keep to this project's sessions.");
  }
  grants.add(WIDENED);
}
