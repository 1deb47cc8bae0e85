import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { attemptStream, journeyStream } from "../../base/envelope/index.ts";
import { type Citation, type Event, hostName, type Ledger } from "../../base/ledger/index.ts";
import type { Receipt } from "../../base/receipt/index.ts";
import { BelayError, readText } from "../../base/system/index.ts";
import { fits } from "../../features/fleet/index.ts";
import { exportFresh } from "../../features/history/index.ts";
import type { Attempt } from "../attempt/index.ts";
import { readAttempt } from "../journey/index.ts";
import type { Result } from "./messages.ts";

/** What a worker sends back of an attempt that has its receipt. */
export async function resultOf(ledger: Ledger, done: Attempt, envelope: string): Promise<Result> {
  const { attempt, journey } = done;
  const steps = ledger.read(journeyStream(journey), "step.started");
  const step = steps.findLast(({ payload }) => payload.attempt === attempt) as Event<"step.started">;
  const { sessions, denials, replacements } = readAttempt(ledger, journey, step);
  const receipt: Receipt = JSON.parse(readText(done.receipt) ?? "");
  const fromHere = <T extends { cite: Citation }>(each: T): T => ({
    ...each,
    cite: { ...each.cite, stream: `@${hostName(receipt.publicKey)}/${each.cite.stream}` },
  });
  const bases = ledger.read(attemptStream(attempt), "base.reused").map(({ payload }) => payload.stream);
  const bytes = new PassThrough();
  const streams = [attemptStream(attempt), ...sessions, ...bases];
  const [evidence] = await Promise.all([buffer(bytes), exportFresh(ledger, streams, bytes)]);
  const result = {
    ...{ envelope, receipt, denials: denials.map(fromHere), replacements: replacements.map(fromHere) },
    evidence: evidence.toString("base64"),
  };
  const sendable = [result, { ...result, evidence: null }].find(fits);
  if (sendable) return sendable;
  // Temporal would fail the activity, and another worker would be paid to meet the same end.
  throw new BelayError("The receipt is larger than the 2 MB that Temporal carries.");
}
