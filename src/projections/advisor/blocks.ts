import type { Rejoinder, Report } from "../../domain/advisor/schemas.js";
import { type Block, ERASED, fact, items, quote, section, table } from "../blocks.js";
import type { CommonRecord } from "../common-schema.js";
import type { AdvisorFields } from "./schema.js";

type Shown = CommonRecord & AdvisorFields;

export const stopWords: Readonly<Record<NonNullable<Shown["stopReason"]>, string>> = {
  interrupted: "The council was interrupted",
  "fallback-failed": "An advisor's fallback failed",
  degraded: "Fewer than two advisors reported",
  converged: "No claim that evidence could settle is left open",
  "pass-cap": "The passes ran out with claims still open",
  chair: "The chair stopped with claims still open",
};

export const dispositionWords = {
  accept: "accepts",
  reject: "rejects",
  refine: "refines",
  "owner-decision": "leaves it to the owner",
} as const;

const reportsOf = ({ passes }: Shown): { agent: string; report: Partial<Report> }[] =>
  (passes[0]?.advisors ?? []).map(({ agent, report }) => ({ agent, report: (report ?? {}) as Partial<Report> }));

const cited = (text: string, sources: readonly string[] | null | undefined): string =>
  sources?.length ? `${text} [${sources.join("; ")}]` : text;

function claimBlocks({ id, text, kind, material, why, unresolved, responses }: Shown["claims"][number]): Block[] {
  const marks = [kind, !material && "not material", unresolved && "UNRESOLVED"].filter(Boolean).join(", ");
  return [
    ...quote(`${id ?? "claim"} (${marks})`, text ?? ERASED),
    ...items([why && `Why it matters: ${why}`]),
    ...items(
      responses.map(({ advisor, pass, disposition, reason, sources }) =>
        cited(`${advisor} ${dispositionWords[disposition]} in pass ${pass}: ${reason ?? ERASED}`, sources),
      ),
    ),
  ];
}

function laterPasses({ passes }: Shown): string[] {
  return passes.slice(1).flatMap(({ pass, advisors }) =>
    advisors.flatMap(({ agent, report }) => {
      const { recommendationChanged: change, outOfScopeFindings } = (report ?? {}) as Partial<Rejoinder>;
      return [
        ...(change
          ? [`${agent} ${change.changed ? "changed" : "kept"} its recommendation in pass ${pass}: ${change.reason}`]
          : []),
        ...(outOfScopeFindings ?? []).map((finding) => `${agent} also found, out of scope: ${finding}`),
      ];
    }),
  );
}

export const blocks = (record: Shown): Block[] => [
  ...fact("Stopped", record.stopReason && `${stopWords[record.stopReason]} (${record.stopReason}).`),
  ...section("For the owner to decide", items(record.ownerDecisions ?? [])),
  ...section("Rationale", quote("", record.rationale)),
  ...section(
    "Who recommended what",
    reportsOf(record).flatMap(({ agent, report }) =>
      quote(`${agent} (${report.confidence?.level ?? "unknown"} confidence)`, report.recommendation),
    ),
    items(laterPasses(record)),
  ),
  ...section("Agreed", items(record.agreements ?? [])),
  ...section("Claims", record.claims.flatMap(claimBlocks)),
  ...section(
    "The chair's feedback",
    items(
      (record.feedback ?? []).map(
        ({ claimId, text, verdict, reason }) => `${[claimId, text].filter(Boolean).join(" ")} ${verdict}: ${reason}`,
      ),
    ),
  ),
  ...section("What would change this", items(record.whatWouldChange ?? [])),
];

/** What the memo holds beyond the record that `show` prints. */
export const appendices = (record: Shown): Block[] => [
  ...section(
    "Brief",
    fact("Context", record.context),
    fact("Scope", record.scope),
    fact("Non-goals", record.nonGoals?.join("; ")),
    fact("Evidence targets", record.evidenceTargets?.join("; ")),
  ),
  ...reportsOf(record).flatMap(({ agent, report }) =>
    section(
      `Evidence from ${agent}`,
      items((report.evidence ?? []).map(({ claim, sources }) => cited(claim, sources))),
      items((report.assumptions ?? []).map(({ assumption, status }) => `Assumption (${status}): ${assumption}`)),
      items((report.risks ?? []).map((risk) => `Risk: ${risk}`)),
      items((report.challengeClaims ?? []).map((claim) => `To challenge: ${claim}`)),
      items((report.ownerDecisions ?? []).map((choice) => `For the owner: ${choice}`)),
      items((report.changeMyMind ?? []).map((what) => `Would change its mind: ${what}`)),
    ),
  ),
  ...section(
    "Receipts",
    fact(
      "Confidence",
      typeof record.confidence === "object" &&
        record.confidence &&
        `${record.confidence.level}: ${record.confidence.reason ?? ERASED}`,
    ),
    fact("Converged", record.converged ? "yes" : "no"),
    fact("Degraded", record.degraded ? "yes" : "no"),
    fact("Fallbacks", record.fallbacks.join(", ") || "none"),
    table(
      ["pass", "turns", "agreements", "claims"],
      record.passes.map(({ pass, completed, agreements, disputes }) =>
        [pass, completed, agreements, disputes].map(String),
      ),
    ),
    table(
      ["key", "advisor", "requested context", "run", "note"],
      record.passes.flatMap(({ advisors }) =>
        advisors.map(({ key, agent, requestedContext, runId, freshContext }) => [
          key,
          agent,
          requestedContext,
          runId ?? "unknown",
          freshContext ? "fresh-context fallback" : "",
        ]),
      ),
    ),
  ),
];
