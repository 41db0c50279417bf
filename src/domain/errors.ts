export const errorCodes = [
  "TOO_LARGE",
  "INVALID_COMMAND",
  "FORBIDDEN",
  "COMMAND_CONFLICT",
  "THREAD_NOT_FOUND",
  "THREAD_EXISTS",
  "THREAD_ERASED",
  "THREAD_CLOSED",
  "THREAD_OPEN",
  "UNKNOWN_MEMBER",
  "OUT_OF_TURN",
  "ROSTER_INVALID",
  "INVALID_ANSWER",
  "CONVERGENCE_MISMATCH",
  "DECISION_MISMATCH",
  "MINORITY_REPORT_REQUIRED",
  "ALREADY_CONVERGED",
  "RELAY_LIMIT",
  "CLAIMS_MISMATCH",
  "COOPERATION_REQUIRED",
  "UNACCOUNTED_ITEMS",
  "NOT_CLEARED",
  "ACTION_MISMATCH",
  "CLEARANCE_EXPIRED",
  "ALREADY_REDEEMED",
  "CANNOT_RUN",
  "STORE_UNAVAILABLE",
  "STORE_DAMAGED",
  "ERASURE_PENDING",
  "INVALID_CONFIG",
  "INVALID_INPUT",
  "INVALID_USAGE",
  "RUN_FAILED",
  "INTERNAL",
] as const;

export type ErrorCode = (typeof errorCodes)[number];

export interface Problem {
  readonly code: ErrorCode;
  readonly message: string;
  readonly path?: string;
}

/** A failure that the caller can act on. Anything else that is thrown is a bug. */
export class LedgerError extends Error {
  override readonly name = "LedgerError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly path?: string,
  ) {
    super(message);
  }
}

export function refuse(code: ErrorCode, message: string, path?: string): never {
  throw new LedgerError(code, message, path);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The code of a system's or a driver's error, or else nothing. */
export const codeOf = (error: unknown): string => String((error as { code?: unknown } | null)?.code ?? "");

export function problemOf(error: unknown): Problem {
  if (!(error instanceof LedgerError)) return { code: "INTERNAL", message: messageOf(error) };
  const { code, message, path } = error;
  return path === undefined ? { code, message } : { code, message, path };
}

/** Caller's text inside a message: quoted, and short whatever was sent. */
export const quoted = (text: string): string =>
  JSON.stringify(text.length > 160 ? `${text.slice(0, 160).toWellFormed()}…` : text);

export function listed(items: readonly string[]): string {
  const shown = items.slice(0, 20).join(", ");
  return items.length > 20 ? `${shown} and ${items.length - 20} more` : shown;
}

export const threadNotFound = (threadId: string): LedgerError =>
  new LedgerError(
    "THREAD_NOT_FOUND",
    `There is no thread ${quoted(threadId)}. Check the id and the store, or convene it first.`,
    "threadId",
  );
