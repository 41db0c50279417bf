import { createRequire } from "node:module";

interface Cephes {
  bdtr(successes: number, trials: number, chance: number): number;
  ndtri(probability: number): number;
  stdtr(degrees: number, t: number): number;
  stdtri(degrees: number, probability: number): number;
}

// Through `require`, because the package's ES module is its browser build, which is not ready when it is imported.
const cephes: Cephes = createRequire(import.meta.url)("cephes");

export const { bdtr: binomialCdf, ndtri: normalQuantile, stdtr: tCdf, stdtri: tQuantile } = cephes;
