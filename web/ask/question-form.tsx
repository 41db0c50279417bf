import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Data } from "../../src/domain/vocabulary.js";
import { send } from "../api.js";
import { useAttempt } from "../loading.js";
import { Alert } from "../parts.js";
import { linkTo } from "../route.js";
import { randomId } from "../session.js";
import { useUnsent } from "../tab-storage.js";
import { Plain } from "../text/plain.js";
import { type Attached, withFiles } from "./files.js";

interface Props {
  readonly label: string;
  /** Under which the unsent question is kept. */
  readonly name: string;
  /** The rest of the brief. */
  readonly brief: Data;
  /** Why it cannot be asked as it stands. */
  readonly fault?: string | undefined;
  readonly children?: ComponentChildren;
}

/** A question with its files. Asking convenes a council for the server to run, and opens it. */
export function QuestionForm({ label, name, brief, fault, children }: Props): VNode {
  const [{ question }, write] = useUnsent(`ask:${name}`, { question: "" });
  const [files, setFiles] = useState<readonly Attached[]>([]);
  const [dragging, setDragging] = useState(false);
  const { busy, error, run } = useAttempt();
  // The same question keeps its id, so that asking again after a lost reply does not pay twice.
  const threadId = useMemo(() => `ask-${randomId()}`, [question, files, JSON.stringify(brief)]);

  const attach = (added: readonly File[]): void => void run(async () => setFiles(await withFiles(files, added)));
  const ask = (event: Event): void => {
    event.preventDefault();
    if (busy) return;
    void run(async () => {
      if (!question.trim() || fault) throw new Error(question.trim() ? fault : "Write a question first.");
      const data = { ...brief, question, ...(files.length > 0 && { files }), run: true };
      await send({ type: "convene", id: "convene", threadId, data });
      write();
      location.assign(linkTo(threadId));
    });
  };
  const drag = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDragging(event.type === "dragover");
    if (event.type === "drop") attach([...event.dataTransfer.files]);
  };
  // On the whole window: a file that missed the form would otherwise replace the page.
  useEffect(() => {
    const ending = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, drag, ending);
    return () => ending.abort();
  });

  return (
    <form class={`card ask ${dragging ? "dragging" : ""}`} onSubmit={ask}>
      <label>
        {label}
        <textarea
          rows={3}
          dir="auto"
          value={question}
          onInput={({ currentTarget }) => write({ question: currentTarget.value })}
          onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && ask(event)}
        />
      </label>
      <div class="attached">
        {files.map((file) => (
          <span key={file.name} class="file">
            <Plain text={file.name} />{" "}
            <button
              type="button"
              aria-label={`Remove ${file.name}`}
              onClick={() => setFiles(files.filter((other) => other !== file))}
            >
              ×
            </button>
          </span>
        ))}
        <label class="picker">
          Add files, or drop them here
          <input
            type="file"
            multiple
            onChange={({ currentTarget }) => {
              attach([...(currentTarget.files ?? [])]);
              currentTarget.value = "";
            }}
          />
        </label>
      </div>
      {children}
      <Alert message={error} />
      <div class="commit">
        <button type="submit" class="primary" disabled={busy}>
          Ask
        </button>
        <span class="muted small">The question and files go to the members' providers, and into the ledger.</span>
      </div>
    </form>
  );
}
