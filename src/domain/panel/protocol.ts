import { checked } from "../check.js";
import { listed, quoted, refuse } from "../errors.js";
import { namedSeats } from "../families.js";
import { labelsOf } from "../labels.js";
import { caseless } from "../normalized.js";
import type { OpenThread, Protocol } from "../protocol.js";
import { checkRoster, seatsOf } from "../roster.js";
import { chairStep, roundWasSkipped, seatedIds } from "../thread.js";
import { type Data, MAX_MEMBERS } from "../vocabulary.js";
import type { Panel } from "./schemas.js";
import * as schemas from "./schemas.js";
import { assign, shownBrief } from "./tasks.js";

function critique({ thread }: OpenThread<Panel>, member: string, data: Data): Panel["critique"] {
  const { ranking, reviews } = checked(schemas.critiqueSchema, data);
  const peers = [...labelsOf(thread)].filter(
    ([id]) => id !== member && thread.proposals.some(({ actor }) => actor === id),
  );
  const memberCalled = (name: string, path: string): string =>
    peers.find(([, label]) => caseless(label) === caseless(name))?.[0] ??
    refuse(
      "INVALID_COMMAND",
      `${quoted(name)} is no peer's label. Choose from ${listed(peers.map(([, label]) => label))}.`,
      path,
    );
  const ranked = (ranking ?? []).map((name, place) => memberCalled(name, `data.ranking[${place}]`));
  if (new Set(ranked).size < ranked.length) refuse("INVALID_COMMAND", "Rank each peer once.", "data.ranking");
  return {
    ranking: ranked,
    reviewed: (reviews ?? []).map(({ target }, place) => memberCalled(target, `data.reviews[${place}].target`)),
  };
}

/** Whole answers, a blind review of them, and the chair's merger. It has no gate. */
export const panel: Protocol<Panel> = {
  schemas,
  rosterField: "modelBindings",
  convene(data, _settings, _imported, recorded) {
    const { modelBindings, review, follows, conversation } = checked(schemas.briefSchema, data);
    if (conversation && !follows)
      refuse("INVALID_COMMAND", "Name the earlier panel in follows, and leave conversation out.", "data.conversation");
    const roster = namedSeats(seatsOf(modelBindings), recorded?.roster);
    checkRoster(roster, 1, MAX_MEMBERS, "data.modelBindings");
    return {
      facts: { roster, advice: true, review: review ?? true, follows: follows ?? undefined },
      sequel: { opens: { type: "propose", round: 1, actors: roster.map(({ id }) => id) } },
    };
  },
  propose(_open, _member, data) {
    checked(schemas.proposalSchema, data);
    return {};
  },
  critique,
  synthesize: (_open, data) => ({ merged: checked(schemas.synthesisSchema, data).answer != null }),
  afterMembers(thread, { type, round }) {
    const actors = seatedIds(thread);
    const reviews =
      type === "propose" && thread.brief.review && thread.proposals.length > 1 && !roundWasSkipped(thread);
    return { opens: reviews && actors.length > 0 ? { type: "critique", round: 2, actors } : chairStep(round) };
  },
  afterChair: () => ({ ends: true }),
  shownBrief,
  assign,
};
