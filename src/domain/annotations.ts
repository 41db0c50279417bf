import { checked } from "./check.js";
import { expiresAt, ruleBy } from "./clearance.js";
import { eraseSchema, redeemSchema, resolveSchema, ruleSchema } from "./command.js";
import { refuse } from "./errors.js";
import { protocolNamed } from "./protocols.js";
import { openVerdicts } from "./rulings.js";
import { checkNumbers } from "./terms.js";
import { awaitsRuling, isConvened, said, type Thread, type Transcript, underRules1 } from "./thread.js";
import type { Clearance, CommandType, Data, Verdict } from "./vocabulary.js";

// The commands that annotate a closed thread. None of them changes its status.

interface Closed {
  readonly thread: Thread;
  readonly transcript: Transcript;
  readonly now: string;
}

type Annotate = (closed: Closed, data: Data) => { readonly clearance: Clearance } & Record<string, unknown>;

const positionOf = ({ thread, transcript }: Closed, answer: string, path: string): number | undefined =>
  isConvened(thread) ? protocolNamed(thread.brief.protocol).positionOf?.(thread, transcript, answer, path) : undefined;

function refuseVerdict(thread: Thread, verdict: Verdict, open: readonly Verdict[]): never {
  if (awaitsRuling(thread) || (verdict === "override" && open.includes("approve"))) {
    const advice =
      verdict === "approve"
        ? "The council reached no decision to approve. Override with one, or reject."
        : "This thread asks only whether its action may go ahead. Approve to let it. Another decision could mean either.";
    refuse("INVALID_COMMAND", advice, "data.verdict");
  }
  if (thread.redemption) refuse("ALREADY_REDEEMED", "This go was redeemed, so it is too late to rule on it.", "type");
  const why = thread.ruling ? "was ruled on already" : "awaits no ruling";
  const advice = open.length > 0 ? `You can still ${open[0]} it.` : "To reconsider, convene a new one.";
  return refuse("OUT_OF_TURN", `This thread ${why}; its clearance is ${thread.clearance}. ${advice}`, "type");
}

const rule: Annotate = (closed, data) => {
  const { thread, transcript, now } = closed;
  const { verdict, decision } = checked(ruleSchema, data);
  const open = openVerdicts(thread);
  if (!open.includes(verdict)) refuseVerdict(thread, verdict, open);
  const deadline = ruleBy(thread, transcript);
  if (deadline && now > deadline && verdict !== "reject") {
    refuse("CLEARANCE_EXPIRED", `The time to rule ran out at ${deadline}. Convene a new council.`, "type");
  }
  if (verdict !== "override") return { clearance: verdict === "reject" ? "no-go" : "go", verdict };
  if (decision == null) {
    refuse("INVALID_COMMAND", "An override needs the decision that is to go ahead.", "data.decision");
  }
  const proceedOn = thread.brief?.proceedOn;
  const position = proceedOn && positionOf(closed, decision, "data.decision");
  return { clearance: position === undefined || proceedOn?.includes(position) ? "go" : "no-go", verdict, position };
};

function isSameJson(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  const entries = Object.entries(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    entries.length === Object.keys(b).length &&
    entries.every(([key, value]) => Object.hasOwn(b, key) && isSameJson(value, (b as Data)[key]))
  );
}

const redeem: Annotate = ({ thread, transcript, now }, data) => {
  const { action } = checked(redeemSchema, data);
  const { clearance, redemption } = thread;
  if (clearance !== "go") refuse("NOT_CLEARED", `This thread's clearance is ${clearance}. Do not act.`, "threadId");
  if (underRules1(thread)) {
    refuse("NOT_CLEARED", "Under rules 1 the members never saw the action. Convene a new council.", "threadId");
  }
  checkNumbers(action);
  if (!thread.brief?.action) refuse("ACTION_MISMATCH", "This thread cleared a decision, and no action.", "data.action");
  if (!isSameJson(action, said<Data>(transcript, 0).action)) {
    refuse("ACTION_MISMATCH", "This is not the action that was cleared. Send exactly the brief's.", "data.action");
  }
  if (redemption) {
    refuse("ALREADY_REDEEMED", `This go was redeemed at ${transcript[redemption.seq]?.t}. Do not act again.`, "type");
  }
  const deadline = expiresAt(thread, transcript);
  if (!deadline || now > deadline) {
    refuse("CLEARANCE_EXPIRED", `This go expired at ${deadline}. Convene a new council.`, "threadId");
  }
  return { clearance };
};

const expire: Annotate = ({ thread, transcript, now }) => {
  const deadline = ruleBy(thread, transcript);
  if (!deadline) refuse("OUT_OF_TURN", "This thread awaits no ruling with a time limit.", "type");
  if (now < deadline) refuse("OUT_OF_TURN", `A person can rule on this thread until ${deadline}.`, "type");
  return { clearance: "no-go" };
};

const resolve: Annotate = (closed, data) => {
  const { thread, transcript } = closed;
  const { answer, correct } = checked(resolveSchema, data);
  if (answer == null && correct == null) {
    refuse("INVALID_COMMAND", "Say what turned out true: give answer, or correct as true or false.", "data.answer");
  }
  const position = answer == null ? undefined : positionOf(closed, answer, "data.answer");
  const graded = isConvened(thread) && !underRules1(thread);
  const grades = graded ? protocolNamed(thread.brief.protocol).gradesOf?.(thread, transcript, data) : undefined;
  return { clearance: thread.clearance, position, correct: correct ?? undefined, ...grades };
};

/** Nobody can rule on, or act on, what they cannot read. */
const erase: Annotate = (_, data) => ({ clearance: "no-go", reason: checked(eraseSchema, data).reason });

export const annotations: Partial<Record<CommandType, Annotate>> = { rule, redeem, expire, resolve, erase };
