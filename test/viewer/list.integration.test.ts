import { expect, test } from "vitest";
import { startServe } from "../http/support.js";
import { testCli } from "../support/cli.js";
import { convene, inThread } from "../support/commands.js";
import { newPage, patiently, shows, showsAll, testViewer, withChromium } from "./support.js";

withChromium();

const ids = (within) => within.locator(".row .meta code");

test("a newcomer opens the printed link, and the demo's councils arrive from another process", async () => {
  const cli = testCli();
  const { url, printed } = await startServe(cli);
  const page = await newPage(url);
  await page.goto(printed.signIn);
  await shows(page.locator("main"), "No council has sat yet");
  expect(page.url()).toBe(`${url}/#/`);
  await cli.run(["demo"]);
  await shows(page.locator("main"), "demo-launch-post", "demo-job-queue", "demo-outage");
  await shows(page.getByRole("region", { name: "Awaiting a ruling" }), "May we drop the legacy_orders table");
  await shows(page.getByRole("link", { name: /checkout timeouts/ }), "Go", "the release", "1 of 3 dissents");
});

test("search and filters narrow the list, live in the address, and survive a visit to a thread", async () => {
  const { page } = await testViewer("auditor");
  await page.keyboard.press("/");
  await page.keyboard.type("backup");
  await showsAll(ids(page), ["demo-outage"]);
  await page.getByRole("button", { name: "Clear" }).click();
  await page.getByLabel("Gate").selectOption("adopt");
  await showsAll(ids(page), ["demo-drop-table", "demo-launch-post", "demo-job-queue"]);
  await page.getByRole("button", { name: "More filters" }).click();
  await page.getByLabel("Member or model").fill("seo");
  await showsAll(ids(page), ["demo-launch-post"]);

  await page.reload();
  await showsAll(ids(page), ["demo-launch-post"]);
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await shows(page.locator("h1"), "Announce the new sync engine");
  await page.getByRole("link", { name: "Threads" }).click();
  await showsAll(ids(page), ["demo-launch-post"]);

  await page.getByLabel("Tags").fill("source=recorded");
  await shows(page.locator("main"), "No thread fits");
});

test("filters take what council list takes, half a tag waits, and the keyboard can leave the search box", async () => {
  const { page, ledger, url } = await testViewer("auditor");
  await ledger.play(convene({ tags: { Cond_A: "with--tools", source: "other" } }));
  await page.getByRole("button", { name: "More filters" }).click();
  await page.getByLabel("Tags").pressSequentially("Cond A");
  await shows(page.locator(".filters"), "does not filter yet");
  await expect.poll(() => ids(page).count(), patiently).toBe(5);
  expect(await page.getByRole("alert").count()).toBe(0);
  await page.getByLabel("Tags").pressSequentially("=with tools");
  await showsAll(ids(page), ["t"]);

  await page.goto(`${url}/#/?tag=source=scripted&tag=Cond_A=with--tools`);
  await shows(page.locator("main"), "No thread fits");
  await page.goto(`${url}/#/?awaiting=true`);
  await showsAll(ids(page), ["demo-drop-table"]);

  for (const key of ["Enter", "Escape"]) {
    await page.goto(`${url}/#/`);
    await page.getByRole("searchbox").fill("backup");
    await page.keyboard.press(key);
    await showsAll(ids(page), ["demo-outage"]);
    await page.keyboard.press("j");
    await shows(page.locator(".row:focus"), "demo-outage");
  }
});

test("days in the filters are the reader's own, and times name their zone", async () => {
  // One of these zones is on another day than UTC, whatever the hour.
  const timezoneId = new Date().getUTCHours() < 11 ? "Pacific/Pago_Pago" : "Pacific/Kiritimati";
  const { page, url, ledger } = await testViewer("auditor", { timezoneId, locale: "en-US" });
  const { convenedAt } = await ledger.record("demo-outage");
  const day = new Date(convenedAt).toLocaleDateString("sv", { timeZone: timezoneId });
  await page.goto(`${url}/#/?since=${day}&until=${day}&search=backup`);
  await showsAll(ids(page), ["demo-outage"]);
  await shows(page.locator(".filters"), `Since (${timezoneId})`);
  expect(await page.locator(".row time").innerText()).toMatch(/GMT[+-]\d|SST/);
});

test("the page, the scroll and the focused row outlast Back, the breadcrumb and a reload", async () => {
  const { page, ledger, url } = await testViewer();
  await ledger.play(...Array.from({ length: 70 }, (_, n) => inThread(`later-${n}`, [convene()])).flat());
  await shows(page.locator("main"), "73 threads", "Page 1 of 2");
  await page.getByRole("button", { name: "Next" }).click();
  await page.locator('.row[href$="/later-3"]').focus();
  const top = await page.evaluate(() => scrollY);
  expect(top).toBeGreaterThan(500);
  const ways = [
    () => page.goBack(),
    () => page.reload().then(() => page.getByRole("link", { name: "Threads" }).click()),
    () =>
      page
        .goBack()
        .then(() => page.locator(".row:focus").waitFor())
        .then(() => page.reload()),
  ];
  for (const comeBack of ways) {
    await page.keyboard.press("Enter");
    await page.locator(".verdict").waitFor();
    await comeBack();
    await showsAll(ids(page.locator("li:has(:focus)")), ["later-3"]);
    await shows(page.locator("main"), "Page 2 of 2");
    expect(await page.evaluate(() => scrollY)).toBe(top);
  }
  await page.goto(`${url}/#/?page=9&queue=4`);
  await shows(page.locator("main"), "Page 2 of 2", "demo-drop-table", "demo-outage");
});
