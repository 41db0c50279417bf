import type { VNode } from "preact";
import { counted, percent } from "../../src/projections/blocks.js";
import type { CommonRecord } from "../../src/projections/common-schema.js";
import { Card } from "../parts.js";
import { type BoardModel, type Cell, columnName, type ProtocolView } from "../protocols/view.js";
import { preview } from "../text/plain.js";

const SHORT_CELL = 24;
const COLUMNS_THAT_FIT = 6;

export type Open = (seq: number, opener: HTMLElement) => void;

const columnsOf = ({ cells, owedRound }: BoardModel): number[] =>
  [...new Set([...cells.map(({ round }) => round), ...(owedRound ? [owedRound] : [])])].sort((a, b) => a - b);

export const needsWholeWidth = (board: BoardModel): boolean => columnsOf(board).length > 2;

function Turn({ cell, label, open }: { cell: Cell; label: string; open: Open }): VNode {
  const { seq, text, colour, confidence, changed } = cell;
  return (
    <button
      type="button"
      class={`cell ${colour} ${changed ? "changed" : ""} ${text.length > SHORT_CELL ? "wordy" : ""}`}
      title={`${label}. Read this turn.`}
      style={{ "--sure": typeof confidence === "number" ? percent(confidence) : "0%" }}
      onClick={({ currentTarget }) => open(seq, currentTarget)}
    >
      <bdi>{preview(text, 120)}</bdi>
      {typeof confidence === "number" ? <small>{percent(confidence)}</small> : confidence && <em>{confidence}</em>}
      {changed && <em>changed its mind</em>}
    </button>
  );
}

/** Who held which position in each round. */
export function Board({ record, view, open }: { record: CommonRecord; view: ProtocolView; open: Open }): VNode | null {
  const { members, waitingFor } = record;
  const { unit, cells, owedRound, roleOf, legend = {} } = view.board;
  const rounds = columnsOf(view.board);
  if (rounds.length === 0) return null;
  const keyed = Object.entries(legend).filter(([colour]) => cells.some((cell) => cell.colour === colour));
  const aside = (
    <p class="legend">
      {rounds.length > 2 && (
        <span class={`muted small ${rounds.length > COLUMNS_THAT_FIT ? "" : "on-phones"}`}>
          {counted(rounds.length, "column")}: scroll sideways
        </span>
      )}
      {keyed.map(([colour, meaning]) => (
        <span key={colour} class={`chip ${colour}`}>
          {meaning}
        </span>
      ))}
    </p>
  );

  return (
    <Card title="Who held what" kind="positions" aside={aside}>
      <div class="scrolls">
        <table class="board" style={{ "--rounds": rounds.length }}>
          <thead>
            <tr>
              <td />
              {rounds.map((round) => (
                <th key={round} scope="col">
                  {columnName(unit, round)} {round === 1 && <span>(independent)</span>}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {members.map(({ id, state }) => (
              <tr key={id}>
                <th scope="row">
                  <span>
                    {id}
                    <small class="role">
                      {[view.labels?.get(id), roleOf(id), state === "skipped" && "skipped"].filter(Boolean).join(", ")}
                    </small>
                  </span>
                </th>
                {rounds.map((round) => {
                  const cell = cells.find((one) => one.member === id && one.round === round);
                  const owed = round === owedRound && waitingFor.includes(id);
                  return (
                    <td key={round}>
                      {cell ? (
                        <Turn cell={cell} label={`${id}, ${columnName(unit, round).toLowerCase()}`} open={open} />
                      ) : (
                        <span class={`cell vacant ${owed ? "busy" : ""}`}>{owed ? "turn owed" : "no turn"}</span>
                      )}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
