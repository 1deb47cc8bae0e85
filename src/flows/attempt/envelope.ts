import { branchOf } from "../../base/branches/index.ts";
import type { Envelope, Grantable } from "../../base/ledger/index.ts";
import type { Conductor, Order } from "./order.ts";
import type { Workbench } from "./workbench.ts";

/** The role of a card that names none: Pi as it is, with no role's file. */
export const PLAIN_ROLE = "default";

export function roleFile(role: string): string | undefined {
  return role === PLAIN_ROLE ? undefined : role;
}

export function hostsOf({ policy, card }: Order): string[] {
  return [...policy.hosts, ...keysOf(card.grants, "host")];
}

/** What the envelopes of all an attempt's workers say. */
export type SharedEnvelope = Omit<Envelope, "worker" | "board" | "isReplacement">;

export function envelopeFor(order: Order, bench: Workbench, { attendant }: Conductor): SharedEnvelope {
  const { journey, card, repository, policy, constraints } = order;
  const { setup, checks, scope } = card.plan;
  return {
    journey,
    attempt: bench.id,
    card: card.id,
    cardDigest: card.digest,
    repository: repository.root,
    base: repository.head,
    branch: branchOf(card.id),
    setup,
    checks,
    scope,
    stop: card.stop,
    role: card.role,
    cast: policy.cast.map(({ role }) => role),
    limits: policy.limits,
    expires: policy.expires,
    places: bench.placesAt("worker"),
    variables: bench.variablesAt("worker"),
    constraints,
    grants: keysOf(card.grants, "effect"),
    hosts: hostsOf(order),
    profile: policy.profile,
    rules: order.rules,
    attended: attendant !== undefined,
    uncontained: !bench.placement.contained,
    vm: bench.placement.vm,
  };
}

function keysOf(grants: Grantable[], kind: Grantable["kind"]): string[] {
  return grants.filter((grant) => grant.kind === kind).map(({ key }) => key);
}
