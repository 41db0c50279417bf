import { addAbortListener } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { refuse } from "../domain/errors.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { type Attempt, cutToFit } from "./attempts.js";
import { type Answer, estimateTokens, type Failure, type FailureKind, type Request } from "./call.js";
import type { CostLimit } from "./cost-limit.js";
import { reservationFor } from "./estimate.js";
import type { Model } from "./models.js";
import type { Secrets } from "./secrets.js";

type Interruption = "timeout" | "hard-stop" | "aborted";

/** One turn's allowance of time. Its signal's reason is an `Interruption`. */
interface Deadline {
  readonly signal: AbortSignal;
  readonly endsAt: number;
  /** Looks at the kill switch now, and tells whether the turn must end. */
  interrupted(): boolean;
  end(): void;
}

const HARD_STOP_POLL_MS = 200;

export function startDeadline(seconds: number, outer: AbortSignal): Deadline {
  const controller = new AbortController();
  const stop = (reason: Interruption): void => controller.abort(reason);
  function interrupted(): boolean {
    if (isHardStopped()) stop("hard-stop");
    else if (outer.aborted) stop("aborted");
    return controller.signal.aborted;
  }
  const timer = setTimeout(stop, seconds * 1000, "timeout");
  const poll = setInterval(interrupted, HARD_STOP_POLL_MS);
  const held = new DisposableStack();
  for (const resource of [timer, poll, addAbortListener(outer, interrupted)]) held.use(resource);
  return {
    signal: controller.signal,
    endsAt: performance.now() + seconds * 1000,
    interrupted,
    end: () => held.dispose(),
  };
}

/** How often each kind of failure is tried again. */
const RETRIES: Partial<Record<FailureKind, number>> = {
  throttled: 12,
  unavailable: 3,
  connection: 3,
  "schema-refused": 1,
  "thinking-refused": 2,
};

function pauseBefore(retry: number, { failure, retryAfterMs }: Failure): number {
  if (failure.endsWith("-refused")) return 0;
  // With jitter, so that seats that were turned away together do not come back together.
  return retryAfterMs ?? Math.min(30_000, 500 * 2 ** retry) * (0.75 + Math.random() / 2);
}

export const RAW_ROOM = 16_000;

export function attemptInWords({ outcome, status, code, message }: Attempt): string {
  const marks = [status !== undefined && `${outcome === "program-failed" ? "exit status" : "HTTP"} ${status}`, code];
  return `${[outcome, ...marks].filter(Boolean).join(", ")}${message ? `: ${message}` : ""}`;
}

export interface Asking {
  readonly model: Model;
  readonly secrets: Secrets;
  readonly deadline: Deadline;
  /** Every attempt that gave no answer is added to these. */
  readonly attempts: Attempt[];
  readonly onRetry: (why: string) => void;
  /** Gives each attempt its own listener for the reply's pieces. */
  readonly listen: (() => Request["onText"]) | undefined;
  readonly costLimit: CostLimit | undefined;
  readonly mayCall: (() => Promise<boolean>) | undefined;
}

export const refuseUnpriced = (models: string): never =>
  refuse(
    "CANNOT_RUN",
    `The price of ${models} is unknown, so no limit on cost can be kept. In the configuration, give a model a price, or a program a usdPerCall.`,
  );

/** Resolves to the function that takes the call's cost, or to nothing if the call may not start. */
async function admit(
  { model, costLimit, mayCall }: Asking,
  input: number,
): Promise<((usd: number | undefined) => void) | undefined> {
  if (mayCall && !(await mayCall())) return undefined;
  return costLimit ? costLimit.reserve(reservationFor(model, input) ?? refuseUnpriced(model.id)) : () => {};
}

export interface Received extends Answer {
  readonly attempt: Omit<Attempt, "outcome">;
}

/** Calls a model until it answers, fails for good or is interrupted. What it answers is not judged here. */
export async function ask(
  asking: Asking,
  request: Omit<Request, "signal">,
): Promise<Received | Interruption | "provider-error" | "max-cost"> {
  const { model, secrets, deadline, attempts, onRetry, listen } = asking;
  const { signal } = deadline;
  const short = (text: string | undefined, room: number): string | undefined =>
    text ? cutToFit(secrets.fromError(text), room) : undefined;
  const failures: Partial<Record<FailureKind, number>> = {};
  while (!deadline.interrupted()) {
    const settle = await admit(asking, estimateTokens(request));
    if (!settle) return "max-cost";
    if (deadline.interrupted()) {
      settle(0);
      break;
    }
    const [startedAt, start] = [new Date().toISOString(), performance.now()];
    const result = await model.call({ ...request, signal, onText: listen?.() });
    const { usage } = result;
    const spent = {
      startedAt,
      latencyMs: Math.round(performance.now() - start),
      usage,
      cost: model.price && ("failure" in result && result.free ? 0 : model.price(usage)),
      warnings: result.warnings?.length
        ? result.warnings.slice(0, 10).map((text) => short(text, 400) ?? "")
        : undefined,
    };
    settle(spent.cost);
    if (!("failure" in result)) return { ...result, attempt: { ...spent, model: short(result.model, 200) } };
    if (signal.aborted) {
      attempts.push({ outcome: signal.reason === "timeout" ? "timeout" : "aborted", ...spent });
      break;
    }
    const { failure, status, free } = result;
    const attempt: Attempt = {
      outcome: failure,
      status,
      code: short(result.code, 100),
      message: short(result.message, 600),
      raw: short(result.text, RAW_ROOM / 8),
      free: free || undefined,
      ...spent,
    };
    attempts.push(attempt);
    const earlier = failures[failure] ?? 0;
    failures[failure] = earlier + 1;
    const pause = pauseBefore(earlier, result);
    if (earlier >= (RETRIES[failure] ?? 0) || performance.now() + pause > deadline.endsAt) return "provider-error";
    onRetry(`${pause > 0 ? `in ${(pause / 1000).toFixed(1)} s; ` : ""}${attemptInWords(attempt)}`);
    await sleep(pause, undefined, { signal }).catch(() => {});
  }
  return signal.reason;
}
