import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import * as say from "../support/commands.js";
import { forecastFiles, readLines } from "../support/files.js";
import { shows, showsAll, testViewer, withChromium } from "./support.js";

withChromium();

test("a cross-model thread shows the decision, its clearance and the dissent without scrolling", async () => {
  const { page, region } = await testViewer("auditor");
  await page.getByRole("link", { name: /checkout timeouts/ }).click();
  await shows(
    region("Decision"),
    "Go, with reservations",
    "the release",
    "2 of 3",
    "The majority is narrow.",
    "The council was wrong",
  );
  await shows(
    region("Minority report"),
    "model-c holds the nightly backup",
    "A leak does not heal",
    "Read the backup log",
  );
  const [decision, dissent] = [await region("Decision").boundingBox(), await region("Minority report").boundingBox()];
  expect(dissent.y).toBe(decision.y);
  expect(Math.max(decision.height, dissent.height) + decision.y).toBeLessThan(800);
  await showsAll(region("Who held what").locator("tbody tr").last().getByRole("button"), [
    "the nightly backup 70%",
    "the nightly backup 75%",
  ]);
  await shows(page.locator(".evidence"), "Verified");

  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download evidence" }).click();
  expect(JSON.parse(readFileSync(await (await download).path(), "utf8")).events).toHaveLength(9);
});

test("an advisor thread shows the claim matrix, the memo and what is still in dispute", async () => {
  const { open, region, ledger } = await testViewer();
  await open("demo-job-queue");
  await shows(
    region("Still in dispute"),
    "Whether billing may pause",
    "council-performance had recommended Stay on Redis",
  );
  await shows(region("Claim matrix").locator("tbody tr").first(), "month-end peak", "rejects", "refines", "rejected");
  await shows(region("Memo"), "It ends the lost jobs", "A peak above 1,000");

  await ledger.play(
    ...[say.conveneAdvisors(), say.report("north"), say.report("south"), say.matrix(say.claim("c1", ["south"]))],
    say.rejoin("south", { c1: "reject" }),
    say.memo({ feedback: [{ claimId: "c1", verdict: "accepted", reason: "It holds." }] }),
  );
  await open("t");
  await shows(region("Still in dispute"), "The chair accepted this over an objection", "Text of c1", "south rejects");
});

test("a specialist thread shows the draft against the artifact, and each item's fate", async () => {
  const { open, region, ledger } = await testViewer();
  await open("demo-launch-post");
  await shows(region("What changed").locator("del").last(), "never loses data");
  await shows(region("What changed").locator("ins").last(), "100,000 files");
  await showsAll(region("Each item's fate").locator("td:last-child"), [
    "applied",
    "applied",
    "deferred The benchmark is not public yet.",
  ]);

  await ledger.play(
    ...[say.conveneSpecialists({ highStakes: true }), say.review("legal", "fail", 1), say.review("style", "pass")],
    say.cooperate("style", "legal/1/fix-1"),
    say.foldBack({ materiallyChanged: false, deferred: say.deferring("legal/1/fix-1") }),
    say.review("opus-adversary", "needs-work"),
  );
  await open("t");
  await shows(
    region("Objections that stand"),
    "Fault 1 that legal saw",
    "Not now.",
    "opus-adversary gave the verdict needs-work",
  );
  await shows(region("Who held what"), "Last look");
});

test("the slider winds the whole page back, by pointer and by keyboard", async () => {
  const { page, open, region } = await testViewer();
  await open("demo-drop-table");
  await page.getByRole("slider").fill("2");
  await shows(region("Decision"), "In session", "waits for model-c", "None yet");
  await showsAll(page.locator(".cell"), ["drop it 90%", "keep it 60%", "turn owed"]);
  await shows(region("Event detail"), "model-b proposed", "such as the tax report");
  expect(await page.getByRole("form").count()).toBe(0);
  for (const key of ["ArrowRight", "]", "]"]) await page.keyboard.press(key);
  await page.reload();
  await shows(page.locator("main"), "how it stood after event 5", "changed its mind");
  await page.getByRole("button", { name: "Now" }).click();
  await shows(region("Decision"), "Needs a ruling", "Your ruling");
});

