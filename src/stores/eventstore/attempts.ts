import { setImmediate as nextTurn, setTimeout as pause } from "node:timers/promises";
import { LedgerError, messageOf, refuse } from "../../domain/errors.js";
import type { Address } from "./address.js";
import { esdb } from "./client.js";

/** Below the 100 calls that a server takes on one connection, so that no deadline runs out in a queue. */
const MOST_CALLS = 64;
const PAUSES_MS = [25, 100, 250, 500, 1000, 1500];

/** Whether the same call may fare better later. Failed discovery is a plain `Error`, and a reset call is INTERNAL. */
const passes = (error: unknown): boolean =>
  !esdb.isCommandError(error as Error) ||
  /^(unavailable|cancelled|timeout|deadline-exceeded|not-leader|unknown)$/.test((error as { type: string }).type);

function faultOf(error: unknown, { name }: Address): LedgerError {
  if (error instanceof esdb.AccessDeniedError) {
    const needs = "Give a user and password in the address, over TLS. The user must be allowed to read $all";
    return new LedgerError("STORE_UNAVAILABLE", `${name} denied access. ${needs}.`);
  }
  if (error instanceof esdb.MaxAppendSizeExceededError) {
    return new LedgerError(
      "TOO_LARGE",
      `${name} refused a write as too large. Set its MaxAppendSize to 1 MiB or more.`,
    );
  }
  if (error instanceof esdb.StreamDeletedError) {
    return new LedgerError("STORE_DAMAGED", `The stream ${error.streamName} was deleted on ${name}. Restore a backup.`);
  }
  const cause = messageOf(error)
    .replace(/\s+/g, " ")
    .replace(/[. ]*(Resolution note:.*)?$/, "");
  return new LedgerError(
    "STORE_UNAVAILABLE",
    `Cannot use ${name} (${cause}). Check that the server runs, and that the address says tls=false if it has no TLS. Then try again with the same command ids.`,
  );
}

export interface Attempts {
  /** Makes a call, and makes the very same call again while its failure may pass. It fails with a `LedgerError`. */
  run<Result>(call: () => Promise<Result>): Promise<Result>;
  stop(): void;
}

export function createAttempts(address: Address): Attempts {
  const waiting = new Set<{ resolve(): void; reject(fault: LedgerError): void }>();
  let running = 0;
  let stopped = false;

  async function persist<Result>(call: () => Promise<Result>): Promise<Result> {
    const giveUpAt = performance.now() + 2 * address.deadlineMs;
    for (let tries = 0; ; tries++) {
      // In a turn of its own, or the client could pick a channel just as another call's failure closes it.
      await nextTurn();
      if (stopped) refuse("STORE_UNAVAILABLE", "This ledger was closed. Open it again.");
      try {
        return await call();
      } catch (error) {
        const fault = faultOf(error, address);
        if (!passes(error)) throw fault;
        if (tries === PAUSES_MS.length || (tries > 0 && performance.now() > giveUpAt)) {
          // The queue would only find the same, a few calls at a time.
          for (const { reject } of waiting) reject(fault);
          waiting.clear();
          throw fault;
        }
        await pause(PAUSES_MS[tries]);
      }
    }
  }

  return {
    async run(call) {
      if (running < MOST_CALLS) running++;
      else await new Promise<void>((resolve, reject) => waiting.add({ resolve, reject }));
      try {
        return await persist(call);
      } finally {
        const [next] = waiting;
        if (next && waiting.delete(next)) next.resolve();
        else running--;
      }
    },
    stop() {
      stopped = true;
    },
  };
}
