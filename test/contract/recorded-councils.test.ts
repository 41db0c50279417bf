import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { quickCli } from "../support/cli.js";
import { forecastFiles, outsideFile } from "../support/files.js";
import { testLedger } from "../support/ledger.js";

test("606 recorded councils are taken whole, and are gated as a separate program found", async (context) => {
  const cli = quickCli();
  for (const file of forecastFiles(context)) expect((await cli.run(["send", file])).status).toBe(0);
  const threads = await cli.lines("list");
  const reference = JSON.parse(readFileSync(outsideFile(context, "data/forecasts-reference.json"), "utf8"));
  for (const [condition, { gate }] of Object.entries(reference)) {
    for (const [action, expected] of Object.entries(gate)) {
      expect(
        threads.filter((thread) => thread.tags.condition === condition && thread.gate.action === action),
        `${condition} ${action}`,
      ).toHaveLength(expected.threads);
    }
  }
  for (const verb of ["replay", "verify"])
    expect(await cli.json(verb)).toMatchObject({ ok: true, threads: 606, events: 5454 });
  // Its audit checks every event and record against the published schemas.
  await testLedger({ store: cli.store });
});
