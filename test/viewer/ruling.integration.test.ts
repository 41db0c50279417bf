import { expect, test } from "vitest";
import * as say from "../support/commands.js";
import { ACTION, signOnAction, voteOnAction } from "./councils.js";
import { shows, showsAll, testViewer, withChromium } from "./support.js";

withChromium();

test("a principal rules on a T3 action by keyboard, and the slider does not lose the reason", async () => {
  const { page, open, region, ledger } = await testViewer();
  await open("demo-drop-table");
  await shows(
    region("Decision"),
    "Needs a ruling This action may not go ahead. The action DROP TABLE legacy_orders",
    "T3 needs a person",
  );
  await page.getByRole("radio", { name: "Approve" }).press("Space");
  await page.getByRole("button", { name: "Approve as on-call" }).waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.type("The [rollback] job is known to work.");
  await page.getByRole("slider").fill("2");
  await shows(page.locator("main"), "looking at the past");
  await page.getByRole("button", { name: "Now" }).click();
  await page.getByRole("button", { name: "Approve as on-call" }).press("Enter");
  await shows(
    region("Decision"),
    "Go This action may go ahead",
    "Approved by on-call.",
    "The [rollback] job",
    "No other",
  );
  expect(await ledger.record("demo-drop-table")).toMatchObject({ clearance: "go", ruling: { by: "on-call" } });
});

test.each([
  ["Override", "go", "Green", "Decided instead Green"],
  ["Reject", "no-go", null, "No-go Rejected by on-call."],
])("a split council cannot be approved, and takes %s", async (verdict, clearance, clearedDecision, shown) => {
  const { page, open, region, ledger } = await testViewer();
  await ledger.play(...say.wholeCouncil(["Red", "Blue"]));
  await open("t");
  await showsAll(page.locator(".ruling fieldset label"), ["Reject", "Override"]);
  await page.getByRole("radio", { name: verdict }).check();
  if (clearedDecision) await page.getByLabel("What is decided instead").selectOption(clearedDecision);
  await page.getByLabel("Reason").fill(" ");
  await page.getByRole("button", { name: `${verdict} as` }).click();
  await showsAll(page.getByRole("alert"), ["Give a reason. It is recorded with your ruling."]);
  await page.getByLabel("Reason").fill("Neither will do.");
  await page.getByRole("button", { name: `${verdict} as` }).click();
  await shows(region("Decision"), shown);
  expect(await ledger.record()).toMatchObject({ clearance, clearedDecision });
});

test("the loser of a race keeps the refusal and its own words", async () => {
  const { page, open, region, ledger } = await testViewer();
  await open("demo-drop-table");
  await page.getByRole("radio", { name: "Approve" }).check();
  await page.getByLabel("Reason").fill("It is safe.");
  await page.route("**/commands", async (route) => {
    await ledger.play({ ...say.rule("reject"), threadId: "demo-drop-table", actor: "dana" });
    await route.continue();
  });
  await page.getByRole("button", { name: "Approve as" }).click();
  await shows(region("Decision"), "Rejected by dana");
  await page.reload();
  await shows(page.getByRole("alert"), "was not recorded. dana ruled first", "It is safe.");
});

test("an auditor is offered no ruling", async () => {
  const { page, open, region } = await testViewer("auditor");
  await open("demo-drop-table");
  await shows(region("Decision"), "Only a principal may rule");
  expect(await page.locator(".verdict :is(input, button.more)").count()).toBe(0);
});

test("the queue counts, goes by the time waited, shows a late arrival, and leads from one ruling to the next", async () => {
  const { page, region, ledger } = await testViewer();
  const waiting = (id) => say.inThread(id, say.wholeCouncil(undefined, { riskTier: "T3", question: `Ask ${id}?` }));
  const [opening, ...rest] = waiting("slow");
  await ledger.play(opening, ...Array.from({ length: 10 }, (_, n) => waiting(`quick-${n}`)).flat());
  await shows(region("Awaiting a ruling"), "11 threads");
  await ledger.play(...rest);
  await shows(region("Awaiting a ruling"), "12 threads, longest wait first", "Page 1 of 2", "Last to join: Ask slow?");
  await shows(page.locator(".row").first(), "waiting", "DROP TABLE legacy_orders");

  await page.locator(".row").first().click();
  await page.getByRole("radio", { name: "Reject" }).check();
  await page.getByLabel("Reason").fill("Not this week.");
  await page.getByRole("button", { name: "Reject as" }).click();
  await shows(region("Decision"), "11 threads still to rule on");
  await page.locator("a:focus").press("Enter");
  await shows(page.locator("h1"), "Ask quick-0?");
});

