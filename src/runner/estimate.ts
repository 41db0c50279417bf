import type { Convened } from "../domain/thread.js";
import type { ProtocolName } from "../domain/vocabulary.js";
import type { Model } from "./models.js";

export interface Estimate {
  readonly calls: number;
  readonly tokens: number;
  /** Null if some model has no price. */
  readonly usd: number | null;
  readonly unpriced: readonly string[];
}

const USUAL_REPLY_TOKENS = 800;
const USUAL_THINKING_TOKENS = 2000;

function usualOutput({ definition }: Model): number {
  if ("command" in definition) return USUAL_REPLY_TOKENS;
  const { thinking = "off", maxOutputTokens = Number.POSITIVE_INFINITY } = definition;
  return Math.min(maxOutputTokens, USUAL_REPLY_TOKENS + (thinking === "off" ? 0 : USUAL_THINKING_TOKENS));
}

/** What a cost limit holds for a call: the most that it can write where that is set, and else a usual reply. */
export function reservationFor(model: Model, input: number): number | undefined {
  const most = "command" in model.definition ? undefined : model.definition.maxOutputTokens;
  return model.price?.({ input, output: most ?? usualOutput(model) });
}

/** The limits that a brief's facts may hold. */
export interface Caps {
  readonly maxRounds?: number;
  readonly maxPasses?: number;
  readonly options?: number;
  readonly review?: boolean;
  readonly budget?: { readonly tokens: number };
}

export function roundsOf({ brief, skips }: Convened): number | undefined {
  const { maxRounds, maxPasses } = brief as Caps;
  return skips.findLast(({ facts }) => facts.maxRounds)?.facts.maxRounds ?? maxRounds ?? maxPasses;
}

/** The turns of each member and of the chair, in a council that takes all its rounds and is signed off. */
const TURNS: Readonly<Record<ProtocolName, (rounds: number, caps: Caps) => [member: number, chair: number]>> = {
  "cross-model": (rounds, { options }) => [options ? rounds : rounds + 1, 1],
  advisor: (passes) => [passes + 1, passes],
  specialist: () => [3, 1],
  panel: (_, { review }) => [review ? 2 : 1, 1],
};

function estimateCall(model: Model, input: number): Estimate {
  const output = usualOutput(model);
  const usd = model.price ? (model.price({ input, output }) ?? 0) : null;
  return { calls: 1, tokens: input + output, usd, unpriced: model.price ? [] : [model.id] };
}

/** Every turn but a member's first also reads one reply from each member. Retries are not counted. */
export function estimateCouncil(
  thread: Convened,
  promptTokens: number,
  members: readonly Model[],
  chair: Model | undefined,
): Estimate {
  const [memberTurns, chairTurns] = TURNS[thread.brief.protocol](roundsOf(thread) ?? 1, thread.brief as Caps);
  const later = promptTokens + members.length * USUAL_REPLY_TOKENS;
  const calls = (model: Model, inputs: readonly number[]): Estimate[] =>
    inputs.map((input) => estimateCall(model, input));
  return sumOfEstimates([
    ...members.flatMap((model) => calls(model, [promptTokens, ...Array(memberTurns - 1).fill(later)])),
    ...(chair ? calls(chair, Array(chairTurns).fill(later)) : []),
  ]);
}

export const sumOfEstimates = (estimates: readonly Estimate[]): Estimate =>
  estimates.reduce(
    (sum, { calls, tokens, usd, unpriced }) => ({
      calls: sum.calls + calls,
      tokens: sum.tokens + tokens,
      usd: sum.usd === null || usd === null ? null : sum.usd + usd,
      unpriced: [...new Set([...sum.unpriced, ...unpriced])],
    }),
    { calls: 0, tokens: 0, usd: 0, unpriced: [] },
  );
