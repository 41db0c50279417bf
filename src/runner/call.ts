import type { Thinking } from "./config.js";

export interface Message {
  readonly role: "user" | "assistant";
  readonly text: string;
}

export interface Request {
  readonly system: string | undefined;
  readonly messages: readonly Message[];
  readonly schema: Readonly<Record<string, unknown>>;
  readonly thinking: Thinking | undefined;
  readonly signal: AbortSignal;
}

/** `input`, `output` and `thinking` do not overlap. The cache's counts are parts of `input`. Absent means unknown. */
export interface Usage {
  readonly input?: number | undefined;
  readonly output?: number | undefined;
  readonly thinking?: number | undefined;
  readonly cacheRead?: number | undefined;
  readonly cacheWrite?: number | undefined;
}

export interface Answer {
  readonly text: string;
  readonly truncated: boolean;
  readonly usage?: Usage | undefined;
  /** As the provider reported it. */
  readonly model?: string | undefined;
}

export type FailureKind =
  | "throttled"
  | "unavailable"
  | "connection"
  | "schema-refused"
  | "quota"
  | "auth"
  | "unknown-model"
  | "prompt-too-long"
  | "bad-request"
  | "bad-response"
  | "filtered"
  | "program-failed";

export interface Failure {
  readonly failure: FailureKind;
  /** The other side's words, which may hold a secret. */
  readonly message: string;
  /** The HTTP status, or a program's exit status. */
  readonly status?: number | undefined;
  readonly code?: string | undefined;
  readonly retryAfterMs?: number | undefined;
  /** Turned away before any work was done. */
  readonly free?: boolean | undefined;
  readonly usage?: Usage | undefined;
  readonly text?: string | undefined;
}

/** One attempt. It never rejects, and settles soon after its signal fires. */
export type Call = (request: Request) => Promise<Answer | Failure>;

/** Past this a reply could not be stored anyway. It leaves room for reasoning and chatter around the object. */
export const MAX_REPLY_CHARACTERS = 2 * 1024 * 1024;
