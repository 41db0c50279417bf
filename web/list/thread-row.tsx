import type { VNode } from "preact";
import { counted, ERASED } from "../../src/projections/blocks.js";
import type { Summary } from "../../src/projections/summary.js";
import { gist } from "../../src/projections/visible.js";
import { actionText, dollarWords } from "../../src/projections/wording.js";
import { Chip, confidenceWords, Time } from "../parts.js";
import { linkTo } from "../route.js";
import { isAdvice, standingOf } from "../standing.js";
import { preview } from "../text/plain.js";

function resultOf({ protocol, status, decision, clearedDecision, erased, follows }: Summary): string {
  if (isAdvice(protocol)) return follows ? "Advice, as a follow-up" : "Advice";
  if (status === "open") return "No decision yet";
  if (status === "skipped") return "Skipped";
  return preview(clearedDecision ?? decision ?? (erased ? ERASED : "No decision"), 120);
}

function waitWords(since: string, now: string): string {
  const minutes = Math.floor((Date.parse(now) - Date.parse(since)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "under 1 min" : `${minutes} min`;
  return minutes < 48 * 60 ? counted(Math.floor(minutes / 60), "hour") : counted(Math.floor(minutes / 1440), "day");
}

export function ThreadRow({ thread, now }: { thread: Summary; now: string }): VNode {
  const { threadId, question, protocol, riskTier, gate, decision, clearedDecision, dissenters, erased } = thread;
  const [standing, colour] = standingOf(thread, now);
  const overridden = clearedDecision !== null && clearedDecision !== decision;
  return (
    <li>
      <a class="row" href={linkTo(threadId)}>
        <span class="standing">
          <Chip colour={colour}>{standing}</Chip>
          {thread.awaitingRuling && thread.closedAt && (
            <small class="muted">waiting {waitWords(thread.closedAt, now)}</small>
          )}
        </span>
        <span class="subject">
          <b dir="auto">{gist(question ?? (erased ? ERASED : "(no question recorded)"), 220)}</b>
          {thread.action && <code class="gated">{gist(actionText(thread.action), 160)}</code>}
          <span class="meta">
            <code>{threadId}</code>
            <span>{protocol ?? "no council"}</span>
            {riskTier && <span>{riskTier}</span>}
            {thread.cost.usd !== null && <span>{dollarWords(thread.cost)}</span>}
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
            {thread.relayed && <span>relayed</span>}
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
