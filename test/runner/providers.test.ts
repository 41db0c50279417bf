import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { END_OF_SHARED_PROMPT } from "../../src/domain/prompts/layout.js";
import { readTasks } from "../../src/handlers/queries/tasks.js";
import { KEY, mockProvider, never, providers, question, setEnv, testRunner } from "./support.js";
import { formatAt } from "./wire-formats.mjs";

const oneRound = { ...question, maxRounds: 1 };
const outcomes = ({ data }) => data.call.attempts.map(({ outcome }) => outcome);
/** The mock's model names are unknown to the SDK, which would fall back on a tool call. */
const settingsFor = (provider, more = {}) => ({
  each: {
    provider,
    ...(provider === "anthropic" && { providerOptions: { structuredOutputMode: "outputFormat" } }),
    ...more,
  },
});
const ashGets = (script) => (call) => call.model === "ash-1" && script;
const ashFirstGets = (script) => (call) => call.model === "ash-1" && call.nth === 1 && script;

describe.each(providers.flatMap((provider) => [false, true].map((stream) => ({ provider, stream }))))(
  "$provider, streaming: $stream",
  ({ provider, stream }) => {
    test("records the answer, its tokens and its cost", async () => {
      const price = { input: 10, cacheRead: 1, output: 100 };
      const { run, eventOf, mock, ledger } = await testRunner(undefined, settingsFor(provider, { stream, price }));
      expect((await run()).record).toMatchObject({ decision: "now", clearance: "go", rounds: 2 });
      expect(mock.calls.map((call) => call.streams)).toEqual(Array(6).fill(stream));
      expect(JSON.stringify(mock.calls[0].headers)).toContain(KEY);
      expect(mock.calls[0].headers.connection).toBe("close");

      const { tokens, data } = await eventOf("ash");
      const output = provider === "anthropic" ? { output: 300 } : { output: 100, thinking: 200 };
      expect(tokens).toEqual({ input: 1000, ...output, model: "ash-1", usd: 0.0328 });
      const [{ prompt }] = (await readTasks(ledger.engine, "t", 0)).tasks;
      expect(mock.calls[0].text).toBe(prompt);
      expect(data.call).toMatchObject({
        cost: (200 * 10 + 800 * 1 + 300 * 100) / 1e6,
        partial: false,
        promptHash: createHash("sha256").update(prompt).digest("hex"),
      });
      expect(data.call.model).toBe("ash-1-0001");
    });

    test("takes no vote from a reply whose output ran out, and still counts it", async () => {
      const { run, eventOf } = await testRunner(ashGets({ cut: true }), settingsFor(provider, { stream }));
      await run(oneRound);
      const skip = await eventOf("ash");
      expect(skip).toMatchObject({ facts: { reason: "invalid-reply" }, tokens: { input: 2000 } });
      expect(outcomes(skip)).toEqual(["truncated", "truncated"]);
      expect(skip.data.call.attempts[0].raw).toContain('"answer":"now"');
    });

    test.each([
      ["HTML", { body: "<html>Sign in</html>", headers: { "content-type": "text/html" } }],
      ["an error body", { body: { error: { message: "Upstream broke", type: "broken", code: "broken" } } }],
    ])("takes a 200 with %s for a failure", async (_, script) => {
      const { run, eventOf } = await testRunner(ashGets(script), settingsFor(provider, { stream }));
      await run(oneRound);
      expect((await eventOf("ash")).facts).toMatchObject({ scope: "member", reason: "provider-error" });
    });
  },
);

