import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { outcomeWords } from "../../src/projections/present.js";
import type { ConsultationRecord } from "../../src/projections/record-schema.js";
import { send } from "../api.js";
import { refresh } from "../live.js";
import { useAttempt } from "../loading.js";
import { Alert, Chip, Labelled } from "../parts.js";
import { optionsOf } from "../protocols/view.js";
import { randomId } from "../session.js";
import { Plain } from "../text/plain.js";
import { AnswerField } from "./answer-field.js";

/** Only where the outcome does not say so itself. */
function provedRight(record: ConsultationRecord): boolean | undefined {
  const { outcome, decision } = record;
  const comparable = optionsOf(record) && decision !== null && outcome?.answer;
  return comparable && outcome.correct == null ? outcome.answer === decision : undefined;
}

export function Outcome({ record }: { record: ConsultationRecord }): VNode | null {
  const words = outcomeWords(record);
  const right = provedRight(record);
  return words === null ? null : (
    <Labelled label="Outcome">
      <p>
        <Plain text={words} />{" "}
        {right !== undefined && (
          <Chip colour={right ? "good" : "bad"}>The council was {right ? "right" : "wrong"}</Chip>
        )}
      </p>
    </Labelled>
  );
}

function OutcomeFields({ record, close }: { record: ConsultationRecord; close(): void }): VNode {
  const [answer, setAnswer] = useState("");
  const [correct, setCorrect] = useState<boolean | undefined>(undefined);
  const [id] = useState(() => `resolve-${randomId()}`);
  const { busy, error, run } = useAttempt();
  const options = optionsOf(record);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    await run(async () => {
      if (!answer.trim() && correct === undefined) throw new Error("Say what turned out true.");
      await send({
        type: "resolve",
        threadId: record.threadId,
        id,
        data: { answer: answer.trim() ? answer : undefined, correct },
      });
      await refresh();
      close();
    });
  }

  return (
    <form class="ruling" aria-label="Outcome" noValidate onSubmit={submit}>
      {!options && record.decision !== null && (
        <fieldset>
          <legend>The council's decision proved</legend>
          {[true, false].map((right) => (
            <label key={right} class={right ? "approve" : "reject"}>
              <input type="radio" name="correct" onChange={() => setCorrect(right)} />
              {right ? "Right" : "Wrong"}
            </label>
          ))}
        </fieldset>
      )}
      <AnswerField label="What turned out true" options={options} value={answer} set={setAnswer} />
      <Alert message={error} />
      <div class="commit">
        <button type="submit" class="primary" disabled={busy}>
          Record it
        </button>
        <button type="button" class="quiet" onClick={close}>
          Cancel
        </button>
        <span class="muted small">Record good outcomes as well as bad, or a gate learned from them is biased.</span>
      </div>
    </form>
  );
}

export function OutcomeForm({ record }: { record: ConsultationRecord }): VNode | null {
  const [open, setOpen] = useState(false);
  if (!record.gate || record.erased) return null;
  return open ? (
    <OutcomeFields record={record} close={() => setOpen(false)} />
  ) : (
    <button type="button" class="more" onClick={() => setOpen(true)}>
      {record.outcome ? "Correct the outcome" : "Record the outcome"}
    </button>
  );
}
