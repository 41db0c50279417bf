import type { LedgerEvent, Tokens } from "../domain/facts.js";
import type { Task } from "../domain/task.js";
import { type Convened, fold, isSeated, memberIds, type Thread } from "../domain/thread.js";
import { type Action, CHAIR, SIGN_OFF } from "../domain/vocabulary.js";
import { counted } from "../projections/blocks.js";
import { spendingOf } from "../projections/spending.js";
import { turnRowsOf } from "../projections/turns.js";
import { gist } from "../projections/visible.js";
import { actionText, dollarWords, tokenWords } from "../projections/wording.js";
import { sumOfKnown } from "./attempts.js";
import { type Caps, roundsOf } from "./estimate.js";
import { CALLER, type Progress, type SeatState } from "./run.js";
import type { RosterEntry } from "./seats.js";

const NOUNS = { propose: "proposal", critique: "critique", synthesize: "synthesis" } as const;

export const stepName = ({ type, stage }: Pick<Task, "type" | "stage">): string => stage ?? NOUNS[type];

export const tokenCount = (tokens: Tokens | undefined): number | undefined =>
  sumOfKnown([tokens?.input, tokens?.output, tokens?.thinking]);

export function seatProgress(
  threadId: string,
  task: Task,
  state: SeatState,
  detail?: string,
  tokens?: Tokens,
): Progress {
  const [{ actor }, step, count] = [task, stepName(task), tokenCount(tokens)];
  const message = `${actor}, ${step}: ${state}${count ? `, ${counted(count, "token")}` : ""}${detail ? ` (${detail})` : ""}`;
  return { kind: "seat", threadId, message, actor, task: task.key, step, state, detail, tokens };
}

export function opening(events: readonly LedgerEvent[], chair: string | undefined, concurrency: number): string[] {
  const thread = fold(events) as Convened;
  const { threadId, data } = events[0] as LedgerEvent;
  const [rounds, { budget, options }] = [roundsOf(thread), thread.brief as Caps];
  const members = thread.brief.roster.map(({ id, model }: RosterEntry) => {
    const name = model && !id.includes(model) ? `${id} (${model})` : id;
    return isSeated(thread, id) ? name : `${name} [skipped]`;
  });
  const caps = [
    rounds && counted(rounds, "round"),
    budget && counted(budget.tokens, "token"),
    `${counted(concurrency, "call")} at once`,
  ];
  return [
    `Thread ${threadId}, ${thread.brief.protocol} council.`,
    ...(thread.brief.action ? [`It gates the action: ${gist(actionText(data?.action as Action), 300)}`] : []),
    `Members: ${members.join(", ")}. Chair: ${chair === CALLER ? "you" : (chair ?? (options ? "none, as the engine counts" : "the first member's model"))}.`,
    `At most ${caps.filter(Boolean).join(", ")}.`,
  ];
}

/** The tokens so far, and the cost where it is known. */
function spending(events: readonly LedgerEvent[]): string {
  const spent = spendingOf(events);
  return spent.cost.usd === null ? tokenWords(spent) : `${tokenWords(spent)}, ${dollarWords(spent.cost)}`;
}

function whatIsNext({ step, status }: Thread): string {
  if (!step) return `The council is ${status}.`;
  return `Next: ${step.type === "synthesize" ? `the chair's ${stepName(step)}` : `${stepName(step)} by ${step.actors.join(", ")}`}.`;
}

/** After the step that `task` belonged to: who answered, who agrees, what it has cost and what comes next. */
export function stepSummary(events: readonly LedgerEvent[], task: Task, owed: readonly string[]): string[] {
  const thread = fold(events);
  const after = `So far ${spending(events)}. ${whatIsNext(thread)}`;
  if (task.actor === CHAIR) return [`Round ${task.round}, ${stepName(task)} recorded.`, after];
  const turns = turnRowsOf(events).filter(
    ({ type, round, stage }) => type === task.type && round === task.round && stage === (task.stage ?? null),
  );
  const roster = memberIds(thread);
  turns.sort((a, b) => roster.indexOf(a.actor) - roster.indexOf(b.actor));
  const answered = thread.brief?.advice ? [] : turns.filter(({ answer }) => answer !== null);
  const positions = [...Map.groupBy(answered, ({ answer }) => answer as string)].map(
    ([answer, camp]) => `"${gist(answer, 50)}": ${camp.map(({ actor }) => actor).join(", ")}.`,
  );
  const asked = new Set([...turns.map(({ actor }) => actor), ...owed]).size;
  const heading = task.stage === SIGN_OFF ? "Sign-off" : `Round ${task.round}, ${stepName(task)}`;
  return [`${heading}: ${turns.length} of ${asked} answered.`, ...positions, after];
}
