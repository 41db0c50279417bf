import type { VNode } from "preact";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { fold } from "../../src/domain/thread.js";
import type { CommonRecord } from "../../src/projections/common-schema.js";
import { objects, signOffWords } from "../../src/projections/wording.js";
import { Quotation } from "../parts.js";
import { Markdown } from "../text/markdown.js";
import { type Cell, type ProtocolView, SIGN_OFF_COLUMN } from "./view.js";

type Word = CommonRecord["signOff"][number];

const Objection = ({ word, erased }: { word: Word; erased: boolean }): VNode => (
  <Quotation by={word.member} does={`objected at the sign-off: ${signOffWords(word)}`}>
    {word.reason || erased ? <Markdown text={word.reason} /> : <p class="muted">It gave no reason.</p>}
  </Quotation>
);

/** Adds the step that all protocols share: a column of the board, and the objectors' words at the head of the dissent. */
export function withSignOff(view: ProtocolView, record: CommonRecord, events: readonly LedgerEvent[]): ProtocolView {
  const cells = fold(events).signOffs.map(({ actor, seq }): Cell => {
    const word = record.signOff.find(({ member }) => member === actor) as Word;
    const colour = objects(word) ? "dissent" : "hue-0";
    return { ...word, seq, round: SIGN_OFF_COLUMN, text: signOffWords(word), colour, changed: false };
  });
  const objectors = record.signOff.filter(objects);
  const { board, dissent } = view;
  return {
    ...view,
    board: { ...board, cells: [...board.cells, ...cells] },
    dissent:
      objectors.length === 0
        ? dissent
        : {
            title: dissent.title,
            stands: true,
            emptyText: undefined,
            quoted: [objectors, dissent.quoted],
            body: [
              objectors.map((word) => <Objection key={word.member} word={word} erased={record.erased} />),
              dissent.body,
            ],
          },
  };
}