describe.each(providers)("%s", (provider) => {
  test("runs advisor and specialist councils to their end", async () => {
    const { runner, mock } = await testRunner(undefined, { ...settingsFor(provider), chair: "head" });
    const run = async (data) => (await runner.run({ data }, { sender: { via: "library", role: "planner" } })).record;
    const advised = await run({ protocol: "advisor", question: "Adopt?", advisors: ["ash", "birch"] });
    expect(advised).toMatchObject({ decision: "Adopt it.", clearance: "go", rounds: 2, converged: true });
    const reviewed = await run({
      protocol: "specialist",
      task: "Post",
      draft: "Text.",
      taskType: "content",
      highStakes: true,
    });
    expect(reviewed).toMatchObject({
      artifact: "A better text.",
      clearance: "go",
      notes: ["same-model", "chair-is-member"],
    });
    expect(mock.calls).toHaveLength(8 + 14);

    const schemas = mock.calls.map(
      ({ body }) =>
        body.output_config?.format.schema ??
        body.text?.format.schema ??
        body.generationConfig?.responseJsonSchema ??
        body.response_format.json_schema.schema,
    );
    for (const json of schemas.map((schema) => JSON.stringify(schema))) {
      expect(json).not.toMatch(/"(minLength|const)"/);
      if (provider === "openai-compatible") expect(json.split('"maxItems"')).toHaveLength(json.split('"array"').length);
      const closed = json.split('"additionalProperties":false').length;
      expect(closed).toBe(json.split('"type":"object"').length);
    }
  });

  test("takes no vote from a stream that ends early", async () => {
    const events = (all) => all.slice(0, provider === "google" ? -1 : -2);
    const { run, eventOf } = await testRunner(ashGets({ events }), settingsFor(provider, { stream: true }));
    await run(oneRound);
    expect((await eventOf("ash")).kind).toBe("council_skipped");
  });
});

const openai = (code, message) => ({ error: { message, type: "invalid_request_error", param: null, code } });
const anthropic = (type, message) => ({ type: "error", error: { type, message } });
const google = (code, status, message, details = []) => ({ error: { code, status, message, details } });
const googleQuota = (quotaId) =>
  google(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", [
    { violations: [{ quotaId }] },
    { retryDelay: "0.01s" },
  ]);

test.each([
  ["openai", 429, openai("insufficient_quota", "You exceeded your current quota."), "quota", "insufficient_quota"],
  ["openai", 429, openai("rate_limit_exceeded", "Limit on requests per day (RPD)."), "quota", "rate_limit_exceeded"],
  ["openai", 401, openai("invalid_api_key", "Incorrect API key."), "auth", "invalid_api_key"],
  ["openai", 404, openai("model_not_found", "No such model."), "unknown-model", "model_not_found"],
  ["openai", 400, openai("context_length_exceeded", "Too long."), "prompt-too-long", "context_length_exceeded"],
  ["anthropic", 401, anthropic("authentication_error", "invalid x-api-key"), "auth", "authentication_error"],
  ["anthropic", 404, anthropic("not_found_error", "model: x"), "unknown-model", "not_found_error"],
  [
    "anthropic",
    400,
    anthropic("invalid_request_error", "prompt is too long"),
    "prompt-too-long",
    "invalid_request_error",
  ],
  [
    "anthropic",
    400,
    anthropic("invalid_request_error", "Your credit balance is too low"),
    "quota",
    "invalid_request_error",
  ],
  ["google", 429, googleQuota("GenerateRequestsPerDayPerProject"), "quota", "RESOURCE_EXHAUSTED"],
  [
    "google",
    400,
    google(400, "INVALID_ARGUMENT", "Bad key.", [{ reason: "API_KEY_INVALID" }]),
    "auth",
    "INVALID_ARGUMENT",
  ],
  [
    "google",
    400,
    google(400, "INVALID_ARGUMENT", "The input token count is too high."),
    "prompt-too-long",
    "INVALID_ARGUMENT",
  ],
  [
    "anthropic",
    429,
    { error: { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } } },
    "quota",
    "rate_limit_error",
  ],
  [
    "openai-compatible",
    403,
    { error: { code: 403, message: "Input was flagged", metadata: { reasons: ["x"] } } },
    "filtered",
    undefined,
  ],
  ["ollama", 404, { error: "model 'x' not found" }, "unknown-model", undefined],
  ["openai-compatible", 402, { error: { code: 402, message: "Add credits." } }, "quota", undefined],
  ["openai-compatible", 404, { error: "model 'x' not found" }, "unknown-model", undefined],
  ["openai-compatible", 400, openai("odd", "Temperature is too high."), "bad-request", "odd"],
])("%s %i %j is %s, and is not tried again", async (provider, status, body, outcome, code) => {
  const script = { status, body, headers: status === 402 ? {} : { "retry-after": "0" } };
  const { run, eventOf, callsTo } = await testRunner(ashGets(script), settingsFor(provider));
  await run(oneRound);
  const { facts, tokens, data } = await eventOf("ash");
  expect(callsTo("ash")).toHaveLength(1);
  expect([facts.reason, tokens.input, data.call.attempts[0].raw]).toEqual([
    "provider-error",
    undefined,
    JSON.stringify(body),
  ]);
  expect(data.call).toMatchObject({
    seat: "ash",
    phase: "Council pass 1",
    attempts: [{ attempt: 1, outcome, status }],
  });
  expect(data.call.attempts[0].code).toBe(code);
});

