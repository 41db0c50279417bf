import { expect, test } from "vitest";
import * as say from "../support/commands.js";
import { given, principal } from "../support/ledger.js";
import { exampleCommands, exported } from "./support.js";

const provOf = async (ledger, filter) => JSON.parse(await exported(ledger, "prov", filter));
const sourcesOf = ({ wasDerivedFrom }, entity) =>
  Object.values(wasDerivedFrom)
    .filter((relation) => relation["prov:generatedEntity"] === entity)
    .map((relation) => relation["prov:usedEntity"]);

// Each command says a word of its own in every text that a packet could pass on.
const [fix, respond] = [
  (mark) => ({ must_fix: [{ issue: mark, why: "It misleads.", evidence: "Line 1." }] }),
  (id, mark) => ({ addresses: [{ id, stance: "agree", response: mark }] }),
];
const councils = {
  "cross-model": [
    (mark) => say.convene({ question: mark, maxRounds: 3 }),
    ...["ash", "birch", "cedar"].map(
      (seat, n) => (mark) => say.propose(seat, n ? "Red" : "Blue", { rationale: mark, risks: n === 1 ? [mark] : [] }),
    ),
    (mark) => say.critique("ash", "Blue", { critiques: [mark] }),
    (mark) => say.critique("birch", "Red", { rationale: mark }),
    () => say.skipMember("cedar"),
    (mark) => say.synthesize({ majorityRationale: mark, final: false }),
    (mark) => say.critique("birch", "Red", { critiques: [mark] }),
    (mark) => say.critique("ash", "Blue", { rationale: mark }),
    () => say.synthesize(),
  ],
  advisor: [
    (mark) =>
      say.conveneAdvisors({ question: mark, advisors: ["north", "south"].map((id) => ({ id, resumable: false })) }),
    (mark) => say.report("north", { recommendation: mark }),
    (mark) => say.report("south", { recommendation: mark }),
    (mark) => say.matrix(say.claim("c1", ["north", "south"], { text: mark })),
    ...["north", "south"].map(
      (id) => (mark) => say.rejoin(id, { c1: "accept" }, { recommendationChanged: { changed: false, reason: mark } }),
    ),
    () => say.memo(),
  ],
  specialist: [
    (mark) => say.conveneSpecialists({ task: mark, highStakes: true }),
    (mark) => say.review("legal", "needs-work", 0, fix(mark)),
    (mark) => say.review("style", "needs-work", 0, fix(mark)),
    (mark) => ({ type: "critique", actor: "legal", data: respond("style/1/fix-1", mark) }),
    (mark) => ({ type: "critique", actor: "style", data: respond("legal/1/fix-1", mark) }),
    (mark) => say.foldBack({ artifact: mark, applied: ["legal/1/fix-1"], deferred: say.deferring("style/1/fix-1") }),
    (mark) => say.review("legal", "pass", 0, respond("style/1/fix-1", mark)),
    (mark) => say.review("style", "pass", 0, respond("legal/1/fix-1", mark)),
    (mark) => say.foldBack({ artifact: mark, applied: ["style/1/fix-1"] }),
    () => say.review("opus-adversary", "pass"),
  ],
};

test.each(Object.keys(councils))(
  "a %s turn is derived from just the events whose words its packet held",
  async (protocol) => {
    const ledger = await given();
    const shown = new Map();
    for (const [seq, build] of councils[protocol].entries()) {
      const command = build(`mark${seq}x`);
      const task = seq > 0 && command.type !== "skip" && (await ledger.task(command.actor ?? "chair"));
      if (task) shown.set(seq, new Set(JSON.stringify(task.packet).match(/(?<=mark)\d+(?=x)/g)));
      expect((await ledger.play(command))[0].events[0].seq).toBe(seq);
    }
    const prov = await provOf(ledger);
    expect(shown.size).toBeGreaterThan(5);
    for (const [seq, marks] of shown)
      expect(new Set(sourcesOf(prov, `council:t/${seq}`)), `turn ${seq}`).toEqual(
        new Set([...marks].map((mark) => `council:t/${mark}`)),
      );
  },
);

test("every relation joins records that the document declares", async () => {
  const ledger = await given(...exampleCommands(), {
    ...say.rule("approve"),
    threadId: "demo-drop-table",
    actor: "ada@example.org",
  });
  const origin = { kind: "fork", parent: "demo-outage", seq: 3, hash: "0".repeat(64) };
  await ledger.send(say.convene(), { ...principal, origin });
  const { prefix, entity, activity, agent, ...relations } = await provOf(ledger);
  expect(Object.keys(entity)).toHaveLength((await ledger.log()).length);
  const kinds = { entity, generatedEntity: entity, usedEntity: entity, activity, agent };
  for (const relation of Object.values(relations).flatMap(Object.values))
    for (const [role, id] of Object.entries(relation))
      if (role !== "prov:time") expect(kinds[role.slice(5)][id], id).toBeDefined();

  expect(entity["council:demo-drop-table/2"]).toMatchObject({ "council:answer": "keep it", "council:round": 1 });
  expect(entity["council:demo-drop-table/8"]).toMatchObject({ "council:verdict": "approve" });
  expect(Object.values(relations.wasAttributedTo)).toContainEqual({
    "prov:entity": "council:demo-drop-table/8",
    "prov:agent": "council:demo-drop-table/agent/ada%40example.org",
  });
  expect(sourcesOf(relations, "council:demo-drop-table/8")).toEqual(["council:demo-drop-table/7"]);
  expect(sourcesOf(relations, "council:t/0")).toEqual(["council:demo-outage/3"]);
});
