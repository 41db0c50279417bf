import { expect, onTestFinished, test, vi } from "vitest";
import { testServer } from "../http/support.js";
import * as say from "../support/commands.js";
import { startStreamingProvider } from "./streaming-provider.mjs";
import { patiently, shows, showsAll, testViewer, viewerOn, withChromium } from "./support.js";

withChromium();

async function askingViewer() {
  const { streams, config, close } = await startStreamingProvider();
  onTestFinished(close);
  const viewer = await viewerOn(await testServer({ run: true, ...config }));
  await viewer.page.getByRole("link", { name: "Ask" }).click();
  const streamOf = (model) => vi.waitUntil(() => streams[model], patiently);
  async function reply(model, text) {
    const stream = await streamOf(model);
    stream.write(text);
    stream.end();
  }
  return { ...viewer, streams, streamOf, reply, ask: () => viewer.page.getByRole("button", { name: "Ask" }).click() };
}

const file = (name, content) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) });

test("a panel streams side by side, survives a reload, and takes a follow-up on the same page", async () => {
  const { page, region, ask, streamOf, reply } = await askingViewer();
  await page.getByLabel("Your question").fill("Is this query safe?");
  const dataTransfer = await page.evaluateHandle(() => {
    const dropped = new DataTransfer();
    dropped.items.add(new File(["\ufeffSELECT * FROM café\r\n"], "query.sql"));
    return dropped;
  });
  await page.locator("h1").dispatchEvent("drop", { dataTransfer });
  await shows(page.locator(".attached"), "query.sql");
  await page.getByLabel("cedar").uncheck();
  await ask();

  const [ash, birch] = [await streamOf("ash"), await streamOf("birch")];
  expect(ash.prompt).toContain("SELECT * FROM café");
  expect(ash.prompt).not.toContain("\ufeff");
  ash.write("It can be ");
  birch.write("Looks fine.");
  await shows(region("ash"), "not yet recorded", "It can be");
  await page.reload();
  ash.write("**injected**.");
  await shows(region("ash").locator(".draft"), "It can be injected.");
  expect((await region("birch").boundingBox()).y).toBe((await region("ash").boundingBox()).y);
  ash.end();
  await showsAll(region("ash").locator(".recorded p"), ["It can be injected."]);
  await shows(region("birch").locator(".draft"), "Looks fine.");
  birch.end();

  const chair = await streamOf("oak");
  chair.write("Use parameters.");
  await shows(region("Ranking by peers"), "ash 1.00");
  await shows(region("Answer").locator(".draft"), "Use parameters.");
  chair.end();
  await shows(region("Answer"), "merged by the chair", "What only one member saw", "The query can be injected.");
  expect(await page.locator(".draft, .clearance").count()).toBe(0);

  await page.getByLabel("Follow up").fill("Show me how.");
  await page.keyboard.press("Control+Enter");
  expect((await streamOf("ash")).prompt).toContain("Use parameters.");
  for (const model of ["ash", "birch", "oak"]) await reply(model, `Like this, says ${model}.`);
  await shows(region("Earlier question"), "Is this query safe?", "Use parameters.");
  await shows(page.locator("h1"), "Show me how.");
  await shows(region("Answer").last(), "merged by the chair", "says oak");
  await page.getByRole("link", { name: "Open with each member's answer" }).click();
  await shows(region("Later question"), "Show me how.", "says oak");
  await page.getByLabel("Follow up").fill("And in Go?");
  await page.keyboard.press("Control+Enter");
  expect((await streamOf("ash")).prompt).toContain("says oak");
  for (const model of ["ash", "birch", "oak"]) await reply(model, "The same.");
  await shows(region("Answer").last(), "The same.", "merged by the chair");
  await page.getByRole("link", { name: "Threads" }).click();
  await showsAll(page.locator(".row .standing"), ["Answered", "Answered", "Answered"]);
});

test("from its first question, a conversation shows its newest branch whole and links to the others", async () => {
  const { page, open, ledger } = await testViewer();
  for (const [threadId, follows] of [["t"], ["old", "t"], ["new", "t"], ["last", "new"]]) {
    const convene = say.convenePanel({ question: `Question ${threadId}?`, follows, modelBindings: ["ash"] });
    const turns = threadId === "last" ? [convene] : [convene, say.answer("ash"), say.synthesize()];
    await ledger.play(...turns.map((turn) => ({ ...turn, threadId })));
  }
  await open("t");
  await showsAll(page.locator(".exchange > h2"), ["Question new?", "Question last?"]);
  await shows(page.locator("main"), "Not answered yet.", "Another follow-up: Question old?");
  await showsAll(page.getByLabel("Follow up"), []);
});

test("stopping a panel ends its calls, and what was still streaming is gone", async () => {
  const { page, region, ask, streams, streamOf, reply } = await askingViewer();
  await page.getByLabel("Your question").fill("Which index?");
  await ask();
  await reply("ash", "A B-tree.");
  (await streamOf("birch")).write("Half a thou");
  await shows(region("birch"), "Half a thou");
  await region("ash").locator(".recorded").waitFor();
  await page.getByRole("button", { name: "Stop" }).click();
  await shows(page.locator("main"), "Only 1 of 3 members answered", "this is the answer of ash alone");
  expect(await page.content()).not.toContain("Half a thou");
  await expect.poll(() => Object.keys(streams), patiently).toEqual([]);
});

test("a vote runs to its decision, and what cannot be asked is refused by name before any call", async () => {
  const { page, region, ask, ledger } = await askingViewer();
  const refusal = (text) => shows(page.getByRole("alert"), text);
  await ask();
  await refusal("Write a question first.");
  await page.getByLabel("Your question").fill("Shard now?");
  for (const [added, message] of [
    [file("logo.png", [0x89, 0x50, 0xff]), "logo.png is not text in UTF-8"],
    [file("wide.txt", Buffer.from("hi", "utf16le")), "wide.txt is not text in UTF-8"],
    [file("export.csv", ""), "export.csv is empty"],
    [file("huge.log", "x".repeat(600_000)), "The files come to 586 KiB"],
    [[file("a.txt", "1"), file("a.txt", "2")], "a.txt is attached already"],
  ]) {
    await page.getByLabel("Add files").setInputFiles(added);
    await refusal(message);
  }
  await page.getByRole("button", { name: "Vote" }).click();
  await ask();
  await refusal("at least two options");
  await page.getByLabel("Options").fill("now\n\n later \n");
  await page.getByLabel("Other members").fill("nobody");
  await ask();
  await refusal("nobody");
  expect(await ledger.log()).toEqual([]);

  await page.reload();
  await page.getByLabel("Other members").fill("");
  await ask();
  await shows(region("Decision"), "Go", "now", "Unanimous, 3 of 3");
});

test("an auditor reads a panel and cannot ask, and a server that runs nothing says so", async () => {
  const { page, url, open, region, ledger } = await testViewer("auditor");
  await ledger.play(
    say.convenePanel({ review: false }),
    say.answer("ash"),
    say.answer("birch"),
    say.skipMember("cedar"),
    say.synthesize(),
  );
  await open("t");
  await shows(page.locator(".thread > .notice").first(), "Lost: cedar");
  await shows(region("cedar"), "it timed out");
  await showsAll(page.locator("form, .new"), []);
  await page.goto(`${url}/#/ask`);
  await shows(page.locator("main"), "Only a principal may ask");
  const principal = await testViewer();
  await principal.page.getByRole("link", { name: "Ask" }).click();
  await shows(principal.page.locator("main"), "council serve --run");
});
