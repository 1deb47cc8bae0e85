import { closeSync, existsSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { belayCommand } from "../../base/system/index.ts";
import { privateFile } from "./files.ts";
import type { Multiplexer } from "./multiplexer.ts";

const POLL_MS = 100;

/** Text for a person to watch in a tab. Nothing flows back. */
export interface Feed {
  /** Gives where the person finds it. */
  shown: Promise<string>;
  write(text: string): void;
  close(): void;
}

export function openFeed(multiplexer: Multiplexer, name: string): Feed {
  const file = privateFile("feed");
  const descriptor = openSync(file, "ax", 0o600);
  const label = name
    .replace(/[^\w-]+/g, "_")
    .replace(/^-/, "_")
    .slice(0, 32);
  return {
    shown: multiplexer.show(label, belayCommand("panes", "watch", file, String(process.pid))),
    write: (text) => void writeSync(descriptor, text),
    close() {
      closeSync(descriptor);
      rmSync(file, { force: true });
    },
  };
}

/** Gives all of a feed as it grows, until it is closed or its writer has died. */
export async function* followFeed(file: string, isWriterAlive: () => boolean): AsyncGenerator<Buffer> {
  if (!existsSync(file)) return;
  const descriptor = openSync(file, "r");
  for (let isOver = false; ; ) {
    const chunk = Buffer.allocUnsafe(16_384);
    const length = readSync(descriptor, chunk);
    if (length > 0) yield chunk.subarray(0, length);
    else if (isOver) break;
    else {
      await sleep(POLL_MS);
      isOver = !existsSync(file) || !isWriterAlive();
    }
  }
  closeSync(descriptor);
  if (file.endsWith(".feed")) rmSync(file, { force: true });
}
