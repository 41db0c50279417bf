import { setTimeout as sleep } from "node:timers/promises";
import { isHardStopped } from "../handlers/hard-stop.js";
import { type Attempt, cutToFit } from "./attempts.js";
import type { Answer, Failure, FailureKind, Request } from "./call.js";
import type { Model } from "./models.js";
import type { Secrets } from "./secrets.js";

export type Interruption = "timeout" | "hard-stop" | "aborted";

/** One turn's allowance of time. Its signal's reason is an `Interruption`. */
export interface Deadline {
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
  outer.addEventListener("abort", interrupted);
  return {
    signal: controller.signal,
    endsAt: performance.now() + seconds * 1000,
    interrupted,
    end() {
      clearTimeout(timer);
      clearInterval(poll);
      outer.removeEventListener("abort", interrupted);
    },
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
}

export interface Received extends Answer {
  readonly attempt: Omit<Attempt, "outcome">;
}

/** Calls a model until it answers, fails for good or is interrupted. What it answers is not judged here. */
export async function ask(
  { model, secrets, deadline, attempts, onRetry }: Asking,
  request: Omit<Request, "signal">,
): Promise<Received | Interruption | "provider-error"> {
  const { signal } = deadline;
  const short = (text: string | undefined, room: number): string | undefined =>
    text ? cutToFit(secrets.fromError(text), room) : undefined;
  const failures: Partial<Record<FailureKind, number>> = {};
  while (!deadline.interrupted()) {
    const start = performance.now();
    const result = await model.call({ ...request, signal });
    const { usage } = result;
    const spent = {
      latencyMs: Math.round(performance.now() - start),
      usage,
      cost: model.price && ("failure" in result && result.free ? 0 : model.price(usage)),
      warnings: result.warnings?.length
        ? result.warnings.slice(0, 10).map((text) => short(text, 400) ?? "")
        : undefined,
    };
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
