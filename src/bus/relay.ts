import type { LedgerEvent } from "../domain/facts.js";
import { isErased } from "../domain/thread.js";
import { eventsAt } from "../handlers/queries/records.js";
import { requireEvents } from "../handlers/storage.js";
import { unseal } from "../integrity/seal.js";
import { recordOf } from "../projections/record.js";
import type { EventStore, PlacedEvent } from "../stores/store.js";
import { type BusAddress, busFault, isOutage, kafkaAt } from "./connection.js";
import { eventMessage, recordMessage } from "./outgoing.js";
import { createPublisher, type Outgoing, WORKER_RETRY_MS } from "./publisher.js";
import { topicsOf } from "./topics.js";

export type Checkpoint = Pick<PlacedEvent, "position" | "hash">;

/** A part of the log that the broker has stored. */
export interface Stretch {
  /** Its last event. Absent if there was nothing new. */
  last?: Checkpoint;
  /** Whether the log may have held more. */
  cutShort: boolean;
  readonly unreadable: Pick<PlacedEvent, "threadId" | "seq">[];
}

/** Turns the log into the messages of the events and records topics. */
export interface Relay {
  publishAfter(position: string | undefined): Promise<Stretch>;
  close(): Promise<void>;
}

/** How soon the feed notices that it should stop. */
const STRETCH_MS = 500;

/** Closing, ruling and erasing can each settle the clearance. An outcome cannot. */
const bringsRecord = ({ kind, facts }: LedgerEvent): boolean => facts.status !== "open" && kind !== "council_resolved";

export function createRelay(store: EventStore, address: BusAddress): Relay {
  const topics = topicsOf(address.prefix);
  const publisher = createPublisher(kafkaAt(address), WORKER_RETRY_MS);

  async function recordAt({ threadId, seq }: LedgerEvent): Promise<Outgoing> {
    const events = await requireEvents(store, threadId);
    // Once a thread is erased, no earlier moment of it can be shown.
    const shown = isErased(events) ? events : eventsAt(events, seq);
    return recordMessage(topics, recordOf(shown), events[0]?.hash as string);
  }

  async function publishAfter(after: string | undefined): Promise<Stretch> {
    const deadline = Date.now() + STRETCH_MS;
    const stretch: Stretch = { cutShort: false, unreadable: [] };
    for await (const batch of store.readAll({ after, withText: false })) {
      const messages: Outgoing[] = [];
      for (const sealed of batch) {
        try {
          const event = unseal(sealed);
          messages.push(eventMessage(topics, sealed, event));
          if (bringsRecord(event)) messages.push(await recordAt(event));
        } catch (error) {
          if (isOutage(error)) throw error;
          stretch.unreadable.push({ threadId: sealed.threadId, seq: sealed.seq });
        }
      }
      await publisher.publish(messages);
      const { position, hash } = batch.at(-1) as PlacedEvent;
      stretch.last = { position, hash };
      stretch.cutShort = Date.now() > deadline;
      if (stretch.cutShort) break;
    }
    return stretch;
  }

  return {
    publishAfter: (position) => publishAfter(position).catch((error: unknown) => Promise.reject(busFault(error))),
    close: publisher.close,
  };
}
