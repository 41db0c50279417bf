import { problemOf } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { runSubscriber } from "../handlers/named-subscriber.js";
import { type SealedEvent, unseal } from "../integrity/seal.js";
import type { WebhookType } from "../runner/service-settings.js";
import type { EventStore } from "../stores/store.js";
import type { Log } from "./log.js";

/** A step in a thread's life that outsiders care about. */
export interface Milestone {
  readonly type: WebhookType;
  readonly event: LedgerEvent;
  readonly first: LedgerEvent;
  /** The thread, up to and with that event. It may be large, so it is left unparsed. */
  readonly thread: readonly SealedEvent[];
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
  const thread = (await store.readThread(threadId)).slice(0, seq + 1);
  const withoutText = (place: number): LedgerEvent => unseal({ ...(thread[place] as SealedEvent), text: undefined });
  const first = withoutText(0);
  if (first.facts.origin?.kind === "import") return [];
  const closes = seq === 0 || withoutText(seq - 1).facts.status === "open";
  const onClosing: WebhookType[] =
    facts.clearance === "pending" ? ["thread.closed", "thread.awaiting"] : ["thread.closed"];
  return (closes ? onClosing : (afterClosing[kind] ?? [])).map((type) => ({ type, event, first, thread }));
}

/** Each destination has its own cursor, so one that is down holds up no other. A new one starts at the present. */
export function deliverMilestones(store: EventStore, to: Destination, log: Log, stop: AbortSignal): Promise<void> {
  const { name, label } = to;
  let warnedAt: number | undefined;

  async function deliverAt(event: SealedEvent, signal: AbortSignal): Promise<void> {
    try {
      for (const milestone of await milestonesAt(store, event)) await to.deliver(milestone, signal);
    } catch (error) {
      const { code, message } = problemOf(error);
      if (code !== "STORE_DAMAGED") throw error;
      log("error", `${label} is not told of a damaged thread. ${message}`, { subscriber: name });
    }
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
          await deliverAt(event, signal);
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
