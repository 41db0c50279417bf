import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createDiscovery, suggestMembers } from "../../src/runner/discovery.js";
import { quickCli } from "../support/cli.js";
import { scratch } from "../support/files.js";
import { KEY, setEnv } from "./support.js";

const data = (...ids) => ({ data: ids.map((id, index) => ({ id, created: 100 - index })) });
const gemini = (name, method = "generateContent") => ({ name: `models/${name}`, supportedGenerationMethods: [method] });
const LISTS = {
  "/anthropic/v1/models": data("claude-haiku-5-5", "claude-opus-5", "claude-sonnet-4-5-20250929"),
  "/openai/models": data("text-embedding-3-large", "gpt-5.5-pro", "gpt-5.4-mini", "gpt-5.5"),
  "/google/models": { models: [gemini("gemini-2.5-pro"), gemini("gemini-3.1-pro"), gemini("aqa", "generateAnswer")] },
  "/openrouter/models/user": data(
    "someone/novel",
    "x-ai/grok-5",
    "openai/gpt-5.5",
    "openai/gpt-5.4",
    "anthropic/claude-opus-5",
  ),
  "/ollama/api/tags": {
    models: [
      { name: "qwen3:latest" },
      { name: "qwen3:4b" },
      { name: "llama3.2:3b" },
      { name: "nomic-embed-text:latest" },
    ],
  },
};

/** Every provider's address is this server's. */
async function providersWith(keys) {
  const server = createServer(({ url, headers }, response) => {
    const list = LISTS[url.split("?")[0]];
    const status = !list ? 404 : url.startsWith("/ollama") || JSON.stringify(headers).includes(KEY) ? 200 : 401;
    response
      .writeHead(status)
      .end(JSON.stringify(status === 200 ? list : { error: { message: `No: ${headers.authorization}` } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    ...{ ANTHROPIC_BASE_URL: `${url}/anthropic`, OPENAI_BASE_URL: `${url}/openai`, OLLAMA_HOST: `${url}/ollama` },
    ...{ GOOGLE_GENERATIVE_AI_BASE_URL: `${url}/google`, OPENROUTER_BASE_URL: `${url}/openrouter` },
    ...keys,
  };
  setEnv(env);
  return { url, discover: (config = {}) => createDiscovery({ config, profiles: new Map() }) };
}

test.each([
  [
    ["ANTHROPIC", "OPENAI", "GEMINI"],
    ["anthropic/claude-opus-5", "openai/gpt-5.5", "google/gemini-3.1-pro"],
  ],
  [["OPENROUTER"], ["openrouter/openai/gpt-5.5", "openrouter/anthropic/claude-opus-5", "openrouter/someone/novel"]],
  [[], ["ollama/llama3.2:3b", "ollama/qwen3", "ollama/qwen3:4b"]],
])("with keys for %j it suggests %j", async (names, members) => {
  const { discover } = await providersWith(Object.fromEntries(names.map((name) => [`${name}_API_KEY`, KEY])));
  expect(suggestMembers(await discover().providers())).toEqual(members);
});

test.each([
  ["anthropic/claude-sonnet-4-5", true, /is on offer/],
  ["ollama/qwen3:latest", true, /is on offer/],
  ["anthropic/claude-opus-3", false, /not on offer. The nearest is claude-opus-5/],
  ["ollama/mistral", false, /ollama pull mistral/],
  ["openai/gpt-5.5", false, /key was refused: No: Bearer \[redacted\]$/],
  ["google/gemini-3.1-pro", false, /needs a key.*GEMINI_API_KEY/],
  ["nobody", false, /No model has this name/],
  ["agent", false, /not found/],
  ["local", null, /gave no list/],
])("the seat %s is ok: %s", async (name, ok, detail) => {
  const { url, discover } = await providersWith({ ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: "sk-retired-key" });
  const models = {
    agent: { command: ["no-such-program"] },
    local: { provider: "openai-compatible", baseURL: url, model: "m" },
  };
  expect(await discover({ models }).checkSeat(name)).toEqual({ name, ok, detail: expect.stringMatching(detail) });
});

test("init writes the user's members and keeps the rest, and models checks them in any folder", async () => {
  await providersWith({ ANTHROPIC_API_KEY: KEY });
  const home = scratch();
  const file = join(home, "council/config.json");
  mkdirSync(join(home, "council"));
  writeFileSync(file, '\ufeff{"concurrency": 2}');
  const cli = quickCli({ XDG_CONFIG_HOME: home });
  expect((await cli.run(["init"])).status).toBe(0);
  const [again, wrong, listed, keyless] = await Promise.all([
    cli.run(["init"]),
    cli.run(["init", "--members", "ollama/absent"]),
    cli.run(["models"]),
    quickCli({ XDG_CONFIG_HOME: home, ANTHROPIC_API_KEY: "" }).run(["models"]),
  ]);
  expect([again, wrong, listed, keyless].map(({ status }) => status)).toEqual([2, 1, 0, 1]);
  expect(listed.stdout).toContain("✓ anthropic/claude-opus-5");
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({
    concurrency: 2,
    members: ["anthropic/claude-opus-5", "ollama/llama3.2:3b", "ollama/qwen3"],
  });
});
