import type { Envelope, Reply } from "../domain/command.js";
import { type ErrorCode, LedgerError, type Problem } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import type { Task } from "../domain/task.js";
import { fold, seatedIds, taskKey } from "../domain/thread.js";
import { CHAIR, type Data } from "../domain/vocabulary.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { startDeadline } from "./ask.js";
import { type Attempt, callRecord, expenseOf, sha256, tokensOf } from "./attempts.js";
import { conversationOf } from "./conversation.js";
import type { Unstored } from "./lease.js";
import { seatProgress } from "./narration.js";
import type { Progress, SeatState } from "./run.js";
import type { RosterEntry, Seat, Seating } from "./seats.js";
import type { Secrets } from "./secrets.js";
import type { Semaphore } from "./semaphore.js";
import { type TurnResult, takeTurn } from "./turn.js";

/** One runner at work on one thread. */
export interface ActiveRun {
  readonly threadId: string;
  readonly roster: readonly RosterEntry[];
  readonly seating: Seating;
  readonly secrets: Secrets;
  readonly callSlots: Semaphore;
  readonly unstored: Unstored;
  readonly signal: AbortSignal;
  /** Ends every call, because nothing more can be stored. */
  fail(error: unknown): void;
  load(): Promise<LedgerEvent[]>;
  send(command: Envelope): Promise<Reply>;
  report(progress: Progress): void;
}

interface Taken extends TurnResult {
  /** What the kill switch cut off, if this turn had begun. */
  readonly cutOff?: { readonly attempts: readonly Attempt[]; readonly call: object } | undefined;
}

const NOT_THE_REPLYS_FAULT: readonly ErrorCode[] = ["STORE_UNAVAILABLE", "STORE_DAMAGED", "FORBIDDEN", "INTERNAL"];

async function isOwed({ load }: ActiveRun, { key, actor }: Task): Promise<boolean> {
  const thread = fold(await load());
  return thread.step?.actors.includes(actor) === true && taskKey(thread, thread.step, actor) === key;
}

async function submit(run: ActiveRun, task: Task, command: Envelope): Promise<"stored" | "overtaken" | Problem> {
  const reply = await run.send({ ...command, task: task.key });
  if (reply.ok) return "stored";
  const { code, message, path } = reply.error;
  if (NOT_THE_REPLYS_FAULT.includes(code)) throw new LedgerError(code, message, path);
  // The code alone cannot tell: a chair that answers for the wrong stage is out of turn too.
  return (await isOwed(run, task)) ? reply.error : "overtaken";
}

function runnerFields({ threadId, roster }: ActiveRun, task: Task, { model }: Seat): Data {
  if ("command" in model.definition) return task.resume ? { freshContext: true } : {};
  if (!roster.find(({ id }) => id === task.actor)?.resumable) return {};
  return { runId: task.resume ?? `run-${sha256(`${threadId} ${task.key}`).slice(0, 16)}` };
}

const lastStates: Readonly<Record<TurnResult["ending"], SeatState>> = {
  answered: "answered",
  skipped: "skipped",
  failed: "failed",
  overtaken: "stopped",
  aborted: "stopped",
  "hard-stop": "stopped",
};

async function runTask(run: ActiveRun, events: readonly LedgerEvent[], task: Task, seat: Seat): Promise<Taken> {
  const { threadId, callSlots, signal, unstored, secrets, report } = run;
  const attempts: Attempt[] = [...(unstored[task.key] ?? [])];
  const inherited = attempts.length;
  const finish = (result: Taken): Taken => {
    if (result.ending === "answered" || result.ending === "skipped") delete unstored[task.key];
    else if (attempts.length > 0) unstored[task.key] = attempts.map(expenseOf).slice(-100);
    report(seatProgress(threadId, task, lastStates[result.ending], result.detail, tokensOf(attempts, undefined)));
    return result;
  };

  const queued = callSlots.full();
  if (queued) report(seatProgress(threadId, task, "queued"));
  const release = await callSlots.take(signal);
  if (!release) return finish({ ending: "aborted" });
  const deadline = startDeadline(seat.model.timeoutSeconds, signal);
  try {
    if (queued && !(await isOwed(run, task))) return finish({ ending: "overtaken" });
    if (isHardStopped()) return finish({ ending: "hard-stop" });
    report(seatProgress(threadId, task, "asking"));
    const result = await takeTurn({
      task,
      seat,
      secrets,
      deadline,
      attempts,
      earlier: task.resume ? conversationOf(events, task) : [],
      runnerFields: runnerFields(run, task, seat),
      submit: (command) => submit(run, task, command),
      onRetry: (why) => report(seatProgress(threadId, task, "retrying", why)),
    });
    if (result.ending !== "hard-stop" || attempts.length === inherited) return finish(result);
    // Without their text, so that those of a whole round fit one command.
    return finish({
      ...result,
      cutOff: { attempts, call: callRecord(task, seat, undefined, attempts.map(expenseOf)) },
    });
  } catch (error) {
    run.fail(error);
    return finish({ ending: "aborted" });
  } finally {
    deadline.end();
    release();
  }
}

async function mustStore({ send }: ActiveRun, command: Envelope): Promise<void> {
  const reply = await send(command);
  if (reply.ok || ["OUT_OF_TURN", "THREAD_CLOSED", "THREAD_ERASED"].includes(reply.error.code)) return;
  throw new LedgerError(reply.error.code, reply.error.message, reply.error.path);
}

/** Has the tasks of one step answered side by side. Resolves to why the chair failed, if it did. */
export async function takeStep(
  run: ActiveRun,
  events: readonly LedgerEvent[],
  tasks: readonly Task[],
): Promise<string | undefined> {
  const { seating } = run;
  const [first] = tasks;
  if (first?.counted && first.packet.options && seating.chairName === undefined) {
    return void (await mustStore(run, { type: first.type, task: first.key, data: {} }));
  }
  const seats = await Promise.all(
    tasks.map(({ actor }) => (actor === CHAIR ? seating.chair(seatedIds(fold(events))) : seating.member(actor))),
  );
  const results = await Promise.all(tasks.map((task, place) => runTask(run, events, task, seats[place] as Seat)));
  const cutOff = results.flatMap((result) => result.cutOff ?? []);
  if (cutOff.length > 0) {
    const attempts = cutOff.flatMap((turn) => turn.attempts);
    const data = { scope: "council", reason: "hard-stop", calls: cutOff.map(({ call }) => call) };
    await mustStore(run, { type: "skip", tokens: tokensOf(attempts, undefined), data });
  }
  return results.find(({ ending }) => ending === "failed")?.detail;
}
