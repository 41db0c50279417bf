import { annotations } from "./annotations.js";
import { type Command, memberNamedIn } from "./command.js";
import { listed, quoted, refuse, threadNotFound } from "./errors.js";
import type { Delivery, Step } from "./facts.js";
import { isSeated, memberIds, roundWasSkipped, type Thread, taskKey } from "./thread.js";
import { SIGN_OFF } from "./vocabulary.js";

// The checks that come before a payload is read, in the order in which their codes are tried.

export function checkLifecycle(thread: Thread, { type, threadId, data }: Command): void {
  if (thread.length === 0) {
    if (type === "convene" || (type === "skip" && data.scope === "council")) return;
    throw threadNotFound(threadId);
  }
  if (type === "convene") {
    refuse("THREAD_EXISTS", `Thread ${threadId} exists already. Choose another threadId, or leave it out.`, "threadId");
  }
  if (thread.erased && type !== "erase") {
    refuse("THREAD_ERASED", `Thread ${threadId} was erased and takes no more commands. Convene a new one.`, "threadId");
  }
  if (type === "redeem" && thread.status === "open") {
    refuse("NOT_CLEARED", `Thread ${threadId} is still open. Wait until its clearance is go.`, "threadId");
  }
  const annotates = Object.hasOwn(annotations, type);
  if (annotates && thread.status === "open") {
    refuse(
      "THREAD_OPEN",
      `Thread ${threadId} is still open. Finish it, or skip the council, and then ${type}.`,
      "threadId",
    );
  }
  if (!annotates && thread.status !== "open") {
    refuse(
      "THREAD_CLOSED",
      `Thread ${threadId} is ${thread.status} and takes no more turns. Convene a new one.`,
      "threadId",
    );
  }
}

export function checkMember(thread: Thread, member: string, path: string): void {
  const ids = memberIds(thread);
  if (ids.includes(member)) return;
  refuse("UNKNOWN_MEMBER", `${quoted(member)} has no seat on this council. Name one of ${listed(ids)}.`, path);
}

function whatIsOwed({ type, round, stage, actors }: Step): string {
  if (stage === SIGN_OFF) return `The sign-off still waits for ${listed(actors)}. Send it as a critique, or skip them.`;
  if (type === "synthesize") return "The chair's turn is owed. Send a synthesize.";
  const turn = type === "propose" ? "proposal" : "critique";
  const advice = actors.length > 1 ? `Send their ${turn}s, or skip them.` : `Send its ${turn}, or skip it.`;
  return `Round ${round} still waits for ${listed(actors)}. ${advice}`;
}

function checkSpeaker(thread: Thread, step: Step, { type, actor, data }: Command): void {
  checkMember(thread, actor, "actor");
  if (!isSeated(thread, actor)) {
    refuse("OUT_OF_TURN", `${actor} was skipped and gives no further turn. ${whatIsOwed(step)}`, "actor");
  }
  if (step.type !== type || !step.actors.includes(actor)) refuse("OUT_OF_TURN", whatIsOwed(step), "type");
  const named = memberNamedIn(data);
  if (named !== actor && typeof named === "string" && memberIds(thread).includes(named)) {
    refuse("INVALID_COMMAND", "The actor is one member and data names another. Name the speaker once.", "actor");
  }
}

function checkSkip(thread: Thread, { scope, member }: Command["data"]): void {
  if (scope === "member" && typeof member === "string") {
    checkMember(thread, member, "data.member");
    if (!isSeated(thread, member))
      refuse("OUT_OF_TURN", `${member} was skipped already. Nothing more is needed.`, "data.member");
  }
  if (scope === "round" && roundWasSkipped(thread)) {
    refuse("OUT_OF_TURN", "The rounds were skipped already. Ask for the next task.", "data.scope");
  }
}

function checkGuard(thread: Thread, { type, task, actor, data }: Command): void {
  const { step } = thread;
  const subject =
    type === "propose" || type === "critique" ? actor : type === "skip" && data.scope === "member" && data.member;
  if (step?.actors.some((owing) => (!subject || owing === subject) && taskKey(thread, step, owing) === task)) return;
  refuse(
    "OUT_OF_TURN",
    `Task ${task} is not owed${subject ? " by that member" : ""}. Ask for the tasks again.`,
    "task",
  );
}

export function checkTurn(thread: Thread, command: Command, delivery: Delivery | undefined): void {
  const { step } = thread;
  if (step && command.type !== "halt") {
    if (command.type === "skip") checkSkip(thread, command.data);
    else if (command.type !== "synthesize") checkSpeaker(thread, step, command);
    else if (step.type !== "synthesize") refuse("OUT_OF_TURN", whatIsOwed(step), "type");
  }
  if (command.task !== undefined) checkGuard(thread, command);
  // A message that was refused must not succeed on redelivery just because later ones have landed.
  if (delivery && delivery.source === thread.delivery?.source && delivery.offset <= thread.delivery.offset) {
    refuse(
      "OUT_OF_TURN",
      "This message was delivered again after later ones took effect. If it is still wanted, send it anew.",
    );
  }
}
