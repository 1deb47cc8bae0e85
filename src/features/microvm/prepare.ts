import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Accelerator } from "../../base/ledger/index.ts";
import {
  BelayError,
  digestOf,
  explain,
  isInside,
  readText,
  realPath,
  removeTree,
  sha256,
  writeDurably,
} from "../../base/system/index.ts";
import { writeImage } from "./erofs.ts";
import { framesOf, sendFrame } from "./frames.ts";
import {
  currentGuestFile,
  digestImages,
  type Guest,
  guestFolder,
  guestSources,
  isFit,
  lastGuest,
  type Recipe,
  stampOf,
  vmFolder,
} from "./guests.ts";
import { ask, canOpenKvm, installCommand, needProgram, needSupportedHost, QEMU } from "./host.ts";
import { findKernel, initialFiles, readKernel } from "./kernel.ts";
import { type Contain, type Launch, launchQemu, type Qemu, restoreSnapshot, saveSnapshot } from "./qemu.ts";
import { takeTurn } from "./runs.ts";
import { gatherTools, TOOL_LINKS } from "./tools.ts";
import { type Folder, folderAt, walk } from "./tree.ts";

const DEFAULT_RECIPE: Recipe = { tools: [], memoryMb: 2048 };
/** /dev/kvm can open where no guest ever boots. One that does takes under a second. */
const BOOT_TIMEOUT_MS = { kvm: 10_000, tcg: 300_000 };

export interface Preparation {
  contain: Contain;
  onProgress(step: string): void;
}

/** Builds the guest and its snapshot, unless they are there already. What `wishes` leaves out stays as last time. */
export async function prepareGuest(wishes: Partial<Recipe>, how: Preparation): Promise<Guest & { cached: boolean }> {
  needSupportedHost();
  const folder = await takeTurn("prepare", () => how.onProgress("waiting for another `belay vm prepare`"));
  try {
    return await buildGuest(wishes, folder, how);
  } finally {
    await removeTree(folder);
  }
}

async function buildGuest(
  wishes: Partial<Recipe>,
  folder: string,
  how: Preparation,
): Promise<Guest & { cached: boolean }> {
  const [qemu, compiler] = [needProgram(QEMU), needProgram("cc")];
  const last = lastGuest();
  const recipe = { ...DEFAULT_RECIPE, ...last?.recipe, ...JSON.parse(JSON.stringify(wishes)) };
  const kernel = await readKernel(recipe.kernel ?? (await findKernel(join(vmFolder(), "kernel"), how.onProgress)));
  how.onProgress("finding the tools and their libraries");
  const tools = await gatherTools(recipe.tools);
  const [version = ""] = (await ask([qemu, "--version"])).split("\n");
  const digest = digestOf({
    recipe,
    version,
    parts: [kernel.image, ...kernel.modules, ...guestSources().map((path) => readFileSync(path))].map(sha256),
    // Python adds to its caches whenever it runs, and links are made anew without changing.
    tools: Array.from(walk(tools))
      .filter(([path]) => !path.includes("__pycache__"))
      .map(([path, entry]) => [
        path,
        entry.kind === "link" ? entry.target : entry.kind === "file" && [entry.size, entry.mtimeMs],
      ]),
  }).slice(0, 32);
  if (last?.digest === digest && isFit(last, qemu)) return { ...last, cached: true };

  const images = join(folder, "images");
  mkdirSync(images);
  how.onProgress("compiling the watcher");
  const init = await compileInit(compiler, folder);
  how.onProgress("writing the image of the tools");
  writeFileSync(join(images, "kernel"), kernel.image);
  writeFileSync(join(images, "initrd"), initialFiles(readFileSync(init), kernel));
  await writeImage(join(images, "tools"), tools);
  const counterKhz = Number(await ask([init]));
  const accelerator = await bootEither(recipe, how, (each) =>
    record({ guest: { accelerator: each, counterKhz, recipe }, images, folder, contain: how.contain }),
  );

  const parts = {
    digest,
    recipe,
    kernel: kernel.version,
    qemu: version,
    accelerator,
    counterKhz,
    ...describeTools(tools),
  };
  const digests = await digestImages(images);
  await replaceGuest(images, digest, last?.digest);
  const guest: Guest = { ...parts, ...digests, stamp: stampOf(parts, qemu) };
  writeDurably(currentGuestFile(), JSON.stringify(guest));
  return { ...guest, cached: false };
}

