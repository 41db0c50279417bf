import { messageOf } from "../../domain/errors.js";
import type { Failure, FailureKind } from "../call.js";

/** The fields of the SDK's errors, and of the providers' error objects, that say what went wrong. */
interface Thrown {
  readonly statusCode?: number;
  readonly responseHeaders?: Readonly<Record<string, string>>;
  /** Text, except where the SDK has parsed it already. */
  readonly responseBody?: unknown;
  readonly error?: Thrown | string;
  readonly cause?: Thrown;
  readonly message?: unknown;
  readonly code?: unknown;
  readonly type?: unknown;
  readonly status?: unknown;
  readonly choices?: readonly Thrown[] | null;
  /** OpenRouter's: the words of the provider behind it, or why moderation stopped the prompt. */
  readonly metadata?: { readonly raw?: unknown; readonly reasons?: unknown };
}

const QUOTA = /insufficient_quota|per[ _-]?day|daily|credit balance|billing_(error|hard_limit)|spend_limit/i;
const TOO_LONG = /context[ _-]?(length|window|size)|prompt is too long|input token count|too many tokens|too_large/i;
const SCHEMA =
  /response_format|json_?schema|response_?schema|output_config|text\.format|structured|grammar|json mode|tool_choice|\bschema\b|too many states/i;
const THINKING = /think|reasoning|effort/i;
const MODERATION = /moderation|flagged|content[ _]policy/i;
const NO_MODEL = /model_not_found|not a valid model|invalid model|unknown model/i;
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;

function kindOf(status: number | undefined, said: string, toldToWait: boolean): FailureKind {
  // An error inside a stream, or in a reply of 200, has no status of its own.
  if (status === undefined) {
    if (QUOTA.test(said)) return "quota";
    if (/rate_limit/.test(said)) return "throttled";
    return /overloaded|server_error|api_error|"choices":\s*(null|\[\s*\])/.test(said) ? "unavailable" : "bad-response";
  }
  if (status >= 500 || status === 408) return "unavailable";
  // OpenRouter holds credit for the calls under way, and says when to come back.
  if (status === 402 && toldToWait) return "throttled";
  if (status === 402 || (status !== 401 && QUOTA.test(said))) return "quota";
  if (status === 429) return "throttled";
  if (status === 403 && MODERATION.test(said)) return "filtered";
  if (status === 401 || status === 403 || said.includes("API_KEY_INVALID")) return "auth";
  if (status === 413 || TOO_LONG.test(said)) return "prompt-too-long";
  if (status === 404 || NO_MODEL.test(said)) return "unknown-model";
  if (status < 400) return "bad-response";
  if (THINKING.test(said) && !/schema|tool_choice|response_format/i.test(said)) return "thinking-refused";
  return SCHEMA.test(said) ? "schema-refused" : "bad-request";
}

function retryAfterMs(headers: Thrown["responseHeaders"], body: string): number | undefined {
  const after = headers?.["retry-after"] ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1] ?? "";
  const hints = [
    Number.parseFloat(headers?.["retry-after-ms"] ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Math.max(0, Date.parse(after) - Date.now()),
  ];
  return hints.find((hint) => hint >= 0);
}

function errorIn(body: string): Thrown {
  try {
    const [value] = [JSON.parse(body)].flat() as Thrown[];
    const error = value?.error ?? value?.choices?.[0]?.error ?? value ?? {};
    return typeof error === "string" ? { message: error } : error;
  } catch {
    return {};
  }
}

function networkFault(error: Thrown | undefined): Thrown | undefined {
  if (!error) return undefined;
  return typeof error.code === "string" && /^(E[A-Z_]+|UND_ERR_\w+)$/.test(error.code) && error instanceof Error
    ? error
    : networkFault(error.cause);
}

const isText = (value: unknown): value is string => typeof value === "string" && value !== "";

/** Takes from an error only what the record needs. The error itself holds the URL and the whole request. */
export function failureOf(error: unknown, received = ""): Failure {
  const thrown = (error ?? {}) as Thrown;
  const fault = networkFault(thrown);
  if (fault) {
    const code = fault.code as string;
    return { failure: "connection", code, message: messageOf(fault) || code, free: NEVER_SENT.test(code) };
  }
  const said = thrown.responseBody ?? (error instanceof Error ? received : thrown);
  const body = typeof said === "string" ? said : JSON.stringify(said);
  const detail = errorIn(body);
  const { statusCode } = thrown;
  const turnedAway = statusCode !== undefined && statusCode >= 300;
  const inner = typeof detail.code === "number" && detail.code >= 400 && detail.code < 600 ? detail.code : undefined;
  const wait = retryAfterMs(thrown.responseHeaders, body);
  const message = [detail.message, thrown.message, thrown.cause?.message].find(isText) ?? "It gave no reason.";
  const cause = detail.metadata?.raw ?? detail.metadata?.reasons;
  return {
    failure: kindOf(turnedAway ? statusCode : inner, body || messageOf(error), wait !== undefined),
    status: statusCode,
    code: [detail.code, detail.type, detail.status].find(isText),
    message: cause ? `${message}: ${isText(cause) ? cause : JSON.stringify(cause)}` : message,
    retryAfterMs: wait,
    free: turnedAway,
  };
}
