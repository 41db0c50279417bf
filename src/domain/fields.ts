import { z } from "zod";
import { IDENTIFIER, riskTiers, THREAD_ID } from "./vocabulary.js";

// Payload schemas only check: they have no defaults or transforms, so stored `data` has the type that they infer.

/** A fault that ends the check of its list, as one of type does. */
const fault = (error: string): { error: string; abort: true } => ({ error, abort: true });

export const threadId = z
  .string()
  .regex(THREAD_ID, fault("must be 1 to 128 letters, digits or . _ -, starting with a letter or digit"));
export const identifier = z
  .string()
  .regex(IDENTIFIER, fault("must be 1 to 128 letters, digits or . _ : / @ + # = -, starting with a letter or digit"));
export const text = z.string();
export const words = z.string().regex(/\S/, fault("must not be blank"));
export const share = z.number().min(0).max(1);
export const count = z.int().min(0);
export const sha256 = z.string().regex(/^[0-9a-f]{64}$/);
export const instant = z.string().regex(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);
export const tags = z.record(identifier, identifier);

export const action = z.union([words, z.looseObject({})]);

export const listOf = <Item extends z.ZodType>(item: Item): z.ZodOptional<z.ZodNullable<z.ZodArray<Item>>> =>
  z.array(item).nullish();
export const texts = listOf(text);

/** What every protocol's brief may hold. */
export const briefFields = {
  context: text.nullish(),
  tags: tags.nullish(),
  riskTier: z.enum(riskTiers).nullish(),
  action: z
    .union([text, z.looseObject({})])
    .nullish()
    .describe("What the decision gates. Every member sees it."),
};

export const noBudget = z.null("is taken by cross-model councils only; remove it").optional();