test.each([
  ["google", { status: 429, body: googleQuota("GenerateRequestsPerMinutePerProject") }, "throttled"],
  [
    "anthropic",
    { status: 529, body: anthropic("overloaded_error", "Overloaded"), headers: { "retry-after": "0" } },
    "unavailable",
  ],
  ["openai", { reset: true }, "connection"],
  ["openai-compatible", { status: 402, body: { error: { code: 402 } }, headers: { "retry-after": "0" } }, "throttled"],
  ["openai-compatible", { body: { choices: null } }, "unavailable"],
  ["openai-compatible", { body: { choices: [{ message: { content: "" }, error: { code: 502 } }] } }, "unavailable"],
  ["openai-compatible", { text: "", reasoning: '{"answer":"later"}' }, "schema-refused"],
  ["anthropic", { status: 400, body: anthropic("invalid_request_error", "Schema is too complex.") }, "schema-refused"],
  [
    "google",
    { status: 400, body: google(400, "INVALID_ARGUMENT", "The constraint has too many states.") },
    "schema-refused",
  ],
])("%s recovers from %j", async (provider, script, outcome) => {
  const { run, eventOf } = await testRunner(ashFirstGets(script), settingsFor(provider));
  await run(oneRound);
  expect(outcomes(await eventOf("ash"))).toEqual([outcome, "ok"]);
});

test.each([
  ["anthropic", 3, anthropic("overloaded_error", "Overloaded")],
  ["openai", 3, { type: "error", sequence_number: 3, code: "server_error", message: "Sorry.", param: null }],
  ["google", 1, google(503, "UNAVAILABLE", "Try later.")],
  ["openai-compatible", 1, { error: { code: 502, message: "Upstream fell over." } }],
])("%s is tried again after an error in mid-stream, which is not free", async (provider, sent, error) => {
  const events = (all) => [...all.slice(0, sent), error];
  const settings = settingsFor(provider, { stream: true, price: { input: 1, output: 1 } });
  const { run, eventOf } = await testRunner(ashFirstGets({ events }), settings);
  await run(oneRound);
  const turn = await eventOf("ash");
  expect(outcomes(turn)).toEqual(["unavailable", "ok"]);
  expect(turn.data.call.attempts[0].cost).not.toBe(0);
});

const throttled = (seconds) => ({
  status: 429,
  body: openai("rate_limit_exceeded", "Slow down."),
  headers: { "retry-after": seconds },
});

test("waits as long as Retry-After says", async () => {
  const { run, callsTo } = await testRunner(ashFirstGets(throttled("1")));
  await run(oneRound);
  const [first, second] = callsTo("ash");
  expect(second.at - first.at).toBeGreaterThan(990);
});

test("does not wait past the deadline", async () => {
  const { run, eventOf } = await testRunner(ashGets(throttled("3600")));
  await run(oneRound);
  expect(outcomes(await eventOf("ash"))).toEqual(["throttled"]);
});

test("gives up on a server that stays down", async () => {
  const { run, eventOf } = await testRunner(ashGets({ status: 503, body: "down", headers: { "retry-after": "0" } }));
  await run(oneRound);
  expect(outcomes(await eventOf("ash"))).toEqual(Array(4).fill("unavailable"));
});

test("skips a model that does not answer in time, at unknown cost", async () => {
  const { run, eventOf, config } = await testRunner((call) => call.model === "ash-1" && never());
  config.models.ash.timeoutSeconds = 0.05;
  await run(oneRound);
  expect(await eventOf("ash")).toMatchObject({
    facts: { reason: "timeout" },
    data: { call: { partial: true, cost: null } },
  });
});