async function compileInit(compiler: string, folder: string): Promise<string> {
  const sources = guestSources().filter((path) => path.endsWith(".c"));
  await ask([compiler, "-O2", "-static", "-s", "-o", "init", ...sources], folder).catch((error) => {
    throw new BelayError(explain(error), `Install a compiler and a static C library with \`${installCommand("cc")}\`.`);
  });
  return join(folder, "init");
}

/** Boots with KVM if that works here, which is found out once, and otherwise under emulation. */
async function bootEither(
  { accelerator: wanted }: Recipe,
  { onProgress }: Preparation,
  boot: (accelerator: Accelerator) => Promise<void>,
): Promise<Accelerator> {
  let failure: string | undefined;
  if (wanted === "kvm" || (!wanted && likelyAccelerator() === "kvm")) {
    onProgress("booting with KVM");
    try {
      if (!canOpenKvm()) throw new BelayError("/dev/kvm is missing, or you are not in its group.");
      await boot("kvm");
      rmSync(kvmFailureFile(), { force: true });
      return "kvm";
    } catch (error) {
      if (wanted) throw new BelayError(explain(error), "Pass `--accelerator tcg` to emulate the processor.");
      failure = explain(error);
    }
  }
  onProgress("booting under software emulation");
  await boot("tcg");
  // Only now is it known that KVM was to blame, and not the kernel or the sandbox.
  if (failure) writeDurably(kvmFailureFile(), failure);
  return "tcg";
}

const kvmFailureFile = (): string => join(vmFolder(), "kvm-failed");

/** What the next guest will be tried with. */
export function likelyAccelerator(): Accelerator {
  return canOpenKvm() && readText(kvmFailureFile()) === undefined ? "kvm" : "tcg";
}

/** Boots, takes the snapshot, and sees that a guest from it answers: a host may manage the first and not the last. */
async function record(launch: Omit<Launch, "start">): Promise<void> {
  mkdirSync(vmFolder(), { recursive: true, mode: 0o700 });
  rmSync(join(launch.images, "memory"), { force: true });
  await withQemu({ ...launch, start: "record" }, async (qemu, hear) => {
    await hear("r", "boot");
    await saveSnapshot(qemu);
    await qemu.ended;
  });
  await withQemu({ ...launch, start: "restore" }, async (qemu, hear) => {
    await restoreSnapshot(qemu);
    sendFrame(qemu.channel, "L", ["/nothing"]);
    await hear("z", "wake from its snapshot");
  });
}

async function withQemu(
  launch: Launch,
  use: (qemu: Qemu, hear: (type: string, step: string) => Promise<void>) => Promise<void>,
): Promise<void> {
  const qemu = launchQemu(launch);
  try {
    await use(qemu, async (type, step) => {
      const timeout = sleep(BOOT_TIMEOUT_MS[launch.guest.accelerator], undefined, { ref: false });
      const first = await Promise.race([framesOf(qemu.channel).next(), timeout]).catch(() => ({ value: undefined }));
      if (first?.value?.type !== type)
        throw new BelayError(`The guest did not ${step}: ${first ? await qemu.ended : "it took too long"}`);
    });
  } finally {
    await qemu.kill();
  }
}

/** The guest before this one stays, because a job may still be running from it. */
async function replaceGuest(images: string, digest: string, previous: string | undefined): Promise<void> {
  const guests = dirname(guestFolder(digest));
  mkdirSync(guests, { recursive: true });
  for (const other of readdirSync(guests)) {
    if (other === digest || other !== previous) await removeTree(guestFolder(other));
  }
  renameSync(images, guestFolder(digest));
}

function describeTools(tools: Folder): Pick<Guest, "toolRoots" | "programs"> {
  const rootsIn = (folder: Folder, path: string): string[] =>
    [...folder.children].flatMap(([name, entry]) => {
      const inner = `${path}/${name}`;
      if (entry.kind !== "folder" || /^\/(usr|etc|bin|lib\w*|belay)$/.test(inner)) return [inner];
      const isShared = inner === "/tmp" || isInside(realPath(homedir()), inner);
      const isInstallation = !isShared && (entry.children.has("bin") || entry.children.has("lib"));
      const hasFiles = !isShared && [...entry.children.values()].some(({ kind }) => kind === "file");
      return isInstallation || hasFiles ? [inner] : rootsIn(entry, inner);
    });
  return { toolRoots: rootsIn(tools, ""), programs: [...folderAt(tools, TOOL_LINKS).children.keys()] };
}
