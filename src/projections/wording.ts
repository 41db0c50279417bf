import type { GateAction, SkipReason } from "../domain/vocabulary.js";
import type { CommonRecord } from "./common-schema.js";
import { projectionOf } from "./projections.js";

export const gateWords: Readonly<Record<GateAction, string>> = {
  adopt: "Adopt: the council found nothing to warn of.",
  "adopt-flagged": "Adopt, with reservations:",
  escalate: "Escalate to a person:",
};

export const skipWords: Readonly<Record<SkipReason, string>> = {
  budget: "the token budget did not allow it",
  routine: "the decision is routine",
  "single-domain": "only one domain is involved",
  "early-stop": "the first round was unanimous",
  timeout: "it timed out",
  "provider-error": "its provider failed",
  "invalid-reply": "it gave no usable reply",
  "fallback-failed": "its fallback failed",
  "hard-stop": "the kill switch was on",
  interrupted: "it was interrupted",
  "no-answers": "no member answered",
  other: "for another reason",
};

const shared: Readonly<Record<string, string>> = {
  "seat-lost": "A member dropped out, or was cut off before its turn.",
  "chair-is-member": "The chair's model also sat as a member.",
  "same-model": "Two or more members ran on the same model, so their agreement says less.",
};

/** A gate's reason or a note, as a sentence. */
export const inPlainWords = (protocol: string | null, code: string): string =>
  (protocol === null ? undefined : projectionOf(protocol).wording[code]) ?? shared[code] ?? code;

/** Why the clearance is what it is. */
export function clearanceWords({
  clearance,
  status,
  ruling,
  origin,
  riskTier,
  waitingFor,
  erased,
}: CommonRecord): string {
  if (status === "open") return `The council is still sitting, and waits for ${waitingFor.join(", ")}.`;
  if (ruling)
    return `${{ approve: "Approved", reject: "Rejected", override: "Overridden" }[ruling.verdict]} by ${ruling.by}.`;
  if (clearance === "go") return "This decision may be acted on.";
  if (clearance === "pending")
    return status === "escalated" ? "It awaits a person's ruling." : `Risk tier ${riskTier} needs a person's ruling.`;
  if (origin?.kind === "import") return "It is imported history, and clears nothing.";
  return erased && status !== "skipped" ? "It was erased before anyone ruled." : "No council decided it.";
}

export function skipInWords({ scope, reason, member, detail }: CommonRecord["skipped"][number]): string {
  const what = {
    member: `${member} was skipped`,
    round: "Further rounds were skipped",
    council: "The council was skipped",
    cap: "The rounds were cut",
  };
  return `${what[scope]}: ${skipWords[reason]}${detail ? ` (${detail})` : ""}.`;
}
