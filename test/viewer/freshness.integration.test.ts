import { once } from "node:events";
import { expect, test } from "vitest";
import { startServe, tokens, tokenVariables } from "../http/support.js";
import { testCli } from "../support/cli.js";
import * as say from "../support/commands.js";
import { demoCommands, newPage, shows, showsAll, tamper, testViewer, withChromium } from "./support.js";

withChromium();

test("text that is forged under an open page never shows as verified, and no ruling is offered", async () => {
  const { page, open, region, store, get } = await testViewer();
  await get("/v1/checkpoint");
  await page.clock.install();
  await open("demo-drop-table");
  await shows(page.locator("main"), "Verified", "Your ruling");
  await page.evaluate(() => {
    const watch = () => {
      const text = document.body.textContent;
      window.misled ||= text.includes("forged_orders") && /Verified|Your ruling/.test(text);
    };
    new MutationObserver(watch).observe(document.body, { subtree: true, childList: true, characterData: true });
  });
  tamper(store, "UPDATE texts SET data = replace(data, 'legacy_orders', 'forged_orders')");
  await page.getByRole("button", { name: "What did this member see?" }).click();
  await shows(region("Event detail"), "does not verify");
  await page.clock.fastForward(16_000);
  await shows(page.getByRole("alert").first(), "does not verify", "Event 0:");
  await shows(region("Decision"), "Do not act on this", "forged_orders");
  expect(await page.evaluate(() => window.misled)).toBe(false);
});

test("events are called verified only once they are signed, and a dropped ruling is found without the checkpoint", async () => {
  const { page, open, ledger, store, get } = await testViewer();
  await ledger.play(...say.wholeCouncil(undefined, { riskTier: "T3" }), say.rule("reject"));
  await page.route("**/view", async (route) => {
    const view = await (await route.fetch()).json();
    await route.fulfill({ json: { ...view, check: { ...view.check, sealed: view.check.events - 1 } } });
  });
  await open("t");
  await shows(page.locator(".evidence"), "1 event not yet signed");
  await page.unrouteAll({ behavior: "wait" });
  await get("/v1/checkpoint");
  await shows(page.locator(".evidence"), "Verified");

  tamper(
    store,
    "DELETE FROM events WHERE record LIKE '%council_ruled%'; DELETE FROM registers WHERE name = 'checkpoint'",
  );
  await page.reload();
  await shows(page.locator(".evidence"), "Does not verify");
  expect(await page.getByRole("form").count()).toBe(0);
});

test("a thread that is too damaged to show still names its faults", async () => {
  const { page, url, store } = await testViewer();
  tamper(store, "UPDATE texts SET data = '{' WHERE position = 2");
  await page.goto(`${url}/#/threads/demo-outage`);
  await shows(page.getByRole("alert"), "does not verify", "Event 1:");
  tamper(store, `UPDATE texts SET data = '{"answer":7,"rationale":[]}' WHERE position = 2`);
  tamper(store, `UPDATE texts SET data = '{"question":{},"options":3}' WHERE position = 1`);
  await page.reload();
  await shows(page.getByRole("alert"), "does not verify", "Event 0:");
});

test("a hung server shows as offline wherever the page is scrolled, and Live returns only with fresh rows", async () => {
  const cli = testCli(tokenVariables);
  await cli.send(...demoCommands);
  const { url, child } = await startServe(cli);
  const page = await newPage(url, { viewport: { width: 400, height: 400 } });
  await page.goto(`${url}/#token=${tokens.auditor}`);
  await shows(page.locator(".live"), "Live");
  await page.locator(".row").last().scrollIntoViewIfNeeded();
  child.kill("SIGSTOP");
  await shows(page.locator(".masthead"), "Offline", "may be out of date");
  expect(await page.evaluate(() => scrollY)).toBeGreaterThan(0);
  expect((await page.locator(".masthead").boundingBox()).y).toBe(0);

  child.kill("SIGKILL");
  await once(child, "close");
  await page.getByRole("link", { name: /checkout timeouts/ }).click();
  await shows(page.getByRole("alert"), "does not answer");
  await page.goBack();
  await cli.send(say.convene());
  const whenLive = page.waitForFunction(
    () => document.querySelector(".live").textContent === "Live" && document.querySelector("main").textContent,
  );
  await startServe(cli, "--port", new URL(url).port);
  const text = await (await whenLive).jsonValue();
  expect(text).toContain("Which colour?");
  expect(text).not.toContain("does not answer");
});

test("eight windows all stay live", async () => {
  const { page, url, ledger } = await testViewer();
  const windows = [page];
  while (windows.length < 8) {
    windows.push(await page.context().newPage());
    await windows.at(-1).goto(url);
  }
  await ledger.play(say.convene());
  for (const each of windows) {
    await shows(each.locator("main"), "Which colour?");
    await showsAll(each.locator(".live"), ["Live"]);
  }
});
