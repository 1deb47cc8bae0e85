import type { ComponentChildren, VNode } from "preact";
import { listOf } from "../../../base/text/index.ts";
import type { Night, NightCard } from "../../../flows/viewer/index.ts";
import { Cite, Command, money, Notice, Pill, Prose, toneOf } from "./bits.tsx";
import { standingOf } from "./summary.tsx";

const TRANSITIONS = {
  "failing-to-passing": "Failed on the base, and pass on the work",
  "passed-all-along": "Passed all along, so they do not show that the task is done",
  "still-failing": "Failed on the base, and still fail",
  "passing-to-failing": "Passed on the base, and now fail",
};

export function Fact({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </>
  );
}

/** All that is known of a card. `children` show its work. */
export function CardPanel(props: { night: Night; card: NightCard; children: ComponentChildren }): VNode {
  const { night, card, children } = props;
  return (
    <section class="panel card" id={`card-${card.id}`} aria-label={`Card ${card.id}`}>
      <header>
        <h2>
          <span class="id">{card.id}</span> {card.title} <Pill word={standingOf(card)} />
        </h2>
        <div class="commands">
          {card.commands.map((text) => (
            <Command key={text} text={text} />
          ))}
        </div>
      </header>
      <div class="account">
        {card.reasons.length > 0 && <Notice tone={toneOf(card.verdict)} text={card.reasons.join("\n")} />}
        <dl class="list">
          <Incidents night={night} card={card} />
          <Record card={card} />
        </dl>
      </div>
      <div class="work">{children}</div>
    </section>
  );
}

function Incidents({ night, card }: { night: Night; card: NightCard }): VNode {
  const { id, claim, denials, replacements, refusedRoles, kept, said } = card;
  const conflicts = night.conflicts.filter((each) => each.card === id || (each.with === id && !each.isTarget));
  return (
    <>
      {claim && (
        <Fact label="Now">
          <Pill word={claim.liveness} /> {claim.doing && <code>{claim.doing}</code>}
        </Fact>
      )}
      {said && (
        <Fact label="It said">
          <q title="The worker's own words, which count for nothing">{said}</q>
        </Fact>
      )}
      {denials.map(({ tool, summary, reason, cite }) => (
        <Fact key={cite} label="Denied">
          <code>{summary || tool}</code> <Cite cite={cite} />
          <p class="soft">
            <Prose text={reason.replace("Belay refused this call. ", "")} />
          </p>
        </Fact>
      ))}
      {replacements.map(({ cause, remaining, cite }) => (
        <Fact key={cite} label="Replaced">
          {cause} <Cite cite={cite} />
          <p class="soft">Left to do: {remaining ? remaining.join("; ") || "nothing" : "not stated"}</p>
        </Fact>
      ))}
      {conflicts.map((each) => (
        <Fact key={each.card + each.with} label="Conflict">
          With {each.card === id ? each.with : each.card} in {listOf(each.files, 20) || "its folders"}
        </Fact>
      ))}
      {refusedRoles.length > 0 && <Fact label="Refused">Roles outside the cast: {refusedRoles.join(", ")}</Fact>}
      {kept && (
        <Fact label="Kept">
          <code>{kept.folder}</code> holds {listOf(kept.holds)}
        </Fact>
      )}
    </>
  );
}

function Record({ card }: { card: NightCard }): VNode {
  const { checks, branch, commit, accepted, sessions, receiptCite, attempt } = card;
  const tests = Object.entries(checks?.evidence === "named-tests" ? checks.tests : {}).filter(([, count]) => count > 0);
  return (
    <>
      {checks && (
        <Fact label="Checks">
          {TRANSITIONS[checks.transition]}
          <span class="soft">: {tests.map(([word, count]) => `${count} ${word}`).join(", ") || "by exit code"}</span>
        </Fact>
      )}
      {card.after.length > 0 && <Fact label="After">{card.after.join(", ")}</Fact>}
      {attempt && (
        <Fact label="Worker">
          Role {card.role}, {money(card.costUsd)}, in{" "}
          {sessions.map((stream) => (
            <Cite key={stream} cite={stream} />
          ))}
        </Fact>
      )}
      {commit && (
        <Fact label="Branch">
          {branch ? <code>{branch}</code> : "Deleted"} <span class="cite">{commit.slice(0, 10)}</span>
        </Fact>
      )}
      {accepted && (
        <Fact label="Merged">
          Into <code>{accepted.target}</code> <span class="cite">{accepted.merged.slice(0, 10)}</span>
        </Fact>
      )}
      {receiptCite ? (
        <Fact label="Receipt">
          {card.verdict === "unproven" ? "Does not count:" : "Signed, and borne out by the ledger:"}{" "}
          <Cite cite={receiptCite}>{attempt}</Cite>
        </Fact>
      ) : (
        <Fact label="Record">
          <Cite cite={card.cite} />
        </Fact>
      )}
    </>
  );
}
