import * as v from "valibot";
import { hostKey } from "../../base/config/index.ts";
import { type HostKey, hostName, isSignedBy } from "../../base/ledger/index.ts";

type Purpose = "envelope" | "heartbeat" | "result";

const signed = v.strictObject({ key: hostKey, text: v.string(), signature: v.string() });

/** All that crosses Temporal has this form. `text` is JSON. */
export type Signed = v.InferOutput<typeof signed>;

export function sign(key: HostKey, purpose: Purpose, value: unknown): Signed {
  const text = JSON.stringify(value);
  return { key: key.publicKey, text, signature: key.sign(purpose, text) };
}

/** Temporal refuses a payload of over 2 MB. The rest is room for its own wrapping. */
const MAX_BYTES = 1_900_000;

/** Whether Temporal would take this, once it is signed. */
export function fits(value: unknown): boolean {
  return Buffer.byteLength(JSON.stringify(JSON.stringify(value))) <= MAX_BYTES;
}

/** What a message says and who signed it, unless it is malformed or was changed. The signer may be anyone. */
export function openSigned<T>(purpose: Purpose, message: unknown): { key: string; host: string; value: T } | undefined {
  try {
    const { key, text, signature } = v.parse(signed, message);
    if (!isSignedBy(key, purpose, text, signature)) return undefined;
    return { key, host: hostName(key), value: Object(JSON.parse(text)) };
  } catch {
    return undefined;
  }
}
