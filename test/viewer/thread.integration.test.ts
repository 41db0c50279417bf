import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import * as say from "../support/commands.js";
import { forecastFiles, readLines } from "../support/files.js";
import { largeCouncil } from "./councils.js";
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

  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download evidence" }).click();
  expect(JSON.parse(readFileSync(await (await download).path(), "utf8")).events).toHaveLength(9);
  await shows(region("How to check"), "council verify --bundle demo-outage.bundle.json --key");
});

test("an advisor thread shows the claim matrix, the memo and what is still in dispute", async () => {
  const { open, region, ledger } = await testViewer();
  await open("demo-job-queue");
  await shows(region("Dissent"), "no material claim unresolved", "council-performance had recommended Stay on Redis");
  await shows(region("Claim matrix").locator("tbody tr").first(), "month-end peak", "rejects", "refines", "rejected");
  await shows(region("Memo"), "It ends the lost jobs", "A peak above 1,000");

  await ledger.play(
    ...[
      say.conveneAdvisors({ scope: "Reads only." }),
      say.report("north"),
      say.report("south"),
      say.matrix(say.claim("c1", ["south"]), say.claim("c2", [], { settleable: false })),
    ],
    say.rejoin("south", { c1: "reject" }),
    say.memo({ feedback: [{ claimId: "c1", verdict: "accepted", reason: "It holds." }] }),
  );
  await open("t");
  await shows(
    region("Still in dispute"),
    "The chair accepted this over an objection",
    "Text of c1",
    "south rejects",
    "Text of c2",
  );
  await shows(region("Scope"), "Reads only.");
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
  await shows(page.locator(".heading"), "1 round");
  expect(await page.content()).not.toMatch(/would fail loudly|changed its mind|Needs a ruling|signed off|summed up/);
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
  await shows(region("Event detail"), `${target} (birch)`, `${target} is birch`);
  await shows(region("Who held what").locator("tbody th").nth(1), target);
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

test("sums, paths and list numbers read as they were written, and the exact text is one click away", async () => {
  const { page, open, ledger, region } = await testViewer();
  const rationale = "**Sum:** 0.85*0.56 + 0.05*0.70 in __init__.py\n\n3. c\n7. g\n\nهذه فقرة عربية.\n\nEnglish again.";
  await ledger.play(say.convene(), say.propose("ash", "Red", { rationale, call: { usd: null } }));
  await open("t");
  await shows(
    region("Event detail"),
    "Sum: 0.85*0.56 + 0.05*0.70 in __init__.py 3. c 7. g",
    "cost unknown",
    "usd unknown",
  );
  const direction = (text) => page.getByText(text).evaluate((element) => getComputedStyle(element).direction);
  expect([await direction("هذه فقرة"), await direction("English again.")]).toEqual(["rtl", "ltr"]);
  await page.getByRole("button", { name: "Exact text" }).click();
  expect(await region("Event detail").locator(".prose .verbatim").textContent()).toBe(rationale);
});

test("an unfinished revision is not called final, and what was deferred stays so after erasure", async () => {
  const { open, region, ledger } = await testViewer();
  await ledger.play(
    ...[say.conveneSpecialists({ highStakes: true }), say.review("legal", "fail", 1), say.review("style", "pass")],
    say.cooperate("style", "legal/1/fix-1"),
    say.foldBack({ materiallyChanged: false, deferred: say.deferring("legal/1/fix-1") }),
    say.skipCouncil(),
  );
  await open("t");
  await shows(region("What changed"), "never finished");
  await open("demo-launch-post");
  await ledger.play({ type: "erase", threadId: "demo-launch-post", data: { reason: "privacy" } });
  await showsAll(region("Each item's fate").locator("td:last-child"), ["applied", "applied", "deferred"]);
  await shows(region("Decision"), "History", "clears nothing");
});

test("a board of 16 members and 5 rounds of free text can be read at 1,280 px and on a phone", async () => {
  const { page, open, region, ledger } = await testViewer();
  await ledger.play(...largeCouncil());
  await open("t");
  const board = region("Who held what");
  const scroller = board.locator(".scrolls");
  expect(await scroller.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  expect((await board.locator(".cell").first().boundingBox()).width).toBeGreaterThan(140);
  expect(await board.locator(".cell.plain").count()).toBe(0);
  await shows(board, "Round 5", "Sign-off", "ended with the majority", "later given up");

  await page.setViewportSize({ width: 360, height: 740 });
  const spills = await board.locator("thead th").evaluateAll((all) => all.map((th) => th.scrollWidth - th.clientWidth));
  expect(Math.max(...spills)).toBe(0);
  const cell = page.getByTitle("model-9, round 5");
  await cell.scrollIntoViewIfNeeded();
  expect((await board.locator("tbody th > span").nth(9).boundingBox()).x).toBeGreaterThan(0);
  await cell.click();
  await shows(region("Event detail"), "model-9 critiqued · Round 5");
  await shows(region("Event detail").locator("strong").first(), "Migrate");
  await page.getByRole("button", { name: "Back to the board" }).click();
  expect(await cell.evaluate((button) => button === document.activeElement)).toBe(true);
  expect((await cell.boundingBox()).y).toBeLessThan(740);
});
