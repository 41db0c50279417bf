import { hash } from "node:crypto";
import { type Attributes, ROOT_CONTEXT, type Span, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { parseTraceParent } from "@opentelemetry/core";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import type { LedgerEvent } from "../domain/facts.js";
import { unsealThread } from "../integrity/seal.js";
import type { Attempt } from "../runner/attempts.js";
import { type CallRecord, callsIn } from "./calls.js";
import { answeredWith, type Destination } from "./milestones.js";

const NAME = "council-ledger";
const providerNames: Readonly<Record<string, string>> = { google: "gcp.gemini" };

function callAttributes({ seat, task, provider, model }: CallRecord, { usage, cost }: Attempt): Attributes {
  return {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": providerNames[provider] ?? provider,
    "gen_ai.response.model": model ?? undefined,
    "gen_ai.agent.name": seat,
    "gen_ai.usage.input_tokens": usage?.input,
    "gen_ai.usage.output_tokens": usage?.output === undefined ? undefined : usage.output + (usage.thinking ?? 0),
    "council.task": task,
    "council.cost.usd": cost,
  };
}

/**
 * Spans are made from the log, so a council is one trace however many servers ran it. They take names, counts and
 * outcomes, and no text. Their ids come from the events' hashes, so sending a council twice adds nothing.
 */
export function traceDestination(): Destination {
  let seed = "";
  const idOf = (kind: string, length: number): string => hash("sha256", `${kind} ${seed}`).slice(0, length);
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ "service.name": NAME }).merge(detectResources({ detectors: [envDetector] })),
    idGenerator: { generateTraceId: () => idOf("trace", 32), generateSpanId: () => idOf("span", 16) },
    spanProcessors: [new BatchSpanProcessor({ exporter: new OTLPTraceExporter() })],
  });
  const tracer = provider.getTracer(NAME);

  function addCalls(council: Span, { t, data, hash, threadId }: LedgerEvent): void {
    for (const call of callsIn(data)) {
      for (const [place, attempt] of call.attempts.entries()) {
        seed = `${hash} ${call.task} ${place}`;
        const startTime = Date.parse(attempt.startedAt ?? t);
        const attributes = { ...callAttributes(call, attempt), "gen_ai.conversation.id": threadId };
        const name = call.model ? `chat ${call.model}` : "chat";
        const parent = trace.setSpan(ROOT_CONTEXT, council);
        const span = tracer.startSpan(name, { kind: SpanKind.CLIENT, startTime, attributes }, parent);
        if (attempt.outcome !== "ok")
          span.setAttribute("error.type", attempt.outcome).setStatus({ code: SpanStatusCode.ERROR });
        span.end(startTime + (attempt.latencyMs ?? 0));
      }
    }
  }

  return {
    name: "traces",
    label: "The trace collector",
    on: ["thread.closed"],
    async deliver({ first, event: last, thread }) {
      const events = unsealThread(thread);
      const planner = parseTraceParent(String(first.facts.traceparent));
      const attributes = {
        "gen_ai.conversation.id": first.threadId,
        "council.protocol": first.facts.protocol as string | undefined,
        "council.status": last.facts.status,
        "council.clearance": last.facts.clearance,
      };
      seed = first.hash;
      const parent = planner ? trace.setSpanContext(ROOT_CONTEXT, { ...planner, isRemote: true }) : ROOT_CONTEXT;
      const council = tracer.startSpan("council", { startTime: Date.parse(first.t), attributes }, parent);
      for (const event of events) if (event.facts.runner) addCalls(council, event);
      council.end(Date.parse(last.t));
      await provider.forceFlush().catch((errors: unknown) => {
        const [error] = [errors].flat() as { code?: unknown }[];
        throw typeof error?.code === "number" ? answeredWith(error.code) : error;
      });
    },
  };
}
