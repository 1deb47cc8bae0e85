// A night in which workers and the runner are killed at random. A test runs a short one, and bench/soak.ts a long one.
import { Ledger } from "../../src/base/ledger/index.ts";
import { listJourneys, liveClaims, readJourney } from "../../src/flows/journey/index.ts";
import { BELAY } from "./machine.ts";
import { boardOf, playWorkers, prompted } from "./night.ts";

const MAX_DELAY_MS = 1200;
/** Resident memory rises in steps as V8 sizes its heap, so a leak shows better in what survives a collection. */
const GAUGE =
  "data:text/javascript,setInterval(() => { gc(); console.error('memory', JSON.stringify(process.memoryUsage())) }, 3000).unref()";

/**
 * `kills` names the victims, "runner" or "worker", by the card whose task sets the kill off. Returns what went wrong,
 * as lines, with the last runner's memory over time.
 */
export async function soak(machine, model, { count, seed, kills }) {
  let state = seed;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const ids = Array.from({ length: count }, (_, at) => `c${at}`);
  machine.commit({ "TASKS.md": boardOf(ids.map((id, at) => ({ id, after: at % 5 === 4 && ids[at - 3] }))) });
  using ledger = new Ledger(machine.state);
  const killed = { runner: 0, worker: 0 };
  const timers = [];
  let runner = null;

  function kill(victim) {
    const workers = liveClaims(ledger, machine.project).filter(({ liveness, pid }) => pid && liveness !== "gone");
    const pid = victim === "runner" ? runner.child.pid : workers[Math.floor(random() * workers.length)]?.pid;
    try {
      if (pid && process.kill(pid, "SIGKILL")) killed[victim]++;
    } catch {
      // It has just ended by itself.
    }
  }
  const onTask = (at) => () => {
    const victim = kills(at, random);
    // Half of the kills meet a worker in the middle of its work, and the others any step around it.
    if (victim && random() < 0.5) kill(victim);
    else if (victim) timers.push(setTimeout(kill, random() * MAX_DELAY_MS, victim));
  };
  const turns = playWorkers(model, Object.fromEntries(ids.map((id, at) => [id, [onTask(at)]])));

  const journeys = () => listJourneys(ledger, machine.project).map((id) => readJourney(ledger, id));
  do {
    runner = machine.run(process.execPath, ["--expose-gc", "--import", GAUGE, BELAY, "run", "--yes"]);
  } while ((await runner).signal && journeys().at(-1).state === "interrupted");
  for (const timer of timers) clearTimeout(timer);

  const [journey, ...others] = journeys();
  const sent = Map.groupBy(prompted(turns), (card) => card);
  const faults = [
    ...(journey?.state === "finished" && others.length === 0
      ? []
      : [`no single finished journey: ${runner.output.stderr}`]),
    ...(journey?.cards ?? []).flatMap((card) => faultsOf(machine, card, sent.get(card.id)?.length ?? 0)),
    ...((await machine.belay(["audit"])).code === 0 ? [] : ["the audit fails"]),
  ];
  const verified = journey?.cards.filter((card) => card.state === "verified").length;
  const memory = [...runner.output.stderr.matchAll(/^memory (.*)/gm)].map(([, usage]) => JSON.parse(usage));
  return { faults, killed, verified, memory };
}

function faultsOf(machine, { id, state, reasons, attempts }, prompts) {
  const results = attempts.flatMap(({ result }) => result ?? []);
  // A card whose workers are killed again and again is rightly given up, and so are those that wait for it.
  const isGivenUp = /did not shrink|has had its|It waits for/.test(reasons[0]);
  const isSaved = () => machine.git("ls-tree", "--name-only", results[0].branch, `${id}.txt`) !== "";
  return [
    prompts > 1 && `${id}: its task was sent ${prompts} times`,
    results.length > 1 && `${id}: it has ${results.length} receipts`,
    (state === "verified" ? !isSaved() : !isGivenUp) && `${id}: lost, as ${state}: ${reasons}`,
  ].filter(Boolean);
}
