import { hash } from "node:crypto";
import type { Tokens } from "../domain/facts.js";
import type { Task } from "../domain/task.js";
import type { FailureKind, Usage } from "./call.js";
import type { Unreadable } from "./replies/read.js";
import type { Seat } from "./seats.js";

export interface Attempt {
  /** `lost` was under way when a runner died. `refused` means that the engine refused the payload. */
  readonly outcome: "ok" | "refused" | Unreadable | FailureKind | "timeout" | "aborted" | "lost";
  readonly status?: number | undefined;
  readonly startedAt?: string | undefined;
  readonly latencyMs?: number | undefined;
  readonly usage?: Usage | undefined;
  /** Turned away before any work was done. */
  readonly free?: boolean | undefined;
  readonly cost?: number | undefined;
  readonly code?: string | undefined;
  readonly message?: string | undefined;
  readonly raw?: string | undefined;
  readonly model?: string | undefined;
  readonly warnings?: readonly string[] | undefined;
}

/** An attempt without its text. */
export const expenseOf = ({ code, message, raw, warnings, ...expense }: Attempt): Attempt => expense;

export function sumOfKnown(values: readonly (number | undefined)[]): number | undefined {
  const known = values.filter((value) => value !== undefined);
  return known.length > 0 ? known.reduce((sum, value) => sum + value) : undefined;
}

const isCounted = ({ usage, free }: Attempt): boolean =>
  free === true || (usage?.input !== undefined && usage.output !== undefined);

export function tokensOf(attempts: readonly Attempt[], model: string | undefined): Tokens {
  const total = (part: keyof Usage): number | undefined => sumOfKnown(attempts.map(({ usage }) => usage?.[part]));
  const sum = sumOfKnown(attempts.map(({ cost }) => cost));
  const usd = sum === undefined ? undefined : Number(sum.toPrecision(12));
  const isKnown = (attempt: Attempt): boolean => (usd === undefined ? isCounted(attempt) : attempt.cost !== undefined);
  const partial = attempts.every(isKnown) ? undefined : true;
  return { input: total("input"), output: total("output"), thinking: total("thinking"), model, usd, partial };
}

export const sha256 = (text: string): string => hash("sha256", text);

/** How a turn was obtained: its event's `data.call`. */
export function callRecord(
  task: Task,
  { model }: Seat,
  system: string | undefined,
  attempts: readonly Attempt[],
): object {
  return {
    seat: task.actor,
    phase: task.phase,
    task: task.key,
    provider: "command" in model.definition ? "command" : model.definition.provider,
    model: attempts.findLast((attempt) => attempt.model)?.model ?? null,
    system: system ?? null,
    promptHash: sha256(task.prompt),
    latencyMs: sumOfKnown(attempts.map(({ latencyMs }) => latencyMs)) ?? 0,
    cost: tokensOf(attempts, undefined).usd ?? null,
    partial: tokensOf(attempts, undefined).partial === true,
    attempts: attempts.map(({ model: _, ...attempt }, place) => ({ attempt: place + 1, ...attempt })),
  };
}

/** Both ends of a long text, since a reply's faults are as often in its last line as in its first. */
export const cutToFit = (text: string, room: number): string =>
  text.length <= room
    ? text
    : `${text.slice(0, room / 2)}[… ${text.length - room} characters left out …]${text.slice(-room / 2)}`.toWellFormed();
