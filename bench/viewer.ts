// Opens a long session and one of a thousand events in Chromium. Usage: node bench/viewer.ts [EVENTS]
import { appendFileSync } from "node:fs";
import { Ledger, seal } from "../src/base/ledger/index.ts";
import { sha256 } from "../src/base/system/index.ts";
import { openBrowser, startViewer } from "../test/interfaces/viewer/browser.ts";
import { createMachine } from "../test/support/machine.ts";
import { said, writeSession } from "../test/support/transcripts.ts";
import { median, showRatio } from "./measure.ts";

const EVENTS = Number(process.argv[2] ?? 1_000_000);
const ROUNDS = 5;
const EVENTS_A_TURN = 6;
const LARGE = "A line of a very long log.\n".repeat(40_000);
const STREAM = "session:long";

/** A machine with one session, whose turns have the entries and events of real ones. The first result is large. */
function machineWith(events) {
  const machine = createMachine();
  const file = writeSession(machine, "long", []);
  using ledger = new Ledger(machine.state);
  const append = (type, payload) => ledger.append(STREAM, type, payload);
  let [line, end, unwritten] = [2, 0, ""];
  const cite = (...entries) => {
    const lines = entries.map((entry, place) => {
      const link = { id: `e${line + place}`, parentId: line + place > 2 ? `e${line + place - 1}` : null };
      return [link.id, JSON.stringify({ ...link, timestamp: new Date(), ...entry })];
    });
    for (const [, text] of lines) [unwritten, end] = [`${unwritten}${text}\n`, end + text.length + 1];
    append("entries.cited", { file, line, end, entries: lines.map(([id, text]) => [id, sha256(text)]) });
    line += entries.length;
  };
  const turn = (number) => {
    const [call, command] = [`call_${number}`, `cat part-${number}.log`];
    append("request.started", { purpose: "turn", model: "scripted/model", leaf: null });
    append("request.finished", { stopReason: "toolUse", tokens: 1000 + (number % 5000) * 30, costUsd: 0.01 });
    append("call.judged", { call, tool: "bash", summary: command, inputDigest: sha256(command), verdict: "allow" });
    append("call.started", { call });
    append("call.finished", { call, failed: false, ms: 5, resultDigest: sha256(call) });
    cite(said.call(call, "bash", { command }), said.result(call, "bash", number === 0 ? LARGE : `Part ${number}`));
  };
  append("session.started", { cwd: machine.project, mode: "print", file, attempt: null });
  const turns = Math.ceil(events / EVENTS_A_TURN);
  for (let number = 0; number < turns; ) {
    ledger.transaction(() => {
      do turn(number++);
      while (number < turns && number % 5000 > 0);
      if (number === turns) cite({ ...said.user("The last word"), timestamp: new Date(Date.now() + 1) });
    });
    appendFileSync(file, unwritten);
    unwritten = "";
  }
  seal(ledger, STREAM);
  return machine;
}

/** In a new viewer and a new tab, so nothing is remembered. Gives the milliseconds until the first row is drawn. */
async function open(machine, andThen = undefined) {
  const viewer = await startViewer(machine);
  const page = await browser.newPage();
  page.setDefaultTimeout(600_000);
  try {
    await page.goto(`${viewer.url}#/session?id=long`, { waitUntil: "commit" });
    const drawn = await page.waitForFunction(() => document.querySelector(".step") && performance.now());
    const ms = await drawn.jsonValue();
    await andThen?.(page);
    return ms;
  } finally {
    await page.close();
    await viewer.stop();
  }
}

async function explore(page) {
  const seconds = async () => ((await page.evaluate(() => performance.now())) / 1000).toFixed(1);
  const largest = async () => {
    const answers = await page.evaluate(() => performance.getEntriesByType("resource").map((each) => each.toJSON()));
    return Math.max(...answers.map(({ name, decodedBodySize }) => (name.includes("/api/") ? decodedBodySize : 0)));
  };
  await page.locator(".step.is-result").first().click();
  await page.locator(".detail .more").waitFor();
  const unasked = await largest();
  const answer = page.waitForResponse(/whole=true/);
  await page.locator(".detail .more").click();
  const asked = (await (await answer).body()).length;
  console.log(`Largest answer: ${unasked} bytes, and ${asked} once a result of ${LARGE.length} was asked for`);
  if (unasked > LARGE.length / 10) throw new Error("A large payload came unasked.");
  await page.getByRole("link", { name: "Close" }).click();

  await page.locator(".plot").waitFor();
  console.log(`The overview and the full scroll bar came after ${await seconds()} s`);
  await page.locator(".steps").press("End");
  const last = page.locator(".step", { hasText: "The last word" });
  const [row, rows] = [await last.getAttribute("aria-posinset"), await last.getAttribute("aria-setsize")];
  console.log(`End scrolled to row ${row} of ${rows}`);
  if (row !== rows) throw new Error("That is not the last row.");
  await page.getByRole("button", { name: "Evidence verifies" }).waitFor();
  console.log(`The evidence was verified within ${await seconds()} s`);
  const [clicked, links] = [await seconds(), page.waitForResponse(/api\/links/)];
  await last.click();
  if (!((await (await links).json()).causes?.length > 0)) throw new Error("The last step has no cause.");
  console.log(`Its causes and effects took ${((await seconds()) - clicked).toFixed(1)} s`);
}

const machines = { short: machineWith(1000), long: machineWith(EVENTS) };
const browser = await openBrowser();
try {
  const times = { short: [], long: [] };
  await open(machines.short);
  for (let round = 0; round < ROUNDS; round++)
    for (const name of ["short", "long"]) times[name].push(await open(machines[name]));
  showRatio(`First rows of ${EVENTS} events, against 1000`, median(times.long), median(times.short), 2);
  await open(machines.long, explore);
} finally {
  await browser.close();
  for (const machine of Object.values(machines)) machine.remove();
}
