import { expect, test } from "vitest";
import { startServe, testServer, tokens } from "../http/support.js";
import { testCli } from "../support/cli.js";
import { convene, inThread, wholeCouncil } from "../support/commands.js";
import { newPage, shows, showsAll, testViewer, withChromium } from "./support.js";

withChromium();

const ids = (within) => within.locator(".row code");

test("a newcomer opens the printed link, and the demo's councils arrive from another process", async () => {
  const cli = testCli();
  const { url, printed } = await startServe(cli);
  const page = await newPage(url);
  await page.goto(printed.signIn);
  await shows(page.locator("main"), "No council has sat yet");
  expect(page.url()).toBe(`${url}/#/`);
  await cli.run(["demo"]);
  await showsAll(ids(page), ["demo-drop-table", "demo-launch-post", "demo-job-queue", "demo-outage"]);
  await shows(page.getByRole("region", { name: "Awaiting a ruling" }), "May we drop the legacy_orders table");
  await shows(page.getByRole("link", { name: /checkout timeouts/ }), "Go", "the release", "1 of 3 dissents");
});

test("signing in needs a known token, keeps the link that was asked for, and holds in every tab until sign-out", async () => {
  const api = await testServer();
  await api.ledger.play(...wholeCouncil());
  const page = await newPage(api.url);
  await page.goto(`${api.url}/#/threads/t`);
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("alert"), "does not know that token");
  await page.getByLabel("Token").fill(` ${tokens.planner} `);
  await page.keyboard.press("Enter");
  await shows(page.locator("body"), "Which colour?", "bot · planner");
  await page.reload();
  await shows(page.locator("body"), "Which colour?");

  const tab = await page.context().newPage();
  await tab.goto(api.url);
  await showsAll(ids(tab), ["t"]);
  await tab.getByRole("button", { name: "Sign out" }).click();
  for (const each of [page, tab]) {
    await each.getByLabel("Token").waitFor();
    expect(await each.evaluate(() => sessionStorage.length + localStorage.length + document.cookie.length)).toBe(0);
  }
  await page.goto(`${api.url}/#token=from-an-earlier-server`);
  await page.getByLabel("Token").waitFor();
});

test("search and filters narrow the list, live in the address, and survive a visit to a thread", async () => {
  const { page } = await testViewer("auditor");
  await page.keyboard.press("/");
  await page.keyboard.type("backup");
  await showsAll(ids(page), ["demo-outage"]);
  await page.getByRole("button", { name: "Clear" }).click();
  await page.getByLabel("Gate").selectOption("adopt");
  await showsAll(ids(page), ["demo-drop-table", "demo-launch-post"]);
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
  await page.getByLabel("Tags").fill("source");
  await shows(page.getByRole("alert"), "KEY=VALUE");
});

test("a long list is paged, and those that await a ruling stay first", async () => {
  const { page, ledger } = await testViewer();
  await ledger.play(...Array.from({ length: 38 }, (_, n) => inThread(`later-${n}`, [convene()])).flat());
  await ids(page).getByText("later-37").waitFor();
  await page.getByRole("button", { name: "Older" }).click();
  await showsAll(ids(page), ["demo-drop-table", "demo-outage"]);
  await page.getByRole("button", { name: "Newer" }).click();
  await ids(page).getByText("later-37").waitFor();
});

test("it says when the server has gone, and keeps what it showed", async () => {
  const { page, server } = await testViewer();
  await shows(page.locator(".live"), "Live");
  await server.stop();
  await shows(page.locator(".live"), "Reconnecting");
  expect(await ids(page).count()).toBe(4);
});