test("drops structured output for a server that refuses it", async () => {
  const refusal = { status: 400, body: openai(null, "This response_format type is unavailable.") };
  const { run, eventOf, callsTo } = await testRunner((call) => call.body.response_format && refusal);
  expect((await run()).record.clearance).toBe("go");
  expect(outcomes(await eventOf("ash"))).toEqual(["schema-refused", "ok"]);
  expect(callsTo("ash")).toHaveLength(3);
});

test("follows no redirect", async () => {
  const elsewhere = await mockProvider();
  const { run, eventOf } = await testRunner(
    ashGets({ status: 307, body: "", headers: { location: `${elsewhere.url}/chat/completions` } }),
  );
  await run(oneRound);
  expect([outcomes(await eventOf("ash")), elsewhere.calls]).toEqual([["bad-response"], []]);
});

test.each([
  ["openai-compatible", null, { model: "ash-1" }],
  ["openai-compatible", {}, { model: "ash-1" }],
  ["openai-compatible", { prompt_tokens: 7 }, { input: 7, model: "ash-1" }],
  ["google", {}, { model: "ash-1" }],
])("%s with usage %j is of unknown cost, not free", async (provider, usage, tokens) => {
  const { run, eventOf } = await testRunner(
    ashGets({ usage }),
    settingsFor(provider, { price: { input: 1, output: 1 } }),
  );
  await run(oneRound);
  const turn = await eventOf("ash");
  expect(turn.tokens).toEqual({ ...tokens, partial: true });
  expect(turn.data.call).toMatchObject({ cost: null, partial: true });
});

test("a price of 0 is a real zero, and no price is unknown", async () => {
  const { run, eventOf, config } = await testRunner();
  config.models.ash.price = { input: 0, output: 0 };
  await run(oneRound);
  expect([(await eventOf("ash")).data.call.cost, (await eventOf("birch")).data.call.cost]).toEqual([0, null]);
});

test("prefixed names need only the usual variables", async () => {
  const { run, mock } = await testRunner();
  const origin = new URL(mock.url).origin;
  setEnv({
    ...{ ANTHROPIC_BASE_URL: origin, OPENAI_BASE_URL: mock.url, GOOGLE_GENERATIVE_AI_BASE_URL: mock.url },
    ...{ OPENROUTER_BASE_URL: mock.url, OLLAMA_HOST: new URL(mock.url).host },
    ...{ ANTHROPIC_API_KEY: "key-a", OPENAI_API_KEY: "key-o", GEMINI_API_KEY: "key-g", OPENROUTER_API_KEY: "key-r" },
  });
  const modelBindings = [
    "anthropic/claude-opus-4-6",
    "openai/gpt-5",
    "google/gemini-3",
    "openrouter/x/y",
    "ollama/qwen3:8b",
  ];
  const { record } = await run({ ...oneRound, modelBindings });
  expect(record.members.map(({ id, state }) => state === "seated" && id)).toEqual(modelBindings);
  const sent = mock.calls.map(({ model, url, headers }) => [
    model,
    url.pathname,
    headers.authorization ?? headers["x-api-key"] ?? headers["x-goog-api-key"],
  ]);
  expect(sent.sort()).toEqual([
    ["claude-opus-4-6", "/v1/messages", "key-a"],
    ["gemini-3", "/v1/models/gemini-3:generateContent", "key-g"],
    ["gpt-5", "/v1/responses", "Bearer key-o"],
    ["qwen3:8b", "/api/chat", undefined],
    ["x/y", "/v1/chat/completions", "Bearer key-r"],
  ]);
  expect(mock.calls.find(({ model }) => model === "gpt-5").body.store).toBe(false);
});

