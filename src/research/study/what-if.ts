import type { CrossModel } from "../../domain/cross-model/schemas.js";
import { type Council, standings, tally } from "../../domain/cross-model/standing.js";
import { decide, type NewEntry } from "../../domain/decide.js";
import type { LedgerEvent, Step, TurnFacts } from "../../domain/facts.js";
import { commandsOf, type PastCommand } from "../../domain/history.js";
import { noThread } from "../../domain/thread.js";
import type { Data } from "../../domain/vocabulary.js";
import type { WhatIfPolicy } from "./question.js";

/** A limit on rounds can only be lowered: a shorter thread stays as it was. */
function briefUnder({ maxRounds: most, ...policy }: WhatIfPolicy, brief: Data, recorded: Council): Data {
  const maxRounds = most !== undefined && most < recorded.brief.maxRounds ? most : brief.maxRounds;
  return { ...brief, maxRounds, policy: { ...(brief.policy as Data), ...policy } };
}

/** Whether what the chair wrote after a later round is still about the answers that now stand. */
function stillApplies(written: TurnFacts & CrossModel["synthesis"], recorded: Council, now: Council): boolean {
  const round = now.step?.round ?? 0;
  if (written.round === round) return true;
  if (written.source === "computed") return written.position === tally(standings(now)).position;
  return !recorded.critiques.some(({ facts }) => facts.round > round && facts.round <= written.round && facts.changed);
}

/**
 * Sends a closed thread's commands through the decider again under another policy, dropping those that are no longer
 * owed. It gives nothing if the thread would need a turn that was never written.
 */
export function replayUnder(
  policy: WhatIfPolicy,
  events: readonly LedgerEvent[],
  recorded: Council,
): Council | undefined {
  let thread = noThread;
  const transcript: NewEntry[] = [];
  const accepts = ({ command, circumstances }: PastCommand, data: Data): boolean => {
    const decision = decide(thread, transcript, { ...command, data }, circumstances);
    if ("refused" in decision) return false;
    transcript.push(...decision.entries);
    thread = decision.thread;
    return true;
  };

  let stepThen: Step | undefined;
  for (const past of commandsOf(events)) {
    const { type, data } = past.command;
    const { step } = thread;
    if (type === "convene") {
      accepts(past, briefUnder(policy, data, recorded));
    } else if (type === "synthesize" && step?.type === type) {
      const written = past.events[0]?.facts as unknown as TurnFacts & CrossModel["synthesis"];
      const kept = stillApplies(written, recorded, thread as Council) && accepts(past, data);
      if (!kept && !accepts(past, {})) return undefined;
    } else if (step?.type === stepThen?.type && step?.round === stepThen?.round) {
      accepts(past, data);
    }
    if (thread.status !== "open") return thread.status === "skipped" ? undefined : (thread as Council);
    stepThen = past.events.at(-1)?.facts.opens ?? stepThen;
  }
  return undefined;
}
