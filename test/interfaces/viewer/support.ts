import { createHash } from "node:crypto";
import { globSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";

/** By browser, the tabs that the next test can have. A new one costs a process. */
const idle = new WeakMap();

/** A tab for one test. A script's error, a breach of the content policy or a request to elsewhere fails the test. */
export async function useTab(browser, url, options = undefined) {
  const page = (!options && idle.get(browser)?.pop()) || (await browser.newPage(options));
  // A change of the fragment alone would keep the last test's state.
  if (page.url().startsWith(url)) await page.goto(`${url}icon.svg`);
  const faults = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  onTestFinished(async () => {
    for (const event of ["pageerror", "console", "request"]) page.removeAllListeners(event);
    if (options) await page.close();
    else idle.set(browser, [...(idle.get(browser) ?? []), page]);
    expect(faults).toEqual([]);
  });
  return Object.assign(page, {
    open: (view) => page.goto(`${url}#/${view}`),
    /** Waits until the first element that `selector` finds holds the text. */
    shows: (selector, text) =>
      expect.poll(async () => (await page.locator(selector).allInnerTexts())[0], { timeout: 60_000 }).toMatch(text),
  });
}

/** The digest of each file of the machine, but for search's index, and the empty log that SQLite's readers make. */
export function filesOf({ home }) {
  const paths = globSync(["**", "**/.*", "**/.*/**"], { cwd: home }).filter((path) => !/belay\/index|-shm$/.test(path));
  const files = paths.filter((path) => statSync(join(home, path)).isFile() && statSync(join(home, path)).size > 0);
  return Object.fromEntries(
    files.map((path) => [
      path,
      createHash("sha1")
        .update(readFileSync(join(home, path)))
        .digest("hex"),
    ]),
  );
}
