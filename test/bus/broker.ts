import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { freePort, startBroker } from "../../infra/kafka/broker.mjs";
import { hasDocker } from "../support/docker.js";

async function startContainer() {
  const { KafkaContainer } = await import("@testcontainers/kafka");
  // A fixed port on the host, so that the address outlives a restart.
  const port = await freePort();
  const container = await new KafkaContainer("confluentinc/cp-kafka:8.3.2")
    .withExposedPorts({ container: 9093, host: port })
    .withEnvironment({ KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false", KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0" })
    .start();
  return {
    address: `${container.getHost()}:${port}`,
    restart: () => container.restart(),
    stop: () => container.stop(),
  };
}

async function startFromJars(dir, options) {
  const broker = await startBroker({ dir, ...options });
  return {
    address: broker.address,
    async restart() {
      await broker.stop("SIGKILL");
      await broker.start();
    },
    stop: () => broker.stop("SIGKILL"),
  };
}

/** A real broker for one file's tests, which fail if it cannot start. `optionsFor` may set up files in its folder. */
export function useBroker(optionsFor = async (_dir) => ({})) {
  const broker = { dir: mkdtempSync(join(tmpdir(), "council-kafka-")) };
  beforeAll(async () => {
    Object.assign(
      broker,
      hasDocker ? await startContainer() : await startFromJars(broker.dir, await optionsFor(broker.dir)),
    );
  }, 600_000);
  afterAll(async () => {
    await broker.stop?.();
    rmSync(broker.dir, { recursive: true, force: true });
  });
  return broker;
}
