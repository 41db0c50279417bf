import type { VNode } from "preact";
import type { CommonRecord } from "../../src/projections/common-schema.js";
import { Card } from "../parts.js";
import type { ProtocolView } from "../protocols/view.js";
import { Board, needsWholeWidth, type Open } from "./board.js";

/** The board goes in whichever column is likely to be the shorter. */
const LONG_DISSENT = 700;

/** A council that reaches a gate: its verdict beside the dissent, and then how it got there. */
export function Deliberation(props: { record: CommonRecord; view: ProtocolView; verdict: VNode; open: Open }): VNode {
  const { record, view, open } = props;
  const { title, stands, emptyText, body, quoted } = view.dissent;
  const board = <Board record={record} view={view} open={open} />;
  const place = needsWholeWidth(view.board) ? "below" : JSON.stringify(quoted).length > LONG_DISSENT ? "left" : "right";
  return (
    <>
      <div class="columns">
        <div>
          {props.verdict}
          {place === "left" && board}
          {view.account}
        </div>
        <div>
          <Card title={title} kind={stands ? "minority stands" : "minority"}>
            {emptyText && <p class="muted">{emptyText}</p>}
            {body}
          </Card>
          {place === "right" && board}
        </div>
      </div>
      {place === "below" && board}
      {view.details}
    </>
  );
}
