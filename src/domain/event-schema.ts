import { z } from "zod";
import {
  envelopeSchema,
  eraseSchema,
  expireSchema,
  haltSchema,
  redeemSchema,
  resolveSchema,
  ruleSchema,
  skipSchema,
} from "./command.js";
import {
  briefFacts,
  commonFacts,
  erasureFacts,
  haltFacts,
  outcomeFacts,
  rulingFacts,
  signOffFacts,
  skipFacts,
  synthesisFacts,
  tokensSchema,
  turnFacts,
} from "./facts.js";
import { count, identifier, instant, sha256, threadId } from "./fields.js";
import type { Part } from "./protocol.js";
import { protocols } from "./protocols.js";
import { signOffSchema } from "./sign-off.js";
import { termsSchema } from "./terms.js";
import { type CommandType, commandTypes, eventKindOf, skipScopes } from "./vocabulary.js";

// The published shapes of whole commands and events, put together from every protocol's parts.

const all = Object.values(protocols);
const payloadsOf = (part: Part, ...shared: z.ZodType[]): z.ZodType =>
  z.union([...all.map(({ schemas }) => schemas[`${part}Schema`]), ...shared]);
const factsOf = (part: Part, shared: z.ZodObject, ...others: z.ZodType[]): z.ZodType =>
  z.union([
    ...all.map(({ schemas }) => commonFacts.extend(shared.shape).extend(schemas[`${part}Facts`].shape)),
    ...others,
  ]);

const payloads: Record<CommandType, z.ZodType> = {
  convene: z.union(all.map(({ schemas }) => z.strictObject({ ...schemas.briefSchema.shape, ...termsSchema.shape }))),
  propose: payloadsOf("proposal"),
  critique: payloadsOf("critique", signOffSchema),
  synthesize: payloadsOf("synthesis"),
  skip: skipSchema,
  rule: ruleSchema,
  redeem: redeemSchema,
  expire: expireSchema,
  halt: haltSchema,
  resolve: resolveSchema,
  erase: eraseSchema,
};

const facts: Record<CommandType, z.ZodType> = {
  convene: factsOf("brief", briefFacts),
  propose: factsOf("proposal", turnFacts),
  critique: factsOf("critique", turnFacts, commonFacts.extend(signOffFacts.shape)),
  synthesize: factsOf("synthesis", synthesisFacts),
  skip: commonFacts.extend(skipFacts.shape),
  rule: commonFacts.extend(rulingFacts.shape),
  redeem: commonFacts,
  expire: commonFacts,
  halt: commonFacts.extend(haltFacts.shape),
  resolve: commonFacts.extend(outcomeFacts.shape),
  erase: commonFacts.extend(erasureFacts.shape),
};

export const commandSchema = z.union(
  commandTypes.map((type) =>
    envelopeSchema.extend({
      type: z.literal(type),
      data: type === "synthesize" || type === "expire" ? payloads[type].nullish() : payloads[type],
    }),
  ),
);

// Rules 1 took any key in a brief.
const storedPayloads = {
  ...payloads,
  convene: payloadsOf("brief"),
  skip: skipSchema.extend({ scope: z.enum(skipScopes) }),
};

export const eventSchema = z.union(
  commandTypes.map((type) =>
    z.strictObject({
      kind: z.literal(eventKindOf[type]),
      v: z.literal(1),
      threadId,
      seq: count,
      id: z.string().regex(/^evt_[A-Za-z0-9_-]+$/),
      t: instant,
      actor: identifier,
      commandId: identifier.nullable(),
      runId: identifier.optional(),
      causedBy: identifier.optional(),
      tokens: tokensSchema.optional(),
      facts: facts[type],
      commitment: sha256,
      prev: sha256.nullable(),
      data: storedPayloads[type].optional().describe("What was said. Absent after erasure."),
      salt: sha256.optional(),
      hash: sha256,
    }),
  ),
);
