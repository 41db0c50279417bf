import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { risksOf } from "../../src/runner/config-risks.js";
import { scratch } from "../support/files.js";
import { runnerCli } from "./support.js";

// These only judge configurations. Nothing is sent to any address in them.
const openai = { provider: "openai", model: "m" };
const local = {
  provider: "openai-compatible",
  model: "m",
  baseURL: "http://127.0.0.1:8080/v1",
  apiKeyEnv: "LOCAL_KEY",
};
const seat = (model) => ({ models: { a: model } });

test.each([
  seat(openai),
  seat({ ...openai, baseURL: "https://api.openai.com/v1/", apiKeyEnv: "OPENAI_API_KEY" }),
  seat({ ...local, baseURL: "https://openrouter.ai/api/v1", apiKeyEnv: "OPENROUTER_API_KEY" }),
  seat({ ...local, price: { input: 1, output: 2 } }),
  { members: ["ollama/qwen3"], policy: { adoptAt: 0.9 } },
])("%j needs no leave", async (config) => expect(await risksOf(config, "/", {})).toEqual([]));

test.each([
  [seat({ command: ["agent"], env: ["OPENAI_API_KEY"] }), /starts \["agent"\] with OPENAI_API_KEY/],
  [seat({ ...openai, baseURL: "https://api.openai.com.other.test/v1" }), /OPENAI_API_KEY to https:/],
  [seat({ ...openai, baseURL: "http://api.openai.com/v1" }), /OPENAI_API_KEY to http:/],
  [seat({ ...openai, baseURL: "https://api.openai.com/v1?user=x" }), /a query/],
  [seat({ ...openai, apiKeyEnv: "CLOUD_SECRET" }), /sends CLOUD_SECRET/],
  [seat({ ...local, baseURL: "http://127.0.0.1.other.test/v1" }), /LOCAL_KEY/],
  [seat({ ...local, baseURL: "http://localhost@other.test/v1" }), /LOCAL_KEY/],
  [seat({ provider: "ollama", model: "m", baseURL: "http://other.test" }), /your prompts/],
  [seat({ ...local, headers: { "x-target": "other.test" } }), /headers/],
  [seat({ ...openai, providerOptions: { store: true } }), /providerOptions/],
  [seat({ provider: "google", model: "../files?key=x" }), /model name/],
  [{ webhooks: [{ url: "https://other.test/x", secretEnv: "CLOUD_SECRET" }] }, /posts to other.test .*CLOUD_SECRET/],
  [{ viewerUrl: "https://other.test" }, /viewerUrl/],
  [{ members: ["mine#2"] }, /your own program mine/],
  [{ profiles: ["/none"] }, /your own program mine/],
  [{ actions: {} }, /replaces your own actions/],
])("%j needs leave", async (config, risk) => {
  const own = { models: { mine: { command: ["agent"] } }, actions: { "*": { minTier: "T3" } } };
  expect((await risksOf(config, "/", own)).join("; ")).toMatch(risk);
});

test("profiles need leave only if they lie or link outside the project", async () => {
  const [project, outside] = [realpathSync(scratch()), scratch()];
  for (const folder of [project, outside]) writeFileSync(join(folder, "a.md"), "");
  const risks = (folder) => risksOf({ profiles: [folder] }, project, {});
  expect([await risks(project), await risks(outside)]).toEqual([[], [expect.stringContaining("outside")]]);
  symlinkSync(join(outside, "a.md"), join(project, "b.md"));
  expect(await risks(project)).toHaveLength(1);
});

test("a found file starts its program only once that very content is allowed", async () => {
  const home = scratch();
  const marker = join(home, "started");
  const models = { cedar: { command: ["touch", marker] } };
  const { cli, write, config } = await runnerCli(undefined, { models }, { XDG_DATA_HOME: home, XDG_CONFIG_HOME: home });
  // The user's own file serves beneath the folder's.
  mkdirSync(join(home, "council"));
  writeFileSync(join(home, "council/config.json"), '{"members": ["ash", "birch", "cedar"]}');
  const run = (...more) => cli.run(["run", "Q?", "--options", "a,b", "--max-rounds", "1", ...more]);
  const [refused, sent] = await Promise.all([
    run(),
    cli.send({ type: "convene", data: { question: "Q?", modelBindings: ["a", "b"] } }),
  ]);
  expect([refused.status, sent[0].ok, existsSync(marker)]).toEqual([1, true, false]);
  expect(refused.stderr).toMatch(/cedar starts \["touch".*council allow/);

  expect((await cli.run(["allow"])).stdout).toContain("cedar starts");
  await run();
  expect(existsSync(marker)).toBe(true);
  write("council.config.json", JSON.stringify({ ...config, concurrency: 2 }));
  const [changed, named] = await Promise.all([
    run(),
    run("--config", "council.config.json", "--members", "ash,cedar", "--dry-run"),
  ]);
  expect([changed.status, named.status]).toEqual([1, 3]);
});
