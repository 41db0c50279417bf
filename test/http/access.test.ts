import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { routes } from "../../src/http/routes.js";
import { authenticator, readGrants } from "../../src/http/tokens.js";
import { convene, inThread, redeem, rule, wholeCouncil } from "../support/commands.js";
import { DROP, testServer, tokens, votesOn } from "./support.js";

const awaiting = wholeCouncil(undefined, { riskTier: "T3" });
const erase = { type: "erase", data: { reason: "privacy" } };

test.each(routes.map(({ method, path }) => [method.toUpperCase(), path]))(
  "%s %s by each role",
  async (method, path) => {
    const api = await testServer();
    await api.ledger.play(...awaiting);
    const statuses = {};
    for (const role of [null, "wrong-token", `${tokens.principal}x`, "auditor", "planner", "principal"]) {
      const body = method === "POST" ? JSON.stringify(convene()) : undefined;
      const response = await api.request(path.replace(":id", "t").replace(":seq", "1"), role, { method, body });
      statuses[role?.endsWith("x") ? "longer" : role] = response.status;
      if (response.status === 401) expect(response.headers.get("www-authenticate")).toBe("Bearer");
      expect(response.headers.get("cache-control")).toBe("no-store");
      await response.body.cancel();
    }
    const auditor = method === "POST" ? 403 : 200;
    expect(statuses).toEqual({ null: 401, "wrong-token": 401, longer: 401, auditor, planner: 200, principal: 200 });
  },
);

test("only the health check and the viewer's files need no token", async () => {
  const api = await testServer();
  for (const path of ["/healthz", "/readyz", "/", "/app.js", "/viewer.css"]) {
    for (const role of [null, ...Object.keys(tokens)]) expect((await api.request(path, role)).status, path).toBe(200);
  }
  for (const path of ["/v1/none", "/package.json", "/v1/threads/none", `/v1/threads?token=${tokens.principal}`]) {
    expect((await api.request(path, null)).status, path).toBe(401);
  }
  expect((await api.get("/package.json")).status).toBe(404);
  expect((await api.request("/v1/commands")).headers.get("allow")).toBe("POST");
  expect((await api.request("/", null)).headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
});

test("a foreign page gets no leave to read or write, and no cookie to borrow", async () => {
  const api = await testServer();
  const headers = { origin: "http://elsewhere.invalid", cookie: `token=${tokens.principal}` };
  const answers = [
    await api.request("/v1/commands", null, { method: "OPTIONS", headers }),
    await api.request("/v1/commands", null, { method: "POST", headers, body: JSON.stringify(convene()) }),
    await api.request("/v1/threads", "principal", { headers }),
  ];
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 200]);
  expect(answers.flatMap((answer) => [...answer.headers.keys()]).join()).not.toMatch(/access-control|set-cookie/);
  expect(await api.ledger.log()).toEqual([]);
});

test("a planner cannot rule, erase or loosen the policy, alone or within an array", async () => {
  const api = await testServer();
  await api.ledger.play(...awaiting);
  const forbidden = [...inThread("t", [rule("approve"), erase]), convene({ policy: { adoptAt: 0.7 } })];
  for (const command of forbidden) {
    expect(await api.post(command, "planner")).toMatchObject({ status: 403, body: { error: { code: "FORBIDDEN" } } });
  }
  expect((await api.post(forbidden, "planner")).body.map(({ error }) => error.code)).toEqual(
    Array(3).fill("FORBIDDEN"),
  );
  expect((await api.post([convene()], "auditor")).status).toBe(403);
  expect(await api.ledger.log()).toHaveLength(awaiting.length);
});

test("a ruling and an erasure bear the token's name, whatever actor is sent", async () => {
  const api = await testServer();
  await api.post(inThread("t", awaiting), "planner");
  expect((await api.post({ ...rule("approve"), threadId: "t", actor: "someone-else" })).body.clearance).toBe("go");
  expect((await api.ledger.record()).ruling.by).toBe("on-call");
  expect((await api.post([{ ...erase, threadId: "t", actor: "someone-else" }])).body[0].ok).toBe(true);
  const events = await api.ledger.log();
  expect(events[0].facts).toMatchObject({ via: "http", role: "planner" });
  expect(events.at(-1)).toMatchObject({ actor: "on-call", facts: { via: "http", role: "principal" } });
});

