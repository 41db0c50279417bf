import { z } from "zod";
import { identifier, instant, share, text, texts } from "./fields.js";
import { caseless } from "./normalized.js";
import type { Data } from "./vocabulary.js";

/** Small enough that no sum of them loses precision. */
const weight = z.int().min(-1e9).max(1e9);
const weights = z.array(weight).max(64);

const promise = {
  id: identifier,
  maxError: share.describe("The most that may be wrong of what it lets through."),
  learnedAt: instant.describe("When the latest outcome that it learned from was recorded."),
  threshold: z.int().describe("The lowest score that goes ahead."),
};

/** The file that `council calibrate` writes. `cross-model/learned-gate.ts` gives the weights their meaning. */
export const learnedGateSchema = z.strictObject({
  format: z.literal(1),
  ...promise,
  councils: z
    .array(z.strictObject({ models: z.array(identifier), freeText: z.boolean(), bias: weight }))
    .describe("The kinds of council that it was learned on."),
  models: z.record(identifier, weights),
  options: z.record(text, weight),
  by: z
    .strictObject({ tag: identifier, values: z.record(identifier, z.strictObject({ bias: weight, seat: weights })) })
    .optional(),
});

const appliedGateSchema = z.strictObject({
  ...promise,
  weights: z
    .strictObject({
      bias: weight,
      options: z.array(weight),
      seats: z.array(z.strictObject({ model: identifier, weights })),
    })
    .optional()
    .describe("Absent where the gate was not learned on such a council."),
});

export type LearnedGate = z.infer<typeof learnedGateSchema>;
export type AppliedGate = z.infer<typeof appliedGateSchema>;

export const policySchema = z.strictObject({
  adoptAt: share.nullish(),
  escalateBelow: share.nullish().describe("Holds in every council. The others are for cross-model councils."),
  strongShare: share.nullish(),
  earlyStop: z.boolean().nullish(),
  decisionClasses: texts,
  gate: z
    .union([learnedGateSchema, appliedGateSchema])
    .nullish()
    .describe("Takes the place of the configured thresholds."),
});

export const thresholdsSchema = z.strictObject({
  adoptAt: share,
  escalateBelow: share,
  strongShare: share,
  earlyStop: z.boolean(),
  gate: appliedGateSchema.optional(),
});

/** The part of the policy that every council has. Rules 1 applied it to cross-model councils alone. */
export const floorSchema = thresholdsSchema.pick({ escalateBelow: true }).optional();

export type Policy = z.infer<typeof policySchema>;

export const policyInForce = (
  asked: Policy | null | undefined,
  configured: Policy | undefined,
): z.infer<typeof thresholdsSchema> => ({
  adoptAt: asked?.adoptAt ?? configured?.adoptAt ?? 0.85,
  escalateBelow: asked?.escalateBelow ?? configured?.escalateBelow ?? 0.6,
  strongShare: asked?.strongShare ?? configured?.strongShare ?? 0.75,
  earlyStop: asked?.earlyStop ?? configured?.earlyStop ?? false,
});

export const isAmong = (name: string, classes: readonly string[]): boolean =>
  classes.map(caseless).includes(caseless(name));

/** Where a brief asks for laxer rules than those configured, the path of that field. */
export function loosens(data: Data, configured: Policy | undefined): string | undefined {
  if (data.policy == null) return undefined;
  if ((data.policy as Data).gate != null) return "data.policy.gate";
  const asked = policySchema.safeParse(data.policy).data;
  const wanted = policyInForce(asked, configured);
  const floor = policyInForce(undefined, configured);
  const allowed = configured?.decisionClasses;
  const looser =
    (["adoptAt", "escalateBelow", "strongShare"] as const).find((key) => wanted[key] < floor[key]) ??
    (wanted.earlyStop && !floor.earlyStop ? "earlyStop" : undefined) ??
    (allowed && asked?.decisionClasses?.some((name) => !isAmong(name, allowed)) ? "decisionClasses" : undefined);
  return looser && `data.policy.${looser}`;
}
