import { constants, existsSync } from "node:fs";
import { type FileHandle, mkdir, open, readlink } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { BelayError, errorCode } from "../../base/system/index.ts";

// Pi's file tools run outside the sandbox, on a real path that the guard has judged. A command that runs beside them
// could swap a part of that path for a link. These functions touch the judged file or nothing.

const { O_RDONLY, O_WRONLY, O_CREAT, O_TRUNC, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;

export function openPinned(path: string): Promise<FileHandle> {
  return inFolder(path, (entry) => open(entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
}

export async function readPinned(path: string): Promise<Buffer> {
  await using file = await openPinned(path);
  return await file.readFile();
}

export async function writePinned(path: string, content: string): Promise<void> {
  await using file = await inFolder(path, (entry) =>
    open(entry, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK),
  );
  await file.writeFile(content);
}

export async function mkdirPinned(path: string): Promise<void> {
  if (existsSync(path)) return;
  await mkdirPinned(dirname(path));
  await inFolder(path, mkdir).catch((error) => {
    if (errorCode(error) !== "EEXIST") throw error;
  });
}

/** Opens the folder that holds `path`, makes sure that it is that folder, and names the entry through the handle. */
async function inFolder<T>(path: string, use: (entry: string) => Promise<T>): Promise<T> {
  await using folder: FileHandle = await open(dirname(path), O_RDONLY | O_DIRECTORY);
  const handle = `/proc/self/fd/${folder.fd}`;
  if ((await readlink(handle)) !== dirname(path))
    throw new BelayError(`${path} was moved after it was judged.`, "Try again.");
  return await use(`${handle}/${basename(path)}`).catch((error: Error) => {
    error.message = error.message.replace(handle, () => dirname(path));
    throw error;
  });
}
