import type { LedgerEvent, Tokens } from "../domain/facts.js";
import type { Task } from "../domain/task.js";
import { type Convened, fold, isSeated, memberIds, type Thread } from "../domain/thread.js";
import { CHAIR } from "../domain/vocabulary.js";
import { counted } from "../projections/blocks.js";
import { turnRowsOf } from "../projections/turns.js";
import { gist } from "../projections/visible.js";
import { sumOfKnown } from "./attempts.js";
import { CALLER, type Progress, type SeatState } from "./run.js";
import type { RosterEntry } from "./seats.js";

const NOUNS = { propose: "proposal", critique: "critique", synthesize: "synthesis" } as const;

const stepName = ({ type, stage }: Pick<Task, "type" | "stage">): string => stage ?? NOUNS[type];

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
  return { kind: "seat", threadId, message, actor, step, state, detail, tokens };
}

/** The limits that a brief's facts may hold. */
interface Caps {
  readonly maxRounds?: number;
  readonly maxPasses?: number;
  readonly budget?: { readonly tokens: number };
}

export function opening(threadId: string, thread: Convened, chair: string | undefined, concurrency: number): string[] {
  const { maxRounds, maxPasses, budget } = thread.brief as Caps;
  const rounds = thread.skips.findLast(({ facts }) => facts.maxRounds)?.facts.maxRounds ?? maxRounds ?? maxPasses;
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
    `Members: ${members.join(", ")}. Chair: ${chair === CALLER ? "you" : (chair ?? "the count, or else the first member's model")}.`,
    `At most ${caps.filter(Boolean).join(", ")}.`,
  ];
}

interface Billed {
  readonly cost?: number | null;
  readonly partial?: boolean;
}

/** The tokens so far, and the cost where calls are priced. */
function spending(events: readonly LedgerEvent[]): string {
  const calls = events.flatMap(({ data }) => (data?.calls ?? data?.call ?? []) as Billed[]).filter(Boolean);
  const tokens = sumOfKnown(events.map((event) => tokenCount(event.tokens)));
  if (tokens === undefined) return "tokens unknown";
  const cost = sumOfKnown(calls.map((call) => (typeof call.cost === "number" ? call.cost : undefined)));
  const partly = (partial: boolean): string => (partial ? " (partial)" : "");
  const uncounted = calls.some((call) => call.partial);
  const spent = `${counted(tokens, "token")}${partly(uncounted)}`;
  if (cost === undefined) return spent;
  return `${spent}, cost ${Number(cost.toPrecision(3))}${partly(uncounted || calls.some((call) => call.cost == null))}`;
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
  const camps = new Map<string, string[]>();
  for (const { answer, actor } of turns) if (answer !== null) camps.set(answer, [...(camps.get(answer) ?? []), actor]);
  const positions = [...camps].map(([answer, members]) => `"${gist(answer, 50)}": ${members.join(", ")}.`);
  const asked = new Set([...turns.map(({ actor }) => actor), ...owed]).size;
  return [`Round ${task.round}, ${stepName(task)}: ${turns.length} of ${asked} answered.`, ...positions, after];
}
