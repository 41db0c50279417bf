import { expect, onTestFinished, test, vi } from "vitest";
import { openLedger } from "../../src/index.js";
import { DROP, inFile } from "../http/support.js";
import { rule } from "../support/commands.js";
import { runningServer } from "./support.js";

const brief = (more = {}) => ({ question: "Drop it?", options: ["yes", "no"], action: structuredClone(DROP), ...more });

/** The library on a store of its own, or with `shared` on that of a server which runs councils. */
async function library(behave = undefined, shared = false) {
  const api = await runningServer({ behave, ...(shared && inFile()) });
  const ledger = await openLedger({ ...api.config, store: api.store });
  onTestFinished(ledger.close);
  return ledger;
}

test.each([false, true])("the function is called once its action is redeemed (run: %s)", async (run) => {
  const ledger = await library(undefined, run);
  const redeemed = await ledger.gate(brief({ run }), async ({ threadId }) => (await ledger.record(threadId)).redeemed);
  expect(redeemed).toMatchObject({ at: expect.any(String) });
});

test("it waits for a person, who is asked once", async () => {
  const ledger = await library();
  const onAwaiting = vi.fn(({ threadId }) => ledger.send({ ...rule("approve"), threadId }));
  expect(await ledger.gate(brief({ riskTier: "T3" }), () => "done", { onAwaiting })).toBe("done");
  expect(onAwaiting).toHaveBeenCalledOnce();
});

test("the function is not called on a no, a silence, a changed action or an abort", async () => {
  const [ledger, against] = [await library(), await library(() => ({ choice: 1 }))];
  const act = vi.fn();
  const changing = brief({ riskTier: "T3" });
  function changeAndApprove({ threadId }) {
    changing.action.args.table = "orders";
    ledger.send({ ...rule("approve"), threadId });
  }
  const leaving = new AbortController();
  const outcomes = await Promise.allSettled([
    against.gate(brief(), act),
    ledger.gate(brief({ action: "a", riskTier: "T3", ruleWithinSeconds: 1 }), act),
    ledger.gate(changing, act, { onAwaiting: changeAndApprove }),
    ledger.gate(brief({ action: "b", riskTier: "T3" }), act, {
      signal: leaving.signal,
      onAwaiting: () => leaving.abort(),
    }),
    ledger.gate(brief({ action: undefined }), act),
    ledger.gate(brief({ action: "c", run: true }), act),
  ]);
  expect(outcomes.map(({ reason }) => reason)).toMatchObject([
    { code: "NOT_CLEARED", message: expect.stringContaining("decided against") },
    { code: "NOT_CLEARED", message: expect.stringContaining("Nobody ruled in time") },
    { code: "ACTION_MISMATCH" },
    { name: "AbortError" },
    { code: "INVALID_COMMAND" },
    { code: "CANNOT_RUN" },
  ]);
  expect(act).not.toHaveBeenCalled();
});
