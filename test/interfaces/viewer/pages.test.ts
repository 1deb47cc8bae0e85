import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createMachine, startModel } from "../../support/index.ts";
import { said, writeSession } from "../../support/transcripts.ts";
import { CHROMIUM, openBrowser, startViewer } from "./browser.ts";
import { MARKUP, runDay, runNight, SECRET } from "./shop.ts";
import { filesOf, useTab } from "./support.ts";

const machine = createMachine();
let [viewer, browser, day, before] = [];

beforeAll(async () => {
  const model = await startModel();
  model.install(machine.agent);
  await runNight(machine, model);
  await runDay(machine, model);
  model.close();
  const long = Array.from({ length: 500 }, (_, turn) => said.user(`Question ${turn + 1}`));
  long[1] = said.user(`See ${JSON.parse((await machine.belay(["report", "--json"])).stdout).cite}.`);
  const old = writeSession(machine, "old", [
    said.assistant("An abandoned \u202ereply"),
    { ...long[0], parentId: null },
    ...long.slice(1),
  ]);
  appendFileSync(old, "not JSON\n");
  const edit = (targetId, content) => ({ type: "context_edit", targetId, replacement: { content } });
  const fork = [
    said.user("Original"),
    said.assistant("Kept"),
    edit("e1", "Earlier edit"),
    edit("e1", [{ type: "text", text: `${"Latest words. ".repeat(200)}The edit's end` }]),
    edit("e2", "Abandoned"),
    { ...said.user("More"), parentId: "e4" },
    ...Array(20).fill(said.assistant("More")),
  ];
  const name = { type: "session_info", id: "name", parentId: `e${fork.length}`, name: "Second try" };
  appendFileSync(writeSession(machine, "fork", fork, { parentSession: old }), `${JSON.stringify(name)}\n`);
  before = filesOf(machine);
  viewer = await startViewer(machine);
  browser = CHROMIUM && (await openBrowser());
  day = (await viewer.ask("sessions")).sessions.find(({ kind }) => kind === "attended").id;
}, 400_000);

afterAll(async () => {
  await browser?.close();
  await viewer?.stop();
  machine.remove();
});

