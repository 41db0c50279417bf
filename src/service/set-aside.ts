// Messages that an address has refused wait here, in the store, so that the ones behind them need not.
import type { WebhookType } from "../runner/service-settings.js";
import type { EventStore } from "../stores/store.js";

/** Names a milestone, which is built again from the log for each try. */
export interface Message {
  readonly threadId: string;
  readonly seq: number;
  readonly type: WebhookType;
}

interface Waiting extends Message {
  readonly since: number;
  dueAt: number;
  /** The address has since taken another message. */
  overtaken?: true;
  /** It was refused again after that, so it is this one that the address objects to. */
  singledOut?: true;
}

interface SetAside {
  /** False if there is no room, since the address has refused too many in a row. */
  add(message: Message): Promise<boolean>;
  noteTaken(): Promise<void>;
  /** Tries the messages that are due, oldest first. `send` says whether one was taken, and rejects in an outage. */
  retry(send: (message: Message) => Promise<boolean>): Promise<void>;
}

export const MOST_SET_ASIDE = 1000;
const GIVE_UP_MS = 3 * 86_400_000;
const SOONEST_RETRY_MS = 1000;
const LATEST_RETRY_MS = 300_000;

const isSame =
  (one: Message) =>
  (other: Message): boolean =>
    one.threadId === other.threadId && one.seq === other.seq && one.type === other.type;
const nextTry = (since: number): number =>
  Date.now() + Math.min(Math.max(Date.now() - since, SOONEST_RETRY_MS), LATEST_RETRY_MS);

async function read(store: EventStore, name: string): Promise<[waiting: Waiting[], value: string, revision: number]> {
  const { value = "[]", revision = 0 } = (await store.readRegister(`${name}-refused`)) ?? {};
  return [JSON.parse(value), value, revision];
}

export const countSetAside = async (store: EventStore, name: string): Promise<number> =>
  (await read(store, name))[0].length;

/** Only what was singled out is given up, so an address that refuses everything, as for a wrong secret, loses nothing. */
export function setAsideFor(store: EventStore, name: string, onGivenUp: (message: Message) => void): SetAside {
  /** `edit` changes the list in place. It is called again if another server wrote first. */
  async function change<Result>(edit: (waiting: Waiting[]) => Result): Promise<Result> {
    for (;;) {
      const [waiting, before, revision] = await read(store, name);
      const result = edit(waiting);
      const after = JSON.stringify(waiting);
      if (after === before || (await store.writeRegister(`${name}-refused`, after, revision))) return result;
    }
  }
  function remove(waiting: Waiting[], fits: (each: Waiting) => unknown): Waiting | undefined {
    const place = waiting.findIndex(fits);
    return place < 0 ? undefined : waiting.splice(place, 1)[0];
  }

  return {
    async add({ threadId, seq, type }) {
      const message = { threadId, seq, type, since: Date.now(), dueAt: nextTry(Date.now()) };
      const { hasRoom, evicted } = await change((waiting) => {
        remove(waiting, isSame(message));
        const evicted = waiting.length >= MOST_SET_ASIDE && remove(waiting, (each) => each.singledOut);
        const hasRoom = waiting.length < MOST_SET_ASIDE;
        if (hasRoom) waiting.push(message);
        return { hasRoom, evicted };
      });
      if (evicted) onGivenUp(evicted);
      return hasRoom;
    },
    noteTaken: () =>
      change((waiting) => {
        for (const each of waiting) each.overtaken = true;
      }),
    async retry(send) {
      // Putting their next try off claims them, so that no other server sends them too.
      const due = await change((waiting) => {
        const claimed = waiting.filter(({ dueAt }) => dueAt <= Date.now());
        for (const each of claimed) each.dueAt = nextTry(each.since);
        return claimed;
      });
      for (const message of due) {
        const taken = await send(message);
        const givesUp = !taken && message.singledOut && Date.now() - message.since > GIVE_UP_MS;
        if (taken || givesUp) await change((waiting) => remove(waiting, isSame(message)));
        else if (message.overtaken && !message.singledOut)
          await change((waiting) => Object.assign(waiting.find(isSame(message)) ?? {}, { singledOut: true }));
        if (givesUp) onGivenUp(message);
      }
    },
  };
}
