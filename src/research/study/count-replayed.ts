import type { Council } from "../../domain/cross-model/standing.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { fold } from "../../domain/thread.js";
import { loadEvents } from "../../handlers/storage.js";
import { unseal } from "../../integrity/seal.js";
import { addCouncil } from "./council-sums.js";
import type { Counter } from "./count-recorded.js";
import { gradingOf } from "./grading.js";
import { observe, tokenSum } from "./observation.js";
import type { WhatIfPolicy } from "./question.js";
import { sameAnswers } from "./same-answers.js";
import { type Place, placeOf } from "./select.js";
import { withStandIns } from "./stand-ins.js";
import { addPair } from "./sums.js";
import { addGraded, addReview, groupNamed, noTotals, noWhatIf, type Totals } from "./totals.js";
import { replayUnder } from "./what-if.js";

function addThread(totals: Totals, place: Place, events: readonly LedgerEvent[], policy: WhatIfPolicy): void {
  const thread = fold(events) as Council;
  if (thread.status === "open" || thread.status === "skipped") {
    totals.leftOut[thread.status]++;
    return;
  }
  const { threadId, tokens } = events[0] as LedgerEvent;
  const group = groupNamed(totals, place.group);
  if (thread.brief.protocol !== "cross-model") {
    addReview(group, thread, tokenSum(tokens));
    return;
  }
  group.whatIf ??= noWhatIf();
  const replayed = replayUnder(policy, thread.erased ? withStandIns(events) : events, thread);
  if (!replayed) {
    group.whatIf.undetermined.push(threadId);
    return;
  }
  // Only later turns are ever dropped, so positions and the outcome mean the same in both threads.
  const same = sameAnswers(thread);
  const [before, after] = [observe(thread, same, tokenSum(tokens)), observe(replayed, same, tokenSum(tokens))];
  const grading = gradingOf(before, thread.outcome?.facts);
  addGraded(group, place.item, after, grading);
  addCouncil(group.whatIf.recorded, before, grading);
  addPair(group.whatIf.accuracy, grading.final(after), grading.final(before));
  if (before.gate !== after.gate) group.whatIf.changedGate.push({ threadId, from: before.gate, to: after.gate });
}

/** Reads one thread's text at a time, so that memory does not depend on how the threads are interleaved. */
export const countReplayed: Counter = async (events, options, store) => {
  const totals = noTotals();
  for await (const batch of events) {
    for (const first of batch) {
      const place = first.seq === 0 && placeOf(options, unseal(first).facts, totals);
      if (place) addThread(totals, place, await loadEvents(store, first.threadId), options.policy ?? {});
    }
  }
  return totals;
};
