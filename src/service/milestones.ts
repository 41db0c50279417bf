import { problemOf } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { runSubscriber } from "../handlers/named-subscriber.js";
import { loadEvents } from "../handlers/storage.js";
import { type SealedEvent, unseal } from "../integrity/seal.js";
import type { WebhookType } from "../runner/service-settings.js";
import type { EventStore } from "../stores/store.js";
import type { Log } from "./log.js";

/** A step in a thread's life that outsiders care about. */
export interface Milestone {
  readonly type: WebhookType;
  readonly event: LedgerEvent;
  /** The thread, up to and with that event. */
  readonly events: readonly LedgerEvent[];
}

/** Somewhere outside that is told of milestones: in order, and each at least once. */
export interface Destination {
  /** The register that holds its cursor. */
  readonly name: string;
  /** What the log calls it. */
  readonly label: string;
  /** If it rejects, it is called again with the same milestone. */
  deliver(milestone: Milestone, signal: AbortSignal): Promise<void>;
}

const REMINDER_MS = 60_000;

const afterClosing: Readonly<Record<string, WebhookType[]>> = {
  council_ruled: ["thread.ruled"],
  council_expired: ["thread.expired"],
  council_redeemed: ["thread.redeemed"],
};

/** Imported threads are history, and have none. */
async function milestonesAt(store: EventStore, sealed: SealedEvent): Promise<Milestone[]> {
  const event = unseal(sealed);
  const { kind, facts, threadId, seq } = event;
  if (facts.status === "open" || kind === "council_resolved") return [];
  const events = (await loadEvents(store, threadId)).slice(0, seq + 1);
  if (events[0]?.facts.origin?.kind === "import") return [];
  const closes = seq === 0 || events[seq - 1]?.facts.status === "open";
  const onClosing: WebhookType[] =
    facts.clearance === "pending" ? ["thread.closed", "thread.awaiting"] : ["thread.closed"];
  return (closes ? onClosing : (afterClosing[kind] ?? [])).map((type) => ({ type, event, events }));
}

/** Each destination has its own cursor, so one that is down holds up no other. A new one starts at the present. */
export function deliverMilestones(store: EventStore, to: Destination, log: Log, stop: AbortSignal): Promise<void> {
  const { name, label } = to;
  let warnedAt: number | undefined;

  function skipIfDamaged(error: unknown): [] {
    const { code, message } = problemOf(error);
    if (code !== "STORE_DAMAGED") throw error;
    log("error", `${label} is not told of a damaged thread. ${message}`, { subscriber: name });
    return [];
  }

  return runSubscriber(
    store,
    {
      name,
      startAt: "head",
      withText: false,
      async handle(batch, signal, done) {
        for (const event of batch) {
          if (signal.aborted) return;
          for (const milestone of await milestonesAt(store, event).catch(skipIfDamaged))
            await to.deliver(milestone, signal);
          done(event);
        }
        if (warnedAt !== undefined) log("info", `${label} is reached again.`, { subscriber: name });
        warnedAt = undefined;
      },
      onError(error) {
        if (warnedAt !== undefined && Date.now() - warnedAt < REMINDER_MS) return;
        warnedAt = Date.now();
        log("warn", `${label} is held up, and will be retried: ${problemOf(error).message}`, { subscriber: name });
      },
    },
    stop,
  );
}
