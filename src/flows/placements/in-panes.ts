import { styleText } from "node:util";
import { createRedactor } from "../../base/secrets/index.ts";
import { explain } from "../../base/system/index.ts";
import { clip, contentText, oneLine, printable } from "../../base/text/index.ts";
import { type Feed, MULTIPLEXERS, openFeed } from "../../features/panes/index.ts";
import { inSandbox } from "./in-sandbox.ts";
import type { Placement } from "./placement.ts";
import type { PiRecord } from "./rpc.ts";

const RESULT_LINES = 8;
const MAX_MESSAGE_LENGTH = 4000;

/** The sandbox, with a tab that shows each worker at work. No key that is pressed there reaches the worker. */
export function inPanes(kind: keyof typeof MULTIPLEXERS): Placement {
  const multiplexer = MULTIPLEXERS[kind];
  return {
    ...inSandbox,
    async open(...args) {
      await multiplexer.check();
      return inSandbox.open(...args);
    },
    watch(name, onProgress) {
      const redact = createRedactor();
      let feed: Feed | undefined;
      const warn = (error: unknown): void =>
        onProgress({ kind: "warning", message: `The work goes on, but cannot be watched. ${explain(error)}` });
      function close(): void {
        feed?.close();
        feed = undefined;
      }
      feed = openFeed(multiplexer, name);
      feed.shown.then((where) => onProgress({ kind: "note", where: "pane", message: `Watch it ${where}` }), warn);
      return {
        close,
        show(record) {
          try {
            const text = describeRecord(record, redact);
            if (text) feed?.write(`${text}\n`);
          } catch (error) {
            close();
            warn(error);
          }
        },
      };
    },
  };
}

function describeRecord(record: PiRecord, redact: (text: string) => string): string | undefined {
  const { type, message, args = {} } = record;
  const paint = (style: Parameters<typeof styleText>[0], text: string): string =>
    process.env.NO_COLOR ? text : styleText(style, text, { validateStream: false });
  const textOf = (parts: string | { text?: string }[]): string => printable(redact(contentText(parts))).trim();

  if (type === "message_end" && typeof message === "object" && ["user", "assistant"].includes(message.role)) {
    const text = clip(textOf(message.errorMessage ?? message.content), MAX_MESSAGE_LENGTH);
    return text && `\n${paint("bold", message.role === "user" ? "Belay" : "Worker")}\n${text}`;
  }
  if (type === "tool_execution_start") {
    const subject = args.command ?? args.path ?? JSON.stringify(args);
    return paint("cyan", `\n> ${oneLine(redact(`${record.toolName} ${subject}`), 500)}`);
  }
  if (type === "tool_execution_end") {
    const lines = textOf(record.result?.content ?? []).split("\n");
    const tail = lines.slice(-RESULT_LINES).map((line) => `  ${clip(line, 300)}`);
    return paint(record.isError ? "red" : "dim", [...(lines.length > RESULT_LINES ? ["  …"] : []), ...tail].join("\n"));
  }
  if (type === "agent_settled") return paint("bold", "\nThe worker has stopped. Belay decides what follows.");
  return record.notifyType && paint("yellow", textOf(String(message)));
}
