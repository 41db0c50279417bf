import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { z } from "zod";
import type { shapes } from "../../src/http/shapes.js";
import type { Caller } from "../../src/http/tokens.js";
import { useGet } from "../loading.js";
import { Alert, Choices } from "../parts.js";
import { useUnsent } from "../tab-storage.js";
import { QuestionForm } from "./question-form.js";

type Offer = z.infer<(typeof shapes)["Models"]>;

const kinds = {
  Panel: "Each member answers in full. They review each other, and the chair merges the best of all.",
  Vote: "The members choose among your options and debate. You get a decision, with its dissent.",
};

const toggled = (names: readonly string[], name: string): string[] =>
  names.includes(name) ? names.filter((other) => other !== name) : [...names, name];

const entriesOf = (text: string, separator: RegExp): string[] =>
  text
    .split(separator)
    .map((entry) => entry.trim())
    .filter(Boolean);

function NewQuestion({ offer }: { offer: Offer }): VNode {
  const blank = { kind: "Panel" as keyof typeof kinds, chosen: offer.members, others: "", options: "", review: true };
  const [form, write] = useUnsent("ask-settings", blank);
  useEffect(() => document.querySelector("textarea")?.focus(), []);
  const names = [...new Set([...offer.members, ...offer.models.map(({ name }) => name)])];
  const modelBindings = [...form.chosen.filter((name) => names.includes(name)), ...entriesOf(form.others, /,/)];
  const options = entriesOf(form.options, /\n/);
  const vote = form.kind === "Vote";
  const brief = vote ? { modelBindings, options } : { protocol: "panel", modelBindings, review: form.review };
  const tooFew =
    modelBindings.length < (vote ? 2 : 1) ? `Choose at least ${vote ? "two members" : "one member"}.` : undefined;
  const fault = vote && options.length < 2 ? "Give at least two options, one on each line." : tooFew;

  return (
    <QuestionForm label="Your question" name="new" brief={brief} fault={fault}>
      <fieldset class="members">
        <legend>Members</legend>
        {names.map((name) => (
          <label key={name} class="tick">
            <input
              type="checkbox"
              checked={form.chosen.includes(name)}
              onChange={() => write({ chosen: toggled(form.chosen, name) })}
            />
            {name}
          </label>
        ))}
        <input
          class="others"
          aria-label="Other members"
          placeholder="Others, as provider/model, …"
          value={form.others}
          onInput={({ currentTarget }) => write({ others: currentTarget.value })}
        />
      </fieldset>
      {names.length === 0 && (
        <p class="notice plain">
          No models are configured. Run <code>council init</code> and restart the server, or name the members above.
        </p>
      )}
      <div class="stack">
        <Choices label="Kind" names={["Panel", "Vote"]} chosen={form.kind} choose={(kind) => write({ kind })} />
        <p class="muted small">{kinds[form.kind]}</p>
      </div>
      {vote ? (
        <label>
          Options, one on each line
          <textarea
            rows={3}
            dir="auto"
            value={form.options}
            onInput={({ currentTarget }) => write({ options: currentTarget.value })}
          />
        </label>
      ) : (
        <label class="tick">
          <input type="checkbox" checked={!form.review} onChange={() => write({ review: !form.review })} />
          Skip the review, which is quicker and cheaper
        </label>
      )}
    </QuestionForm>
  );
}

export function AskPage({ caller }: { caller: Caller | undefined }): VNode {
  const { value: offer, error } = useGet<Offer>("models");
  useEffect(() => {
    document.title = "Ask · Council Ledger";
  }, []);
  return (
    <div class="asking">
      <h1>Ask a council</h1>
      <Alert message={error} />
      {caller && caller.role !== "principal" ? (
        <p class="notice plain">Only a principal may ask here. Your token has the {caller.role} role.</p>
      ) : offer?.runs === false ? (
        <p class="notice plain">
          This server runs no councils. Start it with <code>council serve --run</code>.
        </p>
      ) : (
        offer && <NewQuestion offer={offer} />
      )}
    </div>
  );
}
