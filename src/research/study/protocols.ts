import type { Entry, Facts, LedgerEvent } from "../../domain/facts.js";
import { fold, type Thread } from "../../domain/thread.js";
import { type GateAction, type ProtocolName, SIGN_OFF } from "../../domain/vocabulary.js";
import { type Cost, costOf } from "./cost.js";
import { observe, type Vote } from "./observation.js";
import { tagOf } from "./options.js";
import { observePanel } from "./panels.js";
import { observeAdvisors, observeSpecialists } from "./reviews.js";
import type { Row } from "./statistics.js";

/** What a study keeps of each protocol's threads. */
const observers = {
  "cross-model": observe,
  advisor: observeAdvisors,
  specialist: observeSpecialists,
  panel: observePanel,
} satisfies Record<ProtocolName, (thread: never) => object>;

export type DetailOf<Name extends ProtocolName> = ReturnType<(typeof observers)[Name]>;

/** A closed thread, reduced to plain data without text. */
export interface Case<Detail = object> extends Row, Cost {
  readonly threadId: string;
  readonly protocol: ProtocolName;
  readonly group: string;
  /** The file that it was imported from. */
  readonly source: string | undefined;
  /** A panel has none. */
  readonly gate: GateAction | undefined;
  /** If a sign-off was held: whether it carried, and for each member that signed, whether it objected. */
  readonly signOff: { readonly carried: boolean; readonly objections: readonly boolean[] } | undefined;
  readonly detail: Detail;
  /** In a what-if: the thread as it took place. */
  readonly recorded: Case<Detail> | undefined;
  /** In a what-if: the thread would need a turn that was never written. */
  readonly undetermined?: true;
}

export type Voted = Case<Vote>;

export const isVoted = (found: Case): found is Voted => found.protocol === "cross-model";

export const sourceOf = ({ origin }: Facts): string | undefined =>
  origin?.kind === "import" ? origin.source : undefined;

/** Starts a unit that is an item. No thread's id starts so. */
export const ITEM = "=";

/** Threads on one item are one unit, and so are a thread and its forks. */
function unitOf({ threadId, facts }: LedgerEvent): string {
  const item = tagOf(facts, "item");
  return item === undefined ? (facts.origin?.kind === "fork" ? facts.origin.parent : threadId) : ITEM + item;
}

type Identity = Pick<Case, "threadId" | "unit" | "protocol" | "group" | "source">;

/** The fields are spelled out, since spreading would make each of a large ledger's cases twice the size. */
export function caseWith<Detail>(
  { threadId, unit, protocol, group, source }: Identity,
  thread: Thread,
  entries: readonly Entry[],
  detail: Detail,
  recorded?: Case<Detail>,
): Case<Detail> {
  const isTurn = ({ kind }: Entry): boolean => kind === "council_proposal" || kind === "council_critique";
  const others = entries.filter((entry) => !isTurn(entry));
  const { gate, stage, votedDown } = thread.closing?.facts ?? {};
  const objections = thread.signOffs.map(({ facts }) => !facts.endorse || facts.proceed === false);
  const signOff =
    stage === SIGN_OFF ? { carried: !votedDown && !gate?.reasons.includes("not-endorsed"), objections } : undefined;
  const { tokens, unknownTurns, usd, unpriced } = costOf(entries.filter(isTurn), others);
  return {
    threadId,
    unit,
    protocol,
    group,
    source,
    gate: gate?.action,
    signOff,
    tokens,
    unknownTurns,
    usd,
    unpriced,
    detail,
    recorded,
  };
}

export function caseOf(events: readonly LedgerEvent[], group: string, thread = fold(events)): Case {
  const first = events[0] as LedgerEvent;
  const protocol = first.facts.protocol as ProtocolName;
  const held = events.slice(0, events.findIndex(({ facts }) => facts.status !== "open") + 1);
  return caseWith(
    { threadId: first.threadId, unit: unitOf(first), protocol, group, source: sourceOf(first.facts) },
    thread,
    held,
    observers[protocol](thread as never),
  );
}
