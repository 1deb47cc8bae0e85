import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Answers, type Asked, useAnswer } from "./ask.ts";
import { bound, Empty, lastPart, moment, Notice, number, Pager, Pill, Tabs, When } from "./bits.tsx";
import { href, hrefOfCite, hrefWith, type Params } from "./route.ts";
import { PROJECTS } from "./sessions.tsx";

const ROLES = { "": "Anyone", user: "User", assistant: "Model", toolResult: "Result", event: "Ledger" };
const AGES = { "": "Any time", "24h": "Last day", "7d": "Last week", "30d": "Last month" };
const MAX_CARDS_SHOWN = 10;

const options = (labels: Record<string, string>): VNode[] =>
  Object.entries(labels).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));

export function SearchPage({ params }: { params: Params }): VNode {
  const { text = "", role, tool, since, session, all, from, events } = params;
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  const query = text.trim() || role || tool ? { text, tool, since, session, all } : null;
  const keeps = { keeps: true };
  const messages = useAnswer("search", query && role !== "event" ? { ...query, role, from } : null, keeps);
  const hasEvents = !role || role === "event";
  const ledger = useAnswer("search", query && hasEvents ? { ...query, role: "event", from: events } : null, keeps);
  const cards = useAnswer("cards", query && !role && !tool && !since && !session ? { text } : null, keeps).data ?? [];
  return (
    <>
      <div class="summary">
        <h1>Search</h1>
        <Tabs name="all" value={all} labels={PROJECTS} />
      </div>
      <search class="form">
        <input ref={field} type="search" aria-label="Text" placeholder="Words to find" {...bound("text", text)} />
        <select aria-label="From" {...bound("role", role)}>
          {options(ROLES)}
        </select>
        <select aria-label="Since" {...bound("since", since)}>
          {options(AGES)}
        </select>
        <input aria-label="Tool" placeholder="Any tool" size={10} {...bound("tool", tool)} />
        {session && (
          <a class="button" href={hrefWith({ session: "" })}>
            In session {session.slice(-7)} ×
          </a>
        )}
      </search>
      {!query && (
        <Empty title="Find anything that was said or done">
          <p>Prompts, replies, calls, results, verdicts and cards. Part of a word is enough; quote a phrase.</p>
        </Empty>
      )}
      {cards.length > 0 && (
        <section aria-label="Cards">
          <h2>
            Cards <span class="faint">{cards.length}</span>
          </h2>
          <div class="panel rows">
            {cards.slice(0, MAX_CARDS_SHOWN).map(({ id, title, lane }) => (
              <a key={id} class="hit" href={href("board", { card: id })}>
                <span>
                  <span class="id">{id}</span> <Marked text={title} query={text} /> <Pill word={lane} />
                </span>
              </a>
            ))}
          </div>
        </section>
      )}
      {query && role !== "event" && <Hits title="Messages" asked={messages} params={params} name="from" />}
      {query && hasEvents && !messages.error && <Hits title="Ledger" asked={ledger} params={params} name="events" />}
    </>
  );
}

function Hits(props: { title: string; asked: Asked<Answers["search"]>; params: Params; name: string }): VNode {
  const { title, asked, params, name } = props;
  return (
    <section aria-label={title} aria-busy={asked.isStale}>
      <h2>
        {title} <span class="faint">{asked.data && number(asked.data.total)}</span>
      </h2>
      <When asked={asked} waiting="Searching. The first search in a project reads all its sessions.">
        {({ hits, total, damage, pageSize }) => (
          <>
            {damage[0] && (
              <Notice
                text={`Some lines could not be searched, as in ${lastPart(damage[0].file)}: ${damage[0].message}.`}
              />
            )}
            <div class="panel rows">
              {total === 0 && <p class="hit faint">Nothing matches.</p>}
              {hits.map(({ cite, snippet, time, role, tools, standing, project }) => (
                <a key={cite} class="hit" href={hrefOfCite(cite)}>
                  <span class="facts">
                    <b>{[ROLES[role as keyof typeof ROLES] ?? role, ...tools].join(" · ")}</b>
                    <span>{moment(time)}</span>
                    {params.all && <span>{lastPart(project)}</span>}
                    {standing === "replaced" && <span>replaced by a summary</span>}
                    <span class="cite">{cite}</span>
                  </span>
                  <span>
                    <Marked text={snippet} query={params.text ?? ""} />
                  </span>
                </a>
              ))}
            </div>
            <Pager name={name} from={Number(params[name] ?? 0)} size={pageSize} total={total} />
          </>
        )}
      </When>
    </section>
  );
}

function Marked({ text, query }: { text: string; query: string }): VNode {
  const terms = query.match(/[^\s"]+/g)?.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pieces = terms ? text.split(new RegExp(`(${terms.join("|")})`, "i")) : [text];
  return <>{pieces.map((piece, place) => (place % 2 ? <mark key={place}>{piece}</mark> : piece))}</>;
}
