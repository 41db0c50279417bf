import { busFault } from "./connection.js";

/** A worker's parts, each of which keeps trying through a fault. */
type Part = "commands" | "consumer" | "feed";

/** Lines for the operator. They never hold members' text. */
export interface Log {
  note(line: string): void;
  /** Says so when the fault begins, and now and then while it lasts. */
  failing(part: Part, error: unknown): void;
  recovered(part: Part): void;
  /** A commit that waits for another process's lock raises no fault for half a minute, so only this shows it. */
  watch<Result>(work: Promise<Result>): Promise<Result>;
  /** No part is failing, and the watched work has not stood still for some seconds. */
  healthy(): boolean;
}

const REMINDER_MS = 30_000;
const STALLED_MS = 3000;

export function createLog(note: (line: string) => void): Log {
  const toldAt = new Map<Part, number>();
  let [underWay, movedAt] = [0, 0];
  return {
    note,
    failing(part, error) {
      if (Date.now() - (toldAt.get(part) ?? 0) < REMINDER_MS) return;
      toldAt.set(part, Date.now());
      note(`Held up (${part}), and trying again. ${busFault(error).message}`);
    },
    recovered(part) {
      if (toldAt.delete(part)) note(`Going again (${part}).`);
    },
    watch(work) {
      if (underWay++ === 0) movedAt = Date.now();
      return work.finally(() => {
        underWay--;
        movedAt = Date.now();
      });
    },
    healthy: () => toldAt.size === 0 && (underWay === 0 || Date.now() - movedAt <= STALLED_MS),
  };
}
