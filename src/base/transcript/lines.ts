import { closeSync, openSync, readSync } from "node:fs";

const LINE_FEED = 10;
const FIRST_READ_BYTES = 4096;
const MAX_READ_BYTES = 1 << 20;

interface Line {
  /** Without the line feed. Empty for a line of over `maxBytes`. */
  bytes: Buffer;
  /** The byte offset after the line. */
  end: number;
  /** False for a last line with no line feed, which may still be being written. */
  ended: boolean;
}

/** A file's lines from a byte offset on. Reads start small, so that taking one line costs little. */
export function* fileLines(file: string, start = 0, maxBytes = Infinity): Generator<Line> {
  const descriptor = openSync(file, "r");
  try {
    let pending: Buffer[] = [];
    let [offset, lineStart] = [start, start];
    const joined = (end: number): Buffer =>
      end - lineStart > maxBytes
        ? Buffer.alloc(0)
        : pending.length === 1
          ? (pending[0] as Buffer)
          : Buffer.concat(pending);
    for (let size = FIRST_READ_BYTES; ; size = Math.min(size * 4, MAX_READ_BYTES)) {
      const buffer = Buffer.allocUnsafe(size);
      const chunk = buffer.subarray(0, readSync(descriptor, buffer, 0, size, offset));
      if (chunk.length === 0) break;
      let from = 0;
      for (let cut = chunk.indexOf(LINE_FEED); cut !== -1; cut = chunk.indexOf(LINE_FEED, from)) {
        pending.push(chunk.subarray(from, cut));
        from = cut + 1;
        yield { bytes: joined(offset + cut), end: offset + from, ended: true };
        [pending, lineStart] = [[], offset + from];
      }
      if (from < chunk.length && offset - lineStart <= maxBytes) pending.push(chunk.subarray(from));
      offset += chunk.length;
    }
    if (pending.length) yield { bytes: joined(offset), end: offset, ended: false };
  } finally {
    closeSync(descriptor);
  }
}