test.each([
  ["anthropic", "claude-opus-4-6", { thinking: { type: "adaptive" }, output_config: { effort: "high" } }],
  ["anthropic", "claude-haiku-4-5", { thinking: { type: "enabled", budget_tokens: 38_400 } }],
  ["openai", "gpt-5", { reasoning: { effort: "high" } }],
  ["google", "gemini-3-pro", { generationConfig: { thinkingConfig: { thinkingLevel: "high" } } }],
  ["google", "gemini-2.5-pro", { generationConfig: { thinkingConfig: { thinkingBudget: 32_768 } } }],
  ["ollama", "qwen3", { think: "high" }],
  ["openai-compatible", "local", { reasoning_effort: "high" }],
])("asks %s's %s for thinking in its own terms", async (provider, model, body) => {
  const { run, mock } = await testRunner(undefined, { each: { provider, model, thinking: "high" } });
  await run(oneRound);
  expect(mock.calls[0].body).toMatchObject(body);
  expect(mock.calls[0].body.reasoning?.summary).toBeUndefined();
});

test("starts every prompt with the shared part, and marks it where Anthropic can reuse it", async () => {
  const { run, mock } = await testRunner(undefined, { each: { provider: "anthropic", structuredOutput: false } });
  await run({ ...question, context: "A long file." });
  const shared = mock.calls[0].text.split(END_OF_SHARED_PROMPT)[0];
  expect(shared).toContain("A long file.");
  for (const { body } of mock.calls)
    expect(body.messages[0].content[0]).toMatchObject({ text: shared, cache_control: { type: "ephemeral" } });
});

test.each(providers)("%s may answer a request for a stream with a whole reply", async (provider) => {
  const whole = (call) => ({ body: formatAt(call.url.pathname).whole({ text: '{"answer":"later"}' }) });
  const { run, mock } = await testRunner(whole, { ...settingsFor(provider), timeoutSeconds: 900 });
  expect((await run(oneRound)).record.decision).toBe("later");
  expect(mock.calls.map(({ streams }) => streams)).toEqual([true, true, true]);
});

test("says what to do when openai is pointed at a server for chat completions", async () => {
  const body = formatAt("/chat/completions").whole({ text: "{}" });
  const { run, eventOf } = await testRunner(ashGets({ body }), settingsFor("openai"));
  await run(oneRound);
  expect((await eventOf("ash")).data.detail).toContain("configure openai-compatible");
});

test.each(providers)("%s may stream a reply that was asked for whole", async (provider) => {
  const events = (call) => formatAt(call.url.pathname).stream({ text: '{"answer":"later"}', model: "m" });
  const stream = (call) => ({
    body: events(call)
      .map((event) => `data: ${JSON.stringify(event)}\n\n`)
      .join(""),
  });
  const { run, mock } = await testRunner(stream, settingsFor(provider));
  expect([(await run(oneRound)).record.decision, mock.calls.length]).toEqual(["later", 3]);
});

test("reads a reply that a gateway sends as a tool call", async () => {
  const call = { id: "1", type: "function", function: { name: "reply", arguments: '{"answer":"later"}' } };
  const body = { choices: [{ message: { content: null, tool_calls: [call] }, finish_reason: "tool_calls" }] };
  const { run } = await testRunner(() => ({ body }));
  expect((await run(oneRound)).record.decision).toBe("later");
});

test("takes no vote from reasoning alone", async () => {
  const { run, eventOf } = await testRunner(ashGets({ text: null, reasoning: '{"answer":"now"}' }));
  await run(oneRound);
  expect(outcomes(await eventOf("ash"))).toEqual(["schema-refused", "empty", "empty"]);
});

test.each([
  [
    "openai-compatible",
    { status: 400, body: { error: { message: "Provider error", metadata: { raw: "No system prompts" } } } },
    "No system prompts",
  ],
  [
    "anthropic",
    {
      body: {
        ...formatAt("/messages").whole({ text: "" }),
        stop_reason: "refusal",
        stop_details: { type: "refusal", category: "cyber" },
      },
    },
    '"category":"cyber"',
  ],
])("keeps the cause that %s gives", async (provider, script, cause) => {
  const { run, eventOf } = await testRunner(ashGets(script), settingsFor(provider));
  await run(oneRound);
  expect((await eventOf("ash")).data.detail).toContain(cause);
});

