import type { LedgerEvent } from "../../src/domain/facts.js";
import { ENGINE, type SkipReason } from "../../src/domain/vocabulary.js";
import { skipWords } from "../../src/projections/wording.js";

const stages: Readonly<Record<string, string>> = { matrix: "drew up the claims", memo: "wrote the memo" };

/** What its actor did. It reads only facts, so it holds after erasure. */
export function deedOf({ kind, actor, facts }: LedgerEvent): string {
  switch (kind) {
    case "council_convened":
      return "convened the council";
    case "council_proposal":
      return "verdict" in facts ? "reviewed" : "level" in facts ? "reported" : "proposed";
    case "council_critique":
      return "addresses" in facts ? "answered its peers" : "responses" in facts ? "answered the claims" : "critiqued";
    case "council_synthesis":
      if (actor === ENGINE) return "closed the thread";
      return stages[String(facts.stage)] ?? (facts.foldBack ? "folded the reviews in" : "summed up");
    case "council_skipped":
      return `skipped ${facts.member ?? { round: "further rounds", cap: "some rounds" }[String(facts.scope)] ?? "the council"}`;
    case "council_ruled":
      return `ruled: ${facts.verdict}`;
    case "council_resolved":
      return "recorded the outcome";
    case "council_erased":
      return "erased the text";
  }
}

/** The heart of an event, for one line of a list. */
export function pointOf({ kind, facts, data }: LedgerEvent): string | undefined {
  if (kind === "council_skipped") return skipWords[facts.reason as SkipReason];
  const said = ["answer", "revisedAnswer", "recommendation", "decision", "reason", "verdict"].map((key) => data?.[key]);
  return said.find((value) => typeof value === "string");
}

export const isTurn = ({ kind, actor }: LedgerEvent): boolean =>
  actor !== ENGINE && (kind === "council_proposal" || kind === "council_critique" || kind === "council_synthesis");