test("what a member saw is marked as reconstructed unless its hash matches", async () => {
  const { page, open, region, ledger } = await testViewer();
  await ledger.play(say.convene(), ...say.proposals(["Red", "Blue", "Green"]));
  const { prompt, packet } = await ledger.task("ash");
  const target = packet.peers.find(({ answer }) => answer === "Blue").label;
  await ledger.play(
    say.critique("ash", "Red", { critiques: [{ target }], call: { promptHash: hash("sha256", prompt) } }),
  );
  await open("t");
  await page.getByTitle("birch, round 1").click();
  await page.getByRole("button", { name: "What did this member see?" }).click();
  await shows(region("Event detail"), "birch proposed", "Reconstructed.", "Which colour?");
  expect(await region("Event detail").innerText()).not.toContain("Why Red");
  await page.getByTitle("ash, round 2").click();
  await shows(region("Event detail"), "Exact.", "Why Blue.", "Why Green.");
  await page.getByRole("button", { name: "Prompt" }).click();
  expect(await region("Event detail").locator("pre").textContent()).toBe(prompt);
  await page.getByRole("button", { name: "What was said" }).click();
  await shows(region("Event detail"), `${target} (birch)`);
});

test("a live thread advances on the page, and its text leaves the page when it is erased", async () => {
  const { page, open, region, ledger } = await testViewer("auditor");
  const [opening, first, ...rest] = say.wholeCouncil(["Red", "Red", "Blue"]);
  await ledger.play(opening);
  await open("t");
  await showsAll(page.locator(".cell"), Array(3).fill("turn owed"));
  await ledger.play(first);
  await showsAll(page.locator(".cell"), ["Red 90%", "turn owed", "turn owed"]);
  await ledger.play(...rest);
  await shows(region("Minority report"), "cedar holds Blue", "Why Blue.");

  await page.getByRole("slider").fill("5");
  await page.getByRole("button", { name: "What did this member see?" }).click();
  await shows(region("Event detail"), "Why Blue.");
  await ledger.play({ type: "erase", data: { reason: "privacy" } });
  await shows(page.locator("main"), "text was erased");
  expect(await page.content()).not.toMatch(/Which colour|Why Blue|Why Red/);
  await page.getByRole("button", { name: "Now" }).click();
  await shows(region("Minority report"), "cedar holds position 2", "(erased)");
});

test("a principal rules on a T3 decision by keyboard", async () => {
  const { page, open, region, ledger } = await testViewer();
  await open("demo-drop-table");
  await shows(region("Decision"), "Risk tier T3 needs a person's ruling", "DROP TABLE legacy_orders");
  await page.getByRole("radio", { name: "Approve" }).press("Space");
  await page.getByRole("button", { name: "Approve as on-call" }).waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.type("The [rollback] job is known to work.");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await shows(region("Decision"), "Go Approved by on-call.", "The [rollback] job is known to work.");
  expect(await ledger.record("demo-drop-table")).toMatchObject({
    clearance: "go",
    ruling: { verdict: "approve", by: "on-call" },
  });
});

test.each([
  ["Override", "go", "Green", "What goes ahead instead Green"],
  ["Reject", "no-go", null, "No-go Rejected by on-call."],
])("a split council cannot be approved, and takes %s", async (verdict, clearance, clearedDecision, shown) => {
  const { page, open, region, ledger } = await testViewer();
  await ledger.play(...say.wholeCouncil(["Red", "Blue"]));
  await open("t");
  expect(await page.getByRole("radio", { name: "Approve" }).isDisabled()).toBe(true);
  await page.getByRole("radio", { name: verdict }).check();
  if (clearedDecision) await page.getByLabel("What is to go ahead instead").fill(clearedDecision);
  await page.getByLabel("Reason").fill(" ");
  await page.getByRole("button", { name: `${verdict} as` }).click();
  await shows(page.getByRole("alert"), "must not be blank");
  await page.getByLabel("Reason").fill("Neither will do.");
  await page.getByRole("button", { name: `${verdict} as` }).click();
  await shows(region("Decision"), shown);
  expect(await ledger.record()).toMatchObject({ clearance, clearedDecision });
});

