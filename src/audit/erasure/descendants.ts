import { queryProjections } from "../../handlers/projections.js";
import { subscribe } from "../../handlers/subscription.js";
import { unseal } from "../../integrity/seal.js";
import { label } from "../../projections/query.js";
import { parentOf } from "../../projections/rows.js";
import type { Projections } from "../../stores/projections.js";
import type { Storage } from "../../stores/storage.js";

type Child = [child: string, parent: string];

async function projectedChildren(projections: Projections, parents: readonly string[]): Promise<Child[]> {
  const children: Child[] = [];
  for (const parent of parents) {
    const found = await projections.list({ labels: [label("parent", parent)], words: [] }, { limit: 1e9 });
    for (const { summary } of found) children.push([JSON.parse(summary).threadId, parent]);
  }
  return children;
}

/** The forks and follow-ups of these threads themselves, each with its parent. */
export async function childrenOf(storage: Storage, threadIds: readonly string[]): Promise<Child[]> {
  if (storage.store.childrenOf) return storage.store.childrenOf(threadIds);
  if (storage.hasProjections()) return queryProjections(storage, (found) => projectedChildren(found, threadIds));
  // Building projections would copy the very text that the caller may be about to erase, and take far longer.
  const parents = new Set(threadIds);
  const children: Child[] = [];
  for await (const batch of subscribe(storage.store, { withText: false })) {
    for (const event of batch) {
      const parent = event.seq === 0 && /"fork"|"follows"/.test(event.record) ? parentOf(unseal(event)) : null;
      if (parent !== null && parents.has(parent)) children.push([event.threadId, parent]);
    }
  }
  return children;
}

/** Children, their children and so on, each with its parent and after it. One of the threads themselves may be among them. */
export async function parentsBelow(storage: Storage, threadIds: readonly string[]): Promise<Map<string, string>> {
  const parents = new Map<string, string>();
  for (let level = threadIds; level.length > 0;) {
    const children = (await childrenOf(storage, level)).filter(([child]) => !parents.has(child));
    for (const [child, parent] of children) parents.set(child, parent);
    level = children.map(([child]) => child);
  }
  return parents;
}

/** The other threads that descend from these, each with the nearest of these above it. */
export async function descendantsOf(storage: Storage, threadIds: readonly string[]): Promise<Map<string, string>> {
  const [given, descendants] = [new Set(threadIds), new Map<string, string>()];
  for (const [child, parent] of await parentsBelow(storage, threadIds))
    if (!given.has(child)) descendants.set(child, descendants.get(parent) ?? parent);
  return descendants;
}