test("an action's go is said first, with its objector, and reads otherwise once it has expired or is redeemed", async () => {
  const { page, open, region, ledger } = await testViewer();
  await ledger.play(...signOnAction());
  await page.clock.install();
  await open("t");
  await shows(page.locator(".clearance"), "Go, with reservations This action may go ahead, once, until");
  await shows(page.locator(".action"), '"table":"legacy"');
  await shows(page.locator(".minority.stands"), "cedar objected at the sign-off", "No backup exists.");
  await shows(region("Who held what").locator("tbody tr").last(), "do not proceed");
  await shows(page.locator(".events"), "Sign-off", "ash signed off", "cedar objected");
  await page.clock.fastForward("25:00:00");
  await shows(page.locator(".clearance"), "Expired", "may no longer go ahead");
  await ledger.play(say.redeem(ACTION));
  await shows(page.locator(".clearance"), "Redeemed by");
  expect(await page.getByRole("button", { name: "Take this go back" }).count()).toBe(0);
  await page.getByRole("link", { name: "Threads" }).click();
  await shows(page.getByRole("link", { name: /Drop it\?/ }), "Redeemed", "db.drop");
});

test("a principal overrides a voted no-go, and takes the go back", async () => {
  const { page, open, region, ledger } = await testViewer();
  await ledger.play(...voteOnAction("no"));
  await open("t");
  await shows(region("Decision"), "No-go This action may not go ahead.", "decided against");
  await page.getByRole("button", { name: "Override this no-go" }).click();
  await page.getByLabel("What is decided instead").selectOption("yes");
  await page.getByLabel("Reason").fill("The backup is done.");
  await page.getByRole("button", { name: "Override as" }).click();
  await shows(page.locator(".clearance"), "Go This action may go ahead");
  await page.getByRole("button", { name: "Take this go back" }).click();
  await page.getByLabel("Reason").fill("It was not.");
  await page.getByRole("button", { name: "Take back as" }).click();
  await shows(region("Decision"), "No-go This action may not go ahead.", "Rejected by on-call");
  expect((await ledger.record()).clearance).toBe("no-go");
});

test("an action that its members refused at the sign-off can be let through, and says so before it is", async () => {
  const { page, open, region, ledger } = await testViewer();
  const refusals = say.signOffs(say.seats.slice(0, 3), { proceed: false, reason: "Not yet." });
  await ledger.play(...voteOnAction("Wait.", { options: undefined }), ...refusals);
  await open("t");
  await page.getByRole("button", { name: "Override this no-go" }).click();
  await shows(page.getByRole("form"), "The action may go ahead at once.");
  await page.getByLabel("Reason").fill("It is time.");
  await page.getByRole("button", { name: "Approve as" }).click();
  await shows(region("Decision"), "Go This action may go ahead");
});

test("relayed turns, their sender, their cost and a stopped run are all said", async () => {
  const { page, open, region, post } = await testViewer();
  const [opening, first] = say.inThread("t", say.wholeCouncil());
  await post([opening, { ...first, tokens: { input: 10, output: 5, usd: 0.0123 } }], "planner");
  await open("t");
  await shows(region("Decision"), "Relayed.");
  await shows(page.locator(".heading"), "by bot", "$0.012");
  await shows(region("Event detail"), "sent by bot, a planner, through http");
  await post({ type: "halt", threadId: "t", data: { reason: "max-cost" } });
  await shows(region("Decision"), "cost", "council resume t");
});

test("a learned gate's estimate and promise stand beside the decision", async () => {
  const models = Object.fromEntries(say.seats.map((seat) => [seat, []]));
  const gate = {
    format: 1,
    id: "g1",
    maxError: 0.05,
    learnedAt: "2027-01-01T00:00:00.000Z",
    threshold: 0,
  };
  const councils = [{ models: say.seats.slice(0, 3), freeText: false, bias: 3000 }];
  const policy = { gate: { ...gate, councils, models, options: {} } };
  const { open, region, ledger } = await testViewer();
  await ledger.play(...say.wholeCouncil(undefined, { policy }));
  await open("t");
  await shows(region("Decision"), "95.3% likely to be right", "promises that at most 5%");
});

test("a principal records an outcome, by option or as right or wrong", async () => {
  const { page, open, region, ledger } = await testViewer();
  await ledger.play(...say.wholeCouncil());
  await open("t");
  await page.getByRole("button", { name: "Record the outcome" }).click();
  await page.getByLabel("What turned out true").selectOption("Blue");
  await page.getByRole("button", { name: "Record it" }).click();
  await shows(region("Decision"), "It turned out to be: Blue", "The council was wrong", "Correct the outcome");

  await open("demo-launch-post");
  await page.getByRole("button", { name: "Record the outcome" }).click();
  await page.getByRole("radio", { name: "Right" }).check();
  await page.getByRole("button", { name: "Record it" }).click();
  await shows(region("Decision"), "The decision proved right.");
  expect((await ledger.record("demo-launch-post")).outcome.correct).toBe(true);
});
