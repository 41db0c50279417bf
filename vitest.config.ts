import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const integration = "test/**/*.integration.test.ts";
const shared = { testTimeout: 120_000, hookTimeout: 180_000, setupFiles: ["test/support/environment.ts"] };

export default defineConfig({
  test: {
    projects: [
      // Needs only Node. Files share their modules, since loading them anew took half of the time.
      {
        test: {
          ...shared,
          name: "unit",
          isolate: false,
          execArgv: ["--min-semi-space-size=64"],
          // One more than the cores, since tests also wait.
          maxWorkers: availableParallelism() + 1,
          env: { COUNCIL_TEST_IN_MEMORY: "1" },
          include: ["test/**/*.test.ts"],
          exclude: [integration],
        },
      },
      // Starts real servers and browsers.
      {
        test: {
          ...shared,
          name: "integration",
          include: [integration],
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
