import { type Browser, launch } from "puppeteer-core";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { startServe, testServer, tokens, tokenVariables } from "../http/support.js";
import { testCli } from "../support/cli.js";
import * as say from "../support/commands.js";
import { findBrowser } from "./browsers.mjs";
import { largeCouncil } from "./councils.js";
import { startStreamingProvider } from "./streaming-provider.mjs";
import { demoServer, otherSite, patiently, shows, tamper } from "./support.js";

// The main paths again, in the system's Firefox. Playwright drives only its own build, so these use WebDriver BiDi.

const OFF_THE_NETWORK = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "dom.push.connection.enabled": false,
};

let browser: Browser;
beforeAll(async () => {
  const executablePath = findBrowser("COUNCIL_TEST_FIREFOX", "firefox-esr", "firefox");
  browser = await launch({ browser: "firefox", executablePath, extraPrefsFirefox: OFF_THE_NETWORK });
});
afterAll(() => browser?.close());

async function signedIn(url) {
  const context = await browser.createBrowserContext();
  const faults = [];
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  async function newTab(hash) {
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.message));
    await page.setViewport({ width: 1280, height: 900 });
    await page.goto(`${url}/${hash}`);
    await page.waitForSelector(".caller");
    return page;
  }
  return { page: await newTab(`#token=${tokens.principal}`), newTab };
}

const part = (page, selector) => ({
  // biome-ignore lint/performance/useDomNodeTextContent: the tests are about what is rendered.
  innerText: () => page.evaluate((css) => document.querySelector(css)?.innerText ?? "", selector).catch(() => ""),
});

const open = (page, threadId) => page.evaluate((hash) => location.assign(hash), `#/threads/${threadId}`);

test("a principal works the queue, winds the thread back and approves it", async () => {
  const { url, ledger } = await demoServer();
  const { page } = await signedIn(url);
  await page.locator(".row").click();
  await page.locator(".ruling .approve").click();
  await page.locator(".ruling textarea").fill("It is safe.");
  await page.locator('[aria-label="Previous event"]').click();
  await page.focus("[type=range]");
  await page.keyboard.press("Home");
  await shows(part(page, "main"), "after event 0", "None yet");
  await page.keyboard.press("End");
  await page.locator(".ruling [type=submit]").click();
  await shows(part(page, ".verdict"), "Go This action may go ahead", "It is safe.");
  expect((await ledger.record("demo-drop-table")).clearance).toBe("go");
});

test("members' text stays text and loses nothing, and a forgery is flagged", async () => {
  const { url, ledger, store } = await demoServer();
  const { page } = await signedIn(url);
  const rationale = "**Sum** 0.85*0.56 + 0.05*0.70 <img src=x onerror=alert(1)>\n\n3. c\n7. g";
  await ledger.play(say.convene(), say.propose("ash", "Red", { rationale }));
  await open(page, "t");
  await shows(part(page, ".detail"), "Sum 0.85*0.56 + 0.05*0.70 <img src=x onerror=alert(1)> 3. c 7. g");
  tamper(store, "UPDATE texts SET data = replace(data, '0.56', '0.65')");
  await shows(part(page, "main"), "Does not verify", "0.85*0.65");
});

test("a large board fits at 1,280 px, and no page spills over a phone", async () => {
  const { url, ledger } = await demoServer();
  await ledger.play(...largeCouncil());
  const { page } = await signedIn(url);
  const spill = (css) => page.$eval(css, (box) => box.scrollWidth - box.clientWidth);
  await open(page, "t");
  await shows(part(page, ".positions"), "Round 5");
  expect(await spill(".positions .scrolls")).toBe(0);
  await page.setViewport({ width: 360, height: 740 });
  for (const threadId of ["demo-drop-table", "demo-job-queue", "demo-launch-post", "t"]) {
    await open(page, threadId);
    await expect.poll(() => page.title(), patiently).toContain(`${threadId} ·`);
    await page.waitForSelector(".verdict");
    expect(await spill("html"), threadId).toBe(0);
  }
});

test("a panel is asked, streams, and is stopped", async () => {
  const { streams, config, close } = await startStreamingProvider();
  onTestFinished(close);
  const { page } = await signedIn((await testServer({ run: true, ...config })).url);
  await page.locator(".new").click();
  await page.locator("textarea").fill("Which index?");
  await page.locator(".ask [type=submit]").click();
  (await vi.waitUntil(() => streams.ash, patiently)).write("A **B-tree**");
  await shows(part(page, ".draft"), "not yet recorded", "A B-tree");
  await page.locator("button::-p-text(Stop)").click();
  await shows(part(page, "main"), "0 of 3 members answered");
});

test("Back does not bring a signed-out tab's thread back", async () => {
  const [{ url }, site] = [await demoServer(), await otherSite()];
  const { page, newTab } = await signedIn(url);
  const away = await newTab("#/threads/demo-outage");
  await shows(part(away, "main"), "checkout timeouts");
  await away.goto(site.url);
  await page.bringToFront();
  await page.locator("::-p-text(Sign out)").click();
  await away.bringToFront();
  await away.evaluate(() => history.back());
  await shows(part(away, "main"), "Sign in");
  await page.reload();
  await shows(part(page, "main"), "Sign in");
});

test("a hung server shows as offline until it answers again", async () => {
  const { url, child } = await startServe(testCli(tokenVariables));
  const { page } = await signedIn(url);
  await shows(part(page, ".live"), "Live");
  child.kill("SIGSTOP");
  await shows(part(page, ".live"), "Offline");
  child.kill("SIGCONT");
  await shows(part(page, ".live"), "Live");
});
