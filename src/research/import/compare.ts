import type { Command } from "../../domain/command.js";
import { listed, quoted, refuse } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { commandsOf } from "../../domain/history.js";
import { isErased } from "../../domain/thread.js";
import type { Data } from "../../domain/vocabulary.js";
import { canonicalJson } from "../../integrity/canonical.js";
import type { Draft } from "../draft.js";
import { isObject } from "../text-file.js";
import { answerKey } from "./table-answers.js";

const keyOf = (answer: unknown): unknown => (typeof answer === "string" ? answerKey(answer) : answer);

/** What a command says. Saving a table again may respell its answers: `true` as `TRUE`, `42.0` as `42`. */
function contentOf({ type, actor, tokens, data }: Command, isTable: boolean): Data {
  const answers = isTable && {
    answer: keyOf(data.answer),
    revisedAnswer: keyOf(data.revisedAnswer),
    options: Array.isArray(data.options) ? data.options.map(keyOf) : undefined,
  };
  // Format 1 kept a source's own fields beside the brief's.
  const own = type === "convene" && isObject(data.metadata) && { ...data.metadata, ...data, metadata: undefined };
  return { type, actor: type === "resolve" ? null : actor, tokens, data: { ...data, ...own, ...answers } };
}

export const contentKey = (command: Command, isTable: boolean): string => canonicalJson(contentOf(command, isTable));

function differingFields(a: Data, b: Data): string[] {
  const differs = (key: string): boolean => canonicalJson(a[key] ?? null) !== canonicalJson(b[key] ?? null);
  return Object.keys({ ...a, ...b }).filter(differs);
}

function difference(held: Command, command: Command, isTable: boolean): string {
  const [was, is] = [contentOf(held, isTable), contentOf(command, isTable)];
  const [field = "data"] = differingFields(was, is);
  return field === "data" ? listed(differingFields(was.data as Data, is.data as Data).map(quoted)) : field;
}

export const refuseTakenId = (threadId: string, how: string): never =>
  refuse("THREAD_EXISTS", `A different thread is called ${threadId}: ${how}. To keep both, use --prefix.`);

/** How many of a draft's commands the ledger holds already. It refuses a draft that is another thread. */
export function storedCount({ threadId, steps }: Draft, events: readonly LedgerEvent[], isTable: boolean): number {
  if (events.length === 0) return 0;
  const erased = isErased(events);
  const stored = commandsOf(events).filter(
    ({ command }) => !["rule", "redeem", "expire", "erase"].includes(command.type),
  );
  stored.slice(0, steps.length).forEach(({ command: held, events: [event] }, place) => {
    const { command } = steps[place] as Draft["steps"][number];
    const same = erased
      ? held.type === command.type && (held.actor === command.actor || held.type === "resolve")
      : contentKey(held, isTable) === contentKey(command, isTable);
    if (same) return;
    const how = erased ? "" : ` in ${difference(held, command, isTable)}`;
    refuseTakenId(threadId, `its event ${event?.seq} (${event?.kind}) differs from the file's${how}`);
  });
  if (erased || stored.length >= steps.length) return steps.length;
  // Turns added to a live council could give it a clearance.
  if (events[0]?.facts.origin?.kind !== "import") refuseTakenId(threadId, "it was not imported, and ends sooner");
  return stored.length;
}
