import { userInfo } from "node:os";
import type { Envelope } from "../domain/command.js";
import { messageOf, refuse } from "../domain/errors.js";
import { PRINCIPAL, type Verdict } from "../domain/vocabulary.js";
import { readRecord } from "../handlers/queries/records.js";
import { present } from "../projections/present.js";
import type { VerbOptions } from "./define.js";
import { asMissingThread, asPrincipal, writing } from "./ledger.js";
import { print, printJson } from "./output.js";
import { forTerminal } from "./terminal.js";

/** The system's user name, made into an identifier. */
export function userName(): string {
  try {
    return (
      userInfo()
        .username.replace(/[^A-Za-z0-9._@-]+/g, "-")
        .replace(/^[^A-Za-z0-9]+/, "")
        .slice(0, 128) || PRINCIPAL
    );
  } catch {
    // A container's user often has no name.
    return PRINCIPAL;
  }
}

function annotate(command: Envelope & { threadId: string }, options: VerbOptions): Promise<void> {
  return writing(options, "existing", async (engine) => {
    const reply = await engine.send({ ...command, actor: userName() }, asPrincipal);
    if (!reply.ok) process.exitCode = 1;
    if (options.json) return printJson(reply);
    if (!reply.ok) refuse(reply.error.code, reply.error.message);
    const blocks = present(await readRecord(engine, command.threadId));
    const firstHeading = blocks.findIndex(({ kind }) => kind === "heading");
    return print(forTerminal(firstHeading > 0 ? blocks.slice(0, firstHeading) : blocks));
  }).catch(asMissingThread);
}

export function rule(
  threadId: string,
  verdict: Verdict,
  options: VerbOptions & { reason: string; decision?: string },
): Promise<void> {
  const { reason, decision } = options;
  if ((verdict === "override") !== (decision !== undefined)) {
    refuse(
      "INVALID_USAGE",
      verdict === "override"
        ? "An override needs --decision: what is to go ahead instead."
        : "--decision goes only with override.",
    );
  }
  return annotate({ type: "rule", threadId, data: { verdict, reason, decision } }, options);
}

export function resolve(
  threadId: string,
  answer: string | undefined,
  options: VerbOptions & { correct?: boolean; wrong?: boolean; member?: Record<string, boolean> },
): Promise<void> {
  const correct = options.wrong ? false : options.correct;
  if (answer === undefined && correct === undefined)
    refuse("INVALID_USAGE", "Give the answer that turned out true, or --correct, or --wrong.");
  return annotate({ type: "resolve", threadId, data: { answer, correct, members: options.member } }, options);
}

/** Its exit status is 0 only if this very call may act. It sends no id, so a repeat is never a duplicate. */
export function redeem(threadId: string, options: VerbOptions & { action: string }): Promise<void> {
  return writing(options, "existing", async (engine) => {
    const { action: cleared } = await readRecord(engine, threadId);
    const action = typeof cleared === "string" ? options.action : jsonOrText(options.action);
    const reply = await engine.send({ type: "redeem", threadId, actor: userName(), data: { action } }, asPrincipal);
    if (!reply.ok || reply.duplicate) process.exitCode = 1;
    if (options.json) return printJson(reply);
    if (!reply.ok) refuse(reply.error.code, reply.error.message);
    return print(`Redeemed ${threadId}. The action may go ahead now, once.`);
  }).catch(asMissingThread);
}

function jsonOrText(text: string): unknown {
  if (!text.trimStart().startsWith("{")) return text;
  try {
    return JSON.parse(text);
  } catch (error) {
    return refuse("INVALID_USAGE", `--action is not valid JSON (${messageOf(error)}).`, "action");
  }
}
