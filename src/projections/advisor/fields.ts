import { type Council, latestClaims, lostFallback } from "../../domain/advisor/claims.js";
import type { Brief, Matrix, Memo, Rejoinder } from "../../domain/advisor/schemas.js";
import { inRosterOrder, roundWasSkipped, said, type Transcript, taskKey } from "../../domain/thread.js";
import { holding, sharesModel } from "../members.js";
import type { Particulars } from "../projection.js";
import type { AdvisorFields } from "./schema.js";

type Turn = Council["proposals"][number] | Council["critiques"][number];

function receipts(thread: Council, transcript: Transcript): AdvisorFields["passes"] {
  const turns = inRosterOrder<Turn>(thread, [...thread.proposals, ...thread.critiques]);
  return [...new Set(turns.map(({ facts }) => facts.round))].map((pass) => {
    const matrix = thread.syntheses.find(({ facts }) => facts.round === pass)?.facts.matrix;
    const advisors = turns
      .filter(({ facts }) => facts.round === pass)
      .map(({ actor, seq, facts }) => {
        // How the model was called belongs to the log, not to the report.
        const { call: _, ...report } = transcript[seq]?.data ?? {};
        return {
          key: taskKey(thread, { type: pass === 1 ? "propose" : "critique", round: pass }, actor),
          agent: actor,
          requestedContext: thread.brief.roster.find(({ id }) => id === actor)?.context ?? "runtime-default-unknown",
          runId: facts.runId ?? null,
          freshContext: "freshContext" in facts && facts.freshContext,
          report: transcript[seq]?.data ? report : null,
        };
      });
    return {
      pass,
      completed: advisors.length,
      agreements: matrix?.agreements ?? 0,
      disputes: matrix?.claims.length ?? 0,
      advisors,
    };
  });
}

function claimMatrix(
  thread: Council,
  transcript: Transcript,
  unresolved: ReadonlySet<number>,
): AdvisorFields["claims"] {
  const claims: AdvisorFields["claims"] = latestClaims(thread, transcript).map(
    ({ facts: { claim, kind, material, settleable }, words }) => ({
      id: words.id ?? null,
      text: words.text ?? null,
      kind,
      material,
      settleable,
      why: words.why ?? null,
      unresolved: unresolved.has(claim),
      responses: [],
    }),
  );
  for (const { actor, seq, facts } of inRosterOrder(thread, thread.critiques)) {
    for (const [place, { claim, disposition }] of facts.responses.entries()) {
      const words = said<Rejoinder>(transcript, seq).responses?.[place];
      claims[claim]?.responses.push({
        advisor: actor,
        pass: facts.round,
        disposition,
        reason: words?.reason ?? null,
        sources: words ? (words.sources ?? []) : null,
      });
    }
  }
  return claims;
}

export function fields(thread: Council, transcript: Transcript): Particulars & AdvisorFields {
  const brief = said<Brief>(transcript, 0);
  const closing = thread.syntheses.find(({ facts }) => facts.memo);
  const findings = closing?.facts.memo;
  const memo = said<Memo>(transcript, closing?.seq);
  const list = <Item>(items: Item[] | null | undefined): Item[] | null => (transcript[0]?.data ? (items ?? []) : null);
  const claims = claimMatrix(thread, transcript, new Set(findings?.unresolved));
  const firstPassEnded = thread.step ? thread.step.type !== "propose" : true;
  const degraded =
    findings?.degraded ?? (thread.brief.roster.length === 1 || (firstPassEnded && thread.proposals.length < 2));
  const converged = findings?.converged ?? false;
  const [stopReason = "chair"] = holding({
    interrupted: roundWasSkipped(thread) || thread.status === "skipped",
    "fallback-failed": lostFallback(thread),
    degraded,
    converged,
    "pass-cap": closing?.facts.round === thread.brief.maxPasses,
  }) as NonNullable<AdvisorFields["stopReason"]>[];

  return {
    question: brief.question ?? null,
    decision: memo.recommendation ?? null,
    confidence: findings ? { level: findings.level, reason: memo.confidence?.reason ?? null } : null,
    notes: holding({
      "long-report": thread.proposals.some(({ facts }) => facts.long),
      "same-model": sharesModel(thread),
    }),
    scope: brief.scope ?? null,
    nonGoals: list(brief.nonGoals),
    evidenceTargets: list(brief.evidenceTargets),
    degraded,
    fallbacks: thread.brief.fallbacks,
    converged,
    stopReason: thread.status === "open" ? null : stopReason,
    rationale: memo.rationale ?? null,
    ownerDecisions: list([
      ...new Set([
        ...(memo.ownerDecisions ?? []),
        ...claims.flatMap(({ unresolved, text }) => (unresolved && text ? [text] : [])),
      ]),
    ]),
    feedback: list(memo.feedback),
    whatWouldChange: list(memo.whatWouldChange),
    agreements: list(said<Matrix>(transcript, thread.syntheses.findLast(({ facts }) => facts.matrix)?.seq).agreements),
    claims,
    passes: receipts(thread, transcript),
  };
}