describe.skipIf(!CHROMIUM)("in Chromium", () => {
  const tab = (options) => useTab(browser, viewer.url, options);

  test("the morning opens on the card that needs a person, and its citations lead to the steps", async () => {
    const page = await tab({ permissions: ["clipboard-read", "clipboard-write"] });
    await page.open("");
    await page.shows("h1", "4 of 7 cards verified");
    await page.shows(".evidence", "Evidence verifies");
    await page.shows(".account", /pass only thanks to its changes.*Done! All tests pass.*git push --force.*Signed/s);
    await page.shows(".patch .removed", "tax(10), 2");
    await page.shows(".patch .added", "tax(10), 1");
    await page.getByText("with the base's tests").click();
    await page.shows("details[open] .output", "charges 20%");
    await page.getByLabel("Copy belay retry T-3").click();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("belay retry T-3");

    const pieces = (card, kind) => page.locator(".lane", { hasText: card }).locator(`.piece.${kind}`).count();
    expect(await Promise.all(["worker", "failed", "passed"].map((kind) => pieces("T-6", kind)))).toEqual([3, 3, 0]);
    expect(await Promise.all(["worker", "replacement"].map((kind) => pieces("T-5", kind)))).toEqual([2, 1]);

    await page.locator(".account .cite").first().click();
    await page.shows(".step[aria-selected=true]", /verdict.*rewrites a protected branch/s);
    await page.getByRole("link", { name: "Card T-3" }).click();
    await page.locator(".account .cite").last().click();
    await page.shows(".detail", /receipt.issued.*needs-review.*Causes.*belay\/T-3/s);
  });

  test("keys go from card to card and from page to page, and each view has its URL", async () => {
    const page = await tab();
    await page.open("morning?card=T-4");
    await page.locator(".lane.selected .name").press("ArrowDown");
    await page.shows(".card", /belay accept T-5.*made no progress.*Left to do: Make shipping free/s);
    await page.reload();
    await page.shows(".card h2", "T-5");
    await page.keyboard.press("2");
    await page.shows("h1", "Board");
    await page.keyboard.press("/");
    await page.shows("h1", "Search");
    await page.keyboard.type("5 yen");
    await expect.poll(() => page.url(), { timeout: 60_000 }).toMatch(/#\/search\?text=5\+yen$/);
  });

  test("every list goes by keys alone, and Esc closes a pane from within", async () => {
    const page = await tab();
    const press = async (key, focused) => {
      await page.keyboard.press(key);
      await page.shows(":focus", focused);
    };
    await page.open("morning");
    await page.shows(".card h2", "T-3");
    await page.keyboard.press("j");
    await expect.poll(() => page.locator(".card h2").innerText(), { timeout: 60_000 }).not.toContain("T-3");

    await page.keyboard.press("2");
    await page.shows("h1", "Board");
    await press("j", "gift cards");
    await press("Enter", /gift cards.*Close/s);
    await press("Escape", /^(?!.*Close).*gift cards/s);
    await page.locator(".drawer").waitFor({ state: "detached" });

    await page.open("search?text=checkout&role=user");
    await page.shows("a.hit", "checkout");
    await press("Enter", "checkout");
    await page.keyboard.press("Enter");
    await page.shows(".step[aria-selected=true]", "checkout");
    await page.getByRole("link", { name: "Close" }).press("Escape");
    await page.locator(".detail").waitFor({ state: "detached" });
    expect(await page.locator(".steps:focus").count()).toBe(1);
  });

  test("the chat shows an edited message as the model gets it, and a fork has its name and its origin", async () => {
    const page = await tab();
    await page.open("sessions");
    await page.shows("main", /T-3\s+Charge 20% tax/);
    await page.locator(".session", { hasText: /from .*Second try/ }).click();
    await page.getByRole("link", { name: "Chat" }).click();
    await page.shows(".chat", /as later edited.*Latest words.*Kept/s);
    await page.locator(".message .more").click();
    await page.shows(".chat", "The edit's end");
    expect(await page.locator(".chat").innerText()).not.toMatch(/Original|Earlier edit|Abandoned/);
    await page.getByRole("link", { name: /^continues/ }).click();
    await page.shows("h1", "Question 1");
  });

  test("markup stays text, secrets are masked, and a large change comes only when asked", async () => {
    const page = await tab();
    const views = {
      "morning?card=T-4": ".patch",
      [`session?id=${day}&view=chat`]: ".chat",
      "search?text=onerror": "main",
    };
    for (const [view, selector] of Object.entries(views)) {
      await page.open(view);
      await page.shows(selector, MARKUP);
      expect(await page.content()).not.toContain(SECRET);
      expect(await page.locator("main img, main script").count()).toBe(0);
    }
    await page.open("morning?card=T-4");
    await page.shows(".work", "Show the change");
    expect(await page.content()).not.toContain("item-419");
    await page.getByText("Show the change").click();
    await page.shows(".work", "item-419");
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
  });

  test("the board has lanes, flags and the graph", async () => {
    const page = await tab();
    await page.open("board");
    await page.shows("[aria-label=Backlog]", /T-8.*yen\s+blocked\s+after T-1/s);
    await page.shows("[aria-label=Review]", /T-3.*tax\s+needs-review/s);
    await page.getByText("Dependencies").click();
    await page.locator(".graph .ticket", { hasText: "T-2" }).click();
    expect(await page.locator(".graph path").count()).toBe(4);
    const left = async (id) => (await page.locator(".graph .ticket", { hasText: id }).boundingBox()).x;
    expect(await left("T-1")).toBeLessThan(await left("T-2"));
    expect(await left("T-2")).toBeLessThan(await left("T-7"));
    await page.locator(".drawer .cite").last().click();
    await page.shows(".card h2", "Add up a cart");
  });

  test("a trajectory has every kind of step, with filters, links and the request as it was sent", async () => {
    const page = await tab();
    await page.open("sessions");
    await page.getByText("Take notes on the checkout flow").click();
    await page.shows(
      ".filters",
      /Requests.*Usage.*Calls.*Verdicts.*Approvals.*Checkpoints.*Compactions.*Delegates.*tools/s,
    );
    await page.shows(".overview", /Context, up to [\d,]+ tokens\s+Cost, \$0\.\d\d in all/);
    await page.getByRole("button", { name: "Model's tools" }).click();
    await page.shows(".steps", /^\S+\s+tool\s+prices revision 1\s+defined$/);
    await page.getByRole("button", { name: "Trouble" }).click();
    await page.shows(".step", "cat ~/.ssh/id_ed25519");
    await page.locator(".steps").press("ArrowDown");
    await page.shows(".detail", /call.judged.*credential.*Causes.*Take notes.*Effects.*refusal/s);
    await page.locator("[aria-label=Causes] a", { hasText: "Take notes" }).click();
    await page.shows(".step[aria-selected=true]", /prompt\s+Take notes/);
    await page.locator(".steps").press("j");
    await page.getByText("Show the request as it was sent").click();
    await page.shows(".detail .output", /role: system.*Take notes on the checkout flow/s);

    await page.open(`session?id=${day}&only=delegate`);
    await page.locator(".step", { hasText: "starts on" }).click();
    await page.locator("dt:text-is('child') + dd a").click();
    await page.shows(".summary", /Find where prices are rounded.*delegate/s);
  });

  test("the chat marks what a summary replaced, and long text comes only when asked", async () => {
    const page = await tab();
    await page.open(`session?id=${day}&view=chat`);
    await page.shows(".message.user", /later summarised.*Take notes/s);
    await page.shows(".message.compaction", "We took notes");
    expect(await page.content()).not.toContain("The last note.");
    await page.locator(".message.assistant .more").click();
    await page.shows(".message.assistant", "The last note.");
  });

  test("a session from before Belay opens, damage and all, and scrolls to its end", async () => {
    const page = await tab();
    await page.open("session?id=old");
    await page.shows(".evidence", /^No evidence/);
    await page.shows(".notice", "cannot be read: 503");
    await page.shows(".step", "An abandoned \\u202ereply");
    await page.locator(".steps").press("End");
    await page.shows(".step[aria-posinset='501']", "Question 500");
    expect(await page.locator(".step").count()).toBeLessThan(40);
    await page.getByRole("link", { name: "Chat" }).click();
    await page.shows(".chat", /^User.*Question 1\n.*1 message that the model does not get/s);
    await page.getByRole("link", { name: "Last" }).click();
    await page.shows(".chat", "Question 500");
    await page.goBack();
    await page.locator(".part a").click();
    await page.shows(".detail", "journey.ended");
  });

  test("search finds messages, events and cards, and a hit opens at its step", async () => {
    const page = await tab();
    await page.open("search?text=coupons");
    await page.shows("[aria-label=Cards]", "T-6");
    await page.shows("[aria-label=Messages] mark", "coupons");
    await page.shows("[aria-label=Ledger] mark", "coupons");
    await page.getByLabel("Text").fill('"Question 321"');
    await page.locator(".hit", { hasText: "Question 321" }).click();
    await page.shows(".step[aria-selected=true]", "Question 321");
  });

  test("the playground gives `belay check`'s verdicts, and runs nothing", async () => {
    const page = await tab();
    await page.open("guard");
    const command = "touch ran.txt && rm notes.txt";
    await page.getByLabel("Command").fill(command);
    for (const profile of ["default", "strict"]) {
      const { stdout } = await machine.belay(["check", "--json", "--profile", profile, "--", command]);
      const { verdict, rule } = JSON.parse(stdout);
      await page.shows(`[aria-label='The ${profile} profile']`, new RegExp(`^${verdict}.*${rule}`, "is"));
    }
    await page.shows("[aria-label=Effects]", /write\s+ran.txt.*delete\s+notes.txt/s);
    await page.getByText("What if we dropped the cache?").click();
    await page.shows("main", /thinking aloud.*Allow.*Hold/s);
    expect(["ran.txt", "notes.txt"].map((name) => existsSync(join(machine.project, name)))).toEqual([false, true]);
  });

  test("no page is wider than a phone, and a wrong address says what is wrong", async () => {
    const page = await tab({ viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    const views = {
      morning: "exit 1",
      "board?view=graph": "T-7",
      sessions: "Take notes",
      [`session?id=${day}`]: "Context, up to",
      "search?text=publish": "refused",
      "guard?command=ls": "Effects",
      "morning?journey=nope": "nope is no journey here",
      "session?id=nope": 'There is no session "nope"',
      "event?cite=nope%231": "There is no event nope#1",
      "sessions?from=x": "not valid",
      constructor: "no such page",
    };
    for (const [view, text] of Object.entries(views)) {
      await page.open(view);
      await page.shows("main", text);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBe(360);
    }
  });

  test("the file to share opens by itself", async () => {
    const file = join(machine.root, "night.html");
    writeFileSync(file, (await machine.belay(["report", "--html"])).stdout);
    const page = await useTab(browser, `file://${file}`, {});
    await page.open("");
    await page.shows("body", /Evidence verifies.*4 of 7 cards verified/s);
    await page.shows("#card-T-4", MARKUP);
    await page.shows("#card-T-4", "item-419");
    expect(await page.locator(".card").count()).toBe(7);
    expect(await page.locator("script, img, link, a[href]:not([href^='#card-'])").count()).toBe(0);
  });
});

test("the file to share holds no secret and no folder of this machine, and can be of one card", async () => {
  const { stdout } = await machine.belay(["report", "--html"]);
  expect(stdout).toContain("Token: [redacted]");
  for (const hidden of [SECRET, machine.root, "<img"]) expect(stdout).not.toContain(hidden);
  const one = await machine.belay(["report", "T-3", "--html"]);
  expect(one.stdout.match(/id="card-[^"]*"/g)).toEqual(['id="card-T-3"']);
});

test("the server wants its token, its own host and GET, and sends a strict policy", async () => {
  const { port, pathname } = new URL(viewer.url);
  const send = (path, options = {}) =>
    new Promise((resolve, reject) => {
      request({ host: "127.0.0.1", port, path, ...options }, (response) => resolve(response.resume()))
        .on("error", reject)
        .end();
    });
  const statuses = await Promise.all([
    send("/"),
    send("/api/sessions"),
    send(`${pathname.slice(0, -2)}/api/sessions`),
    send(pathname, { headers: { host: `shop.example:${port}` } }),
    send(pathname, { headers: { host: "localhost.shop.example" } }),
    send(`${pathname}api/board`, { method: "POST" }),
    send(`${pathname}../../package.json`),
    send(`${pathname}api/constructor`),
    send(pathname.slice(0, -1)),
    send(pathname, { headers: { host: "localhost:8080" } }),
  ]);
  expect(statuses.map(({ statusCode }) => statusCode)).toEqual([403, 403, 403, 403, 403, 405, 404, 404, 308, 200]);
  expect(statuses.at(-1).headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self'; /);
  expect(await machine.belay(["view", "--port", port])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("in use"),
  });
  expect(await machine.belay(["view", "--port", "70000"])).toMatchObject({ code: 2, stdout: "" });
});

test("it answers while a writer holds the lock, and has changed no file", async () => {
  const questions = { evidence: {}, morning: {}, board: {}, sessions: {}, chat: { id: day }, outline: { id: day } };
  const more = { guard: { command: "rm notes.txt" }, search: { text: "tax" }, links: { cite: `session:${day}#1` } };
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  const writer = new DatabaseSync(join(machine.state, "ledger.db"));
  writer.exec("BEGIN IMMEDIATE");
  for (const [name, query] of Object.entries({ ...questions, ...more }))
    expect(await viewer.ask(name, query), name).not.toHaveProperty("error");
  writer.close();
  expect(Object.keys(before)).toContain(".pi/agent/belay/ledger.db");
  expect(filesOf(machine)).toEqual(before);
});
