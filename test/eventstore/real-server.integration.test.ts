import { randomUUID } from "node:crypto";
import { beforeAll, test } from "vitest";
import { openEventStoreDb } from "../../src/stores/eventstore/store.js";
import { storeConformance } from "../stores/conformance.js";
import { hasDocker } from "../support/docker.js";

let url = process.env.COUNCIL_TEST_ESDB;

/** Resolves to its own teardown. */
async function startContainer() {
  const { GenericContainer, Wait } = await import("testcontainers");
  const container = await new GenericContainer("eventstore/eventstore:24.10.14")
    .withEnvironment({ EVENTSTORE_INSECURE: "true", EVENTSTORE_CLUSTER_SIZE: "1", EVENTSTORE_RUN_PROJECTIONS: "None" })
    .withExposedPorts(2113)
    .withWaitStrategy(Wait.forHealthCheck())
    .start();
  url = `esdb://${container.getHost()}:${container.getMappedPort(2113)}?tls=false`;
  return () => container.stop();
}

if (url || hasDocker) {
  if (!url) beforeAll(startContainer, 600_000);
  storeConformance("A real EventStoreDB", () => {
    // Each test has a new ledger, so that nothing already on the server is changed or removed.
    const server = url.replace(/(?<=[?&])ledger=[^&]*/i, "");
    const location = `${server}${server.includes("?") ? "&" : "?"}ledger=test-${randomUUID()}`;
    return () => openEventStoreDb(location, "create");
  });
} else {
  test.skip("A real EventStoreDB conforms: needs Docker, or a server named by COUNCIL_TEST_ESDB", () => {});
}
