import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { BelayError, killGroup, linesOf } from "../../base/system/index.ts";

const SHUTDOWN_GRACE_MS = 3000;
const KEPT_STDERR_LENGTH = 2000;
const DIALOGS = ["select", "confirm", "input", "editor"];

/** The fields that Belay reads from Pi's RPC records. Pi's docs/json.md and docs/rpc.md describe them. */
export interface PiRecord {
  type: string;
  id?: string;
  success?: boolean;
  data?: unknown;
  error?: string;
  method?: string;
  title?: string;
  options?: string[];
  notifyType?: string;
  message?: PiMessage | string;
  toolName?: string;
  args?: Record<string, unknown>;
  toolResults?: { content?: unknown }[];
  isError?: boolean;
  result?: { content?: { text?: string }[]; usage?: PiMessage["usage"] };
  errorMessage?: string;
}

export interface PiMessage {
  role: string;
  content: string | { type: string; text?: string; name?: string; arguments?: unknown }[];
  stopReason?: string;
  errorMessage?: string;
  usage?: { cost: { total: number } };
}

/** A question that an extension in a worker has for the person. */
export interface Dialog {
  method: string;
  title: string;
  message: string;
  options: string[];
}

export interface Listener {
  onRecord(record: PiRecord): void;
  /** The chosen option, the typed text, or yes or no. Undefined cancels the dialog. */
  onDialog(dialog: Dialog): Promise<string | boolean | undefined>;
}

export interface PiProcess {
  pid: number;
  /** Whether a signal ended it. */
  wasKilled(): boolean;
  request<T>(command: { type: string; message?: string }): Promise<T>;
  /** Rejects, with what Pi last wrote to stderr, when Pi ends. */
  exit: Promise<never>;
  /** Ends Pi and all that it started. */
  stop(): Promise<void>;
}

/** Starts a Pi that speaks RPC, as a child of this process. */
export function startRpc(
  [program = "", ...args]: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  { onRecord, onDialog }: Listener,
): PiProcess {
  // In a process group of its own, the terminal's Ctrl-C reaches Belay alone, which then stops Pi in order.
  const child = spawn(program, args, { cwd, env, detached: true });
  const waiting = new Map<string | undefined, (record: PiRecord) => void>();
  const send = (record: object): void => void child.stdin.write(`${JSON.stringify(record)}\n`);
  let stderr = "";
  let requests = 0;

  async function answer({ id, method = "", title = "", message = "", options = [] }: PiRecord): Promise<void> {
    const value = await onDialog({ method, title, message: String(message), options }).catch(() => undefined);
    const reply = value === undefined ? { cancelled: true } : method === "confirm" ? { confirmed: value } : { value };
    send({ type: "extension_ui_response", id, ...reply });
  }

  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-KEPT_STDERR_LENGTH)));
  const reading = (async () => {
    for await (const line of linesOf(child.stdout)) {
      const record = parseRecord(line);
      if (record?.type === "response") waiting.get(record.id)?.(record);
      else if (record?.type === "extension_ui_request" && DIALOGS.includes(record.method ?? "")) {
        void answer(record);
      } else if (record) onRecord(record);
    }
  })();
  // Unread, Pi would stall, and nothing would hold it to its limits.
  reading.catch(() => killGroup(child));

  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    // What Pi started may hold its pipes open.
    child.on("exit", () => {
      killGroup(child);
      setTimeout(() => resolve("it exited"), SHUTDOWN_GRACE_MS).unref();
    });
    child.on("close", (code, signal) =>
      resolve(stripVTControlCharacters(stderr).trim() || `it ended with ${signal ?? `exit code ${code}`}`),
    );
  });
  const exit = ended.then((cause) => Promise.reject(new BelayError(`Pi stopped: ${cause}`)));
  exit.catch(() => {});

  return {
    pid: child.pid ?? 0,
    wasKilled: () => child.signalCode !== null,
    exit,
    async request<T>(command: object): Promise<T> {
      const id = String(++requests);
      const response = new Promise<PiRecord>((resolve) => waiting.set(id, resolve));
      send({ ...command, id });
      const { success, data, error } = await Promise.race([response, exit]).finally(() => waiting.delete(id));
      if (!success) throw new BelayError(`Pi refused: ${error}`);
      return data as T;
    },
    async stop() {
      send({ type: "abort" });
      child.stdin.end();
      await Promise.race([ended, sleep(SHUTDOWN_GRACE_MS, undefined, { ref: false })]);
      // Contained commands are in other groups, and die with Pi.
      if (child.exitCode === null && child.signalCode === null) killGroup(child);
      await ended;
    },
  };
}

/** An extension's child process can print anything on Pi's stdout. */
function parseRecord(line: string): PiRecord | undefined {
  try {
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
