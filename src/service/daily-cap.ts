import type { Sender } from "../domain/command.js";
import { listed, refuse } from "../domain/errors.js";
import type { Config } from "../runner/config.js";
import type { Estimate } from "../runner/estimate.js";
import type { EventStore } from "../stores/store.js";

/** Who convenes: a command's sender, or the facts of a thread's first event. */
type Convener = Pick<Sender, "role" | "via" | "by">;

export interface DailyCap {
  applies(convener: Convener): boolean;
  /** Refuses a council that would take its planner past the cap, or whose cost cannot be known. */
  admit(convener: Convener, estimate: Estimate): Promise<void>;
  /** How its planner stands against the cap, if that has been passed. */
  passed(convener: Convener): Promise<string | undefined>;
  add(convener: Convener, usd: number): Promise<void>;
}

const DAY_MS = 86_400_000;
const dayAt = (time: number): string => new Date(time).toISOString().slice(0, 10);
const today = (): string => dayAt(Date.now());
const dollars = (usd: number): string => `$${Number(usd.toPrecision(3))}`;
const standing = (name: string, spent: number, cap: number): string =>
  `${name} has spent ${dollars(spent)} of its dailyUsd of ${dollars(cap)}, which resets on ${dayAt(Date.now() + DAY_MS)} at 00:00 UTC`;

/** Each planner's sum for the day is in a register, so that all servers count together and a restart forgets nothing. */
export function dailyCap(store: EventStore, { dailyUsd = {} }: Config): DailyCap {
  const caps = new Map(Object.entries(dailyUsd));
  // MCP has no tokens, so all its agents count as one planner.
  const nameOf = ({ by, via }: Convener): string => by ?? via;
  const capOf = (convener: Convener): number | undefined =>
    convener.role === "planner" ? (caps.get(nameOf(convener)) ?? caps.get("*")) : undefined;

  async function spentBy(convener: Convener): Promise<{ usd: number; register: string; revision: number }> {
    const register = `spent-${nameOf(convener)}`;
    const { value = "{}", revision = 0 } = (await store.readRegister(register)) ?? {};
    const { day, usd } = JSON.parse(value);
    return { usd: day >= today() ? usd : 0, register, revision };
  }

  return {
    applies: (convener) => capOf(convener) !== undefined,
    async admit(convener, { usd, unpriced }) {
      const [name, cap] = [nameOf(convener), capOf(convener) ?? Number.POSITIVE_INFINITY];
      if (unpriced.length > 0) {
        const advice = "Seat other models, or have a price configured.";
        refuse("CANNOT_RUN", `${name} has a daily cap, and no price is known for ${listed(unpriced)}. ${advice}`);
      }
      const spent = (await spentBy(convener)).usd;
      if (spent + (usd ?? 0) <= cap) return;
      refuse("CANNOT_RUN", `${standing(name, spent, cap)}. This council would cost about ${dollars(usd ?? 0)}.`);
    },
    async passed(convener) {
      const cap = capOf(convener);
      if (cap === undefined) return undefined;
      const { usd } = await spentBy(convener);
      return usd > cap ? standing(nameOf(convener), usd, cap) : undefined;
    },
    async add(convener, more) {
      for (let written = false; !written;) {
        const { usd, register, revision } = await spentBy(convener);
        written = await store.writeRegister(register, JSON.stringify({ day: today(), usd: usd + more }), revision);
      }
    },
  };
}
