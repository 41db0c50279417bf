import * as fc from "fast-check";
import { expect, test } from "vitest";
import { convene, inThread, propose, rule, wholeCouncil } from "../support/commands.js";
import { published } from "../support/published.js";
import { nextText, testServer } from "./support.js";

const KIB = 1024;
const opening = { ...convene(), threadId: "t", id: "first" };

test("an array is decided in order, with one reply each, and a refusal spoils no other", async () => {
  const api = await testServer();
  const [first, ...rest] = inThread("t", wholeCouncil());
  const huge = convene({ context: "x".repeat(600 * KIB) });
  const { status, body } = await api.post([first, 7, huge, ...rest], "planner");
  expect(status).toBe(200);
  const codes = body.map((reply) => published("reply", reply).error?.code);
  expect(codes).toEqual([undefined, "INVALID_COMMAND", "TOO_LARGE", ...rest.map(() => undefined)]);
  expect(body.at(-1).clearance).toBe("go");
  expect(await api.post([])).toEqual({ status: 200, body: [] });
});

test("one refused command gets the status that fits", async () => {
  const api = await testServer();
  expect((await api.post(opening)).body.duplicate).toBe(false);
  expect(await api.post(opening)).toMatchObject({ status: 200, body: { duplicate: true } });
  const cases = [
    [400, "INVALID_COMMAND", { riskTier: "T3" }],
    [404, "THREAD_NOT_FOUND", { ...propose("ash", "Red"), threadId: "none" }],
    [409, "THREAD_EXISTS", convene()],
    [409, "THREAD_OPEN", rule("approve")],
    [409, "COMMAND_CONFLICT", { ...propose("ash", "Red"), id: "first" }],
    [422, "UNKNOWN_MEMBER", propose("stranger", "Red")],
    [422, "INVALID_ANSWER", propose("ash", "Mauve")],
  ];
  for (const [status, code, command] of cases) {
    const answer = await api.post({ threadId: "t", ...command });
    expect([answer.status, published("reply", answer.body).error.code]).toEqual([status, code]);
  }
});

test("a byte-order mark, CRLF and indentation change nothing", async () => {
  const api = await testServer();
  const saved = (value) => `\ufeff\r\n${JSON.stringify(value, null, 2).replaceAll("\n", "\r\n")}\r\n`;
  expect((await api.post(saved(opening))).body).toMatchObject({ ok: true, duplicate: false });
  expect((await api.post(saved([opening, opening]))).body).toMatchObject([{ duplicate: true }, { duplicate: true }]);
});

test("a body that is not whole JSON in UTF-8 writes nothing", async () => {
  const api = await testServer();
  const good = JSON.stringify(opening);
  const latin1 = Buffer.from(good.replace("colour", "café"), "latin1");
  for (const body of ["", "null", `[${good}`, `[${good},{"type":]`, `[${good}] x`, `${good}\n${good}`, latin1]) {
    expect(await api.post(body), String(body)).toMatchObject({
      status: 400,
      body: { error: { code: "INVALID_COMMAND" } },
    });
  }
  expect(await api.ledger.log()).toEqual([]);
});

test("any damage to a body gets a reply, and never a server error", async () => {
  const api = await testServer();
  const whole = JSON.stringify([opening, { threadId: "t", ...propose("ash", "Red") }]);
  const junk = fc.string({ unit: fc.constantFrom(...'[]{}",:\\\n 0\ufeffé'), maxLength: 4 });
  await fc.assert(
    fc.property(fc.nat(whole.length), fc.nat(30), junk, async (at, cut, text) => {
      const { status, body } = await api.post(whole.slice(0, at) + text + whole.slice(at + cut));
      expect(status).toBeLessThan(500);
      for (const reply of [body].flat()) expect(published("reply", reply).error?.code).not.toBe("INTERNAL");
    }),
    { seed: 7, numRuns: 200 },
  );
});

// In each case the request is never finished, so an answer shows that the server did not wait for the whole of it.
test.each([
  ["an array, by its declared length", [`content-length: ${2 ** 30}`], ""],
  ["an array that asks first", [`content-length: ${2 ** 30}`, "expect: 100-continue"], ""],
  ["one command, by its declared length", [`content-length: ${513 * KIB}`], "{"],
  ["one command of no declared length", ["transfer-encoding: chunked"], `ffffff\r\n{${" ".repeat(513 * KIB)}`],
  ["an array of no declared length", ["transfer-encoding: chunked"], `ffffff\r\n[${" ".repeat(8193 * KIB)}`],
])("too large a body is refused before it is read whole: %s", async (_, headers, start) => {
  const socket = await (await testServer()).begin("POST /v1/commands", ...headers);
  socket.write(start);
  expect(await nextText(socket)).toMatch(/^HTTP\/1.1 413 .*"TOO_LARGE"/s);
});

test("the limits are exact", async () => {
  const api = await testServer();
  const padded = (bytes) => JSON.stringify(opening).padEnd(bytes);
  expect((await api.post(padded(512 * KIB + 1))).status).toBe(413);
  expect((await api.post(padded(512 * KIB))).status).toBe(200);
  expect((await api.post(Array(1001).fill(opening))).status).toBe(413);
  expect((await api.post(Array(1000).fill(opening))).body).toHaveLength(1000);
});

test("a client that leaves in mid-body writes nothing and troubles no one", async () => {
  const api = await testServer();
  const socket = await api.begin("POST /v1/commands", "content-length: 9000", "expect: 100-continue");
  await nextText(socket);
  socket.end(JSON.stringify(opening));
  await nextText(socket);
  expect((await api.post(opening)).body.duplicate).toBe(false);
  expect(api.warnings).toEqual([]);
});
