import { onTestFinished, vi } from "vitest";
import { openEventStoreDb } from "../../src/stores/eventstore/store.js";
import { scratch } from "../support/files.js";
import { startStandIn } from "./stand-in.mjs";

/** A stand-in for one test. Derived files go to the test's own folder, `cache`, in child processes too. */
export async function testStandIn(options = {}) {
  const standIn = await startStandIn(options);
  const cache = scratch();
  vi.stubEnv("XDG_CACHE_HOME", cache);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await standIn.stop();
  });
  return {
    ...standIn,
    cache,
    async connect(query = "") {
      const store = await openEventStoreDb(standIn.url + query, "create");
      onTestFinished(() => store.close());
      return store;
    },
    /** Whether these words can still be read from the server, by any call. */
    holds: (words) => standIn.log.all().some(({ data, metadata }) => data.includes(words) || metadata.includes(words)),
  };
}
