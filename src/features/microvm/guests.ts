import { hash } from "node:crypto";
import { existsSync, globSync, readdirSync, readFileSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { cpus, release } from "node:os";
import { join } from "node:path";
import type { Accelerator } from "../../base/ledger/index.ts";
import { belayVersion, digestOf, packageRoot, readText, sha256, stateFolder } from "../../base/system/index.ts";
import { canOpenKvm } from "./host.ts";

/** QEMU's sandbox cannot write these. */
export const READ_ONLY_IMAGES = ["kernel", "initrd", "tools", "devices"];
const IMAGES = [...READ_ONLY_IMAGES, "memory"];

const CHUNK_BYTES = 1 << 20;
const READERS = 4;
const ZEROS = Buffer.alloc(CHUNK_BYTES);
const DIGEST_OF_ZEROS = hash("sha256", ZEROS, "buffer");

/** What a guest is made from, beside the host's own files. */
export interface Recipe {
  /** Beyond the usual ones: names on PATH, or paths. */
  tools: string[];
  /** The most that a job may use. */
  memoryMb: number;
  kernel?: string;
  /** Otherwise KVM is tried. */
  accelerator?: Accelerator;
}

export interface Guest {
  /** The digest of all that went into it. It names the guest's folder. */
  digest: string;
  recipe: Recipe;
  kernel: string;
  accelerator: Accelerator;
  qemu: string;
  counterKhz: number;
  /** The files and folders that hold its tools, outside the system's own. */
  toolRoots: string[];
  /** The names on its PATH. */
  programs: string[];
  /** Each image's digest: the SHA-256 of the SHA-256 of each of its MiB. */
  images: Record<string, string>;
  /** The MiBs of the memory's image that are not all zeros. */
  memoryInUse: number[];
  /** Changes when an image, QEMU, the processor or Belay does. */
  stamp: string;
}

export const vmFolder = (): string => join(stateFolder(), "vm");
export const guestFolder = (digest: string): string => join(vmFolder(), "guests", digest);
export const currentGuestFile = (): string => join(vmFolder(), "guest.json");

export function guestSources(): string[] {
  const folder = join(packageRoot(), "dist/guest");
  return readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));
}

/** The guest that was prepared last. It may have become unfit since. */
export function lastGuest(): Guest | undefined {
  return JSON.parse(readText(currentGuestFile()) ?? "null") ?? undefined;
}

/** The folders of the guests that no new job will start from. */
export function spareGuests(): string[] {
  const last = lastGuest();
  if (!last) return [];
  const digests = globSync("*", { cwd: join(vmFolder(), "guests") });
  return digests.filter((digest) => digest !== last.digest).map(guestFolder);
}

export function isFit(guest: Guest, qemu: string): boolean {
  if (guest.accelerator === "kvm" && !canOpenKvm()) return false;
  return existsSync(guestFolder(guest.digest)) && guest.stamp === stampOf(guest, qemu);
}

/** No program can set a change time back, so this shows a changed image without reading it. */
export function stampOf({ digest, accelerator }: Pick<Guest, "digest" | "accelerator">, qemu: string): string {
  const files = [qemu, ...IMAGES.map((name) => join(guestFolder(digest), name))];
  const times = files.map((path) => String(statSync(path, { bigint: true, throwIfNoEntry: false })?.ctimeNs));
  // A snapshot holds the processor's features and the rate of its counter. Under KVM the host's kernel decides those.
  return digestOf([
    times,
    belayVersion(),
    cpus()[0]?.model ?? "",
    accelerator === "kvm" ? release() : "",
    guestSources().map((path) => sha256(readFileSync(path))),
  ]);
}

/** Reads the images. Most of a guest's memory is zeros, and only the MiBs in `memoryInUse` are read if that is given. */
export async function digestImages(
  folder: string,
  names = IMAGES,
  memoryInUse?: number[],
): Promise<Pick<Guest, "images" | "memoryInUse">> {
  const read = (name: string): Promise<Buffer[]> =>
    digestChunks(join(folder, name), name === "memory" ? memoryInUse : undefined).catch(() => []);
  const chunks = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await read(name)] as const)));
  return {
    images: Object.fromEntries(Object.entries(chunks).map(([name, digests]) => [name, sha256(Buffer.concat(digests))])),
    memoryInUse: chunks.memory?.flatMap((digest, index) => (digest.equals(DIGEST_OF_ZEROS) ? [] : index)) ?? [],
  };
}

async function digestChunks(path: string, only: number[] | undefined): Promise<Buffer[]> {
  await using file = await open(path);
  const digests: Buffer[] = Array(Math.ceil((await file.stat()).size / CHUNK_BYTES)).fill(DIGEST_OF_ZEROS);
  const unread = only?.values() ?? digests.keys();
  async function read(): Promise<void> {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    for (const index of unread) {
      const chunk = buffer.subarray(0, (await file.read(buffer, 0, CHUNK_BYTES, index * CHUNK_BYTES)).bytesRead);
      if (!chunk.equals(ZEROS)) digests[index] = Buffer.from(await crypto.subtle.digest("SHA-256", chunk));
    }
  }
  await Promise.all(Array.from({ length: READERS }, read));
  return digests;
}
