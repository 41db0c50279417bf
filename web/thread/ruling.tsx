import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { LedgerEvent } from "../../src/domain/facts.js";
import { openVerdicts } from "../../src/domain/rulings.js";
import { fold } from "../../src/domain/thread.js";
import type { Verdict } from "../../src/domain/vocabulary.js";
import type { Caller } from "../../src/http/tokens.js";
import { counted } from "../../src/projections/blocks.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { gist } from "../../src/projections/visible.js";
import { send } from "../api.js";
import { QUEUE, usePage } from "../list/pages.js";
import { refresh } from "../live.js";
import { useAttempt } from "../loading.js";
import { Alert } from "../parts.js";
import { optionsOf } from "../protocols/view.js";
import { linkTo } from "../route.js";
import { randomId } from "../session.js";
import { useUnsent } from "../tab-storage.js";
import { Plain } from "../text/plain.js";
import { AnswerField } from "./answer-field.js";

function nameOf(verdict: Verdict, { clearance }: ConsultationRecord): string {
  return verdict === "reject" && clearance === "go"
    ? "Take back"
    : { approve: "Approve", reject: "Reject", override: "Override" }[verdict];
}

function effectOf({ verdict, decision }: Unsent, { gatesAction, proceedOn }: ConsultationRecord): string {
  const subject = gatesAction ? "The action" : verdict === "override" ? "Your decision" : "The council's decision";
  if (verdict === "reject") return "Nothing may go ahead. This is final.";
  if (verdict === "override" && proceedOn && !proceedOn.includes(decision))
    return decision ? "With this option nothing may go ahead. This is final." : "";
  return `${subject} may go ahead at once.`;
}

interface Unsent {
  /** One id for every try, so that sending again after a lost reply is safe. */
  readonly id: string;
  /** The last ruling that its writer had seen. */
  readonly after: string | undefined;
  readonly verdict: Verdict | undefined;
  readonly decision: string;
  readonly reason: string;
}

const blank: Unsent = { id: "", after: undefined, verdict: undefined, decision: "", reason: "" };

function NextInQueue({ after }: { after: string }): VNode | null {
  const queue = usePage(QUEUE, 2).value;
  const next = queue?.threads.find(({ threadId }) => threadId !== after);
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => link.current?.focus(), [!next]);
  if (!queue) return null;
  return (
    <p class="notice plain" role="status">
      Your ruling is recorded.{" "}
      {next ? (
        <>
          {counted(queue.total, "thread")} still to rule on.{" "}
          <a ref={link} href={linkTo(next.threadId)}>
            Next: {gist(next.question ?? next.threadId, 80)}
          </a>
        </>
      ) : (
        "No other thread awaits one."
      )}
    </p>
  );
}

export function Ruling(props: {
  record: ConsultationRecord;
  events: readonly LedgerEvent[];
  caller: Caller;
}): VNode | null {
  const { record, events, caller } = props;
  const [unsent, write] = useUnsent(`ruling:${record.threadId}`, blank);
  const [recorded, setRecorded] = useState(false);
  const { busy, error, run } = useAttempt();
  const { verdict, decision, reason } = unsent;
  const form = useRef<HTMLFormElement>(null);
  const lastRuling = events.findLast(({ kind }) => kind === "council_ruled");
  const offered: readonly Verdict[] =
    record.ruleBy && Date.now() > Date.parse(record.ruleBy) ? [] : openVerdicts(fold(events));
  // The reply may have been lost on its way back.
  const arrived = lastRuling !== undefined && lastRuling.commandId === unsent.id;
  useEffect(() => {
    if (arrived || record.erased) write();
    if (arrived) setRecorded(true);
  }, [arrived, record.erased]);

  if (arrived) return null;
  if (verdict && (unsent.after !== lastRuling?.hash || !offered.includes(verdict))) {
    return (
      <div class="notice bad stack" role="alert">
        <p>
          <b>Your ruling was not recorded.</b>{" "}
          {unsent.after !== lastRuling?.hash ? `${lastRuling?.actor} ruled first.` : "This thread no longer takes it."}
        </p>
        {reason && (
          <p>
            You had written: <Plain text={reason} />
          </p>
        )}
        <button type="button" class="more" onClick={() => write()}>
          Dismiss
        </button>
      </div>
    );
  }
  if (caller.role !== "principal") {
    return record.awaitingRuling ? (
      <p class="ruling muted">Only a principal may rule. Your token has the {caller.role} role.</p>
    ) : null;
  }
  if (!verdict && !record.awaitingRuling) {
    return (
      <>
        {recorded && <NextInQueue after={record.threadId} />}
        {offered.map((name) => (
          <button key={name} type="button" class="more" onClick={() => choose(name)}>
            {name === "reject" ? "Take this go back" : "Override this no-go"}
          </button>
        ))}
      </>
    );
  }
  if (offered.length === 0) return null;

  function choose(chosen: Verdict): void {
    write({ verdict: chosen, id: unsent.id || `rule-${randomId()}`, after: lastRuling?.hash });
    requestAnimationFrame(() => form.current?.scrollIntoView({ block: "nearest" }));
  }

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    await run(async () => {
      if (verdict === "override" && !decision.trim()) throw new Error("Say what is decided instead.");
      if (!reason.trim()) throw new Error("Give a reason. It is recorded with your ruling.");
      const data = { verdict, reason, ...(verdict === "override" && { decision }) };
      await send({ type: "rule", threadId: record.threadId, id: unsent.id, data }).finally(() => void refresh());
    });
  }

  return (
    <form ref={form} class="ruling" aria-label="Your ruling" noValidate onSubmit={submit}>
      <fieldset>
        <legend>Your ruling</legend>
        {offered.map((name) => (
          <label key={name} class={name}>
            <input type="radio" name="verdict" checked={name === verdict} onChange={() => choose(name)} />
            {nameOf(name, record)}
          </label>
        ))}
      </fieldset>
      {verdict === "override" && (
        <AnswerField
          label="What is decided instead"
          options={optionsOf(record)}
          value={decision}
          set={(text) => write({ decision: text })}
        />
      )}
      {verdict && (
        <>
          <label>
            Reason
            <textarea
              rows={2}
              required
              value={reason}
              onInput={({ currentTarget }) => write({ reason: currentTarget.value })}
            />
          </label>
          <Alert message={error} />
          <div class="commit">
            <button type="submit" class="primary" disabled={busy}>
              {nameOf(verdict, record)} as {caller.name}
            </button>
            <button type="button" class="quiet" onClick={() => write()}>
              Cancel
            </button>
            <span class="muted small">{effectOf(unsent, record)}</span>
          </div>
        </>
      )}
    </form>
  );
}
