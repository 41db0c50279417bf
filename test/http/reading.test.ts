import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { refuse } from "../../src/domain/errors.js";
import { routes } from "../../src/http/routes.js";
import { SMALL_THREAD_CHARACTERS } from "../../src/http/thread-reader.js";
import { quickCli } from "../support/cli.js";
import { convene, critique, inThread, proposals, propose, skipMember, wholeCouncil } from "../support/commands.js";
import { inFile, testServer } from "./support.js";

async function threeThreads(settings = {}) {
  const api = await testServer(settings);
  await api.ledger.play(
    ...wholeCouncil(undefined, { riskTier: "T3", tags: { team: "db", sum: "a=b" } }),
    ...inThread("u", wholeCouncil(["Red", "Blue"], { question: "Which lantern?", tags: { team: "db" } })),
    { ...convene({ modelBindings: ["oak", "yew"] }), threadId: "v", runId: "run-1" },
  );
  return {
    ...api,
    ids: async (query) => (await api.get(`/v1/threads?${query}`)).body.threads.map(({ threadId }) => threadId).join(""),
  };
}

test("the list takes the filters of council list", async () => {
  const api = await threeThreads();
  const expected = {
    "": "tuv",
    "order=newest": "vut",
    "status=open": "v",
    "gate=escalate": "u",
    "member=oak": "v",
    "tag=team=db": "tu",
    "tag=team%3Ddb&tag=sum=a=b": "t",
    "run=run-1": "v",
    "tier=T3": "t",
    awaiting: "tu",
    "awaiting=false": "v",
    "search=lantern": "u",
    "clearance=pending&unresolved=true": "tu",
    "sort=closed&order=newest": "ut",
    "offset=1": "uv",
    "since=2020-01-01": "tuv",
    "until=2020-01-01": "",
  };
  for (const [query, ids] of Object.entries(expected)) expect(await api.ids(query), query).toBe(ids);
  expect((await api.get("/v1/threads?awaiting&limit=1&offset=1&total=true")).body.total).toBe(2);
});

test("a cursor walks every thread once, though more arrive", async () => {
  const api = await threeThreads();
  const first = (await api.get("/v1/threads?order=newest&limit=2")).body;
  await api.post(convene());
  const second = (await api.get(`/v1/threads?order=newest&limit=2&cursor=${first.cursor}`)).body;
  expect([...first.threads, ...second.threads].map(({ threadId }) => threadId)).toEqual(["v", "u", "t"]);
  expect(second.cursor).toBeNull();
});

