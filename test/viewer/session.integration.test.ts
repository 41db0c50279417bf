import { once } from "node:events";
import { expect, test } from "vitest";
import { startServe, tokens } from "../http/support.js";
import { testCli } from "../support/cli.js";
import { demoCommands, demoServer, newPage, otherSite, shows, withChromium } from "./support.js";

withChromium();

test("signing in needs a known token, keeps the link that was asked for, and holds in every tab", async () => {
  const { url } = await demoServer();
  const page = await newPage(url);
  await page.goto(`${url}/#/threads/demo-outage`);
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("alert"), "does not know that token");
  await page.getByLabel("Token").fill(` ${tokens.planner} `);
  await page.keyboard.press("Enter");
  await shows(page.locator("body"), "checkout timeouts", "bot · planner");
  await page.reload();
  await shows(page.locator("body"), "checkout timeouts");
  const tab = await page.context().newPage();
  await tab.goto(url);
  await shows(tab.locator("body"), "bot · planner");
  expect(await page.evaluate(() => JSON.stringify(localStorage) + document.cookie)).not.toContain(tokens.planner);
});

test("signing out reaches every tab, even one that was on another site", async () => {
  const [{ url }, site] = [await demoServer(), await otherSite()];
  const page = await newPage([url, site.url]);
  const [away, principal] = [await page.context().newPage(), await page.context().newPage()];
  await page.goto(`${url}/#token=${tokens.auditor}`);
  await away.goto(`${url}/#/threads/demo-outage`);
  await shows(away.locator("body"), "checkout timeouts");
  await away.goto(site.url);
  await principal.goto(`${url}/#token=${tokens.principal}`);
  await shows(principal.locator("body"), "on-call · principal");

  await page.getByRole("button", { name: "Sign out" }).click();
  await away.goBack();
  for (const each of [away, principal, page]) {
    await each.getByLabel("Token").waitFor();
    await each.reload();
    await each.getByLabel("Token").waitFor();
    expect(await each.evaluate(() => sessionStorage.length + localStorage.length + document.cookie.length)).toBe(0);
  }
});

test("after a restart the form says why, and the new link brings back each tab, its address and its ruling", async () => {
  const cli = testCli();
  await cli.send(...demoCommands);
  const { url, printed, child } = await startServe(cli);
  const page = await newPage(url);
  const other = await page.context().newPage();
  await page.goto(printed.signIn);
  await page.getByRole("link", { name: /legacy_orders/ }).click();
  await page.getByRole("radio", { name: "Reject" }).check();
  await page.getByLabel("Reason").fill("Half a reas");
  await other.goto(`${url}/#/threads/demo-outage`);
  await shows(other.locator("body"), "checkout timeouts");

  child.kill("SIGKILL");
  await once(child, "close");
  const restarted = await startServe(cli, "--port", new URL(url).port);
  await shows(page.getByRole("alert"), "no longer knows your token");
  await page.goto(restarted.printed.signIn);
  expect(await page.getByLabel("Reason").inputValue()).toBe("Half a reas");
  expect(page.url()).toBe(`${url}/#/threads/demo-drop-table`);
  await other.getByRole("button", { name: "Sign out" }).waitFor();

  await page.goto(printed.signIn);
  await shows(page.locator(".masthead"), "out of date", "still signed in", "Live");
  expect(await page.getByLabel("Reason").inputValue()).toBe("Half a reas");
});
