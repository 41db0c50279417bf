import { expect, test } from "vitest";
import { knownSecrets } from "../../src/runner/secrets.js";
import { KEY, question, setEnv, testRunner } from "./support.js";

const oneRound = { ...question, maxRounds: 1 };

test("a credential that a provider echoes reaches no event, report or error", async () => {
  const { run, ledger, config, mock } = await testRunner(
    (call) => {
      const message = `${JSON.stringify(call.headers)} ${call.url.search} p@ss/word9`;
      return call.model === "birch-1" ? undefined : { status: 401, body: { error: { message } } };
    },
    { chair: "head" },
  );
  config.models.ash.baseURL = `${mock.url.replace("//", "//me:p%40ss%2Fword9@")}?key=query-5ecret&api-version=2`;
  config.models.cedar.headers = { "x-auth": "header-5ecret" };
  const reports = [];
  const result = await run(oneRound, { onProgress: (progress) => reports.push(progress) });

  const basic = Buffer.from("me:p@ss/word9").toString("base64");
  expect(mock.calls.find(({ model }) => model === "ash-1")).toMatchObject({
    headers: { authorization: `Basic ${basic}` },
    url: { pathname: "/v1/chat/completions", search: "?key=query-5ecret&api-version=2" },
  });
  expect(result.problem.message).toContain("[redacted]");
  const everything = JSON.stringify([result, reports, await ledger.log()]);
  for (const secret of [KEY, "5ecret", "word9", basic]) expect(everything).not.toContain(secret);
});

test("a key in a brief or a reply is neither stored nor shown to another model", async () => {
  setEnv({ DEPLOY_TOKEN: "tok_0123456789abcdef" });
  const escaped = KEY.replace("s", "\\u0073");
  const text = `Here: {"answer":"now","revisedAnswer":"now","changedMind":false,"rationale":"${escaped} tok_0123456789abcdef"}`;
  const { run, ledger, mock, eventOf } = await testRunner(() => ({ text }));
  await run({ ...question, context: `MOCK_KEY=${KEY}` });
  expect((await eventOf("ash")).data.rationale).toBe("[redacted] [redacted]");
  expect(JSON.stringify([await ledger.log(), mock.calls.map((call) => call.text)])).not.toMatch(/4f9d2c7e81b3a6|tok_0/);
});

test("a stand-in key or a common password costs the council no word", async () => {
  const { run } = await testRunner();
  setEnv({ MOCK_KEY: "none", POSTGRES_PASSWORD: "postgres" });
  expect((await run({ ...oneRound, options: ["postgres", "none"] })).record.options).toEqual(["postgres", "none"]);
});

test.each([
  { command: ["agent", "--api-key", "hush-hush-1"] },
  { command: ["agent", "--token=hush-hush-1"] },
  { command: ["sh", "-c", "AGENT_SECRET='hush-hush-1' agent"] },
  { command: ["curl", "-H", "Authorization: Token hush-hush-1"] },
  { command: ["agent", "--url", "https://me:hush-hush-1@models.test/v1"] },
  { command: ["agent", "--settings", '{"apiKey":"hush-hush-1"}'] },
  { headers: { Authorization: "Token hush-hush-1" } },
  { providerOptions: { mcpServers: [{ authorizationToken: "hush-hush-1" }] } },
  { providerOptions: { credentials: { openai: "hush-hush-1" } } },
])("the key in %j is redacted", (model) => {
  expect(knownSecrets({ models: { model } }).fromText("It is hush-hush-1.")).toBe("It is [redacted].");
});

test("a program's other arguments are no secret", () => {
  const command = ["agent", "--max-tokens", "4000", "--author", "somebody", "--no-auth", "--verbose"];
  expect(knownSecrets({ models: { model: { command } } }).fromError(command.join(" "))).toBe(command.join(" "));
});
