import type { TurnFacts } from "../domain/facts.js";
import type { Convened, Mark, ProtocolFacts, Transcript } from "../domain/thread.js";
import type { Block } from "./blocks.js";
import type { CommonRecord } from "./common-schema.js";

/** The common fields that only a protocol can fill in. */
export type Particulars = Pick<CommonRecord, "question" | "decision" | "confidence" | "notes"> &
  Partial<Pick<CommonRecord, "members">>;

/** What any turn comes down to, whatever its protocol. */
export interface Gist {
  readonly answer: string | null;
  readonly rationale: string | null;
  readonly confidence: number | null;
}

/** How one kind of council is read. Every method copes with erased text. */
export interface Projection<P extends ProtocolFacts = ProtocolFacts, Fields extends object = object> {
  /** It decides nothing, so people are shown no decision, clearance or gate. */
  readonly advice?: true;
  /** The gate's reasons and the notes, in plain words. */
  readonly wording: Readonly<Record<string, string>>;
  fields(thread: Convened<P>, transcript: Transcript): Particulars & Fields;
  /** A member's turn or the chair's. */
  gist(thread: Convened<P>, transcript: Transcript, turn: Mark<TurnFacts>): Gist;
  /** The members whose disagreement still stands. */
  dissenters(record: CommonRecord & Fields): string[];
  /** The deliberation, for a person to read. */
  blocks(record: CommonRecord & Fields): Block[];
  /** What `show --out` writes beside the record, by file name. `whole` is the complete text for people. */
  files?(record: CommonRecord & Fields, whole: readonly Block[]): Record<string, string>;
}
