import type { LedgerEvent } from "../domain/facts.js";
import type { CommonRecord } from "./common-schema.js";

/** What a thread's turns and failed attempts cost. What is unknown is never taken for free. */
export function spendingOf(
  events: readonly LedgerEvent[],
): Pick<CommonRecord, "tokensSpent" | "tokensPartial" | "cost"> {
  const tokensSpent = { input: 0, output: 0, thinking: 0, unknownTurns: 0 };
  let usd: number | null = null;
  let tokensPartial = false;
  let unpriced = false;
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
