import { randomBytes } from "node:crypto";
import { type Event, type Ledger, seal } from "../ledger/index.ts";
import { digestOf } from "../system/index.ts";

const STREAM = "grants";

/** A person's standing yes to one effect on one target, in one project. */
export type Grant = Event<"grant.added">["payload"] & { time: number };

/** The grants in force. They are read from the ledger each time, so that revoking one reaches running sessions. */
export function listGrants(ledger: Ledger): Grant[] {
  const revoked = new Set(ledger.read(STREAM, "grant.revoked").map((event) => event.payload.id));
  return ledger
    .read(STREAM, "grant.added")
    .filter((event) => !revoked.has(event.payload.id))
    .map(({ payload, time }) => ({ ...payload, time }));
}

export function isGranted(ledger: Ledger, project: string, key: string): boolean {
  const digest = digestOf([project, key]);
  return listGrants(ledger).some((grant) => grant.key === digest);
}

export function addGrant(
  ledger: Ledger,
  project: string,
  effect: { key: string; rule: string; reason: string },
): string {
  const id = randomBytes(4).toString("hex");
  const key = digestOf([project, effect.key]);
  ledger.append(STREAM, "grant.added", { id, key, project, rule: effect.rule, description: effect.reason });
  seal(ledger, STREAM);
  return id;
}

export function revokeGrant(ledger: Ledger, id: string): void {
  ledger.append(STREAM, "grant.revoked", { id });
  seal(ledger, STREAM);
}
