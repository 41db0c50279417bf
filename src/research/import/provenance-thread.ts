import { z } from "zod";
import { checked } from "../../domain/check.js";
import { memberNamedIn } from "../../domain/command.js";
import type { Convening } from "../../domain/convene.js";
import { type Council, isCountable, standings } from "../../domain/cross-model/standing.js";
import { refuse } from "../../domain/errors.js";
import { settingsSchema } from "../../domain/settings.js";
import { roundWasSkipped, type Thread } from "../../domain/thread.js";
import { type CommandType, type Data, ENGINE, RULES_VERSION } from "../../domain/vocabulary.js";
import { identifierFor, memberIdFor, threadIdFor } from "../../projections/names.js";
import type { Draft, DraftCommand } from "../draft.js";
import {
  briefFrom,
  critiqueFrom,
  isPlainTokens,
  memberCalled,
  skipFrom,
  synthesisFrom,
  tokensFrom,
} from "./planner-payloads.js";
import { instantOf, type Job, newDraft, suppliedSkip } from "./source.js";

/** A council's line in a log. A line that could not be read has no `type`. */
export interface Line {
  readonly file: string;
  readonly line: number;
  readonly type?: CommandType;
  readonly id?: string | undefined;
  readonly runId?: string | undefined;
  readonly causedBy?: string | undefined;
  readonly t?: unknown;
  readonly actor?: string | undefined;
  readonly tokens?: unknown;
  readonly data: Data;
}

/** What a ledger adds to the lines that it exports, so that they can be decided again as they first were. */
const markSchema = z.looseObject({
  seed: z.int().min(0).max(0xffffffff).optional(),
  settings: settingsSchema.optional(),
  /** Format 1 did not say. */
  rules: z.int().optional(),
  supplied: z.boolean().optional(),
  origin: z.looseObject({ kind: z.string(), at: z.string().nullish(), signsOff: z.boolean().optional() }).optional(),
  /** The payload's own `threadId` and `ledger` keys, which the export overwrote. */
  shadowed: z.looseObject({}).optional(),
});

const asIdentifier = (name: string | undefined): string | undefined => name && identifierFor(name);

function moveOf({ type, id, runId, causedBy, actor, tokens, data }: Line): DraftCommand {
  return {
    type: type as CommandType,
    // The line's own id is kept, so that what `causedBy` names can still be found.
    id: asIdentifier(id),
    actor: actor === ENGINE ? memberIdFor(actor) : asIdentifier(actor),
    runId: asIdentifier(runId),
    causedBy: asIdentifier(causedBy),
    tokens: tokensFrom(tokens),
    data: isPlainTokens(tokens) ? data : { ...data, sourceTokens: tokens },
  };
}

function repaired(move: DraftCommand, line: Line, thread: Thread, isLast: boolean, job: Job): DraftCommand {
  const { type, data = {} } = move;
  if (type === "convene") return { ...move, data: briefFrom(data, job) };
  if (type === "skip") return { ...move, data: skipFrom(data, thread, isLast) };
  if (type === "synthesize") return { ...move, data: synthesisFrom(data, thread) };
  if (type === "resolve" || type === "halt") return move;
  // A planner often logs a member's turn under its own name.
  const named = memberNamedIn(data);
  const actor = memberCalled(thread, line.actor) ?? (typeof named === "string" ? memberIdFor(named) : move.actor);
  return { ...move, actor, data: type === "critique" ? critiqueFrom(data, thread, actor ?? "") : data };
}

