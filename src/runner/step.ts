import type { Envelope, Reply } from "../domain/command.js";
import { type ErrorCode, LedgerError, type Problem } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import type { Task } from "../domain/task.js";
import { fold, memberIds, seatedIds, taskKey } from "../domain/thread.js";
import { CHAIR, type Data, type HaltReason } from "../domain/vocabulary.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { type Asking, startDeadline } from "./ask.js";
import { type Attempt, callRecord, cutToFit, expenseOf, sha256, tokensOf } from "./attempts.js";
import { conversationOf } from "./conversation.js";
import { seatProgress, stepName } from "./narration.js";
import { afterReasoning } from "./replies/plain.js";
import type { Progress, RunResult, SeatState } from "./run.js";
import type { Seat, Seating } from "./seats.js";
import type { Secrets } from "./secrets.js";
import type { Semaphore } from "./semaphore.js";
import { type TurnResult, takeTurn } from "./turn.js";

/** One runner at work on one thread. */
export interface ActiveRun extends Pick<Asking, "costLimit" | "mayCall"> {
  readonly threadId: string;
  readonly seating: Seating;
  readonly secrets: Secrets;
  readonly callSlots: Semaphore;
  /** The attempts that led to no event. The halt accounts for them. */
  readonly unstored: Unstored[];
  readonly signal: AbortSignal;
  /** Ends every call, because nothing more can be stored. */
  fail(error: unknown): void;
  load(): Promise<LedgerEvent[]>;
  send(command: Envelope): Promise<Reply>;
  report(progress: Progress): void;
}

interface Unstored {
  readonly task: Task;
  readonly seat: Seat;
  readonly attempts: readonly Attempt[];
}

export interface Stop {
  readonly ending: RunResult["ending"];
  readonly detail?: string | undefined;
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

function runnerFields({ threadId }: ActiveRun, task: Task, { model, resumable }: Seat): Data {
  if ("command" in model.definition) return task.resume ? { freshContext: true } : {};
  if (!resumable) return {};
  return { runId: task.resume ?? `run-${sha256(`${threadId} ${task.key}`).slice(0, 16)}` };
}

const lastState = ({ ending }: TurnResult): SeatState =>
  ending === "answered" || ending === "skipped" || ending === "failed" ? ending : "stopped";

function refusalsIn([convened]: readonly LedgerEvent[]): string[] {
  const proceedOn = convened?.facts.proceedOn as number[] | undefined;
  return ((convened?.data?.options ?? []) as string[]).filter((_, index) => proceedOn && !proceedOn.includes(index));
}

function textListener({ threadId, secrets, report }: ActiveRun, task: Task): Asking["listen"] {
  const { actor, key } = task;
  const heading = { kind: "text", threadId, message: "", actor, task: key, step: stepName(task) } as const;
  let begun = false;
  return () => {
    if (begun) report({ ...heading, text: "", reset: true });
    begun = false;
    const redact = secrets.fromPieces();
    return afterReasoning((piece) => {
      const text = redact(piece);
      begun ||= text !== "";
      if (text) report({ ...heading, text });
    });
  };
}

async function runTask(
  run: ActiveRun,
  events: readonly LedgerEvent[],
  task: Task,
  seat: Seat,
  lost: boolean,
): Promise<TurnResult> {
  const { threadId, callSlots, signal, unstored, secrets, report, costLimit, mayCall } = run;
  const attempts: Attempt[] = lost ? [{ outcome: "lost" }] : [];
  const finish = (result: TurnResult): TurnResult => {
    if (result.ending !== "answered" && result.ending !== "skipped" && attempts.length > 0)
      unstored.push({ task, seat, attempts });
    report(seatProgress(threadId, task, lastState(result), result.detail, tokensOf(attempts, undefined)));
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
      ...{ task, seat, secrets, deadline, attempts, costLimit, mayCall },
      refusals: refusalsIn(events),
      earlier: task.resume ? conversationOf(events, task) : [],
      runnerFields: runnerFields(run, task, seat),
      listen: task.plainText ? textListener(run, task) : undefined,
      submit: (command) => submit(run, task, command),
      onRetry: (why) => report(seatProgress(threadId, task, "retrying", why)),
    });
    return finish(result);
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

/** Empties `unstored` into what a command says of it. Several turns lose their text, so that they fit one command. */
function accountsOf({ unstored }: ActiveRun): { tokens: Envelope["tokens"]; calls: object[] | undefined } {
  const turns = unstored.splice(0);
  const only = turns.length === 1 ? turns[0] : undefined;
  if (turns.length === 0) return { tokens: undefined, calls: undefined };
  return {
    tokens: tokensOf(
      turns.flatMap(({ attempts }) => attempts),
      only?.seat.model.id,
    ),
    calls: turns.map(({ task, seat, attempts }) =>
      callRecord(task, seat, undefined, only ? attempts : attempts.map(expenseOf)),
    ),
  };
}

/** Notes on an open thread that its run has stopped. The same stop is not noted twice in a row, unless it cost something. */
export async function noteHalt(run: ActiveRun, reason: HaltReason, why: string | undefined): Promise<void> {
  const { tokens, calls } = accountsOf(run);
  const { kind, facts } = (await run.load()).at(-1) as LedgerEvent;
  if (facts.status !== "open" || (!calls && kind === "council_halted" && facts.reason === reason)) return;
  await mustStore(run, { type: "halt", tokens, data: { reason, detail: why && cutToFit(why, 2000), calls } });
}

/** Has the tasks of one step answered side by side. `lost` says that a runner died with them under way. */
export async function takeStep(
  run: ActiveRun,
  events: readonly LedgerEvent[],
  tasks: readonly Task[],
  lost: boolean,
): Promise<Stop | undefined> {
  const { seating } = run;
  const [first] = tasks;
  // A count needs no chair unless one was named. A lone answer, a panel's or a baseline's, needs none at all.
  const isLone = first?.plainText || (events[0]?.data?.baseline === true && memberIds(fold(events)).length === 1);
  if (first?.counted && (isLone || (first.packet.options && seating.chairName === undefined))) {
    return void (await mustStore(run, { type: first.type, task: first.key, data: {} }));
  }
  const seats = await Promise.all(
    tasks.map(({ actor }) => (actor === CHAIR ? seating.chair(seatedIds(fold(events))) : seating.member(actor))),
  );
  const results = await Promise.all(tasks.map((task, index) => runTask(run, events, task, seats[index] as Seat, lost)));
  const wasCutOff = ({ attempts }: Unstored): boolean => attempts.some(({ outcome }) => outcome !== "lost");
  if (results.some(({ ending }) => ending === "hard-stop") && run.unstored.some(wasCutOff)) {
    const { tokens, calls } = accountsOf(run);
    await mustStore(run, { type: "skip", tokens, data: { scope: "council", reason: "hard-stop", calls } });
  }
  const stop = results.find(
    (result): result is TurnResult & Stop => result.ending === "failed" || result.ending === "max-cost",
  );
  // The run goes on, so no later halt would account for the calls that came too late.
  if (!stop && !run.signal.aborted && !isHardStopped() && run.unstored.length > 0)
    await noteHalt(run, "interrupted", "someone else took or closed a turn that was under way");
  return stop;
}