test("a planner writes only to its own threads, and the record says that it relayed the turns", async () => {
  const api = await testServer();
  const [first, ...rest] = inThread("t", votesOn(DROP));
  await api.post(first, "planner");
  expect((await api.post(rest[0], "other-0123456789abcdef")).status).toBe(403);
  expect((await api.post(rest, "planner")).body.at(-1).clearance).toBe("pending");
  expect(await api.ledger.record()).toMatchObject({
    convenedBy: "bot",
    relayed: true,
    gate: { reasons: ["self-reported"] },
  });
});

test("a go is redeemed once, in the token's name, and a principal can take it back until then", async () => {
  const api = await testServer({ actions: { "*": { relayed: true } } });
  await api.post([...inThread("t", votesOn(DROP)), ...inThread("u", votesOn("restart"))], "planner");
  const outcome = async (threadId, command, role = "planner") => {
    const { status, body } = await api.post({ ...command, threadId }, role);
    return `${status} ${body.error?.code ?? body.clearance}`;
  };
  expect(await outcome("t", redeem("restart"))).toBe("409 ACTION_MISMATCH");
  const racing = await Promise.all([1, 2].map(() => outcome("t", { ...redeem(DROP), actor: "someone-else" })));
  expect(racing.sort()).toEqual(["200 go", "409 ALREADY_REDEEMED"]);
  expect((await api.ledger.log("t")).at(-1)).toMatchObject({ actor: "bot", facts: { by: "bot" } });
  expect(await outcome("t", rule("reject"), "principal")).toBe("409 ALREADY_REDEEMED");
  expect(await outcome("u", rule("reject"), "principal")).toBe("200 no-go");
  expect(await outcome("u", redeem("restart"))).toBe("409 NOT_CLEARED");
});

describe("tokens", () => {
  test("are read alone or as named pairs, with stray spaces and commas", () => {
    const environment = {
      COUNCIL_AUDITOR_TOKEN: "a+/=\r\n",
      COUNCIL_PRINCIPAL_TOKEN: " day:b , night : c:d,",
      COUNCIL_PLANNER_TOKEN: "",
    };
    expect(readGrants(environment)).toEqual([
      { name: "auditor", role: "auditor", token: "a+/=" },
      { name: "day", role: "principal", token: "b" },
      { name: "night", role: "principal", token: "c:d" },
    ]);
  });

  test.each([
    [{ COUNCIL_PLANNER_TOKEN: "s3cret:" }, /Entry 1 of COUNCIL_PLANNER_TOKEN has a name and no token/],
    [{ COUNCIL_PLANNER_TOKEN: "a,!s3cret:x" }, /Entry 2 .* unusable name/],
    [{ COUNCIL_PRINCIPAL_TOKEN: "engine:s3cret" }, /unusable name/],
    [{ COUNCIL_PLANNER_TOKEN: "a:s3cret b:s3cret" }, /Split entries by commas/],
    [{ COUNCIL_PLANNER_TOKEN: "s3cret", COUNCIL_PRINCIPAL_TOKEN: "x:s3cret" }, /twice in COUNCIL_PLANNER_TOKEN and/],
  ])("are refused, and not quoted, in %j", (environment, message) => {
    expect(() => readGrants(environment)).toThrow(message);
    expect(() => readGrants(environment)).not.toThrow(/s3cret/);
  });

  test("take the same comparisons whatever is presented", () => {
    const authenticate = authenticator(readGrants({ COUNCIL_PLANNER_TOKEN: "one:a,two:bbbbbbbb" }));
    const cases = {
      "Bearer a": "one",
      "bearer bbbbbbbb": "two",
      "Bearer bbbb": undefined,
      "Bearer ": undefined,
      a: undefined,
    };
    const compare = vi.spyOn(crypto, "timingSafeEqual");
    syncBuiltinESMExports();
    onTestFinished(() => {
      compare.mockRestore();
      syncBuiltinESMExports();
    });
    for (const [header, name] of Object.entries(cases)) {
      compare.mockClear();
      expect(authenticate(header)?.name).toBe(name);
      expect(compare.mock.calls.map(([a, b]) => [a.length, b.length])).toEqual(Array(2).fill([32, 32]));
    }
  });
});
