import { z } from "zod";
import { share, texts } from "./fields.js";
import { caseless } from "./normalized.js";
import type { Data } from "./vocabulary.js";

export const policySchema = z.strictObject({
  adoptAt: share.nullish(),
  escalateBelow: share.nullish().describe("Holds in every council. The others are for cross-model councils."),
  strongShare: share.nullish(),
  earlyStop: z.boolean().nullish(),
  decisionClasses: texts,
});

export const thresholdsSchema = z.strictObject({
  adoptAt: share,
  escalateBelow: share,
  strongShare: share,
  earlyStop: z.boolean(),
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
