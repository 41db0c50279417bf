import { expect, test } from "vitest";
import { SMALL_THREAD_CHARACTERS } from "../../src/http/thread-reader.js";
import { usePostgres } from "../postgres/support.js";
import { runningServer, toRun } from "./support.js";

const servers = usePostgres();

test("on PostgreSQL, a large council is run, counted against its cap, expired, read in a worker and measured", async () => {
  const api = await runningServer({
    store: await servers.newUrl(),
    each: { price: { input: 1, output: 1 } },
    behave: () => ({ usage: { prompt_tokens: 999_000, completion_tokens: 1000 } }),
    dailyUsd: { bot: 6 },
  });
  const context = "word ".repeat(SMALL_THREAD_CHARACTERS / 4);
  await api.post(toRun({ context, riskTier: "T3", ruleWithinSeconds: 1 }), "planner");
  expect(await api.settled()).toMatchObject({ context, clearance: "no-go", unruled: true, cost: { usd: 6 } });
  expect((await api.get("/v1/threads/t/view")).body.check.ok).toBe(true);
  expect((await api.post(toRun({}, "u"), "planner")).body.error.message).toContain("spent $6 of its dailyUsd of $6");
  expect(await (await api.request("/metrics")).text()).toMatch(/council_store_up 1\n.*council_awaited_rulings 0\n/s);
});
