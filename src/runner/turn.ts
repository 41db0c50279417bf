import { isDeepStrictEqual } from "node:util";
import type { Envelope } from "../domain/command.js";
import { synthesisSchema } from "../domain/cross-model/schemas.js";
import { LedgerError, type Problem } from "../domain/errors.js";
import type { Task } from "../domain/task.js";
import { CHAIR, type Data, type SkipReason } from "../domain/vocabulary.js";
import { type Asking, ask, attemptInWords, RAW_ROOM, type Received } from "./ask.js";
import { type Attempt, callRecord, cutToFit, tokensOf } from "./attempts.js";
import type { Message } from "./call.js";
import { withoutRunnerFields } from "./conversation.js";
import { doubtAbout, MAYBE_QUOTED } from "./replies/doubt.js";
import { readFields } from "./replies/fields.js";
import { readPlainReply } from "./replies/plain.js";
import { type Reading, readReply, TRUNCATED } from "./replies/read.js";
import type { Seat } from "./seats.js";
import { redactDeep } from "./secrets.js";

export interface Turn extends Omit<Asking, "model"> {
  readonly task: Task;
  readonly seat: Seat;
  /** The options that clear nothing. */
  readonly refusals: readonly string[];
  /** The conversation that this turn continues. */
  readonly earlier: readonly Message[];
  /** Fields of the payload that the runner vouches for. */
  readonly runnerFields: Data;
  /** Sends a command under this task's guard. `overtaken` means that the task is no longer owed. */
  submit(command: Envelope): Promise<"stored" | "overtaken" | Problem>;
}

export interface TurnResult {
  /** `failed` is a chair's, who cannot be skipped. */
  readonly ending: "answered" | "skipped" | "failed" | "overtaken" | "hard-stop" | "aborted" | "max-cost";
  readonly detail?: string | undefined;
}

const TRIES = 2;

/** A chair may also state what the engine would have counted for it. */
const fieldsOf = ({ schema, counted }: Task): string[] => [
  ...Object.keys(schema.properties ?? {}),
  ...(counted ? Object.keys(synthesisSchema.shape) : []),
];

const systemOf = ({ seat, secrets }: Turn): string | undefined =>
  seat.profile?.system ? secrets.fromText(seat.profile.system) : undefined;

const accounts = (turn: Turn, attempts: readonly Attempt[]): { tokens: Envelope["tokens"]; call: object } => ({
  tokens: tokensOf(attempts, turn.seat.model.id),
  call: callRecord(turn.task, turn.seat, systemOf(turn), attempts),
});

/** The payload that a reply stands for. `bare` means that the reply was exactly that. */
function read({ task, refusals, attempts }: Turn, { text, truncated }: Received): Reading {
  if (truncated) return TRUNCATED;
  if (task.plainText) return readPlainReply(text, task.plainText);
  const reading = readReply(text, fieldsOf(task), task.packet);
  if ("fault" in reading) return reading;
  const fields = readFields(withoutRunnerFields(reading.data), task.schema);
  // A chair has no vote to lose, and without its confidence the gate would go by the members' alone.
  const isLost = task.actor === CHAIR && fields.confidence === null;
  const data = isLost ? { ...fields, confidence: reading.data.confidence ?? null } : fields;
  const wasTold = attempts.some(({ message }) => message === MAYBE_QUOTED);
  const doubt = doubtAbout(task, data, reading.framing ?? "alone", refusals, wasTold);
  return doubt
    ? { fault: "unreadable", reason: doubt }
    : { data, bare: reading.bare && isDeepStrictEqual(data, reading.data) };
}

/** Puts an answer to the engine, and notes the attempt. Resolves to the reason if it could not be used. */
async function offer(turn: Turn, received: Received): Promise<"stored" | "overtaken" | { reason: string }> {
  const { task, attempts, secrets } = turn;
  const raw = cutToFit(secrets.fromText(received.text), RAW_ROOM);
  const reading = read(turn, received);
  if ("fault" in reading) {
    attempts.push({ outcome: reading.fault, message: reading.reason, raw, ...received.attempt });
    return reading;
  }
  attempts.push({ outcome: "ok", raw: reading.bare ? undefined : raw, ...received.attempt });
  const { tokens, call } = accounts(turn, attempts);
  const data = { ...redactDeep(reading.data, secrets.fromText), ...turn.runnerFields, call };
  const result = await turn.submit({ type: task.type, actor: task.actor, tokens, data });
  if (typeof result === "string") return result;
  const reason = cutToFit(result.message, 2000);
  attempts.splice(-1, 1, { outcome: "refused", code: result.code, message: reason, raw, ...received.attempt });
  return { reason };
}

async function giveUp(turn: Turn, reason: SkipReason): Promise<TurnResult> {
  const { task, attempts, seat } = turn;
  const detail =
    reason === "timeout" ? `no reply in ${seat.model.timeoutSeconds} s` : attemptInWords(attempts.at(-1) as Attempt);
  // A panel can do without its chair: the best-ranked answer then stands.
  if (task.actor === CHAIR && !task.plainText) return { ending: "failed", detail };
  const { tokens, call } = accounts(turn, attempts);
  const result = await turn.submit(
    task.actor === CHAIR
      ? { type: task.type, tokens, data: { call } }
      : { type: "skip", tokens, data: { scope: "member", member: task.actor, reason, detail, call } },
  );
  if (typeof result !== "string") throw new LedgerError(result.code, result.message, result.path);
  return result === "stored" ? { ending: "skipped", detail } : { ending: result };
}

/** Has a seat answer one task, and stores its answer or its skip. */
export async function takeTurn(turn: Turn): Promise<TurnResult> {
  const { task, seat, secrets } = turn;
  // A planner may have convened the thread with a key in its context, which must not go to another provider.
  const messages = [...turn.earlier, { role: "user", text: task.prompt } as const].map(({ role, text }) => ({
    role,
    text: secrets.fromText(text),
  }));
  const schema = task.plainText ? undefined : task.schema;
  const request = { system: systemOf(turn), messages, schema, thinking: seat.profile?.thinking };
  for (let tries = 1; ; tries++) {
    const received = await ask({ ...turn, model: seat.model }, request);
    if (received === "hard-stop" || received === "aborted" || received === "max-cost") return { ending: received };
    if (typeof received === "string") return giveUp(turn, received);
    const result = await offer(turn, received);
    if (typeof result === "string") return { ending: result === "stored" ? "answered" : result };
    if (tries === TRIES) return giveUp(turn, "invalid-reply");
    turn.onRetry(result.reason);
    messages.push(
      { role: "assistant", text: turn.attempts.at(-1)?.raw?.trim() || "(nothing)" },
      {
        role: "user",
        text: `# YOUR REPLY COULD NOT BE USED\n${JSON.stringify(result.reason)}\nReply again, ${schema ? "with one JSON object that fits the schema and nothing else" : "with your whole answer"}.`,
      },
    );
  }
}
