import { journeyStream } from "../../base/envelope/index.ts";
import { isSameName } from "../../base/text/index.ts";
import type { Role, ThinkingLevel } from "../../features/roles/index.ts";
import type { Session } from "../call/index.ts";

/** In a worker, a role works on the model and thinking level that the person approved for it in the journey's cast. */
export function asCast({ envelope, ledger }: Session, role: Role): Role {
  const cast = envelope && ledger.last(journeyStream(envelope.journey), "runner.started")?.payload.policy.cast;
  const { model = role.model, thinking = role.thinkingLevel } =
    cast?.find((each) => isSameName(each.role, role.name)) ?? {};
  return { ...role, model, thinkingLevel: thinking as ThinkingLevel | undefined };
}
