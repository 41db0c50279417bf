import type { Command } from "./command.js";
import type { Circumstances } from "./decide.js";
import type { Entry, LedgerEvent } from "./facts.js";
import { protocols } from "./protocols.js";
import { fold } from "./thread.js";
import { commandTypeOf, ENGINE } from "./vocabulary.js";

/** A command as the log remembers it, with all that is needed to decide it again. */
export interface PastCommand {
  readonly command: Command;
  readonly circumstances: Circumstances;
  /** Its own event, then those that the engine added. */
  readonly events: readonly LedgerEvent[];
}

function conveningOf(first: Entry): Omit<Circumstances, "sender"> {
  const { brief } = fold([first]);
  const settings = brief && protocols.get(brief.protocol)?.settingsOf?.(brief, first.data ?? {});
  return { settings: settings ?? {}, seed: brief?.seed ?? 0 };
}

export function commandsOf(events: readonly LedgerEvent[]): PastCommand[] {
  const [first] = events;
  if (!first) return [];
  const convening = conveningOf(first);
  const past: (PastCommand & { events: LedgerEvent[] })[] = [];
  for (const event of events) {
    const previous = past.at(-1);
    if (previous && event.actor === ENGINE) {
      previous.events.push(event);
      continue;
    }
    const { kind, threadId, actor, data = {}, commandId, tokens, runId, causedBy } = event;
    const { via, role, delivery, origin, supplied } = event.facts;
    past.push({
      command: {
        type: commandTypeOf[kind],
        threadId,
        actor,
        data,
        id: commandId ?? undefined,
        tokens,
        runId,
        causedBy,
      },
      circumstances: { ...convening, sender: { via, role, delivery, origin, supplied } },
      events: [event],
    });
  }
  return past;
}
