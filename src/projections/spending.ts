import type { LedgerEvent } from "../domain/facts.js";
import { ENGINE } from "../domain/vocabulary.js";
import type { CommonRecord } from "./common-schema.js";

/** Whether someone took turns from a runner at work, and no halt of the runner's then said what those calls cost. */
function lacksCutOffCalls(events: readonly LedgerEvent[]): boolean {
  let [atWork, lacks] = [false, false];
  for (const { kind, actor, facts } of events) {
    if (kind === "council_halted") [atWork, lacks] = [lacks, false];
    else if (facts.runner || facts.run) atWork = true;
    else if (kind === "council_skipped" && actor !== ENGINE)
      lacks ||= atWork && (facts.scope === "council" || facts.cutOff !== undefined);
  }
  return lacks;
}

/** What a thread's turns and failed attempts cost. What is unknown is never taken for free. */
export function spendingOf(
  events: readonly LedgerEvent[],
): Pick<CommonRecord, "tokensSpent" | "tokensPartial" | "cost"> {
  const tokensSpent = { input: 0, output: 0, thinking: 0, unknownTurns: 0 };
  let usd: number | null = null;
  let tokensPartial = lacksCutOffCalls(events);
  let unpriced = tokensPartial;
  for (const { kind, tokens, data } of events) {
    tokensSpent.input += tokens?.input ?? 0;
    tokensSpent.output += tokens?.output ?? 0;
    tokensSpent.thinking += tokens?.thinking ?? 0;
    const counted = (tokens?.input ?? tokens?.output ?? tokens?.thinking) !== undefined;
    const isTurn = kind === "council_proposal" || kind === "council_critique";
    if (!counted && isTurn) tokensSpent.unknownTurns++;
    // Format 1's runner said so only in the payload.
    const partial = tokens?.partial ?? (data?.call as { partial?: unknown } | null | undefined)?.partial === true;
    tokensPartial ||= partial || (!counted && isTurn);
    if (tokens?.usd !== undefined) usd = (usd ?? 0) + tokens.usd;
    unpriced ||= partial || (tokens?.usd === undefined && (counted || isTurn));
  }
  return { tokensSpent, tokensPartial, cost: { usd: usd && Number(usd.toPrecision(12)), partial: unpriced } };
}
