import type { Council } from "../../domain/cross-model/standing.js";
import type { OutcomeFacts } from "../../domain/facts.js";
import { evolve, noThread, type Thread } from "../../domain/thread.js";
import { type SealedEvent, unseal } from "../../integrity/seal.js";
import type { EventStore } from "../../stores/store.js";
import { gradingOf } from "./grading.js";
import { type Observation, observe, tokenSum } from "./observation.js";
import type { StudyOptions } from "./question.js";
import { sameAnswers } from "./same-answers.js";
import { type Place, placeOf } from "./select.js";
import { addGraded, addReview, type GroupSums, groupNamed, noTotals, type Totals } from "./totals.js";

export type Events = AsyncIterable<readonly SealedEvent[]>;

/** Counts the threads whose events these are. */
export type Counter = (events: Events, options: StudyOptions, store: EventStore) => Promise<Totals>;

interface Sitting {
  readonly place: Place;
  readonly conveningTokens: number;
  thread: Thread;
}

/** A closed thread is kept small until the log ends, because its latest outcome may be the last event of all. */
interface Closed {
  readonly group: GroupSums;
  readonly item: string | undefined;
  readonly council: Observation;
  outcome: OutcomeFacts | undefined;
}

export const countRecorded: Counter = async (events, options) => {
  const totals = noTotals();
  const open = new Map<string, Sitting>();
  const closed = new Map<string, Closed>();

  function close(threadId: string, { place, thread, conveningTokens }: Sitting): void {
    open.delete(threadId);
    if (thread.status === "skipped") {
      totals.leftOut.skipped++;
    } else if (thread.brief?.protocol === "cross-model") {
      const council = observe(thread as Council, sameAnswers(thread as Council), conveningTokens);
      closed.set(threadId, { group: groupNamed(totals, place.group), item: place.item, council, outcome: undefined });
    } else {
      addReview(groupNamed(totals, place.group), thread, conveningTokens);
    }
  }

  function take(sealed: SealedEvent): void {
    const { threadId, seq } = sealed;
    let sitting = open.get(threadId);
    const ended = sitting || seq === 0 ? undefined : closed.get(threadId);
    if (!sitting && !ended && seq > 0) return;
    const event = unseal(sealed);
    if (ended) {
      const { position, correct } = event.facts as OutcomeFacts;
      if (event.kind === "council_resolved") ended.outcome = { position, correct };
      return;
    }
    if (!sitting) {
      const place = placeOf(options, event.facts, totals);
      if (!place) return;
      sitting = { place, conveningTokens: tokenSum(event.tokens), thread: noThread };
      open.set(threadId, sitting);
    }
    sitting.thread = evolve(sitting.thread, event);
    if (sitting.thread.status !== "open") close(threadId, sitting);
  }

  for await (const batch of events) batch.forEach(take);
  totals.leftOut.open = open.size;
  for (const { group, item, council, outcome } of closed.values())
    addGraded(group, item, council, gradingOf(council, outcome));
  return totals;
};
