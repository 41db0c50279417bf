import { problemOf } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { runSubscriber } from "../handlers/named-subscriber.js";
import { pause } from "../handlers/pause.js";
import { type SealedEvent, unseal } from "../integrity/seal.js";
import type { WebhookType } from "../runner/service-settings.js";
import type { EventStore, PlacedEvent } from "../stores/store.js";
import type { Level, Log } from "./log.js";
import { type Message, MOST_SET_ASIDE, setAsideFor } from "./set-aside.js";

/** A step in a thread's life that outsiders care about. */
export interface Milestone {
  readonly type: WebhookType;
  readonly event: LedgerEvent;
  readonly first: LedgerEvent;
  /** The thread, up to and with that event. It may be large, so it is left unparsed. */
  readonly thread: readonly SealedEvent[];
}

/** Somewhere outside that is told of milestones: each at least once, and in order unless it refuses one. */
export interface Destination {
  /** The register that holds its cursor. */
  readonly name: string;
  /** What the log calls it. */
  readonly label: string;
  /** The types that it wants, if not all. */
  readonly on: readonly WebhookType[] | undefined;
  /** If it rejects, it is called again with the same milestone. */
  deliver(milestone: Milestone, signal: AbortSignal): Promise<void>;
}

const REMINDER_MS = 60_000;
const LOOK_MS = 1000;

/** The receiver is up, and may object to this one message. */
class Refusal extends Error {}

/** The error for an answer that is not 2xx. A redirect, a plea to wait or a gateway's fault is about the whole address. */
export function answeredWith(status: number): Error {
  const isRefusal = status >= 400 && status <= 500 && status !== 408 && status !== 429;
  return new (isRefusal ? Refusal : Error)(`it answered with status ${status}.`);
}

const afterClosing: Readonly<Record<string, WebhookType[]>> = {
  council_ruled: ["thread.ruled"],
  council_expired: ["thread.expired"],
  council_redeemed: ["thread.redeemed"],
};

/** Imported threads are history, and have none. */
async function milestonesAt(store: EventStore, sealed: SealedEvent, { on }: Destination): Promise<Milestone[]> {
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
  const types = closes ? onClosing : (afterClosing[kind] ?? []);
  return types.filter((type) => on?.includes(type) ?? true).map((type) => ({ type, event, first, thread }));
}

/** Each destination has its own cursor, so one that is down holds up no other. A new one starts at the present. */
export async function deliverMilestones(
  store: EventStore,
  to: Destination,
  log: Log,
  stop: AbortSignal,
): Promise<void> {
  const { name, label } = to;
  const tell = (level: Level, words: string): void => log(level, `${label} ${words}`, { subscriber: name });
  const setAside = setAsideFor(store, name, ({ type, threadId }) =>
    tell("error", `takes other messages and still refuses ${type} of ${threadId}, which is given up.`),
  );
  let [warnedAt, refusedAt] = [0, 0];

  function onError(error: unknown): void {
    if (Date.now() - warnedAt < REMINDER_MS) return;
    warnedAt = Date.now();
    tell("warn", `is held up, and will be retried: ${problemOf(error).message}`);
  }

  function passOverDamage(error: unknown): [] {
    const { code, message } = problemOf(error);
    if (code !== "STORE_DAMAGED") throw error;
    tell("error", `is not told of a damaged thread. ${message}`);
    return [];
  }

  async function isTaken(milestone: Milestone, signal: AbortSignal): Promise<boolean> {
    try {
      await to.deliver(milestone, signal);
      await setAside.noteTaken();
    } catch (error) {
      if (!(error instanceof Refusal)) {
        passOverDamage(error);
        return true;
      }
      if (Date.now() - refusedAt < REMINDER_MS) return false;
      refusedAt = Date.now();
      tell("warn", `refuses ${milestone.type} of ${milestone.event.threadId}, which will be retried: ${error.message}`);
      return false;
    }
    return true;
  }

  async function handle(
    batch: readonly PlacedEvent[],
    signal: AbortSignal,
    done: (event: PlacedEvent) => void,
  ): Promise<void> {
    for (const event of batch) {
      if (signal.aborted) return;
      for (const milestone of await milestonesAt(store, event, to).catch(passOverDamage)) {
        if ((await isTaken(milestone, signal)) || (await setAside.add({ ...event, type: milestone.type }))) continue;
        throw new Error(`it has refused the last ${MOST_SET_ASIDE} messages.`);
      }
      done(event);
    }
    if (warnedAt > 0) tell("info", "is reached again.");
    warnedAt = 0;
  }

  async function sendAgain({ threadId, seq, type }: Message): Promise<boolean> {
    const event = (await store.readThread(threadId))[seq];
    const milestones = event ? await milestonesAt(store, event, to).catch(passOverDamage) : [];
    const milestone = milestones.find((each) => each.type === type);
    return !milestone || isTaken(milestone, stop);
  }

  const following = runSubscriber(store, { name, startAt: "head", withText: false, handle, onError }, stop);
  for (; !stop.aborted; await pause(LOOK_MS, stop))
    await setAside.retry(sendAgain).catch((error: unknown) => stop.aborted || onError(error));
  await following;
}
