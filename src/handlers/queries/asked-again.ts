import { type Asking, askingOf, countsAgainst } from "../../projections/asking.js";
import { askingLabels } from "../../projections/rows.js";
import type { Listed, Projections } from "../../stores/projections.js";
import { queryProjections } from "../projections.js";
import { loadEvents, type Storage } from "../storage.js";

const DAY_MS = 86_400_000;
const PAGE = 20;

/** From `since` to tomorrow, as another machine's clock may be ahead. */
function* daysSince(since: string): Generator<string> {
  for (let time = Date.parse(since.slice(0, 10)); time < Date.now() + DAY_MS; time += DAY_MS)
    yield new Date(time).toISOString();
}

const idOf = ({ summary }: Listed): string => JSON.parse(summary).threadId;

/** The threads that the index says may count against this one, newest first within each day. */
async function* suspects(projections: Projections, threadId: string, asking: Asking): AsyncGenerator<string> {
  const [sameAction] = askingLabels(asking);
  const askers = await projections.list({ labels: [sameAction], words: [] }, { limit: 2 });
  if (askers.every((asker) => idOf(asker) === threadId)) return;
  const [own] = await projections.list({ threadId, labels: [], words: [] }, { limit: 1 });
  for (const standing of ["refused", "undecided"] as const) {
    for (const lastAt of daysSince(asking.since)) {
      const query = { labels: askingLabels({ ...asking, standing, lastAt }), words: [] };
      let after = standing === "undecided" ? own?.ordinal : undefined;
      do {
        const page = await projections.list(query, { limit: PAGE, newestFirst: true, after });
        yield* page.map(idOf);
        after = page[PAGE - 1]?.ordinal;
      } while (after !== undefined);
    }
  }
  // Those that began earlier, and closed while this one sat.
  for (let offset = 0; ; offset += PAGE) {
    const window = { limit: PAGE, sort: "closed", newestFirst: true, offset } as const;
    const page = await projections.list({ labels: [sameAction], words: [] }, window);
    const overlapping = page.filter(({ summary }) => JSON.parse(summary).closedAt > asking.convenedAt);
    yield* overlapping.filter(({ ordinal }) => ordinal < (own?.ordinal ?? ordinal + 1)).map(idOf);
    if (overlapping.length < PAGE) return;
  }
}

/** The thread that makes this one `asked-again`, or `null`. */
export const findAskedAgain = (storage: Storage, threadId: string, asking: Asking): Promise<string | null> =>
  queryProjections(storage, async (projections) => {
    for await (const id of suspects(projections, threadId, asking)) {
      if (id !== threadId && countsAgainst(asking, askingOf(await loadEvents(storage.store, id)))) return id;
    }
    return null;
  });
