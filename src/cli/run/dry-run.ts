import { counted } from "../../projections/blocks.js";
import { dollarWords } from "../../projections/wording.js";
import type { Estimate } from "../../runner/estimate.js";
import { print, printJson } from "../output.js";

export async function printEstimate(estimate: Estimate, councils: number, json: boolean | undefined): Promise<void> {
  const { calls, tokens, usd, unpriced } = estimate;
  if (json) return void (await printJson({ dryRun: true, councils, ...estimate }));
  const cost =
    usd === null ? `cost unknown (no price for ${unpriced.join(", ")})` : dollarWords({ usd, partial: false });
  const size = `${counted(calls, "call")}, ${counted(Number(tokens.toPrecision(2)), "token")}, ${cost}`;
  await print(
    `Estimate for ${counted(councils, "council")} with every round and no retry: ${size}.\nNothing was convened or paid for.`,
  );
}
