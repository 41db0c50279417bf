/** The schema at the end of a task's prompt. One that asks for plain text has no fields. */
export const schemaIn = (text) =>
  JSON.parse(
    [...text.matchAll(/^Reply with one JSON.*fit this JSON Schema:\n(.*)/gm)].at(-1)?.[1] ?? '{"properties": {}}',
  );

/** A valid reply as a model would write it. */
export function scriptedText(text, choice = 0, fields = {}) {
  if (Object.keys(schemaIn(text).properties).length > 0)
    return JSON.stringify({ ...scriptedReply(text, choice), ...fields });
  return text.includes("You chair this panel") ? "# Merged\n\nShard **later**." : `Take course ${choice}.`;
}

const allowed = (field) => (field.anyOf?.[0] ?? field).enum;
const keysOf = (list, key) => list.items.properties[key].enum ?? [];
const sure = { level: "high", reason: "Checked." };

/** A valid reply to any task of any protocol, which takes each council through all its steps. */
export function scriptedReply(text, choice = 0) {
  const asked = schemaIn(text).properties;
  const pick = (field) => allowed(field)?.[choice] ?? `Course ${choice}`;
  if (asked.endorse) return { endorse: true, confidence: 0.9, ...(asked.proceed && { proceed: true }) };
  if (asked.ranking) {
    const ranking = asked.ranking.items.enum.toSorted();
    return { ranking, reviews: [{ target: ranking[0], errors: [], onlyHere: ["The query can be injected."] }] };
  }
  if (asked.answer) return { rationale: "It is simpler.", answer: pick(asked.answer), confidence: 0.9 };
  if (asked.revisedAnswer) return { revisedAnswer: pick(asked.revisedAnswer), changedMind: false, critiques: [] };
  if (asked.convergence) return { majorityRationale: "Simpler.", convergence: "unanimous", decision: "Course 0" };
  if (asked.majorityRationale) return { majorityRationale: "The chair finds it simpler." };
  if (asked.evidence) return { recommendation: "Adopt it.", confidence: sure };
  if (asked.claims) {
    const relayTo = asked.claims.items.properties.relayTo.items.enum;
    const claim = { id: "c1", text: "It is faster.", kind: "disputed", material: true, settleable: true };
    return { stage: "matrix", claims: [{ ...claim, why: "It is the crux.", relayTo }] };
  }
  if (asked.responses) {
    const responses = keysOf(asked.responses, "claimId").map((claimId) => ({
      claimId,
      disposition: "accept",
      reason: "So it is.",
    }));
    return { responses, recommendationChanged: { changed: false, reason: "It stands." } };
  }
  if (asked.feedback) {
    const feedback = (asked.feedback.items.properties.claimId?.enum ?? []).map((claimId) => ({
      claimId,
      verdict: "accepted",
      reason: "Shown.",
    }));
    return { stage: "memo", recommendation: "Adopt it.", rationale: "It pays.", confidence: sure, feedback };
  }
  if (asked.artifact)
    return { artifact: "A better text.", applied: asked.applied.items.enum ?? [], materiallyChanged: true };
  if (!asked.verdict)
    return { addresses: [{ id: keysOf(asked.addresses, "id")[0], stance: "agree", response: "Yes." }] };
  if (text.includes("You are the adversary")) return { verdict: "pass", confidence: 0.9 };
  return {
    verdict: "needs-work",
    confidence: 0.8,
    must_fix: [{ issue: "No source.", why: "Trust.", evidence: "Line 1." }],
  };
}
