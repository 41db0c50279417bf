import type { LedgerEvent } from "../../src/domain/facts.js";
import { type Data, ENGINE, type HaltReason, SIGN_OFF, type SkipReason } from "../../src/domain/vocabulary.js";
import { haltWords, objects, signOffWords, skipWords } from "../../src/projections/wording.js";

const stages: Readonly<Record<string, string>> = { matrix: "drew up the claims", memo: "wrote the memo" };

const wordOf = ({ endorse, proceed = null }: Data): Parameters<typeof objects>[0] => ({
  endorse: endorse === true,
  proceed: proceed as boolean | null,
});

/** What its actor did. It reads only facts, so it holds after erasure. */
export function describeEvent({ kind, actor, facts }: LedgerEvent): string {
  switch (kind) {
    case "council_convened":
      return "convened the council";
    case "council_proposal":
      return "verdict" in facts
        ? "reviewed"
        : "level" in facts
          ? "reported"
          : "position" in facts
            ? "proposed"
            : "answered";
    case "council_critique":
      if (facts.stage === SIGN_OFF) return objects(wordOf(facts)) ? "objected" : "signed off";
      if ("ranking" in facts) return "ranked its peers";
      return "addresses" in facts ? "answered its peers" : "responses" in facts ? "answered the claims" : "critiqued";
    case "council_synthesis":
      if (actor === ENGINE) return "closed the thread";
      if ("merged" in facts) return facts.merged ? "merged the answers" : "left the best answer as it was";
      return stages[String(facts.stage)] ?? (facts.foldBack ? "folded the reviews in" : "summed up");
    case "council_skipped":
      return `skipped ${facts.member ?? { round: "further rounds", cap: "some rounds" }[String(facts.scope)] ?? "the council"}`;
    case "council_ruled":
      return `ruled: ${facts.verdict}`;
    case "council_redeemed":
      return "redeemed the action";
    case "council_expired":
      return "noted that nobody ruled in time";
    case "council_halted":
      return "noted that the run stopped";
    case "council_resolved":
      return "recorded the outcome";
    case "council_erased":
      return "erased the text";
  }
}

/** The heart of an event, for one line of a list. */
export function summarizeEvent({ kind, facts, data }: LedgerEvent): string | undefined {
  if (kind === "council_skipped") return skipWords[facts.reason as SkipReason];
  if (kind === "council_halted") return haltWords[facts.reason as HaltReason];
  if (kind === "council_critique" && facts.stage === SIGN_OFF) return signOffWords(wordOf(facts));
  const said = ["answer", "revisedAnswer", "recommendation", "decision", "reason", "verdict"].map((key) => data?.[key]);
  return said.find((value) => typeof value === "string");
}

export function senderWords({ facts: { by, role, runner, via } }: LedgerEvent): string {
  return runner
    ? "sent by the engine's runner"
    : `sent by ${by ? `${by}, ` : ""}a ${role}${by ? "," : ""} through ${via}`;
}

/** True too where the decision has since been erased. */
export const hasDecision = (events: readonly LedgerEvent[]): boolean =>
  events.some(({ facts }) => facts.gate && facts.hasDecision);

export const isTurn = ({ kind, actor }: LedgerEvent): boolean =>
  actor !== ENGINE && (kind === "council_proposal" || kind === "council_critique" || kind === "council_synthesis");
