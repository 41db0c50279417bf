import type { JsonSchema } from "../domain/asked.js";
import type { Thinking } from "./config.js";

export interface Message {
  readonly role: "user" | "assistant";
  readonly text: string;
}

export interface Request {
  readonly system: string | undefined;
  readonly messages: readonly Message[];
  /** Absent where the reply is plain text, or its schema is left to the prompt. */
  readonly schema: JsonSchema | undefined;
  readonly thinking: Thinking | undefined;
  readonly signal: AbortSignal;
  /** Given each piece of the reply as it arrives. */
  readonly onText?: ((text: string) => void) | undefined;
}

/** A rough count, on the high side for English and about right for code. */
export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3.5);

export const estimateTokens = ({ system = "", messages }: Pick<Request, "system" | "messages">): number =>
  messages.reduce((sum, { text }) => sum + tokensIn(text), tokensIn(system));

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
  readonly warnings?: readonly string[] | undefined;
}

export type FailureKind =
  | "throttled"
  | "unavailable"
  | "connection"
  | "schema-refused"
  | "thinking-refused"
  | "quota"
  | "auth"
  | "unknown-model"
  | "prompt-too-long"
  | "prompt-cut"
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
  /** What the model had written, or else the start of the response's body. */
  readonly text?: string | undefined;
  readonly warnings?: readonly string[] | undefined;
}

/** One attempt. It never rejects, and settles soon after its signal fires. */
export type Call = (request: Request) => Promise<Answer | Failure>;

/** Past this a reply could not be stored anyway. It leaves room for reasoning and chatter around the object. */
export const MAX_REPLY_CHARACTERS = 2 * 1024 * 1024;
