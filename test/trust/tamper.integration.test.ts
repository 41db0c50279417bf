import { expect, test } from "vitest";
import { catchTamperings } from "./tampered-ledger.js";

test("520 seeded tamperings are all caught, each with its thread, event and fault", async () => {
  expect(await catchTamperings(26)).toBe(520);
});
