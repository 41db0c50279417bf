import { busFault } from "./connection.js";

/** A worker's parts, each of which keeps trying through a fault. */
export type Part = "commands" | "consumer" | "feed";

/** Lines for the operator. They never hold members' text. */
export interface Log {
  note(line: string): void;
  /** Says so when the fault begins, and now and then while it lasts. */
  failing(part: Part, error: unknown): void;
  recovered(part: Part): void;
  healthy(): boolean;
}

const REMINDER_MS = 30_000;

export function createLog(note: (line: string) => void): Log {
  const toldAt = new Map<Part, number>();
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
    healthy: () => toldAt.size === 0,
  };
}
