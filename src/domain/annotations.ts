import { checked } from "./check.js";
import { eraseSchema, resolveSchema, ruleSchema } from "./command.js";
import { refuse } from "./errors.js";
import { protocolNamed } from "./protocols.js";
import { awaitsRuling, isConvened, type Thread, type Transcript } from "./thread.js";
import type { Clearance, Data } from "./vocabulary.js";

// The commands that annotate a closed thread. None of them changes its status.

export type Annotation = { readonly clearance: Clearance } & Record<string, unknown>;

export function rule(thread: Thread, data: Data): Annotation {
  if (!awaitsRuling(thread)) {
    const why = thread.ruling ? "was ruled on already" : "awaits no ruling";
    refuse(
      "OUT_OF_TURN",
      `This thread ${why}; its clearance is ${thread.clearance}. To reconsider, convene a new one.`,
      "type",
    );
  }
  const { verdict, decision } = checked(ruleSchema, data);
  if (verdict === "override" && decision == null) {
    refuse("INVALID_COMMAND", "An override needs the decision that is to go ahead.", "data.decision");
  }
  if (verdict === "approve" && !thread.syntheses.at(-1)?.facts.hasDecision) {
    refuse(
      "INVALID_COMMAND",
      "The council reached no decision to approve. Override with one, or reject.",
      "data.verdict",
    );
  }
  return { clearance: verdict === "reject" ? "no-go" : "go", verdict };
}

export function resolve(thread: Thread, transcript: Transcript, data: Data): Annotation {
  const { answer, correct } = checked(resolveSchema, data);
  if (answer == null && correct == null) {
    refuse("INVALID_COMMAND", "Say what turned out true: give answer, or correct as true or false.", "data.answer");
  }
  const position =
    answer != null && isConvened(thread)
      ? protocolNamed(thread.brief.protocol).positionOf?.(thread, transcript, answer)
      : undefined;
  return { clearance: thread.clearance, position, correct: correct ?? undefined };
}

export function erase(thread: Thread, data: Data): Annotation {
  // Nobody can rule on what they cannot read.
  return { clearance: awaitsRuling(thread) ? "no-go" : thread.clearance, reason: checked(eraseSchema, data).reason };
}
