import type { ServerResponse } from "node:http";
import type { ErrorCode, Problem } from "../domain/errors.js";

const statusOfCode: Readonly<Record<ErrorCode, number>> = {
  INVALID_COMMAND: 400,
  INVALID_INPUT: 400,
  INVALID_USAGE: 400,
  FORBIDDEN: 403,
  THREAD_NOT_FOUND: 404,
  COMMAND_CONFLICT: 409,
  THREAD_EXISTS: 409,
  THREAD_CLOSED: 409,
  THREAD_OPEN: 409,
  OUT_OF_TURN: 409,
  NOT_CLEARED: 409,
  ACTION_MISMATCH: 409,
  CLEARANCE_EXPIRED: 409,
  ALREADY_REDEEMED: 409,
  THREAD_ERASED: 410,
  TOO_LARGE: 413,
  UNKNOWN_MEMBER: 422,
  ROSTER_INVALID: 422,
  INVALID_ANSWER: 422,
  CONVERGENCE_MISMATCH: 422,
  DECISION_MISMATCH: 422,
  MINORITY_REPORT_REQUIRED: 422,
  ALREADY_CONVERGED: 422,
  RELAY_LIMIT: 422,
  CLAIMS_MISMATCH: 422,
  COOPERATION_REQUIRED: 422,
  UNACCOUNTED_ITEMS: 422,
  CANNOT_RUN: 422,
  STORE_DAMAGED: 500,
  INVALID_CONFIG: 500,
  RUN_FAILED: 500,
  INTERNAL: 500,
  STORE_UNAVAILABLE: 503,
  ERASURE_PENDING: 503,
};

export const statusOf = ({ code }: Problem): number => statusOfCode[code];

/** No cache may keep members' text, since an erasure could not reach it there. */
export const privateHeaders = (contentType: string): Record<string, string> => ({
  "content-type": contentType,
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
});

export const encoded = (body: string | Uint8Array): Response =>
  new Response(body, { headers: privateHeaders("application/json") });

export const json = (value: unknown, status = 200, headers?: Record<string, string>): Response =>
  new Response(JSON.stringify(value), { status, headers: Object.assign(privateHeaders("application/json"), headers) });

export const failure = (error: Problem, status = statusOf(error), headers?: Record<string, string>): Response =>
  json({ ok: false, error }, status, headers);

/** For a response that is held open: it aborts when the client leaves or the server stops. */
export function endOf(outgoing: ServerResponse, stopping: AbortSignal): AbortController {
  const ending = new AbortController();
  const end = (): void => ending.abort();
  if (stopping.aborted || outgoing.destroyed) end();
  stopping.addEventListener("abort", end, { signal: ending.signal });
  outgoing.on("close", end);
  return ending;
}
