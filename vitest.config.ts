import { defineConfig } from "vitest/config";

const integration = "test/**/*.integration.test.ts";
const shared = { testTimeout: 120_000, hookTimeout: 180_000, setupFiles: ["test/support/environment.ts"] };

export default defineConfig({
  test: {
    projects: [
      // Needs only Node.
      { test: { ...shared, name: "unit", maxWorkers: "100%", include: ["test/**/*.test.ts"], exclude: [integration] } },
      // Needs a Kafka broker, which it starts, and Chromium.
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
