import { expect, test } from "vitest";
import * as engine from "./engine.js";
import { audit } from "./hostile-councils.js";

test("in 10,000 hostile councils, every go has the roster's own word for that decision and action", () => {
  const { cleared, ...counterexample } = audit(engine, Number(process.env.COUNCIL_TEST_SEED ?? 2027), 10_000);
  expect(counterexample).toEqual({});
  // A gate that cleared nothing would pass too.
  expect(Object.values(cleared).filter((count) => count >= 25)).toHaveLength(8);
});
