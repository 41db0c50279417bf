import { describe, expect, test } from "vitest";
import { present } from "../../src/projections/present.js";
import {
  answer,
  convenePanel,
  redeem,
  rule,
  seats,
  skipCouncil,
  skipMember,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import { given, recordAfter, refused, threadUnder } from "../support/decider.js";

const trio = seats.slice(0, 3);
const answered = (brief) => [convenePanel(brief), ...trio.map((member) => answer(member))];
const labelIn = (thread) => (member) => thread.record().answers.find((own) => own.member === member).label;
const shown = (record) => present(record).map(({ text }) => text);

/** All rank cedar first, and ash sees what only birch found. */
function reviewed() {
  const thread = given(...answered());
  const label = labelIn(thread);
  const review = (actor, ranking, reviews = []) => ({
    type: "critique",
    actor,
    data: { ranking: ranking.map(label), reviews },
  });
  return thread.given(
    review(
      "ash",
      ["cedar", "birch"],
      [{ target: label("birch"), onlyHere: ["Line 7 has a SQL injection."], errors: ["It is not Python 2."] }],
    ),
    review("birch", ["cedar", "ash"]),
    review("cedar", ["birch", "ash"]),
  );
}

test("members and the chair are asked for Markdown, and reviewers for JSON", () => {
  const thread = reviewed();
  const [first, review, chairs] = [0, 3, 6].map((at) => thread.tasks(at)[0]);
  expect([first.plainText, review.plainText, chairs.plainText]).toEqual(["answer", undefined, "answer"]);
  expect([first.prompt, chairs.prompt].join()).not.toContain("JSON Schema");
});

test("a reviewer reads its peers without names, never itself, and must use their labels", () => {
  const thread = given(
    convenePanel(),
    answer("ash", "Mine."),
    answer("birch", "I am Claude, and birch says so."),
    answer("cedar"),
  );
  const { packet, prompt } = thread.task("ash");
  expect(packet.peers.map(({ answer }) => answer).sort()).toEqual([
    "**Answer** number 3.",
    "I am [withheld], and [withheld] says so.",
  ]);
  expect(prompt).not.toMatch(/Mine|birch|cedar/);
  const { label } = packet.peers[0];
  const invalid = [
    { ranking: [labelIn(thread)("ash")] },
    { ranking: ["birch"] },
    { ranking: [label, label] },
    { reviews: [{ target: "Z" }] },
  ];
  thread.given(...invalid.map((data) => refused("INVALID_COMMAND", { type: "critique", actor: "ash", data })));
});

test("the engine ranks, and lists what one member saw whatever the chair wrote", () => {
  const thread = reviewed();
  expect(thread.task("chair").prompt).not.toMatch(/birch|cedar/);
  const record = thread.given(synthesize({ answer: "All is well." })).record();
  expect(record).toMatchObject({
    answer: "All is well.",
    answerBy: null,
    ranking: [
      { member: "cedar", meanRank: 1, rankedBy: 2 },
      { member: "birch", meanRank: 1.5 },
      { member: "ash", meanRank: 2 },
    ],
    onlyHere: [{ member: "birch", text: "Line 7 has a SQL injection.", reviewer: "ash" }],
    errors: [{ member: "birch", text: "It is not Python 2." }],
  });
  expect(shown(record).join("\n")).toMatch(/All is well.*SQL injection.*not Python 2.*number 1/s);
});

test("it is advice: no gate, no ruling and no action", () => {
  const thread = given(
    ...[{ action: "merge" }, { riskTier: "T3" }].map((brief) => refused("INVALID_COMMAND", convenePanel(brief))),
  )
    .given(...answered({ review: false }), synthesize({ answer: "Yes." }))
    .given(
      refused("OUT_OF_TURN", rule("approve")),
      refused("OUT_OF_TURN", rule("override", { decision: "Go" })),
      refused("NOT_CLEARED", redeem("merge")),
    );
  expect(thread.record()).toMatchObject({ status: "decided", clearance: "no-go", awaitingRuling: false, gate: null });
  expect(JSON.stringify(present(thread.record()))).not.toMatch(/Gate|Clearance|Decision|NO-GO/);
});

test("a lost seat is said first, and one answer needs no review", () => {
  const record = recordAfter(
    convenePanel(),
    answer("ash"),
    skipMember("birch"),
    skipMember("cedar"),
    synthesize({ answer: "So." }),
  );
  expect(shown(record)[2]).toBe("Only 1 of 3 members answered. Lost: birch, cedar.");
});

test.each([[synthesize()], [{ type: "halt", data: { reason: "chair-failed" } }], [skipCouncil()]])(
  "with no answer from the chair, the best-ranked stands under its author's name",
  (last) => {
    const record = reviewed().given(last).record();
    expect(record).toMatchObject({ answer: "**Answer** number 3.", answerBy: "cedar" });
    expect(shown(record)[2]).toMatch(/answer of cedar alone/);
  },
);

describe("a follow-up", () => {
  const solo = (followed, brief, text) =>
    threadUnder({ followed }).given(
      convenePanel({ modelBindings: ["ash"], ...brief }),
      answer("ash", text),
      synthesize(),
    );
  const first = () =>
    solo(
      [],
      {
        question: "One?",
        files: [
          { name: "a.py", text: "x = 1" },
          { name: "b.py", text: "y".repeat(500) },
        ],
      },
      "First.",
    );
  const second = () => solo(first().events, { question: "Two?", follows: "p" }, "Second.");

  test("is shown what the asker read under the answer", () => {
    const followed = reviewed().given(synthesize({ answer: "All is well." })).events;
    const { prompt } = threadUnder({ followed })
      .given(convenePanel({ follows: "p" }))
      .task("ash");
    expect(prompt).toMatch(/All is well.*SQL injection.*not Python 2/s);
  });

  test("is shown the conversation and its files, which a caller cannot make up", () => {
    const forged = { turns: [], files: [], shortened: false };
    const files = [{ name: "a.py", text: "x = 2" }];
    const thread = threadUnder({ followed: second().events }).given(
      convenePanel({ follows: "q", conversation: forged, files }),
    );
    const { packet, prompt } = thread.task("ash");
    expect(packet.conversation).toEqual([
      { question: "One?", answer: "First." },
      { question: "Two?", answer: "Second." },
    ]);
    expect([packet.files.map(({ name }) => name), prompt.includes("x = 1")]).toEqual([["b.py", "a.py"], false]);
  });

  test.each([
    [250, ["One?", "Two?"], ["a.py"]],
    [90, ["Two?"], []],
  ])("keeps the latest that fits %i characters, and says so", (conversationRoom, questions, names) => {
    const thread = threadUnder({ followed: second().events }).given(convenePanel({ follows: "q", conversationRoom }));
    const { conversation, files = [] } = thread.task("ash").packet;
    expect([
      conversation.map(({ question }) => question),
      files.map(({ name }) => name),
      thread.record().notes,
    ]).toEqual([questions, names, ["conversation-shortened"]]);
  });

  test.each([
    ["THREAD_NOT_FOUND", () => given()],
    ["THREAD_OPEN", () => given(convenePanel())],
    ["THREAD_ERASED", () => first().given({ type: "erase", data: { reason: "privacy" } })],
    ["INVALID_COMMAND", () => given(...wholeCouncil())],
  ])("is refused with %s", (code, parent) =>
    threadUnder({ followed: parent().events }).given(refused(code, convenePanel({ follows: "p" }))),
  );
});
