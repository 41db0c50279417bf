import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { patiently, testServer, tokens } from "../http/support.js";
import { readLines, root } from "../support/files.js";

const OFF_THE_NETWORK = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function findChromium() {
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const path = process.env.COUNCIL_TEST_CHROMIUM ?? candidates.find(existsSync);
  if (!path) throw new Error("These tests need Chromium. Put it on PATH, or name it in COUNCIL_TEST_CHROMIUM.");
  return path;
}

let browser: Browser;

export function withChromium() {
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: OFF_THE_NETWORK });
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
  context.on("request", (request) => new URL(request.url()).origin !== url && faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return context.newPage();
}

const examples = ["1-outvoted-minority", "2-awaits-a-ruling", "3-advisors", "4-specialists"];

/** A server with the demo's councils, and a page that is signed in to it. */
export async function testViewer(role = "principal", options = {}) {
  const api = await testServer();
  await api.ledger.play(...examples.flatMap((name) => readLines(join(root, `examples/${name}.jsonl`))));
  const page = await newPage(api.url, options);
  await page.goto(`${api.url}/#token=${tokens[role]}`);
  await page.locator(".row").first().waitFor();
  return {
    ...api,
    page,
    region: (name) => page.getByRole("region", { name, exact: true }),
    async open(threadId, query = "") {
      await page.goto(`${api.url}/#/threads/${threadId}${query}`);
      await page.getByRole("navigation").getByText(threadId, { exact: true }).waitFor({ state: "attached" });
      await page.locator(".verdict").waitFor();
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
