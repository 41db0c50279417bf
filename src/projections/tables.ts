// The tables that `council sql` documents. Each store makes its views from these declarations.

export type ColumnType = "text" | "integer" | "real" | "boolean" | "json";

/** `path` is a thread's own cell, or leads into its `summary` or `details` document, as in `summary.gate.action`. */
export type ThreadColumn = readonly [type: ColumnType, path: string];

export const threadColumns: Readonly<Record<string, ThreadColumn>> = {
  thread_id: ["text", "thread_id"],
  protocol: ["text", "summary.protocol"],
  question: ["text", "summary.question"],
  action: ["text", "details.action"],
  risk_tier: ["text", "summary.riskTier"],
  run_id: ["text", "run_id"],
  convened_at: ["text", "convened_at"],
  closed_at: ["text", "closed_at"],
  status: ["text", "summary.status"],
  rounds: ["integer", "details.rounds"],
  convergence: ["text", "details.convergence"],
  decision: ["text", "summary.decision"],
  confidence: ["real", "details.confidence"],
  confidence_level: ["text", "summary.confidence.level"],
  gate: ["text", "summary.gate.action"],
  gate_reasons: ["json", "summary.gate.reasons"],
  notes: ["json", "details.notes"],
  dissenters: ["json", "summary.dissenters"],
  dissent: ["integer", "details.dissent"],
  skip_reason: ["text", "details.skipReason"],
  awaiting_ruling: ["boolean", "summary.awaitingRuling"],
  clearance: ["text", "summary.clearance"],
  cleared_decision: ["text", "summary.clearedDecision"],
  ruling: ["text", "details.ruling.verdict"],
  ruling_reason: ["text", "details.ruling.reason"],
  ruled_by: ["text", "details.ruling.by"],
  ruled_at: ["text", "details.ruling.at"],
  outcome: ["text", "details.outcome"],
  correct: ["boolean", "details.correct"],
  input_tokens: ["integer", "details.tokens.input"],
  output_tokens: ["integer", "details.tokens.output"],
  thinking_tokens: ["integer", "details.tokens.thinking"],
  unknown_turns: ["integer", "details.tokens.unknown"],
  cost_usd: ["real", "usd"],
  cost_partial: ["boolean", "summary.cost.partial"],
  rules: ["integer", "details.rules"],
  convened_by: ["text", "summary.convenedBy"],
  relayed: ["boolean", "summary.relayed"],
  asked_again: ["text", "details.askedAgain"],
  rule_by: ["text", "summary.ruleBy"],
  expires_at: ["text", "summary.expiresAt"],
  redeemed_by: ["text", "summary.redeemed.by"],
  redeemed_at: ["text", "summary.redeemed.at"],
  halted: ["text", "details.halted"],
  metadata: ["json", "details.metadata"],
  origin: ["text", "details.origin"],
  parent: ["text", "parent"],
  erased: ["boolean", "summary.erased"],
  events: ["integer", "events"],
};

/** The columns of `turns` after `thread_id`, in the order of a turn's cells. */
export const turnColumns: Readonly<Record<string, ColumnType>> = {
  seq: "integer",
  type: "text",
  member: "text",
  model: "text",
  round: "integer",
  stage: "text",
  at: "text",
  answer: "text",
  rationale: "text",
  confidence: "real",
  position: "integer",
  input_tokens: "integer",
  output_tokens: "integer",
  thinking_tokens: "integer",
  cost_usd: "real",
};

/** The columns of `members` after `thread_id`, in the order of each list in `details.seats`. */
export const memberColumns: Readonly<Record<string, ColumnType>> = {
  member: "text",
  model: "text",
  dissented: "boolean",
  skip_reason: "text",
  endorsed: "boolean",
  proceed: "boolean",
};

/** Every table's column names. `tags` comes from the object `summary.tags`. */
export const tables: Readonly<Record<string, readonly string[]>> = {
  threads: Object.keys(threadColumns),
  turns: ["thread_id", ...Object.keys(turnColumns)],
  members: ["thread_id", ...Object.keys(memberColumns)],
  tags: ["thread_id", "key", "value"],
};
