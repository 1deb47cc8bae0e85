import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";

export const text = (description?: string): object => ({ type: "string", description });
export const texts = (description?: string): object => ({ type: "array", items: text(), description });
export const oneOf = (...values: string[]): object => ({ type: "string", enum: values });
export const integer = (minimum: number, maximum?: number): object => ({ type: "integer", minimum, maximum });

/** An object that has no other properties. */
export function object(properties: object, ...required: string[]): object {
  return { type: "object", properties, required, additionalProperties: false };
}

type Reply = string | { text: string; isError: boolean };

/** Registers a tool whose result is plain text. Pi checks the input against its parameters. */
export function registerTextTool<Input>(
  pi: ExtensionAPI,
  tool: Omit<ToolDefinition<object>, "label" | "execute">,
  run: (input: Input, ctx: ExtensionContext, signal: AbortSignal | undefined) => Promise<Reply>,
): void {
  pi.registerTool<object>({
    ...tool,
    label: tool.name,
    async execute(_id, input, signal, _onUpdate, ctx) {
      const reply = await run(input as Input, ctx, signal);
      const { text, ...rest } = typeof reply === "string" ? { text: reply } : reply;
      return { content: [{ type: "text", text }], details: undefined, ...rest };
    },
  });
}

/** Completes a command's first word. A list that still offers a finished word would take the Enter. */
export function completing(words: readonly string[]): (typed: string) => { value: string; label: string }[] {
  return (typed) =>
    words.filter((word) => word.startsWith(typed) && word !== typed).map((word) => ({ value: word, label: word }));
}
