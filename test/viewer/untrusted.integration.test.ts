import { expect, onTestFinished, test } from "vitest";
import * as say from "../support/commands.js";
import { otherSite, shows, testViewer, withChromium } from "./support.js";

withChromium();

const markupFor = (url) =>
  [
    "<script>alert(1)</script>",
    `<img src="${url}/tag.png" onerror="alert(2)"> <iframe src="${url}/frame"></iframe> <style>body{display:none}</style>`,
    `![chart](${url}/image.png) [![linked](${url}/linked.png)](${url}/page) ![by reference][r]`,
    "[one](javascript:alert(3)) [two]( JaVaScRiPt:alert(4)) <javascript:alert(5)> [three](data:text/html,x) [four](#token=x)",
    `[r]: ${url}/reference.png`,
    "# Go",
    "**still bold** \u202egnp.exe",
  ].join("\n\n");

function councilsSaying(text) {
  const brief = { question: text, context: text, action: text, riskTier: "T3" };
  const confidence = { level: "high", reason: text };
  const fix = { must_fix: [{ issue: text, why: text, evidence: text }], suggestions: [{ change: text, impact: text }] };
  return {
    models: [
      say.convene({ ...brief, options: [text, "Blue"], proceedOn: [text], files: [{ name: "<img src=x>", text }] }),
      ...say.proposals([text, text, "Blue"], { rationale: text, [text]: [text] }),
      ...say.critiques([text, text, "Blue"], { residualDissent: text, critiques: [text] }),
      say.synthesize({ majorityRationale: text, minorityReport: { summary: text, strongestPoint: text } }),
      say.rule("override", { reason: text, decision: text }),
    ],
    advisors: [
      say.conveneAdvisors(brief),
      ...["north", "south"].map((actor) => say.report(actor, { recommendation: text, confidence })),
      say.matrix(say.claim(text, ["north"], { why: text })),
      say.rejoin("north", { [text]: "reject" }, { recommendationChanged: { changed: true, reason: text } }),
      say.memo({
        recommendation: text,
        rationale: text,
        confidence,
        feedback: [{ claimId: text, verdict: "accepted", reason: text }],
      }),
      ...say.signOffs(["north", "south"], { endorse: false, proceed: false, reason: text }),
    ],
    panel: [
      say.convenePanel({ question: text, modelBindings: ["ash", "birch"], files: [{ name: "<img src=x>", text }] }),
      ...["ash", "birch"].map((actor) => say.answer(actor, text)),
      ...["ash", "birch"].map((actor) => ({ type: "critique", actor, data: {} })),
      say.synthesize({ answer: text }),
    ],
    specialists: [
      say.conveneSpecialists({ task: text, draft: text, coordination: "centralized" }),
      ...[say.review("legal", "fail", 0, fix), say.review("style", "pass"), say.cooperate("style", "legal/1/fix-1")],
      say.foldBack({
        artifact: `${text} more`,
        materiallyChanged: false,
        applied: ["legal/1/suggestion-1"],
        deferred: [{ id: "legal/1/fix-1", reason: text }],
      }),
    ],
  };
}

// The policy is off here, so that the rendering has to be safe by itself.
test("scripts, javascript: links and remote images in any text do nothing", async () => {
  const site = await otherSite();
  const { page, open, ledger, region } = await testViewer("principal", { bypassCSP: true });
  const councils = Object.entries(councilsSaying(markupFor(site.url)));
  const expectInert = async () => {
    const main = page.locator("main");
    expect(await main.locator("script, img, iframe, style, [onerror]").count()).toBe(0);
    const links = await main
      .locator(".prose a")
      .evaluateAll((all) => all.map(({ protocol, rel }) => `${protocol} ${rel}`));
    for (const link of links) expect(link).toBe("http: noopener noreferrer nofollow");
    expect(await main.getByRole("heading", { name: "Go", exact: true }).count()).toBe(0);
    expect(await main.textContent()).not.toContain("\u202e");
  };

  for (const [threadId, commands] of councils) await ledger.play(...say.inThread(threadId, commands));
  await page.locator(".row code").getByText("specialists").waitFor();
  await expectInert();
  for (const [threadId, commands] of councils) {
    await open(threadId);
    await shows(
      page.locator(".minority, .final"),
      "<script>alert(1)</script>",
      "javascript:alert(3)",
      "image.png",
      "\\u202egnp",
    );
    await shows(page.locator(":is(.minority, .final) strong").first(), "still bold");
    for (const seq of commands.keys()) {
      await page.locator(".events button").nth(seq).click();
      await expectInert();
    }
    await page.locator(".events button").nth(4).click();
    await page.getByRole("button", { name: /^What did/ }).click();
    await shows(region("Event detail"), "Reconstructed", "alert(1)");
    await expectInert();
  }
  expect(site.requests).toEqual([]);
});

test("the content security policy would stop them too", async () => {
  const site = await otherSite();
  const { page, url } = await testViewer();
  // A page outside the usual watch, since a breach is what this test wants to see.
  const probe = await page.context().browser().newPage();
  onTestFinished(() => probe.close());
  await probe.goto(url);
  const outcomes = await probe.evaluate(async (address) => {
    const attempt = async (work) =>
      Promise.resolve()
        .then(work)
        .then(
          () => "allowed",
          () => "stopped",
        );
    return [
      await attempt(() => document.body.insertAdjacentHTML("beforeend", "<b>markup</b>")),
      await attempt(() => Object.assign(new Image(), { src: address }).decode()),
      await attempt(() => fetch(address, { mode: "no-cors" })),
    ];
  }, site.url);
  expect([outcomes, site.requests]).toEqual([Array(3).fill("stopped"), []]);
});

test("text that is built to stall a parser or a comparison is still shown", async () => {
  const { page, open, ledger, region } = await testViewer();
  const awkward = [
    "*a ".repeat(100_000),
    `${"> ".repeat(1400)}deep`,
    `${"- ".repeat(10_000)}deep`,
    "[".repeat(1400),
    `${"|a".repeat(700)}\n${"|-".repeat(700)}\n${"x\n".repeat(12_000)}`,
  ];
  const words = (letter) => Array.from({ length: 30_000 }, (_, n) => `${letter}${n}`).join(" ");
  await ledger.play(
    say.conveneSpecialists({ draft: words("a") }),
    say.review("legal", "pass", 0, { notes: awkward }),
    say.review("style", "pass"),
    say.foldBack({ artifact: words("b") }),
  );
  await open("t");
  await shows(region("What changed"), "a29999", "b29999");
  await shows(region("Event detail"), "*a *a", "deep", "[[[");
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
});
