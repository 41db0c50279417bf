import * as fc from "fast-check";
import { expect, test } from "vitest";
import { protocols } from "../../src/domain/protocols.js";
import { termsSchema } from "../../src/domain/terms.js";
import { BRIEFS } from "../../src/mcp/guide.js";
import { finished, testCli } from "../support/cli.js";
import { convene, conveneSpecialists, foldBack, review, seats, wholeCouncil } from "../support/commands.js";
import { parseLines, toLines } from "../support/files.js";
import { testAgent } from "./support.js";

const long = 'A "long" line 🙂 \u0001\n'.repeat(9000);

async function wholeField(agent, name, input) {
  let text = "";
  for (let offset = 0; offset !== undefined;) {
    const part = await agent.call(name, { ...input, offset });
    expect(part.text.isWellFormed()).toBe(true);
    text += part.text;
    offset = part.nextOffset;
  }
  return text;
}

test("the six tools are described briefly, in plain schemas, with every field of every brief", async () => {
  const { client } = await testAgent();
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(
    ["send", "next", "show", "list", "ask", "run"].map((name) => `council_${name}`),
  );
  for (const text of [client.getInstructions(), ...tools.map(({ description }) => description)])
    expect(text.length).toBeLessThan(2000);
  expect(JSON.stringify(tools)).not.toMatch(/anyOf|\$ref|"null"/);
  expect(JSON.stringify(tools).length).toBeLessThan(18_000);
  expect(tools[0].inputSchema.properties.type.enum).toEqual([
    "convene",
    "propose",
    "critique",
    "synthesize",
    "skip",
    "redeem",
    "resolve",
  ]);
  for (const { shape } of [termsSchema, ...Object.values(protocols).map(({ schemas }) => schemas.briefSchema)])
    for (const field of Object.keys(shape)) expect(BRIEFS).toContain(field);
});

test("a task too long for one result loses whole fields, says which, and can be read in parts", async () => {
  const agent = await testAgent();
  await agent.play(convene({ context: long }), { ...convene({ context: "word ".repeat(1300) }), threadId: "middling" });
  const omittedIn = async (threadId) => (await agent.call("next", { threadId })).tasks.map(({ omitted }) => omitted);
  expect(await omittedIn("middling")).toEqual(Array(3).fill(["packet"]));
  expect(await omittedIn("t")).toEqual(Array(3).fill(["packet", "schema", "prompt"]));

  const [, { key, prompt, packet }] = await (await agent.ledger()).tasks();
  expect(await wholeField(agent, "next", { threadId: "t", task: key, field: "prompt" })).toBe(prompt);
  expect(JSON.parse(await wholeField(agent, "next", { threadId: "t", task: key, field: "packet" }))).toEqual(packet);
  const { tasks } = await agent.call("next", { threadId: "middling", task: key, promptsOnly: true });
  expect(tasks.map((task) => [task.actor, "prompt" in task, "packet" in task])).toEqual([[seats[1], true, false]]);
});

test("a record too long for one result keeps its clearance, and the rest can be read in parts", async () => {
  const agent = await testAgent();
  await agent.play(
    conveneSpecialists(),
    review("legal", "pass"),
    review("style", "pass"),
    foldBack({ artifact: long }),
  );
  const { artifact, ...rest } = await (await agent.ledger()).record();
  expect(await agent.call("show", { threadId: "t" })).toEqual({ ...rest, omitted: ["artifact"] });
  expect(await wholeField(agent, "show", { threadId: "t", field: "artifact" })).toBe(long);
});

test("the bound is in bytes, so a text of wide characters is left out sooner", async () => {
  const agent = await testAgent();
  const context = "成本".repeat(7000);
  await agent.play(convene({ context }));
  expect((await agent.call("show", { threadId: "t" })).omitted).toEqual(["context"]);
  expect(await wholeField(agent, "show", { threadId: "t", field: "context" })).toBe(context);
});

