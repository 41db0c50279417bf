import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/domain/errors.js";
import { type Verdict, verdicts } from "../../src/domain/vocabulary.js";
import type { Caller } from "../../src/http/tokens.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { send } from "../api.js";
import { Alert } from "../parts.js";

const wording: Readonly<Record<Verdict, readonly [name: string, effect: string]>> = {
  approve: ["Approve", "The council's decision goes ahead."],
  reject: ["Reject", "Nothing goes ahead."],
  override: ["Override", "Your decision goes ahead instead."],
};

export function Ruling(props: { record: ConsultationRecord; caller: Caller; onSent(): void }): VNode {
  const { record, caller } = props;
  const [verdict, setVerdict] = useState<Verdict | undefined>(undefined);
  const [sending, setSending] = useState(false);
  const [error, setError] = useState<string | undefined>(undefined);
  // One id for every try, so that sending again after a lost reply is safe.
  const [id] = useState(() => `rule-${crypto.getRandomValues(new BigUint64Array(1))[0]?.toString(36)}`);
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => void (verdict && form.current?.scrollIntoView({ block: "nearest" })), [verdict]);

  if (caller.role !== "principal") {
    return <p class="ruling muted">Only a principal may rule. Your token has the {caller.role} role.</p>;
  }

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    const data = Object.fromEntries(new FormData(event.target as HTMLFormElement));
    setSending(true);
    try {
      await send({ type: "rule", threadId: record.threadId, id, data });
    } catch (failure) {
      setError(messageOf(failure));
      setSending(false);
    }
    props.onSent();
  }

  return (
    <form ref={form} class="ruling" aria-label="Your ruling" onSubmit={submit}>
      <fieldset>
        <legend>Your ruling</legend>
        {verdicts.map((name) => (
          <label key={name} class={name}>
            <input
              type="radio"
              name="verdict"
              value={name}
              disabled={name === "approve" && record.decision === null}
              onChange={() => setVerdict(name)}
            />
            {wording[name][0]}
          </label>
        ))}
      </fieldset>
      {verdict === "override" && (
        <label>
          What is to go ahead instead
          <input name="decision" list="options" autocomplete="off" required />
          <datalist id="options">
            {record.protocol === "cross-model" &&
              record.options?.map((option) => <option key={option} value={option} />)}
          </datalist>
        </label>
      )}
      {verdict && (
        <>
          <label>
            Reason
            <textarea name="reason" rows={2} required />
          </label>
          <Alert message={error} />
          <div class="commit">
            <button type="submit" class="primary" disabled={sending}>
              {wording[verdict][0]} as {caller.name}
            </button>
            <span class="muted small">{wording[verdict][1]} A ruling cannot be taken back.</span>
          </div>
        </>
      )}
    </form>
  );
}
