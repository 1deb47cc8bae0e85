// A scripted model behind an OpenAI-compatible server on loopback. The tests, the benchmarks and the demo all use it.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";

export interface Reply {
  text?: string;
  calls?: { name: string; input: unknown }[];
  /** The provider fails with this status. */
  status?: number;
  message?: string;
  headers?: Record<string, string>;
  /** The provider never answers. */
  hang?: boolean;
}

interface Message {
  role: string;
  content?: string | { text?: string }[];
}

interface Request {
  messages: Message[];
}

export type Step = Reply | ((request: Request) => Reply | Promise<Reply>);

export interface Model {
  /** Replies still to give. When none is left, the model says "Done." */
  script: Step[];
  requests: Request[];
  /** The text of each message with this role in the latest request. */
  seen(role: string): string[];
  /** Makes this the default model of the Pi that uses `agentFolder`. */
  install(agentFolder: string): void;
  close(): void;
}

export const say = (text: string): Reply => ({ text });
export const call = (name: string, input: unknown): Reply => ({ calls: [{ name, input }] });
export const bash = (command: string): Reply => call("bash", { command });
export const write = (path: string, content: string): Reply => call("write", { path, content });

const MAX_REPLIES = 200;

/** A script for workers that run at once. Each gets the replies under the first of the keys that its task holds. */
export function byTask(replies: Record<string, Step[]>): Step[] {
  const left = Object.entries(replies).map(([key, steps]) => ({ key, steps: [...steps] }));
  return Array(MAX_REPLIES).fill((request: Request) => {
    const task = JSON.stringify(request.messages.find(({ role }) => role === "user"));
    return replyTo(request, left.find(({ key }) => task.includes(key))?.steps.shift());
  });
}

function replyTo(request: Request, step: Step = say("Done.")): Reply | Promise<Reply> {
  return typeof step === "function" ? step(request) : step;
}

/** Each reply costs this many US dollars. */
const REPLY_COST = 0.01;

export async function startModel(script: Step[] = []): Promise<Model> {
  const model: Model = {
    script: [...script],
    requests: [],
    seen: (role) => (model.requests.at(-1)?.messages ?? []).filter((message) => message.role === role).map(textOf),
    install: (agentFolder) => install(agentFolder, (server.address() as AddressInfo).port),
    close: () => server.close().closeAllConnections(),
  };
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as Request;
    model.requests.push(body);
    respond(response, await replyTo(body, model.script.shift()), model.requests.length);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return model;
}

function textOf({ content }: Message): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
}

function respond(response: ServerResponse, reply: Reply, number: number): void {
  if (reply.hang) return;
  if (reply.status) {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify({ error: { message: reply.message } }));
    return;
  }
  const calls = reply.calls?.map(({ name, input }, index) => ({
    index,
    id: `call_${number}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", content: reply.text, tool_calls: calls } }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: calls ? "tool_calls" : "stop" }],
      usage: { prompt_tokens: 1000, completion_tokens: 0, total_tokens: 1000 },
    },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
}

function install(agentFolder: string, port: number): void {
  const cost = { input: REPLY_COST * 1000, output: 0, cacheRead: 0, cacheWrite: 0 };
  const scripted = {
    baseUrl: `http://127.0.0.1:${port}/v1`,
    api: "openai-completions",
    apiKey: "scripted",
    models: [
      { id: "model", cost },
      { id: "thinker", cost, reasoning: true },
    ],
  };
  const settings = { defaultProvider: "scripted", defaultModel: "model", retry: { baseDelayMs: 10 } };
  mkdirSync(agentFolder, { recursive: true });
  writeFileSync(join(agentFolder, "models.json"), JSON.stringify({ providers: { scripted } }));
  writeFileSync(join(agentFolder, "settings.json"), JSON.stringify(settings));
}
