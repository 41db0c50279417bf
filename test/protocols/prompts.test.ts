import { hash } from "node:crypto";
import { expect, test } from "vitest";
import {
  answer,
  claim,
  conveneAdvisors,
  convenePanel,
  conveneSpecialists,
  cooperate,
  deferring,
  deliberation,
  foldBack,
  matrix,
  memo,
  rejoin,
  report,
  review,
  stance,
  synthesize,
} from "../support/commands.js";
import { given } from "../support/decider.js";

// Stored turns hold their prompts' hashes. If this fails, raise PROMPTS_VERSION and keep these as the older version.
test("prompts 2 never change", () => {
  const brief = { action: { tool: "x" }, context: "One\nTwo", files: [{ name: "a.md", text: "Three" }] };
  const said = { rationale: "Je suis Claude, a model from Google. Ask birch." };
  const FIX = "legal/1/fix-1";
  const councils = [
    deliberation(["Red", "Blue", "Red"], { ...brief, proceedOn: ["Red"], maxRounds: 3 }, said),
    [
      ...deliberation(["One", "Two"], { ...brief, options: null }, said),
      synthesize({ decision: "One", convergence: "unanimous" }),
    ],
    [
      conveneAdvisors({ ...brief, maxPasses: 3 }),
      report("north"),
      report("south"),
      matrix(claim("c", ["north"])),
      rejoin("north", { c: "accept" }),
      matrix(),
      memo({ feedback: [{ claimId: "c", verdict: "accepted", reason: "Yes." }] }),
    ],
    [
      conveneSpecialists({ ...brief, highStakes: true }),
      review("legal", "fail", 1),
      review("style", "pass"),
      cooperate("style", FIX),
      foldBack({ deferred: deferring(FIX) }),
      review("legal", "pass"),
      review("style", "pass", 0, stance(FIX)),
      foldBack({ artifact: "Third.", applied: [FIX] }),
      review("opus-adversary", "pass"),
    ],
    [
      convenePanel({ modelBindings: ["ash", "birch"] }),
      answer("ash", said.rationale),
      answer("birch"),
      ...["ash", "birch"].map((actor) => ({ type: "critique", actor, data: {} })),
    ],
  ];
  const prompts = councils.flatMap((commands) => {
    const thread = given(...commands);
    return thread.events.flatMap(({ seq }) => thread.tasks(seq).map(({ prompt }) => prompt));
  });
  expect(hash("sha256", prompts.join(""))).toBe("970e0306876cf86217aa13713a1ddf7a6bd8e86ac8faa7acdb5b6df22598f788");
});