test("a list comes in pages, newest first, with each thread once however long they are", async () => {
  const agent = await testAgent();
  const ids = Array.from({ length: 60 }, (_, n) => `t${n}`);
  await agent.play(
    ...ids.map((threadId, n) => ({
      ...convene({ question: "Why? ".repeat(n * 20 + 1), tags: { odd: `${n % 2}` } }),
      threadId,
    })),
  );
  const seen = [];
  for (let cursor = null; cursor !== undefined;) {
    const page = await agent.call("list", { limit: 100, cursor });
    seen.push(...page.threads.map(({ threadId }) => threadId));
    cursor = page.cursor;
  }
  expect(seen).toEqual(ids.toReversed());
  expect((await agent.call("list", { tags: { odd: "0" }, limit: 2 })).threads.map(({ threadId }) => threadId)).toEqual([
    "t58",
    "t56",
  ]);
});

test("a wrong argument is named", async () => {
  const agent = await testAgent();
  await agent.play(convene());
  for (const [name, input, message] of [
    ["show", {}, "threadId is missing"],
    ["show", { thread: "t" }, 'no argument "thread". This tool takes threadId'],
    ["show", { threadId: "t", field: "constructor" }, "Choose one of"],
    ["show", { threadId: "t", field: "question", offset: 99 }, "has only 13 characters"],
    ["next", { threadId: "t", field: "prompt" }, "field needs task"],
    ["next", { threadId: "t", task: "stale" }, "Owed now: propose"],
    ["list", { since: "yesterday" }, "Write a date"],
    ["run", {}, "Give data"],
  ])
    expect((await agent.call(name, input)).error.message).toContain(message);
  await expect(agent.call("rule", {})).rejects.toThrow("There is no tool");
});

test("no arguments make a tool fail in any way but a refusal", async () => {
  const agent = await testAgent();
  await agent.play(convene());
  const keys = fc.constantFrom(..."type data id task field offset at search tags limit cursor since member".split(" "));
  const values = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.nat(9),
    fc.constantFrom("skip", "gate", "propose-1-0", '"', "a*"),
  );
  await fc.assert(
    fc.property(
      fc.constantFrom("send", "next", "show", "list"),
      fc.dictionary(keys, values, { maxKeys: 2 }),
      async (name, input) => {
        const { error } = await agent.call(name, name === "list" ? input : { threadId: "t", ...input });
        expect(error?.code ?? "").not.toMatch(/INTERNAL|STORE/);
      },
    ),
    { seed: 7, numRuns: 300 },
  );
});

test("stdout carries only protocol, garbage is survived, and calls under way are answered when stdin ends", async () => {
  const cli = testCli();
  const request = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
  const hello = request(0, "initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "raw", version: "1" },
  });
  const commands = wholeCouncil();
  const calls = commands.map((command, n) =>
    request(n + 1, "tools/call", { name: "council_send", arguments: { threadId: "t", ...command } }),
  );
  const { status, stdout, stderr } = await cli.run(["mcp"], `${toLines([hello])}not json\n{"a":1}\n${toLines(calls)}`);
  const replies = parseLines(stdout).sort((one, other) => one.id - other.id);
  expect([status, replies.map(({ id, result }) => [id, result.structuredContent?.ok])]).toEqual([
    0,
    [[0, undefined], ...calls.map(({ id }) => [id, true])],
  ]);
  expect(stderr).toContain("Cannot read a message");
  expect((await cli.record()).status).toBe("decided");
});

test("many results that wait for a slow client bring no warning", async () => {
  const child = testCli().start(["mcp"]);
  const ended = finished(child);
  child.stdin.end(toLines(Array.from({ length: 200 }, (_, id) => ({ jsonrpc: "2.0", id, method: "tools/list" }))));
  const { stdout, stderr } = await ended;
  expect([parseLines(stdout).length, stderr]).toEqual([200, ""]);
});
