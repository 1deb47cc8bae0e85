import { createPrivateKey, createPublicKey, generateKeyPairSync, sign, verify } from "node:crypto";
import { existsSync, linkSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BelayError, canonicalJson, errorCode, sha256, writeDurably } from "../system/index.ts";

/** What a signature is for. It is part of the signed bytes, so one kind of statement cannot pass for another. */
type Purpose = "seal" | "anchor" | "receipt" | "export" | "purge" | "envelope" | "heartbeat" | "result";

export interface HostKey {
  /** The raw Ed25519 public key, in base64url. */
  publicKey: string;
  sign(purpose: Purpose, value: unknown): string;
  verify(purpose: Purpose, value: unknown, signature: unknown): boolean;
}

export function hostKeyFile(folder: string): string {
  return join(folder, "host.key");
}

export function anchorFile(folder: string): string {
  return join(folder, "anchor.json");
}

/** This host's signing key, made on first use. */
export function loadHostKey(folder: string): HostKey {
  const file = hostKeyFile(folder);
  // Once something has been signed, a new key would only make all of that look forged.
  const hasSigned = existsSync(anchorFile(folder));
  if (!hasSigned && !existsSync(file)) createKey(file);
  const privateKey = readKey(file);
  return {
    publicKey: String(createPublicKey(privateKey).export({ format: "jwk" }).x),
    sign: (purpose, value) => sign(null, signedBytes(purpose, value), privateKey).toString("base64url"),
    verify: (purpose, value, signature) =>
      verify(null, signedBytes(purpose, value), privateKey, Buffer.from(String(signature), "base64url")),
  };
}

/** Checks a signature by any host's public key. */
export function isSignedBy(publicKey: string, purpose: Purpose, value: unknown, signature: string): boolean {
  const key = { key: { kty: "OKP", crv: "Ed25519", x: publicKey }, format: "jwk" } as const;
  const bytes = Buffer.from(signature, "base64url");
  // Decoding ignores the last character's spare bits, so several texts would pass for one signature.
  return bytes.toString("base64url") === signature && verify(null, signedBytes(purpose, value), key, bytes);
}

/** A short name for the host that has this key. */
export function hostName(publicKey: string): string {
  return sha256(publicKey).slice(0, 20);
}

function signedBytes(purpose: Purpose, value: unknown): Buffer {
  return Buffer.from(`belay ${purpose}\n${canonicalJson(value)}`);
}

function createKey(file: string): void {
  try {
    writeDurably(file, generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }), linkSync);
  } catch (error) {
    // Another process made the key first, and that one counts.
    if (errorCode(error) !== "EEXIST") throw error;
  }
}

function readKey(file: string): ReturnType<typeof createPrivateKey> {
  try {
    return createPrivateKey(readFileSync(file));
  } catch {
    throw new BelayError(
      `The signing key ${file} cannot be read.`,
      "Restore it, or move its folder away to start afresh.",
    );
  }
}