test("an auditor is offered no ruling, and is warned of a thread that was tampered with", async () => {
  const { page, open, region, store } = await testViewer("auditor");
  const db = new Database(store);
  db.exec("UPDATE texts SET data = replace(data, 'tax report', 'tax return')");
  db.close();
  await open("demo-drop-table");
  await shows(region("Decision"), "Only a principal may rule");
  await shows(page.getByRole("alert"), "does not verify", "Event 2:");
});

test("skipped, imported, forked, abandoned and missing threads say what they are", async () => {
  const { page, open, region, ledger, store, url } = await testViewer();
  const cli = testCli({ COUNCIL_STORE: store });
  await ledger.play(say.skipCouncil("routine", { question: "Rename it?" }));
  await open("t");
  await shows(region("Decision"), "No-go", "The council was skipped: the decision is routine.");

  writeFileSync(
    join(cli.dir, "old.csv"),
    "thread,question,member,round,answer\nold,Tea?,one,1,yes\nold,Tea?,two,1,yes\n",
  );
  expect((await cli.run(["import", "old.csv", "--format", "table"])).status).toBe(0);
  await open("old");
  await page.getByRole("button", { name: "What did this member see?" }).click();
  await shows(page.locator("main"), "Imported from old.csv", "clears nothing", "Another tool ran this turn");

  expect((await cli.run(["fork", "demo-outage", "--at", "3", "--as", "again"])).status).toBe(0);
  const holder = { host: "gone", namespace: "", pid: 1, expires: 0 };
  await ledger.engine.store.writeRegister("lease-again", JSON.stringify({ holder }), 0);
  await open("again");
  await shows(page.locator("main"), "Forked from demo-outage at event 3", "council resume again");
  await page.getByRole("link", { name: "Open the parent there" }).click();
  await shows(page.locator("main"), "how it stood after event 3");

  await page.goto(`${url}/#/threads/none`);
  await shows(page.getByRole("alert"), 'There is no thread "none"');
});

test.for(["light", "dark"])(
  "at phone width in %s, real councils and the demo's fit the screen",
  async (colorScheme, context) => {
    const real = readLines(forecastFiles(context)[1]).filter(({ threadId }) => threadId === "37012-diverse_info");
    const { page, open, ledger } = await testViewer("principal", {
      colorScheme,
      viewport: { width: 360, height: 740 },
    });
    await ledger.play(...real);
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect(await overflow()).toBeLessThanOrEqual(0);
    for (const threadId of [real[0].threadId, "demo-drop-table", "demo-job-queue", "demo-launch-post"]) {
      await open(threadId);
      expect(await overflow(), threadId).toBeLessThanOrEqual(0);
    }
    const red = await page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)[0]));
    expect(red < 128).toBe(colorScheme === "dark");
  },
);

test("long dissent is never cut short, and a long position that was given up unfolds", async () => {
  const { page, open, ledger, region } = await testViewer();
  const long = (end) => `${"A reason. ".repeat(200)}${end}`;
  await ledger.play(
    ...[say.convene(), say.propose("ash", "Red"), say.propose("birch", "Green", { rationale: long("Given up.") })],
    say.propose("cedar", "Blue", { rationale: long("Still held.") }),
    ...[...say.critiques(["Red", "Red", "Blue"]), say.synthesize()],
  );
  await open("t");
  await shows(region("Minority report"), "Still held.");
  await showsAll(page.locator(".excerpt"), [long("Given up.")]);
  await page.getByRole("button", { name: "Read all" }).click();
  await showsAll(page.locator(".excerpt"), []);
});
