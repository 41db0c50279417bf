import type {
  BriefFacts,
  CommonFacts,
  Delivery,
  Entry,
  Gate,
  HaltFacts,
  Origin,
  OutcomeFacts,
  RulingFacts,
  SignOffFacts,
  SkipFacts,
  Step,
  SynthesisFacts,
  Tokens,
  TurnFacts,
} from "./facts.js";
import { CHAIR, type Clearance, type Data, ENGINE, SIGN_OFF, type Status } from "./vocabulary.js";

/** The facts that a protocol adds to each kind of event. */
export interface ProtocolFacts {
  readonly brief: {
    readonly roster: readonly { readonly id: string; readonly model?: string | undefined }[];
    /** It has no gate, and clears nothing. */
    readonly advice?: true;
    readonly baseline?: true | undefined;
    readonly policy?: { readonly escalateBelow: number } | undefined;
  };
  readonly proposal: object;
  readonly critique: object;
  readonly synthesis: object;
}

/** One event's place in a thread. Its text is found by `seq`. */
export interface Mark<Facts> {
  readonly seq: number;
  readonly actor: string;
  readonly tokens: Tokens | undefined;
  readonly facts: Facts & Pick<CommonFacts, "role" | "by" | "runner">;
}

/** A thread's structure. It holds no text, so it is the same before and after erasure. */
export interface Thread<P extends ProtocolFacts = ProtocolFacts> {
  /** How many events it has. Zero means that the thread does not exist. */
  readonly length: number;
  readonly status: Status;
  readonly clearance: Clearance;
  /** Absent where a council was logged as not convened. */
  readonly brief: (BriefFacts & P["brief"]) | undefined;
  readonly origin: Origin | undefined;
  /** The name of the token that sent its first command. */
  readonly convenedBy: string | undefined;
  /** The `seq` of the event that gave it its present status and clearance. */
  readonly since: number;
  /** The step under way, with the actors who still owe their turn. */
  readonly step: Step | undefined;
  readonly proposals: readonly Mark<TurnFacts & P["proposal"]>[];
  readonly critiques: readonly Mark<TurnFacts & P["critique"]>[];
  readonly syntheses: readonly Mark<SynthesisFacts & P["synthesis"]>[];
  readonly signOffs: readonly Mark<SignOffFacts>[];
  /** The event with the gate: the last synthesis, or after a sign-off one that the engine adds. */
  readonly closing: Mark<SynthesisFacts & P["synthesis"]> | undefined;
  readonly skips: readonly Mark<SkipFacts>[];
  readonly halts: readonly Mark<HaltFacts>[];
  /** The last one, since a `go` can be taken back. */
  readonly ruling: Mark<RulingFacts> | undefined;
  readonly redemption: Mark<object> | undefined;
  /** Nobody ruled in time. */
  readonly expired: boolean;
  readonly outcome: Mark<OutcomeFacts> | undefined;
  readonly erased: boolean;
  readonly delivery: Delivery | undefined;
}

export type Convened<P extends ProtocolFacts = ProtocolFacts> = Thread<P> & { readonly brief: BriefFacts & P["brief"] };

/** A thread's text and times, by `seq`. */
export type Transcript = readonly { readonly data?: Data | undefined; readonly t?: string }[];

export const noThread: Thread = {
  length: 0,
  status: "open",
  clearance: "pending",
  brief: undefined,
  origin: undefined,
  convenedBy: undefined,
  since: 0,
  step: undefined,
  proposals: [],
  critiques: [],
  syntheses: [],
  signOffs: [],
  closing: undefined,
  skips: [],
  halts: [],
  ruling: undefined,
  redemption: undefined,
  expired: false,
  outcome: undefined,
  erased: false,
  delivery: undefined,
};

function without(step: Step | undefined, done: readonly string[]): Step | undefined {
  if (!step) return undefined;
  return {
    type: step.type,
    round: step.round,
    stage: step.stage,
    actors: step.actors.filter((actor) => !done.includes(actor)),
  };
}

