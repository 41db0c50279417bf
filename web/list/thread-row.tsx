import type { VNode } from "preact";
import { ERASED } from "../../src/projections/blocks.js";
import type { Summary } from "../../src/projections/summary.js";
import { gist } from "../../src/projections/visible.js";
import { Chip, confidenceWords, standingOf, Time } from "../parts.js";
import { linkTo } from "../route.js";
import { preview } from "../text/plain.js";

function resultOf({ status, decision, clearedDecision, erased }: Summary): string {
  if (status === "open") return "No decision yet";
  if (status === "skipped") return "Skipped";
  return preview(clearedDecision ?? decision ?? (erased ? ERASED : "No decision"), 120);
}

export function ThreadRow({ thread }: { thread: Summary }): VNode {
  const { threadId, question, protocol, riskTier, gate, decision, clearedDecision, dissenters, erased } = thread;
  const [standing, colour] = standingOf(thread);
  const overridden = clearedDecision !== null && clearedDecision !== decision;
  return (
    <li>
      <a class="row" href={linkTo(threadId)}>
        <span class="standing">
          <Chip colour={colour}>{standing}</Chip>
        </span>
        <span class="subject">
          <b dir="auto">{gist(question ?? (erased ? ERASED : "(no question recorded)"), 220)}</b>
          <span class="meta">
            <code>{threadId}</code>
            <span>{protocol ?? "no council"}</span>
            {riskTier && <span>{riskTier}</span>}
            <Time at={thread.convenedAt} />
          </span>
        </span>
        <span class="result">
          <bdi class={(clearedDecision ?? decision) === null ? "muted" : undefined}>{resultOf(thread)}</bdi>
          <span class="meta">
            {overridden ? (
              <span>overridden</span>
            ) : (
              decision !== null && <span>{confidenceWords(thread.confidence)}</span>
            )}
            {gate && <span>{gate.action}</span>}
          </span>
        </span>
        <span class="objectors" title={dissenters.join(", ")}>
          {dissenters.length > 0 && (
            <Chip colour="dissent">
              {protocol === "cross-model" &&
              thread.status === "escalated" &&
              dissenters.length * 2 > thread.members.length
                ? "No majority"
                : `${dissenters.length} of ${thread.members.length} dissent${dissenters.length === 1 ? "s" : ""}`}
            </Chip>
          )}
        </span>
      </a>
    </li>
  );
}
