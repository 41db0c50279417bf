import { createRequire } from "node:module";
import type * as Library from "@eventstore/db-client";
import { messageOf } from "../../domain/errors.js";
import { type Address, badAddress } from "./address.js";

// Through `require`, because importing a CommonJS package makes Node parse it twice.
export const esdb: typeof Library = createRequire(import.meta.url)("@eventstore/db-client");

/** The client's own members that are replaced below. Each replacement has a test. */
interface Internals {
  supports(): Promise<boolean>;
  handleError(...failure: unknown[]): Promise<void>;
  createChannel(): Promise<{ close(): void }>;
}

export interface Client {
  readonly calls: Library.EventStoreDBClient;
  close(): Promise<void>;
}

function construct({ connectionString }: Address): Library.EventStoreDBClient {
  try {
    return esdb.EventStoreDBClient.connectionString(connectionString);
  } catch (error) {
    return badAddress(`cannot be used (${messageOf(error)})`);
  }
}

/** The official client, made safe for a process that must outlive its server's failures. */
export function createClient(address: Address): Client {
  const calls = construct(address);
  const internals = calls as unknown as Internals;
  const { handleError, createChannel } = internals;
  let channel: { close(): void } | undefined;

  // Never the shared batch stream: it has no deadline, and a late reply on it throws outside any call.
  internals.supports = async () => false;
  // Nobody awaits this one, so a failed rediscovery of a cluster would end the process.
  internals.handleError = (...failure) => handleError(...failure).catch(() => {});
  // `dispose` leaves the socket open.
  internals.createChannel = async () => {
    channel = await createChannel();
    return channel;
  };
  return {
    calls,
    async close() {
      await calls.dispose();
      channel?.close();
    },
  };
}
