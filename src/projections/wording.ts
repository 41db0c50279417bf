import type { Action, GateAction, HaltReason, SkipReason } from "../domain/vocabulary.js";
import { counted, type Tone } from "./blocks.js";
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
  "no-quorum": "No more than half of the roster stands behind a decision. A lost seat counts against it.",
  "not-endorsed": "Not enough of the members signed this result off.",
  "one-model": "The majority rests on copies of one model.",
  "members-unsure": "The members are not sure enough of it.",
  "self-reported": "The planner that wants this action sent the members' turns itself.",
  "asked-again": "The same action was asked for within the last day, and was refused or is still undecided.",
  objection: "A member objected at the sign-off.",
  "down-scoped": "The token budget left a member out.",
  "seat-lost": "A member dropped out, or was cut off before its turn.",
  "chair-is-member": "The chair's model also sat as a member.",
  "same-model": "Two or more members ran on the same model, so their agreement says less.",
};

/** A gate's reason or a note, as a sentence. */
export const inPlainWords = (protocol: string | null, code: string): string =>
  (protocol === null ? undefined : projectionOf(protocol).wording[code]) ?? shared[code] ?? code;

export const haltWords: Readonly<Record<HaltReason, string>> = {
  "chair-failed": "the chair failed",
  "hard-stop": "the kill switch was on",
  interrupted: "it was interrupted",
  "max-cost": "it reached its limit on cost",
  "daily-cap": "its planner reached the daily cap",
  error: "of an error",
};

export const RELAYED_WORDS = "A planner sent members' turns itself, so only its word says that the members gave them.";

export const actionText = (action: Action): string =>
  typeof action === "string" ? action : JSON.stringify({ tool: action.tool, ...action });

type Word = Pick<CommonRecord["signOff"][number], "endorse" | "proceed">;

export const objects = ({ endorse, proceed }: Word): boolean => !endorse || proceed === false;

export const signOffWords = ({ endorse, proceed }: Word): string =>
  `${endorse ? "endorses" : "does not endorse"}${proceed === null ? "" : proceed ? "; proceed" : "; do not proceed"}`;

/** Unknown is never shown as free. */
export function dollarWords({ usd, partial }: CommonRecord["cost"]): string {
  if (usd === null) return "cost unknown";
  return `${partial ? "at least " : ""}$${usd >= 1 || usd === 0 ? usd.toFixed(2) : Number(usd.toPrecision(2)).toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 12 })}`;
}

export function tokenWords({
  tokensSpent: { input, output, thinking },
  tokensPartial,
}: Pick<CommonRecord, "tokensSpent" | "tokensPartial">): string {
  const total = input + output + thinking;
  if (!tokensPartial) return counted(total, "token");
  return total === 0 ? "tokens unknown" : `${counted(total, "token")} (partial)`;
}

/** Why the clearance is what it is. */
export function clearanceWords(record: CommonRecord, now = new Date().toISOString()): string {
  const { clearance, status, ruling, origin, riskTier, waitingFor } = record;
  if (status === "open") return `The council is still sitting, and waits for ${waitingFor.join(", ")}.`;
  if (record.erased) return "It was erased, so it is history and clears nothing.";
  if (ruling)
    return `${{ approve: "Approved", reject: "Rejected", override: "Overridden" }[ruling.verdict]} by ${ruling.by}.`;
  if (clearance === "go" && record.rules === 1 && record.action !== null)
    return "Under rules 1 that holds for the decision, whichever it is, and not for the action.";
  if (clearance === "go")
    return record.gatesAction ? "Enough of the members stand behind it." : "This decision may be acted on.";
  if (record.ruleBy && now > record.ruleBy)
    return `The time to rule ran out at ${record.ruleBy}, so it can only be rejected.`;
  if (clearance === "pending") {
    const why =
      status === "escalated" ? "It awaits a person's ruling" : `Risk tier ${riskTier} needs a person's ruling`;
    return `${why}${record.ruleBy ? `, by ${record.ruleBy}` : ""}.`;
  }
  if (origin?.kind === "import") return "It is imported history, and clears nothing.";
  if (record.protocol && projectionOf(record.protocol).advice) return "It is advice, and clears nothing.";
  if (record.unruled) return "Nobody ruled in time.";
  if (status === "skipped") return "No council decided it.";
  return record.votedDown ? "The members decided against going ahead." : "It is an experiment, and clears nothing.";
}

/** Whether that action may go ahead at the time `now`. It is the first thing to say of a thread that has one. */
export function actionVerdict(record: CommonRecord, now: string): { words: string; tone: Tone } | undefined {
  const { clearance, redeemed, expiresAt } = record;
  if (!record.gatesAction) {
    if (record.action === null) return undefined;
    return clearance === "go" && record.ruling?.verdict === "approve" && !record.erased
      ? {
          words: "APPROVED by a person. Under rules 1 the members never saw it, and it cannot be redeemed.",
          tone: "caution",
        }
      : { words: "NOT CLEARED. Under rules 1 the members never saw this action.", tone: "bad" };
  }
  if (redeemed)
    return {
      words: `ALREADY REDEEMED by ${redeemed.by} at ${redeemed.at}. Do not carry it out again.`,
      tone: "caution",
    };
  if (record.erased) return { words: "NO. This thread was erased, so it is history.", tone: "bad" };
  if (clearance === "pending") return { words: "NOT YET. This action may not go ahead.", tone: "caution" };
  if (clearance === "no-go") return { words: "NO. This action may not go ahead.", tone: "bad" };
  return expiresAt && now > expiresAt
    ? { words: `EXPIRED at ${expiresAt}. This action may no longer go ahead.`, tone: "bad" }
    : { words: `YES. This action may go ahead, once, until ${expiresAt}.`, tone: "good" };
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