/** Records what the facts say. It reads no text and applies no rule, so it can never reinterpret a thread. */
export function evolve(thread: Thread, { kind, actor, tokens, facts }: Entry): Thread {
  // An event's kind fixes the shape of its facts, which the published schema states and `verify` checks.
  const mark = { seq: thread.length, actor, tokens, facts: facts as never };
  const done =
    kind === "council_skipped" ? ((mark.facts as SkipFacts).cutOff ?? []) : kind === "council_halted" ? [] : [actor];
  const signs = facts.stage === SIGN_OFF;
  return {
    length: thread.length + 1,
    status: facts.status,
    clearance: facts.clearance,
    brief: kind === "council_convened" ? mark.facts : thread.brief,
    origin: thread.length === 0 ? facts.origin : thread.origin,
    convenedBy: thread.length === 0 ? facts.by : thread.convenedBy,
    since: facts.status === thread.status && facts.clearance === thread.clearance ? thread.since : thread.length,
    step: facts.status === "open" ? (facts.opens ?? without(thread.step, done)) : undefined,
    proposals: kind === "council_proposal" ? [...thread.proposals, mark] : thread.proposals,
    critiques: kind === "council_critique" && !signs ? [...thread.critiques, mark] : thread.critiques,
    syntheses: kind === "council_synthesis" && !signs ? [...thread.syntheses, mark] : thread.syntheses,
    signOffs: kind === "council_critique" && signs ? [...thread.signOffs, mark] : thread.signOffs,
    closing: facts.gate ? mark : thread.closing,
    halts: kind === "council_halted" ? [...thread.halts, mark] : thread.halts,
    redemption: kind === "council_redeemed" ? mark : thread.redemption,
    expired: thread.expired || kind === "council_expired",
    skips: kind === "council_skipped" ? [...thread.skips, mark] : thread.skips,
    ruling: kind === "council_ruled" ? mark : thread.ruling,
    outcome: kind === "council_resolved" ? mark : thread.outcome,
    erased: thread.erased || kind === "council_erased",
    delivery: facts.delivery ?? thread.delivery,
  };
}

export const fold = (entries: readonly Entry[]): Thread => entries.reduce(evolve, noThread);

/** An erased thread takes no further event, so its erasure is always its last. */
export const isErased = (entries: readonly Entry[]): boolean => entries.at(-1)?.kind === "council_erased";

export const isConvened = (thread: Thread): thread is Convened => thread.brief !== undefined;

/** The payload of event `seq`, which its schema accepted when it was written. After erasure every field is absent. */
export const said = <Payload>(transcript: Transcript, seq: number | undefined): Partial<Payload> =>
  ((seq === undefined ? undefined : transcript[seq]?.data) ?? {}) as Partial<Payload>;

export const memberIds = (thread: Thread): string[] => thread.brief?.roster.map((seat) => seat.id) ?? [];

export const isSeated = (thread: Thread, member: string): boolean =>
  !thread.skips.some(({ facts }) => facts.scope === "member" && facts.member === member);

export const seatedIds = (thread: Thread): string[] => memberIds(thread).filter((id) => isSeated(thread, id));

export const roundWasSkipped = (thread: Thread): boolean => thread.skips.some(({ facts }) => facts.scope === "round");

/** Someone other than the engine took a seat away, or cut off a turn that was owed. */
export const seatWasLost = (thread: Thread): boolean =>
  thread.skips.some(({ actor, facts }) => actor !== ENGINE && (facts.scope === "member" || facts.cutOff !== undefined));

export const gateOf = (thread: Thread): Gate | undefined => thread.closing?.facts.gate;

/** A thread that records only that no council was held has no rules to differ in. */
export const underRules1 = (thread: Thread): boolean => thread.brief?.rules === 1;

export const underPrompts1 = (thread: Thread): boolean => (thread.brief?.prompts ?? 1) === 1;

export const memberTurns = ({ proposals, critiques, signOffs }: Thread): Mark<TurnFacts>[] => [
  ...proposals,
  ...critiques,
  ...signOffs,
];

/** A planner spoke for a member, so only its word says that the member did. */
export const isRelayed = (thread: Thread): boolean =>
  memberTurns(thread).some(({ facts }) => facts.role === "planner" && !facts.runner);

export const awaitsRuling = (thread: Thread): boolean => thread.status !== "open" && thread.clearance === "pending";

/** By round, and in roster order within a round, whatever order they arrived in. */
export function inRosterOrder<Turn extends Mark<TurnFacts>>(thread: Thread, turns: readonly Turn[]): Turn[] {
  const ids = memberIds(thread);
  return turns.toSorted((a, b) => a.facts.round - b.facts.round || ids.indexOf(a.actor) - ids.indexOf(b.actor));
}

export const chairStep = (round: number, stage?: string): Step => ({
  type: "synthesize",
  round,
  stage,
  actors: [CHAIR],
});

export function taskKey(thread: Thread, step: Omit<Step, "actors">, actor: string): string {
  const place = step.type === "synthesize" ? (step.stage ?? thread.syntheses.length) : memberIds(thread).indexOf(actor);
  return step.stage === SIGN_OFF ? `${SIGN_OFF}-${place}` : `${step.type}-${step.round}-${place}`;
}