/** Supplies the skips and interim syntheses that the rules need before a command, and that planners do not log. */
function supplyBefore({ type, actor, data }: DraftCommand, draft: Draft, isLast: boolean): void {
  const owed = (): Thread["step"] => draft.thread.step;
  const opened = owed();
  if (!opened || (type !== "synthesize" && type !== "critique")) return;
  const isCrossModel = draft.thread.brief?.protocol === "cross-model";
  const endRounds = (): void => draft.add(suppliedSkip("round", "other", "The log has no further round."));
  if (opened.type !== "synthesize" && !(opened.type === type && opened.actors.includes(actor ?? ""))) {
    const begun = (): boolean => draft.thread.critiques.some(({ facts }) => facts.round === owed()?.round);
    if (opened.type === "propose" || begun())
      for (const member of opened.actors.filter((member) => member !== actor))
        draft.add(suppliedSkip("member", "other", "The log has no turn of this member here.", { member }));
    if (type === "synthesize" && owed()?.type === "critique") endRounds();
  }
  if (owed()?.type !== "synthesize" || !isCrossModel) return;
  if (type === "critique") {
    const council = draft.thread as Council;
    const unknown = { convergence: "unknown", decision: "(The log has no synthesis of this round.)" };
    const interim = { final: false, ...(isCountable(council, standings(council)) ? {} : unknown) };
    const outcome = draft.consider({ type: "synthesize", supplied: true, data: interim });
    if ("refused" in outcome || outcome.thread.status !== "open")
      refuse("OUT_OF_TURN", `${actor} gives a critique after the last round. Check for a repeat, and maxRounds.`);
    outcome.take();
  } else if (isLast && data?.final !== false && !roundWasSkipped(draft.thread)) {
    const outcome = draft.consider({ type, actor, data });
    if (!("refused" in outcome) && outcome.thread.status === "open") endRounds();
  }
}

/** `isWhole` says that every line of the log was read, so that a turn which is not there was never logged. */
export function draftLogged(threadId: string, lines: readonly Line[], isWhole: boolean, job: Job): Draft {
  const first = lines[0] as Line;
  const placeOf = ({ file, line }: Line): string => (file === first.file ? `line ${line}` : `${file}, line ${line}`);
  const broken = lines.find(({ type }) => !type);
  if (broken) refuse("INVALID_INPUT", `${placeOf(broken)} belongs to this thread and is not valid JSON. Mend it.`);
  if (lines.some(({ type }) => type === "erase"))
    refuse("THREAD_ERASED", "The log says that this thread was erased, so it is left out.");
  if (first.type !== "convene" && first.type !== "skip")
    refuse("THREAD_NOT_FOUND", `${placeOf(first)} comes before any council_convened. Name the older logs first.`);

  const mark = markSchema.safeParse(first.data.ledger).data;
  const { seed, settings = {}, rules = 1, origin } = mark ?? {};
  if (rules > RULES_VERSION)
    refuse("INVALID_INPUT", `This thread was held under rules ${rules}. Import it with a newer council-ledger.`);
  const isExported = seed !== undefined || (mark !== undefined && first.type === "skip");
  // A thread that was itself imported keeps its original time.
  const at = instantOf(origin?.kind === "import" ? origin.at : first.t, `${placeOf(first)}: t`);
  const start = { file: first.file, threadId, at };
  const signsOff = (rules > 1 && (origin?.kind !== "import" || origin.signsOff)) || undefined;
  const recorded = rules === 1 ? ({ rules } as Convening["recorded"]) : undefined;
  const draft =
    seed === undefined ? newDraft(job, start) : newDraft(job, { ...start, signsOff }, { seed, settings, recorded });
  const lastTurn = lines.findLast(({ type }) => type !== "resolve");
  for (const line of lines) {
    const { ledger, ...data }: Record<string, unknown> = line.data;
    if (line.type === "convene" && typeof data.follows === "string")
      data.follows = threadIdFor(data.follows, job.options.prefix);
    try {
      if (isExported) {
        const { supplied, shadowed } = checked(markSchema, ledger ?? {}, "data.ledger");
        draft.add({ ...moveOf({ ...line, data: { ...data, ...shadowed } }), supplied: supplied || undefined });
      } else {
        const move = repaired(moveOf(line), line, draft.thread, line === lastTurn, job);
        supplyBefore(move, draft, line === lastTurn);
        if (!isWhole && draft.steps.at(-1)?.sender.supplied)
          refuse("INVALID_INPUT", "a turn is missing before this, and may be in a line that was not read. Mend those.");
        draft.add(move);
      }
    } catch (error) {
      if (error instanceof Error) error.message = `${placeOf(line)}: ${error.message}`;
      throw error;
    }
  }
  return draft;
}