test.each([
  ["?staus=open", /no parameter "staus".*status/],
  ["?__proto__=x", /no parameter "__proto__"/],
  ["?status=shut", /^status: .*"open"/],
  ["?status=open&status=decided", /status is given twice/],
  ["?limit=1001", /1 to 1000/],
  ["?cursor=x", /cursor: must be a whole number/],
  ["?tag=team", /KEY=VALUE/],
  ["?tag=a=1&tag=a=2", /one value for "a"/],
  ["?since=yesterday", /Write a date/],
  ["/t?at=-1", /at: must be a whole number/],
  ["/t?wait=soon", /wait: must be from 0 to 3600/],
  ["/t?wait=1&at=0", /not both/],
  ["/t?at=99", /no event 99/],
  ["/t/events/0/task", /Event 0 is no member's/],
  ["/t/events/99/task", /Event 99 is no member's/],
])("threads%s is refused with its cause", async (rest, message) => {
  const api = await testServer();
  await api.ledger.play(convene());
  const { status, body } = await api.get(`/v1/threads${rest}`);
  expect([status, body.error.message]).toEqual([400, expect.stringMatching(message)]);
});

test("records, tasks and events are those of the other interfaces", async () => {
  const { get, ledger } = await threeThreads();
  expect((await get("/v1/threads/t")).body).toEqual(await ledger.record());
  expect((await get("/v1/threads/t?at=2")).body).toEqual(await ledger.record("t", 2));
  expect((await get("/v1/threads/v/tasks")).body.tasks).toEqual(await ledger.tasks("v"));
  expect((await get("/v1/threads/t/tasks?at=3")).body.tasks).toEqual(await ledger.tasks("t", 3));
  expect((await get("/v1/threads/t/events")).body.events).toEqual(await ledger.log("t"));
  for (const { path } of routes.filter((route) => route.path.includes(":id"))) {
    const { status, body } = await get(path.replace(":id", "none").replace(":seq", "1"));
    expect([status, body.error.code], path).toEqual([404, "THREAD_NOT_FOUND"]);
  }
});

test("what a member saw is exact only where the prompt's hash matches", async () => {
  const { get, ledger } = await testServer();
  await ledger.play(
    convene({ modelBindings: ["ash", "birch", "cedar", "dogwood"] }),
    ...proposals(["Red", "Blue", "Red", "Red"]),
  );
  const task = await ledger.task("birch");
  await ledger.play(
    critique("ash", "Red", { call: { promptHash: hash("sha256", "another prompt") } }),
    skipMember("dogwood"),
    critique("birch", "Blue", { call: { promptHash: hash("sha256", task.prompt) } }),
  );
  const seen = async (seq) => (await get(`/v1/threads/t/events/${seq}/task`)).body;
  expect(await seen(7)).toEqual({ threadId: "t", seq: 7, task, prompt: "matches" });
  expect(await seen(5)).toMatchObject({ task: { actor: "ash", round: 2 }, prompt: "differs" });
  expect(await seen(2)).toMatchObject({ task: { actor: "birch", round: 1 }, prompt: "unrecorded" });
});

test("no route gives the words of an erased thread", async () => {
  const api = await threeThreads(inFile());
  expect(await api.ids("search=lantern")).toBe("u");
  expect((await api.post({ type: "erase", threadId: "u", data: { reason: "privacy" } })).status).toBe(200);
  const paths = ["", "/u", "/u?at=1", "/u/events", "/u/tasks?at=0", "/u/events/1/task", "/u/bundle", "/u/verify"];
  for (const path of paths)
    expect(JSON.stringify(await api.get(`/v1/threads${path}`)), path).not.toMatch(/lantern|Why Blue/);
  expect(await api.ids("search=lantern")).toBe("");
});

test("a thread's check names text that was changed in the store", async () => {
  const api = await threeThreads(inFile());
  const db = new Database(api.store);
  db.exec("UPDATE texts SET data = replace(data, 'Why Blue', 'Why not')");
  db.close();
  expect((await api.get("/v1/threads/t/verify")).body).toMatchObject({ ok: true, problems: [] });
  expect((await api.get("/v1/threads/u/verify")).body).toMatchObject({
    ok: false,
    problems: [{ seq: 2, code: "TEXT_CHANGED" }],
  });
});

test("a view's check belongs to its events, and one that cannot be read still has its check", async () => {
  const api = await threeThreads(inFile());
  const view = async (id) => (await api.get(`/v1/threads/${id}/view`)).body;
  expect(await view("t")).toMatchObject({ events: await api.ledger.log("t"), check: { ok: true } });
  const db = new Database(api.store);
  db.exec("UPDATE texts SET data = replace(data, 'Why Blue', 'Why not')");
  db.exec("UPDATE texts SET data = '{' WHERE data LIKE '%yew%'");
  db.close();
  const forged = await view("u");
  expect([forged.events[2].data.rationale, forged.check.ok]).toEqual(["Why not.", false]);
  expect(await view("v")).toMatchObject({ events: [], check: { ok: false } });
});

test("the head changes when the log grows, and a thread's only with that thread", async () => {
  const api = await threeThreads();
  const heads = () =>
    Promise.all(["", "?thread=t", "?thread=w"].map(async (query) => (await api.get(`/v1/head${query}`)).body.head));
  const [log, t, w] = await heads();
  await api.post({ ...convene(), threadId: "w" });
  expect([w, await heads()]).toEqual([null, [expect.not.stringMatching(`^${log}$`), t, expect.any(String)]]);
});

test("a large thread is read in a worker, with the same answers and refusals, and an erasure reaches it", async () => {
  const api = await testServer(inFile());
  await api.ledger.play(...wholeCouncil(undefined, { context: "lantern ".repeat(SMALL_THREAD_CHARACTERS / 8) }));
  const read = async (rest) => (await api.get(`/v1/threads/t${rest}`)).body;
  expect(await read("")).toEqual(await api.ledger.record());
  expect((await read("/tasks?at=0")).tasks).toEqual(await api.ledger.tasks("t", 0));
  expect(await read("/view")).toMatchObject({ events: await api.ledger.log(), check: { ok: true } });
  expect((await read("/bundle")).events).toHaveLength(8);
  expect((await api.get("/v1/threads/t?at=99")).status).toBe(400);
  await api.ledger.play({ type: "erase", data: { reason: "privacy" } });
  expect(JSON.stringify(await read("/events"))).not.toContain("lantern");
});

test("tasks that are too large together are refused, and can be had one by one", async () => {
  const api = await testServer();
  const members = Array.from({ length: 16 }, (_, seat) => `m${seat}`);
  await api.ledger.play(
    convene({ modelBindings: members }),
    ...members.map((member) => propose(member, "Red", { rationale: "So it is. ".repeat(8000) })),
  );
  expect(await api.get("/v1/threads/t/tasks")).toMatchObject({
    status: 413,
    body: { error: { message: expect.stringContaining("actor set to one of: m0, m1") } },
  });
  expect((await api.get("/v1/threads/t/tasks?actor=m3")).body.tasks.map(({ actor }) => actor)).toEqual(["m3"]);
});

test("a bundle verifies with the checkpoint's key, and no store", async () => {
  const api = await threeThreads();
  const cli = quickCli();
  writeFileSync(join(cli.dir, "t.json"), JSON.stringify((await api.get("/v1/threads/t/bundle", "auditor")).body));
  const { key, size } = (await api.get("/v1/checkpoint", "auditor")).body;
  expect(size).toBe((await api.ledger.log()).length);
  expect(await cli.json("verify", "--bundle", "t.json", "--key", key)).toMatchObject({ ok: true });
});

test("every answer fits the OpenAPI document", async () => {
  const api = await threeThreads();
  const { body: document } = await api.get("/v1/openapi.json");
  const ajv = new Ajv2020({ strict: false, inlineRefs: false, code: { optimize: false } }).addSchema(document, "api");
  const fits = ({ content }, body) => {
    const validate = ajv.getSchema(`api${content["application/json"].schema.$ref}`);
    return validate(body) || validate.errors;
  };
  expect(Object.keys(document.paths)).toHaveLength(routes.length + 2);
  for (const [path, { get }] of Object.entries(document.paths)) {
    if (!get?.responses[200].content["application/json"]) continue;
    const { body } = await api.get(path.replace("{id}", "t").replace("{seq}", "4"));
    expect(fits(get.responses[200], body), path).toBe(true);
  }
  const { requestBody, responses } = document.paths["/v1/commands"].post;
  expect(fits(requestBody, wholeCouncil())).toBe(true);
  expect(fits(requestBody, { type: "convene", data: {} })).not.toBe(true);
  expect(fits(responses[200], (await api.post([convene()])).body)).toBe(true);
  expect(fits(responses.default, (await api.post("{")).body)).toBe(true);
  expect(fits(responses[401], (await api.post("{", null)).body)).toBe(true);
});

test("a store that is down is 503, and the health check does not say why", async () => {
  const down = async () => refuse("STORE_UNAVAILABLE", "The store is down.");
  const api = await testServer({}, (engine) => ({
    ...engine,
    store: { ...engine.store, head: down, readThread: down },
  }));
  for (const path of ["/healthz", "/readyz"])
    expect(await api.get(path, null)).toEqual({ status: 503, body: { ok: false } });
  for (const path of ["/v1/threads/t", "/v1/threads/t?wait=60", "/v1/events"])
    expect((await api.get(path)).status).toBe(503);
});
