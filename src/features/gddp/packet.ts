import * as v from "valibot";
import { BelayError } from "../../base/system/index.ts";
import { oneLine } from "../../base/text/index.ts";

const MAX_BYTES = 1 << 20;
const FIX = "Send one GDDP packet, as JSON, on standard input.";

const text = v.pipe(v.string(), v.regex(/\S/, "it is empty"));
const list = <Item extends v.GenericSchema>(item: Item) => v.nullish(v.array(item), []);

const artefact = v.pipe(
  text,
  v.check((path) => !/^\/|(^|\/)\.\.(\/|$)|\0/.test(path), "it must be a path inside the repository"),
);

/** GDDP takes any JSON for a criterion. A `command` that could not be run must not pass for no command. */
const criterion = v.pipe(
  v.unknown(),
  v.check((each) => /^[^\0]*$/.test(commandOf(each) ?? "\0"), "its command must be text"),
);

const schema = v.object(
  {
    execution_attempt_id: v.pipe(text, v.maxLength(200, "it has over 200 characters")),
    expected_base_commit_sha: v.pipe(
      v.string("it must be a commit's id"),
      v.regex(/^[\da-f]{7,64}$/i, "it must be a commit's id"),
    ),
    node_id: v.nullish(v.string(), ""),
    title: v.nullish(v.string(), ""),
    goal: text,
    why: v.nullish(v.string(), ""),
    constraints: list(v.unknown()),
    acceptance_criteria: list(criterion),
    required_artifacts: list(artefact),
    previous_findings: v.nullish(v.unknown(), null),
    context_pointers: v.nullish(v.record(v.string(), v.unknown()), {}),
  },
  ({ path }) => (path ? "it is missing" : "it must be an object"),
);

export type Packet = v.InferOutput<typeof schema>;

/** A criterion's command: empty if it has none, and undefined if that is not text. */
export function commandOf(criterion: unknown): string | undefined {
  const command = Object(criterion).command ?? "";
  return typeof command === "string" ? command.trim() : undefined;
}

export async function readPacket(input: AsyncIterable<Uint8Array>): Promise<Packet> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new BelayError("The packet is over the limit of 1 MiB.", FIX);
    chunks.push(chunk);
  }
  const { output, issues } = v.safeParse(schema, parseJson(Buffer.concat(chunks)), { abortEarly: true });
  if (!issues) return output;
  const field = v.getDotPath(issues[0]);
  throw new BelayError(
    `The packet${field ? `'s ${oneLine(field)}` : ""} is wrong: ${oneLine(issues[0].message)}.`,
    FIX,
  );
}

function parseJson(bytes: Buffer): unknown {
  if (bytes.toString().trim() === "") throw new BelayError("The packet is empty.", FIX);
  try {
    const packet = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    // Parts of it are written out again for the worker, and that recurses.
    JSON.stringify(packet);
    return packet;
  } catch (error) {
    if (error instanceof RangeError) throw new BelayError("The packet is nested too deeply.", FIX);
    // The parser's words quote the packet and a position, which GDDP could take for a failed login.
    throw new BelayError(`The packet is not ${error instanceof SyntaxError ? "one JSON document" : "in UTF-8"}.`, FIX);
  }
}
