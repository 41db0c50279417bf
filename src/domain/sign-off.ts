import { z } from "zod";
import { BOOLEAN, described, objectOf, orNull, probability } from "./asked.js";
import { checked } from "./check.js";
import { refuse } from "./errors.js";
import type { SignOffFacts } from "./facts.js";
import { share, text } from "./fields.js";
import type { GateRules, OpenThread } from "./protocol.js";
import type { Assignment } from "./task.js";
import type { Convened } from "./thread.js";
import type { Data } from "./vocabulary.js";

export const signOffSchema = z.looseObject({
  endorse: z.boolean(),
  confidence: share.nullish(),
  reason: text.nullish(),
  proceed: z.boolean().nullish().describe("Whether the action may go ahead. Required where there is one."),
});

export type SignOff = z.infer<typeof signOffSchema>;

export function signOff({ brief }: Convened, data: Data): Omit<SignOffFacts, "round"> {
  const { endorse, confidence, proceed } = checked(signOffSchema, data);
  if (brief.action && proceed == null) {
    refuse("INVALID_COMMAND", "data.proceed is missing. Say whether the action may go ahead.", "data.proceed");
  }
  return { endorse, confidence: confidence ?? null, proceed: brief.action ? (proceed ?? undefined) : undefined };
}

export function signOffAssignment(open: OpenThread, rules: GateRules, member: string): Assignment {
  const gatesAction = open.thread.brief.action !== undefined;
  return {
    ...rules.toSign(open, member),
    instructions: [
      'The deliberation is over. In the material, "text" is the result that would go out in your name, and "own" is your own last turn. Nothing can be revised now.',
      "Set endorse to true only if you stand behind that text as it is written. Its author may have misread the members, so check it against your own view, and do not endorse it to be agreeable.",
      gatesAction &&
        'Separately, set proceed to true only if exactly the "action" in the brief should now be carried out. A text can be right and still be a reason not to act.',
      "If you object, give your reason in a few sentences: it is recorded in your own words. Low confidence sends the matter to a person, so do not inflate it.",
    ],
    schema: objectOf({
      reason: orNull(described("Why you object, or null if you do not.")),
      endorse: described("true if you stand behind the text.", BOOLEAN),
      ...(gatesAction && { proceed: described("true if the action should be carried out.", BOOLEAN) }),
      confidence: probability("The probability that you judge rightly, from 0 to 1."),
    }),
  };
}
