import type { Command } from "./command.js";
import type { Convening } from "./convene.js";
import type { AllCircumstances } from "./decide.js";
import type { Entry, LedgerEvent } from "./facts.js";
import { protocols } from "./protocols.js";
import { fold } from "./thread.js";
import { commandTypeOf, ENGINE } from "./vocabulary.js";

/** A command as the log remembers it, with all that is needed to decide it again. */
export interface PastCommand {
  readonly command: Command;
  readonly circumstances: AllCircumstances;
  /** Its own event, then those that the engine added. */
  readonly events: readonly LedgerEvent[];
}

export function conveningOf(first: Entry): Convening {
  const { brief } = fold([first]);
  if (!brief) return { settings: {}, seed: 0 };
  const settings = {
    policy: brief.policy,
    actions: brief.action?.bar && { "*": brief.action.bar },
    ...protocols[brief.protocol]?.settingsOf?.(brief, first.data ?? {}),
  };
  return { settings, seed: brief.seed, recorded: brief };
}

export function commandsOf(events: readonly LedgerEvent[]): PastCommand[] {
  const [first] = events;
  if (!first) return [];
  const convening = conveningOf(first);
  const askedAgain = (events.find(({ facts }) => facts.askedAgain)?.facts.askedAgain as string | undefined) ?? null;
  const past: (PastCommand & { events: LedgerEvent[] })[] = [];
  for (const event of events) {
    const previous = past.at(-1);
    if (previous && event.actor === ENGINE) {
      previous.events.push(event);
      continue;
    }
    const { kind, threadId, actor, data = {}, commandId, tokens, runId, causedBy } = event;
    const { via, role, by, runner, traceparent, delivery, origin, supplied } = event.facts;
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
      circumstances: {
        ...convening,
        now: event.t,
        askedAgain,
        sender: { via, role, by, runner, traceparent, delivery, origin, supplied },
      },
      events: [event],
    });
  }
  return past;
}
