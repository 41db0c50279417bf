import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { createRunner } from "../../src/runner/runner.js";
import { quickCli } from "../support/cli.js";
import { root } from "../support/files.js";
import { principal, testLedger } from "../support/ledger.js";
import { startMockProvider } from "./mock-provider.mjs";

export const KEY = "sk-test-4f9d2c7e81b3a6";
export const providers = ["anthropic", "openai", "google", "openai-compatible"];
export const never = () => new Promise(() => {});
export const until = (check) => vi.waitUntil(check, { timeout: 60_000, interval: 10 });
export const memberProgram = (...args) => ({
  command: [process.execPath, join(root, "test/runner/member.mjs"), ...args],
});
export const question = { question: "Shard?", options: ["now", "later"], modelBindings: ["ash", "birch", "cedar"] };

export function setEnv(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

export async function mockProvider(behave) {
  const mock = await startMockProvider(behave);
  onTestFinished(mock.close);
  return mock;
}

const modelsOn = (mock, each) =>
  Object.fromEntries(
    ["ash", "birch", "cedar", "dogwood", "head"].map((name) => [
      name,
      { provider: "openai-compatible", baseURL: mock.url, model: `${name}-1`, apiKeyEnv: "MOCK_KEY", ...each },
    ]),
  );

/** A runner on a new ledger, with the models ash, birch, cedar, dogwood and head on a mock provider. */
export async function testRunner(behave = undefined, { each = {}, models = {}, ...more } = {}) {
  setEnv({ MOCK_KEY: KEY });
  const mock = await mockProvider(behave);
  const ledger = await testLedger({ routing: more.routing, actions: more.actions });
  const config = { models: { ...modelsOn(mock, each), ...models }, ...more };
  const runner = createRunner(ledger.engine, config);
  return {
    mock,
    ledger,
    config,
    runner,
    run: (data = question, options = {}) => runner.run({ threadId: "t", data }, { sender: principal, ...options }),
    resume: (options = {}) => runner.resume("t", { sender: principal, ...options }),
    /** A member's first event: its turn or its skip. */
    eventOf: async (member) =>
      (await ledger.log()).find(({ actor, data }) => actor === member || data.member === member),
    callsTo: (member) => mock.calls.filter(({ model }) => model === `${member}-1`),
  };
}

/** The command line, with those same models in its configuration. */
export async function runnerCli(behave = undefined, { each, ...settings } = {}, environment = {}) {
  const mock = await mockProvider(behave);
  const cli = quickCli({ MOCK_KEY: KEY, ...environment });
  const write = (name, text) => writeFileSync(join(cli.dir, name), text);
  const config = { ...settings, models: { ...modelsOn(mock, each), ...settings.models } };
  write("council.config.json", JSON.stringify(config));
  return { mock, cli, write, config };
}
