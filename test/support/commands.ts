// Builders of small valid commands. The last argument of each overrides fields of its payload.

export const skipMember = (member, reason = "timeout") => ({ type: "skip", data: { scope: "member", reason, member } });
export const skipRound = (reason = "interrupted") => ({ type: "skip", data: { scope: "round", reason } });
export const skipCouncil = (reason = "other", more = {}) => ({
  type: "skip",
  data: { scope: "council", reason, ...more },
});
export const synthesize = (data = {}) => ({ type: "synthesize", data });
export const rule = (verdict, more = {}) => ({ type: "rule", data: { verdict, reason: "I checked.", ...more } });
export const redeem = (action) => ({ type: "redeem", data: { action } });
export const signOff = (actor, more = {}) => ({
  type: "critique",
  actor,
  data: { endorse: true, confidence: 0.9, ...more },
});
export const signOffs = (actors, more = {}) => actors.map((actor) => signOff(actor, more));
export const resolve = (data) => ({ type: "resolve", data });
export const inThread = (threadId, commands) => commands.map((command) => ({ ...command, threadId }));

// Cross-model councils.

export const seats = ["ash", "birch", "cedar", "dogwood", "elder"];
export const convene = (more = {}) => ({
  type: "convene",
  data: { question: "Which colour?", options: ["Red", "Blue", "Green"], modelBindings: seats.slice(0, 3), ...more },
});
export const propose = (actor, answer, more = {}) => ({
  type: "propose",
  actor,
  data: { answer, rationale: `Why ${answer}.`, confidence: 0.9, ...more },
});
export const critique = (actor, revisedAnswer, more = {}) => ({
  type: "critique",
  actor,
  data: { revisedAnswer, changedMind: false, ...more },
});
export const proposals = (answers, more = {}) => answers.map((answer, seat) => propose(seats[seat], answer, more));
export const critiques = (answers, more = {}) => answers.map((answer, seat) => critique(seats[seat], answer, more));
/** A council in which each seat gives its answer and keeps it. The chair's turn is owed. */
export const deliberation = (answers, brief = {}, proposal = {}) => [
  convene({ modelBindings: seats.slice(0, answers.length), ...brief }),
  ...proposals(answers, proposal),
  ...critiques(answers),
];
export const wholeCouncil = (answers = ["Red", "Red", "Red"], brief = {}) => [
  ...deliberation(answers, brief),
  synthesize(),
];

// Advisor councils.

export const conveneAdvisors = (more = {}) => ({
  type: "convene",
  data: { protocol: "advisor", question: "Move the cache?", advisors: ["north", "south"], ...more },
});
export const report = (actor, more = {}) => ({
  type: "propose",
  actor,
  data: {
    recommendation: "Move it.",
    evidence: [{ claim: "Reads dominate.", sources: ["metrics.csv"] }],
    confidence: { level: "high", reason: "Seen." },
    ...more,
  },
});
export const claim = (id, relayTo = [], more = {}) => ({
  id,
  text: `Text of ${id}`,
  kind: "disputed",
  material: true,
  settleable: true,
  why: "It is the crux.",
  relayTo,
  ...more,
});
export const matrix = (...claims) => synthesize({ stage: "matrix", agreements: ["Reads dominate."], claims });
export const rejoin = (actor, dispositions, more = {}) => ({
  type: "critique",
  actor,
  data: {
    responses: Object.entries(dispositions).map(([claimId, disposition]) => ({
      claimId,
      disposition,
      reason: "I looked.",
    })),
    recommendationChanged: { changed: false, reason: "It stands." },
    ...more,
  },
});
export const memo = (more = {}) =>
  synthesize({
    stage: "memo",
    recommendation: "Move it.",
    rationale: "It pays.",
    confidence: { level: "high", reason: "Clear." },
    ...more,
  });

// Specialist councils.

export const conveneSpecialists = (more = {}) => ({
  type: "convene",
  data: {
    protocol: "specialist",
    task: "Release note",
    draft: "First text.",
    specialists: ["legal", "style"],
    ...more,
  },
});
export const review = (actor, verdict, fixes = 0, more = {}) => ({
  type: "propose",
  actor,
  data: {
    verdict,
    confidence: 0.75,
    must_fix: Array.from({ length: fixes }, (_, place) => ({
      issue: `Fault ${place + 1} that ${actor} saw`,
      why: "It misleads.",
      evidence: "Line 1.",
    })),
    ...more,
  },
});
export const stance = (id, value = "agree") => ({ addresses: [{ id, stance: value, response: "From my side." }] });
export const cooperate = (actor, id, value = "agree") => ({ type: "critique", actor, data: stance(id, value) });
export const deferring = (...ids) => ids.map((id) => ({ id, reason: "Not now." }));
export const foldBack = (more = {}) => synthesize({ artifact: "Second text.", materiallyChanged: true, ...more });

// Panels.

export const convenePanel = (more = {}) => ({
  type: "convene",
  data: { protocol: "panel", question: "Is this code safe?", modelBindings: seats.slice(0, 3), ...more },
});
export const answer = (actor, text = `**Answer** number ${seats.indexOf(actor) + 1}.`) => ({
  type: "propose",
  actor,
  data: { answer: text },
});
