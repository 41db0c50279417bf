import type { VNode } from "preact";
import { percent } from "../../src/projections/blocks.js";
import type { CommonRecord } from "../../src/projections/common-schema.js";
import { Card } from "../parts.js";
import { AFTER_THE_ROUNDS, type BoardModel, type Cell } from "../protocols/view.js";
import { preview } from "../text/plain.js";

function Turn({ cell, label, open }: { cell: Cell; label: string; open(seq: number): void }): VNode {
  const { seq, text, colour, confidence, changed } = cell;
  return (
    <button
      type="button"
      class={`cell ${colour} ${changed ? "changed" : ""}`}
      title={`${label}. Read this turn.`}
      style={{ "--sure": typeof confidence === "number" ? percent(confidence) : "0%" }}
      onClick={() => open(seq)}
    >
      <bdi>{preview(text, 120)}</bdi>
      {typeof confidence === "number" ? <small>{percent(confidence)}</small> : confidence && <em>{confidence}</em>}
      {changed && <em>changed its mind</em>}
    </button>
  );
}

/** Who held which position in each round. */
export function Board(props: { record: CommonRecord; board: BoardModel; open(seq: number): void }): VNode | null {
  const { members, waitingFor } = props.record;
  const { unit, cells, owedRound, roleOf } = props.board;
  const rounds = [...new Set([...cells.map(({ round }) => round), ...(owedRound ? [owedRound] : [])])];
  if (rounds.length === 0) return null;
  rounds.sort((a, b) => a - b);
  const nameOf = (round: number): string => (round === AFTER_THE_ROUNDS ? "Last look" : `${unit} ${round}`);

  return (
    <Card title="Who held what" kind="positions">
      <div class="scrolls">
        <table class="board" style={{ "--rounds": rounds.length }}>
          <thead>
            <tr>
              <td />
              {rounds.map((round) => (
                <th key={round} scope="col">
                  {nameOf(round)} {round === 1 && <span>· independent</span>}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {members.map(({ id, state }) => (
              <tr key={id}>
                <th scope="row">
                  {id}
                  <small class="role">
                    {[roleOf(id), state === "skipped" && "skipped"].filter(Boolean).join(", ")}
                  </small>
                </th>
                {rounds.map((round) => {
                  const cell = cells.find((one) => one.member === id && one.round === round);
                  const owed = round === owedRound && waitingFor.includes(id);
                  return (
                    <td key={round}>
                      {cell ? (
                        <Turn cell={cell} label={`${id}, ${nameOf(round).toLowerCase()}`} open={props.open} />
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
