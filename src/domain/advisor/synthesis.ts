import { checked } from "../check.js";
import { quoted, refuse } from "../errors.js";
import { spaceless } from "../normalized.js";
import type { OpenThread } from "../protocol.js";
import { memberIds, underRules1 } from "../thread.js";
import { checkMember } from "../turn-order.js";
import type { Data } from "../vocabulary.js";
import { isOpen, latestClaims, pendingClaims, referredClaims, seatedAmong } from "./claims.js";
import { type Advisor, type Claim, type Matrix, type Memo, synthesisSchema } from "./schemas.js";

export const MOST_RELAYED = 5;

type Facts = Advisor["synthesis"];

function checkClaims({ thread }: OpenThread<Advisor>, claims: readonly Claim[]): void {
  claims.forEach(({ relayTo }, place) => {
    for (const advisor of relayTo ?? []) checkMember(thread, advisor, `data.claims[${place}].relayTo`);
  });
  const ids = new Set<string>();
  claims.forEach(({ id, relayTo, why }, place) => {
    if (ids.has(id))
      refuse("INVALID_COMMAND", `Two claims have the id ${quoted(id)}. Give each its own.`, `data.claims[${place}].id`);
    ids.add(id);
    if (relayTo?.length && !why?.trim()) {
      refuse("INVALID_COMMAND", `Claim ${quoted(id)} is relayed, so it needs a why.`, `data.claims[${place}].why`);
    }
  });
  const relayed = claims.filter(({ relayTo }) => relayTo?.length);
  if (relayed.length > 0 && !claims.some(isOpen)) {
    refuse(
      "ALREADY_CONVERGED",
      "No claim is both material and settleable, so another pass would only polish. Relay nothing.",
      "data.claims",
    );
  }
  for (const advisor of memberIds(thread)) {
    const load = relayed.filter(({ relayTo }) => relayTo?.includes(advisor)).length;
    if (load > MOST_RELAYED)
      refuse(
        "RELAY_LIMIT",
        `${advisor} would get ${load} claims. Relay the ${MOST_RELAYED} that matter most.`,
        "data.claims",
      );
  }
}

function matrixFacts(open: OpenThread<Advisor>, { agreements, claims }: Matrix): Facts["matrix"] {
  checkClaims(open, claims ?? []);
  const earlier = latestClaims(open.thread, open.transcript);
  const indexOf = new Map(earlier.map(({ words }, index) => [words.id, index]));
  return {
    agreements: agreements?.length ?? 0,
    claims: (claims ?? []).map(({ id, text, kind, material, settleable, relayTo }, place) => {
      const claim = indexOf.get(id) ?? indexOf.size;
      if (!underRules1(open.thread) && spaceless(earlier[claim]?.words.text ?? text) !== spaceless(text)) {
        refuse(
          "INVALID_COMMAND",
          `The id ${quoted(id)} stands for another claim. Repeat that claim's text exactly, or give this one a new id.`,
          `data.claims[${place}].id`,
        );
      }
      indexOf.set(id, claim);
      return { claim, kind, material, settleable, relayTo: seatedAmong(open.thread, relayTo ?? []) };
    }),
  };
}

function memoFacts(
  { thread, transcript }: OpenThread<Advisor>,
  { confidence, feedback, ownerDecisions }: Memo,
): Facts["memo"] {
  const rules1 = underRules1(thread);
  const answered = new Set(feedback?.flatMap(({ claimId, reason }) => (rules1 || reason.trim() ? [claimId] : [])));
  const referred = rules1 ? new Set() : referredClaims(thread);
  const unresolved = pendingClaims(thread, transcript).filter(
    ({ facts, words }) => !answered.has(words.id) || referred.has(facts.claim),
  );
  return {
    level: confidence.level,
    ownerDecisions: new Set([...(ownerDecisions ?? []), ...unresolved.map(({ words }) => words.text)]).size,
    unresolved: unresolved.map(({ facts }) => facts.claim),
    converged: thread.syntheses.length > 0 && !unresolved.some(({ facts }) => isOpen(facts)),
    degraded: thread.proposals.length < 2,
  };
}

export function synthesize(open: OpenThread<Advisor>, data: Data): Facts & { stage: string } {
  const { thread, step } = open;
  if (data.stage === "matrix" && step.stage === "memo") {
    refuse("OUT_OF_TURN", "No further pass can open, so the memo is owed. Send stage memo.", "data.stage");
  }
  if (data.stage === "memo" && step.stage === "matrix" && thread.syntheses.length === 0) {
    refuse(
      "OUT_OF_TURN",
      "The claim matrix comes before the memo. Send stage matrix; it may relay nothing.",
      "data.stage",
    );
  }
  const synthesis = checked(synthesisSchema, data);
  return synthesis.stage === "matrix"
    ? { stage: "matrix", matrix: matrixFacts(open, synthesis) }
    : { stage: "memo", memo: memoFacts(open, synthesis) };
}
