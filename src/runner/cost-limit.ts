/** A limit in US dollars on the calls of one run, or of all the runs that share it. */
export interface CostLimit {
  /**
   * Holds a call's estimate, and resolves to the function that replaces it with the real cost. Resolves to nothing if
   * the estimate does not fit. A call of unknown cost is charged its estimate.
   */
  reserve(estimate: number): Promise<((usd: number | undefined) => void) | undefined>;
}

export function createCostLimit(maxUsd: number): CostLimit {
  let committed = 0;
  const underWay = new Set<Promise<void>>();
  return {
    async reserve(estimate) {
      // The calls under way may cost less than was held for them.
      while (committed + estimate > maxUsd + 1e-12) {
        if (underWay.size === 0) return undefined;
        await Promise.race(underWay);
      }
      committed += estimate;
      const { promise: call, resolve: end } = Promise.withResolvers<void>();
      underWay.add(call);
      return (usd = estimate) => {
        committed += usd - estimate;
        underWay.delete(call);
        end();
      };
    },
  };
}