test.each([
  ["anthropic", "claude-opus-9", "xhigh", /"effort":"xhigh"/, "output_config.effort: xhigh is not supported", "high"],
  ["google", "gemini-9", "minimal", /minimal/, "Thinking level MINIMAL is not supported", "low"],
  ["ollama", "llama3.2", "xhigh", /"think"/, '"llama3.2" does not support thinking', "its default"],
])("%s's %s keeps its seat though it lacks thinking %s", async (provider, model, thinking, lacked, message, used) => {
  const refuse = (call) =>
    lacked.test(JSON.stringify({ ...call.body, messages: 0, contents: 0 })) && {
      status: 400,
      body: { error: { message } },
    };
  const { run, ledger } = await testRunner(refuse, { each: { provider, model, thinking } });
  expect((await run()).record).toMatchObject({ decision: "now", skipped: [] });
  const { attempts } = (await ledger.log()).find(({ kind }) => kind === "council_critique").data.call;
  expect(attempts).toMatchObject([
    { warnings: expect.arrayContaining([`The model lacks thinking ${thinking}, so ${used} was used.`]) },
  ]);
});

test.each([
  ["anthropic", "claude-sonnet-4-6", "xhigh", '"effort":"high"'],
  ["google", "gemini-3.1-pro-preview", "minimal", '"thinkingLevel":"low"'],
  ["openai", "gpt-5", "off", '"effort":"minimal"'],
])(
  "%s's %s is known to lack thinking %s, and is asked for the nearest at once",
  async (provider, model, thinking, asked) => {
    const { run, mock, eventOf } = await testRunner(undefined, { each: { provider, model, thinking } });
    await run(oneRound);
    expect(JSON.stringify(mock.calls[0].body)).toContain(asked);
    expect((await eventOf("ash")).data.call.attempts).toMatchObject([
      { warnings: [expect.stringContaining("reasoning")] },
    ]);
  },
);

test("records the SDK's warnings", async () => {
  const { run, eventOf } = await testRunner(undefined, { each: { provider: "openai", model: "o3", temperature: 0.2 } });
  await run(oneRound);
  expect((await eventOf("ash")).data.call.attempts[0].warnings[0]).toContain("temperature");
});

const longBrief = { ...oneRound, context: "The migration copies rows in batches and checks each batch. ".repeat(500) };

test.each([
  ["a tenth of the prompt", { usage: { prompt_tokens: 600, completion_tokens: 9 } }],
  [
    "what Ollama's /v1 left of it",
    {
      body: {
        ...formatAt("/chat/completions").whole({ text: '{"answer":"now"}', usage: { prompt_tokens: 4096 } }),
        system_fingerprint: "fp_ollama",
      },
    },
  ],
])("takes no vote from a model that read %s", async (_, script) => {
  const { run, eventOf } = await testRunner(ashGets(script));
  expect((await run(longBrief)).record.positions).toHaveLength(2);
  expect(outcomes(await eventOf("ash"))).toEqual(["prompt-cut"]);
});

test("sizes Ollama's context to the prompt, up to the model's own", async () => {
  const tooLong = { status: 400, body: { error: "the input length exceeds the context length" } };
  const { run, eventOf, callsTo } = await testRunner(ashGets(tooLong), settingsFor("ollama"));
  await run(longBrief);
  expect(callsTo("birch").map(({ body }) => body)).toMatchObject([{ truncate: false, options: { num_ctx: 16_384 } }]);
  expect(callsTo("ash").map(({ body }) => body.options.num_ctx)).toEqual([16_384, 32_768]);
  expect((await eventOf("ash")).data.detail).toContain("does not fit the 32768 tokens");
  expect((await eventOf("birch")).data.call.cost).toBe(0);
});

test("prices a known model offline, and lets the configuration override that", async () => {
  const { run, eventOf, config } = await testRunner(undefined, { each: { provider: "openai", model: "gpt-4o" } });
  config.models.birch.price = { input: 1, output: 1 };
  config.models.cedar.model = "unheard-of";
  await run(oneRound);
  const costs = await Promise.all(["ash", "birch", "cedar"].map(async (name) => (await eventOf(name)).data.call.cost));
  expect(costs).toEqual([(200 * 2.5 + 800 * 1.25 + 300 * 10) / 1e6, 0.0013, null]);
});
