import * as v from "valibot";
import { Ledger } from "../../base/ledger/index.ts";
import { BelayError, explain, stateFolder } from "../../base/system/index.ts";
import * as viewer from "../../flows/viewer/index.ts";

const text = v.optional(v.string());
const required = v.optional(v.string(), "");
const whole = v.optional(v.pipe(v.string(), v.regex(/^\d{1,9}$/), v.transform(Number)), "0");
const flag = v.pipe(
  v.optional(v.string(), ""),
  v.transform((given: string) => given !== ""),
);

const querySchema = v.object({
  ...{ name: text, command: text, message: text, role: text, tool: text, since: text, session: text, at: text },
  ...{ id: required, attempt: required, cite: required, text: required, kinds: required },
  ...{ from: whole, file: whole, page: whole, all: flag, trouble: flag, whole: flag },
});

type Query = v.InferOutput<typeof querySchema>;

/** All that the app can ask, by name. */
function questionsAbout(ledger: Ledger, root: string) {
  const auditor = new viewer.Auditor(ledger);
  const open = new viewer.Trajectories(ledger);
  const filter = ({ kinds, trouble }: Query) => ({ kinds: kinds.split(","), onlyTrouble: trouble });
  const project = ({ all }: Query): string | undefined => (all ? undefined : root);
  return {
    project: () => ({ root }),
    evidence: () => auditor.check(),
    morning: async ({ name }: Query) => {
      const journeys = viewer.journeysOf(ledger, root);
      return { journeys, night: journeys.length > 0 ? await viewer.nightOf(ledger, root, name) : null };
    },
    work: ({ attempt }: Query) => viewer.workOf(ledger, root, attempt),
    patch: ({ attempt, file }: Query) => viewer.patchOf(ledger, root, attempt, file),
    board: () => viewer.boardOf(ledger, root),
    sessions: (query: Query) => viewer.listSessions(project(query), query.from),
    session: ({ id }: Query) => viewer.aboutSession(ledger, id),
    steps: async (query: Query) => viewer.stepsOf(ledger, await open.of(query.id), filter(query), query.from),
    outline: async (query: Query) => viewer.outlineOf(await open.of(query.id), filter(query), query.at),
    chat: async ({ id, from }: Query) => viewer.chatOf(ledger, await open.of(id), from),
    detail: ({ cite, whole }: Query) => viewer.detailOf(ledger, open, cite, whole),
    links: ({ cite, page }: Query) => viewer.linksOf(cite, page + 1),
    request: ({ cite }: Query) => viewer.requestOf(ledger, cite),
    search: (query: Query) => {
      const { text, role, tool, since, session, from: offset } = query;
      return viewer.findText(project(query), { text, role, tool, since, session, offset });
    },
    cards: ({ text }: Query) => viewer.findCards(root, text),
    guard: ({ command, message }: Query) => viewer.judge(root, command, message),
  };
}

type Questions = ReturnType<typeof questionsAbout>;

export type Answers = { [Name in keyof Questions]: Awaited<ReturnType<Questions[Name]>> };

export interface Reply {
  status: number;
  body: string;
}

export type Answerer = (name: string, query: Record<string, string>) => Promise<Reply>;

/** It never throws: an error is a reply too. */
export function createAnswerer(root: string): Answerer {
  const ledger = new Ledger(stateFolder(), { readOnly: true });
  const questions = new Map(Object.entries(questionsAbout(ledger, root)));
  const reply = (status: number, value: unknown): Reply => ({ status, body: viewer.shownJson(ledger, value) });
  return async (name, given) => {
    const question = questions.get(name);
    const query = v.safeParse(querySchema, given);
    if (!question) return reply(404, { error: "There is no such page." });
    if (!query.success) return reply(400, { error: "A number in this address is not valid." });
    try {
      return reply(200, await question(query.output));
    } catch (error) {
      return reply(error instanceof BelayError ? 422 : 500, { error: explain(error) });
    }
  };
}
