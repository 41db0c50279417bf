import * as say from "../support/commands.js";

export const ACTION = { tool: "db.drop", args: { table: "legacy" } };

/** Three members vote on an action. */
export const voteOnAction = (answer, brief = {}) =>
  say.wholeCouncil([answer, answer, answer], {
    question: "Drop it?",
    options: ["yes", "no"],
    action: ACTION,
    ...brief,
  });

/** Without options, the members are then asked to sign off. */
export const signOnAction = (brief = {}) => [
  ...voteOnAction("Drop it.", { options: undefined, ...brief }),
  ...say.signOffs(["ash", "birch"], { proceed: true }),
  say.signOff("cedar", { proceed: false, reason: "No backup exists." }),
];

export function largeCouncil() {
  const members = Array.from({ length: 16 }, (_, n) => `model-${n}`);
  const answer = (n, round) =>
    `**Migrate** ${n < 12 ? "incrementally, starting with authentication" : "nothing until measurements exist"} (${n}.${round}).`;
  return [
    say.convene({ question: "How should we migrate?", options: undefined, modelBindings: members, maxRounds: 5 }),
    ...members.map((id, n) => say.propose(id, answer(n, 1), { rationale: "It keeps the risk small." })),
    ...[2, 3, 4, 5].flatMap((round) => [
      ...members.map((id, n) => say.critique(id, answer(n, round), { changedMind: n === round, confidence: 0.85 })),
      say.synthesize({
        convergence: "majority",
        decision: "Migrate incrementally.",
        confidence: 0.85,
        final: round === 5,
        minorityReport: {
          summary: "Member A wants measurements.",
          raisedBy: members.slice(12),
          strongestPoint: "No data.",
        },
      }),
    ]),
    ...members.map((id, n) => say.signOff(id, n < 12 ? {} : { endorse: false, reason: "Nothing was measured." })),
  ];
}
