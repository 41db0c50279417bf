import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { question, testRunner, until } from "./support.js";

const folder = process.env.COUNCIL_TEST_OLLAMA;
if (!folder)
  console.warn("Skipped the real Ollama: run scripts/install-ollama.sh FOLDER, and set COUNCIL_TEST_OLLAMA.");

describe.skipIf(!folder)("a real Ollama", { timeout: 600_000 }, () => {
  let [server, url, home] = [];
  let log = "";

  beforeAll(async () => {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    url = `http://127.0.0.1:${probe.address().port}`;
    await promisify(probe.close.bind(probe))();
    home = mkdtempSync(join(tmpdir(), "council-ollama-"));
    const ollama = join(folder, "env/bin/ollama");
    const env = { ...process.env, HOME: home, OLLAMA_MODELS: home, OLLAMA_HOST: url, OLLAMA_NO_CLOUD: "1" };
    // A small default context keeps the long prompts short enough for one core.
    server = spawn(ollama, ["serve"], {
      env: { ...env, OLLAMA_CONTEXT_LENGTH: "2048" },
      stdio: ["ignore", "ignore", "pipe"],
    });
    server.stderr.on("data", (text) => {
      log += text;
    });
    await until(() => fetch(url).catch(() => false));
    await promisify(execFile)(ollama, ["create", "smol"], { env, cwd: folder });
  });

  afterAll(async () => {
    if (server?.kill()) await once(server, "close");
    rmSync(home, { recursive: true, force: true });
  });

  /** Ash is the real model, beside two scripted members. */
  async function ashAnswers(context, settings = {}) {
    const ash = {
      provider: "ollama",
      baseURL: url,
      model: "smol",
      temperature: 0,
      maxOutputTokens: 8,
      timeoutSeconds: 500,
      ...settings,
    };
    const { run, eventOf } = await testRunner(undefined, { models: { ash } });
    await run({ ...question, maxRounds: 1, context });
    return (await eventOf("ash")).data.call.attempts;
  }
  const notes = (lines) => "The migration copies rows in batches and checks each batch. ".repeat(lines);

  test("reads the whole of a prompt that is over its default context", async () => {
    const attempts = await ashAnswers(notes(200));
    expect(attempts.map(({ outcome, usage }) => [outcome, usage.input > 2300])).toEqual(
      Array(2).fill(["truncated", true]),
    );
    expect(log).not.toContain("truncating input prompt");
  });

  test("fails a prompt that the model cannot take", async () => {
    // Each digit is a token, so this is short enough to be tried.
    expect(await ashAnswers("7".repeat(9000))).toMatchObject([{ outcome: "prompt-too-long" }]);
    expect(log).not.toContain("truncating input prompt");
  });

  test("votes, though it was asked for thinking that it lacks", async () => {
    const attempts = await ashAnswers("It is small.", {
      thinking: "high",
      maxOutputTokens: 600,
      providerOptions: { repeat_penalty: 1.3 },
    });
    expect([attempts[0].outcome, attempts.at(-1).outcome]).toEqual(["thinking-refused", "ok"]);
  });

  test("streams a panel's answer", async () => {
    const ash = { provider: "ollama", baseURL: url, model: "smol", temperature: 0, providerOptions: { stop: ["."] } };
    const { run } = await testRunner(undefined, { models: { ash } });
    const pieces = [];
    const onProgress = ({ kind, text }) => kind === "text" && pieces.push(text);
    const { record } = await run(
      { protocol: "panel", question: "What is a shard?", modelBindings: ["ash"] },
      { onProgress },
    );
    expect([pieces.length > 1, pieces.join("").trim(), record.cost]).toEqual([
      true,
      record.answer,
      { usd: 0, partial: false },
    ]);
  });

  test("has no vote when its /v1 cuts the prompt", async () => {
    const attempts = await ashAnswers(notes(200), { provider: "openai-compatible", baseURL: `${url}/v1` });
    expect(attempts).toMatchObject([{ outcome: "prompt-cut", usage: { input: 2048 } }]);
    expect(log).toContain("truncating input prompt");
  });
});
