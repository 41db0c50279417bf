import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { inFile, testServer, tokens } from "../http/support.js";
import { readLines, root } from "../support/files.js";
import { launchChromium } from "./browsers.mjs";

export const patiently = { timeout: 45_000, interval: 25 };

let browser: Browser;

export function withChromium() {
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
}

/** A page whose test fails on any script error, dialog, breach of the policy or request to another origin. */
export async function newPage(url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  context.setDefaultTimeout(patiently.timeout);
  const faults = [];
  context.on("weberror", (failure) => faults.push(failure.error().message));
  context.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on(
    "request",
    (request) => ![url].flat().includes(new URL(request.url()).origin) && faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return context.newPage();
}

const examples = ["1-outvoted-minority", "2-awaits-a-ruling", "3-advisors", "4-specialists"];

export const demoCommands = examples.flatMap((name) => readLines(join(root, `examples/${name}.jsonl`)));

export async function demoServer() {
  const api = await testServer(inFile());
  await api.ledger.play(...demoCommands);
  return api;
}

/** Edits the ledger's file behind the engine's back. */
export function tamper(store, sql) {
  const db = new Database(store);
  db.exec(sql);
  db.close();
}

/** Stands in for someone else's site, and notes every request that reaches it. */
export async function otherSite() {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.writeHead(200, { "content-type": "text/html", connection: "close" }).end("Elsewhere");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

/** A server with the demo's councils, and a page that is signed in to it. */
export async function testViewer(role = "principal", options = {}) {
  return viewerOn(await demoServer(), role, options);
}

export async function viewerOn(api, role = "principal", options = {}) {
  const page = await newPage(api.url, options);
  await page.goto(`${api.url}/#token=${tokens[role]}`);
  await page.locator(".row, .empty").first().waitFor();
  return {
    ...api,
    page,
    region: (name) => page.getByRole("region", { name, exact: true }),
    async open(threadId, query = "") {
      await page.goto(`${api.url}/#/threads/${threadId}${query}`);
      await page.getByRole("navigation").getByText(threadId, { exact: true }).waitFor({ state: "attached" });
      await page.locator(".heading").waitFor();
    },
  };
}

const flat = (text) => text.replace(/\s+/g, " ").trim();

/** Waits until an element shows each of these texts. Letter case is a matter of style, and is ignored. */
export async function shows(locator, ...texts) {
  const read = async () => flat(await locator.innerText()).toLowerCase();
  for (const text of texts) await expect.poll(read, patiently).toContain(text.toLowerCase());
}

export const showsAll = (locator, texts) =>
  expect.poll(async () => (await locator.allInnerTexts()).map(flat), patiently).toEqual(texts);
