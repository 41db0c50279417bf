import { userInfo } from "node:os";
import type { Envelope } from "../domain/command.js";
import { refuse } from "../domain/errors.js";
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
    return print(
      forTerminal(
        blocks.slice(
          0,
          Math.max(
            0,
            blocks.findIndex(({ kind }) => kind === "heading"),
          ) || undefined,
        ),
      ),
    );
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
  if (answer === undefined && correct === undefined && !options.member)
    refuse("INVALID_USAGE", "Give the answer that turned out true, or --correct, --wrong or --member.");
  return annotate({ type: "resolve", threadId, data: { answer, correct, members: options.member } }, options);
}
