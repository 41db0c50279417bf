import { expect, onTestFinished, test, vi } from "vitest";
import { patiently } from "../http/support.js";
import { receiver, runningServer, skipAhead, toRun } from "./support.js";

/** A protobuf message's fields, by number. It is enough to walk OTLP without a second copy of its schema. */
function fieldsOf(bytes) {
  const fields = {};
  let at = 0;
  const varint = () => (bytes[at] < 128 ? bytes[at++] : (bytes[at++] & 127) + 128 * varint());
  const take = (length) => {
    at += length;
    return bytes.subarray(at - length, at);
  };
  while (at < bytes.length) {
    const tag = varint();
    const value = { 0: varint, 1: () => take(8), 2: () => take(varint()), 5: () => take(4) }[tag & 7]();
    fields[tag >> 3] = [...(fields[tag >> 3] ?? []), value];
  }
  return fields;
}

function spansIn({ body }) {
  const spans = [1, 2, 2].reduce((messages, field) => messages.flatMap((bytes) => fieldsOf(bytes)[field]), [body]);
  const attribute = ({ 1: [key], 2: [value] }) => [String(key), String(Object.values(fieldsOf(value))[0])];
  return spans.map(fieldsOf).map((span) => ({
    trace: span[1][0].toString("hex"),
    id: span[2][0].toString("hex"),
    parent: span[4]?.[0].toString("hex"),
    name: String(span[5]),
    ...Object.fromEntries(span[9].map(fieldsOf).map(attribute)),
  }));
}

async function tracedServer(collector, behave = undefined) {
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url);
  onTestFinished(() => void vi.unstubAllEnvs());
  const api = await runningServer({ behave });
  const convene = (traceparent) =>
    api.request("/v1/commands", "planner", { method: "POST", body: JSON.stringify(toRun()), headers: { traceparent } });
  return { ...api, convene };
}

test("a council is one trace under the planner's, with a span for each call and none of its text", async () => {
  const collector = await receiver();
  const api = await tracedServer(
    collector,
    ({ model, nth }) => model === "ash-1" && nth === 1 && { text: "Tangerines!" },
  );
  const [trace, parent] = ["ab".repeat(16), "cd".repeat(8)];
  await api.convene(`00-${trace}-${parent}-01`);
  const [request] = await collector.take(1);
  const spans = spansIn(request);
  const council = spans.find(({ name }) => name === "council");
  const calls = spans.filter((span) => span !== council);
  expect(council).toMatchObject({ trace, parent, "gen_ai.conversation.id": "t", "council.clearance": "go" });
  expect(calls).toEqual(
    api.mock.calls.map(() => expect.objectContaining({ trace, parent: council.id, "gen_ai.operation.name": "chat" })),
  );
  expect(new Set(spans.map(({ id }) => id)).size).toBe(spans.length);
  expect(calls.filter((span) => span["error.type"])).toMatchObject([
    { "gen_ai.agent.name": "ash", "gen_ai.usage.input_tokens": "1000", "gen_ai.usage.output_tokens": "300" },
  ]);
  expect([request.path, String(request.body)]).toEqual([
    "/v1/traces",
    expect.not.stringMatching(/tangerines|simpler/i),
  ]);
});

test("a faulty traceparent is ignored, and a collector that refuses is sent the same spans again", async () => {
  const collector = await receiver(() => 500);
  const api = await tracedServer(collector);
  expect((await api.convene(`00-${"0".repeat(32)}-${"cd".repeat(8)}-01`)).status).toBe(200);
  await vi.waitUntil(() => api.warnings.length > 0, patiently);
  collector.answer = () => 200;
  skipAhead(60_000);
  const spans = spansIn((await collector.take(1))[0]);
  expect(spans).toEqual(spansIn(collector.requests[0]));
  expect(spans.find(({ name }) => name === "council").parent).toBeUndefined();
  expect(api.warnings).toEqual([expect.stringMatching(/^The trace collector refuses thread.closed of t.*status 500/)]);
});
