import { setImmediate as nextTurn } from "node:timers/promises";
import type { Outgoing } from "./producer.js";
import type { Publisher } from "./publisher.js";

/** Small commands can open long tasks, so messages leave before many gather. */
const SLICE_BYTES = 128 * 1024;

/** Publishes messages in slices as they are made. The broker stores one slice while the next is being made. */
export interface Outbox {
  add(message: Outgoing): void;
  /** Whether to await `send` before making more. */
  isFull(): boolean;
  /** Starts this slice on its way, once the one before it is stored. */
  send(): Promise<void>;
  /** Resolves once everything is stored. */
  flush(): Promise<void>;
}

export function createOutbox(publish: Publisher["publish"]): Outbox {
  const slice: Outgoing[] = [];
  let bytes = 0;
  let underWay: Promise<void> | undefined;

  async function start(): Promise<void> {
    // Otherwise a slice could be stored after an earlier one had failed.
    await underWay;
    underWay = slice.length > 0 ? publish(slice.splice(0)) : undefined;
    // Its failure is raised by the next call.
    underWay?.catch(() => {});
    bytes = 0;
  }

  return {
    add(message) {
      slice.push(message);
      bytes += message.value?.length ?? 0;
    },
    isFull: () => bytes >= SLICE_BYTES,
    // The turn lets the request leave before the caller takes up the thread again.
    send: () => start().then(() => nextTurn()),
    flush: () => start().then(() => underWay),
  };
}
