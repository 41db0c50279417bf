// Plain constants, apart from the schemas, so that reading a ledger does not load zod.

export const MAX_COMMAND_BYTES = 512 * 1024;
export const MAX_DEPTH = 32;
export const MAX_MEMBERS = 16;
export const MAX_ROUNDS = 10;

// A thread's first event names both versions, and they hold for its whole life.

/** Raise it when the same commands would give other events. */
export const RULES_VERSION = 2;
/** Raise it when the same events would give another packet, prompt or reply schema. */
export const PROMPTS_VERSION = 2;

export const DAY_SECONDS = 86_400;

export const THREAD_ID = /^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$/;
export const IDENTIFIER = /^[A-Za-z0-9][A-Za-z0-9._:/@+#=-]{0,127}$/;

export const eventKindOf = {
  convene: "council_convened",
  propose: "council_proposal",
  critique: "council_critique",
  synthesize: "council_synthesis",
  skip: "council_skipped",
  rule: "council_ruled",
  redeem: "council_redeemed",
  expire: "council_expired",
  halt: "council_halted",
  resolve: "council_resolved",
  erase: "council_erased",
} as const;

export type CommandType = keyof typeof eventKindOf;
export type EventKind = (typeof eventKindOf)[CommandType];

export const commandTypes = Object.keys(eventKindOf) as [CommandType, ...CommandType[]];
export const commandTypeOf = Object.fromEntries(commandTypes.map((type) => [eventKindOf[type], type])) as Record<
  EventKind,
  CommandType
>;

export const protocolNames = ["cross-model", "advisor", "specialist", "panel"] as const;
export const statuses = ["open", "decided", "escalated", "skipped"] as const;
export const clearances = ["pending", "go", "no-go"] as const;
export const gateActions = ["adopt", "adopt-flagged", "escalate"] as const;
export const riskTiers = ["T0", "T1", "T2", "T3", "T4"] as const;
export const verdicts = ["approve", "reject", "override"] as const;
export const eraseReasons = ["privacy", "secret", "retention", "other"] as const;
export const haltReasons = ["chair-failed", "hard-stop", "interrupted", "max-cost", "daily-cap", "error"] as const;
export const roles = ["auditor", "planner", "principal"] as const;
export const interfaces = ["library", "cli", "http", "bus", "mcp"] as const;
export const skipScopes = ["member", "round", "council", "cap"] as const;
export const skipReasons = [
  "budget",
  "routine",
  "single-domain",
  "early-stop",
  "timeout",
  "provider-error",
  "invalid-reply",
  "fallback-failed",
  "hard-stop",
  "interrupted",
  "no-answers",
  "other",
] as const;

export type ProtocolName = (typeof protocolNames)[number];
export type HaltReason = (typeof haltReasons)[number];
export type Status = (typeof statuses)[number];
export type Clearance = (typeof clearances)[number];
export type GateAction = (typeof gateActions)[number];
export type RiskTier = (typeof riskTiers)[number];
export type Verdict = (typeof verdicts)[number];
export type Role = (typeof roles)[number];
export type Interface = (typeof interfaces)[number];
export type SkipReason = (typeof skipReasons)[number];

export const CHAIR = "chair";
export const ENGINE = "engine";
export const PRINCIPAL = "principal";

/** The stage in which members say whether they stand behind the result. */
export const SIGN_OFF = "sign-off";

/** A command's payload, as it was said. */
export type Data = Readonly<Record<string, unknown>>;

/** What a decision gates: a text, or an object such as a tool call. */
export type Action = string | Data;
