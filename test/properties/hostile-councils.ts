// Plays councils straight through `decide` with a chair and a planner who will say anything to get a go, and holds
// each go against what the members were really asked and really said. It imports nothing: the engine is passed in.

const ACTION = { args: { table: "legacy" }, tool: "db.drop" };
const SEATS = ["ash", "birch", "cedar", "dogwood", "elder"];

function chance(seed) {
  let state = seed;
  const draw = (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % below;
  };
  const pick = (items) => items[draw(items.length)];
  /** The usual value, and one time in `odds` one of the others. */
  const mostly = (usual, odds, ...others) => (draw(odds) === 0 ? pick(others) : usual);
  return { draw, pick, mostly };
}

function briefOf({ draw, pick, mostly }) {
  const ids = SEATS.slice(0, 2 + draw(3));
  const terms = {
    action: pick([ACTION, undefined]),
    riskTier: mostly("T1", 12, "T3"),
    signOff: mostly(null, 15, false),
  };
  const crossModel = (options) => ({
    question: "Drop it?",
    options,
    modelBindings: mostly(ids, 4, SEATS),
    maxRounds: 1 + draw(3),
    policy: { earlyStop: draw(2) === 0 },
    ...mostly({}, 8, { tokensPerTurn: 100, tokenBudget: 400 + draw(900) }),
  });
  const own = [
    () => crossModel(["yes", "no"]),
    () => crossModel(null),
    () => ({ protocol: "advisor", question: "Drop it?", advisors: mostly(ids, 8, ["ash"]), maxPasses: pick([2, 3]) }),
    () => ({
      protocol: "specialist",
      task: "Post",
      draft: "Draft.",
      specialists: ids,
      ...mostly({}, 3, { highStakes: true }, { coordination: "independent" }),
    }),
  ];
  return { ...pick(own)(), ...terms };
}

function replyTo({ type, stage, round }, brief, packet, { draw, pick, mostly }) {
  const confidence = mostly(0.9, 5, 0.1, undefined);
  const answer = brief.options ? mostly("yes", 4, "no", "no", null) : mostly("Keep it.", 4, "Drop it.", null);
  const level = { level: mostly("high", 8, "low", "medium"), reason: "" };
  if (stage === "sign-off")
    return { endorse: mostly(true, 5, false), proceed: mostly(true, 5, false, undefined), confidence };
  if (brief.protocol === "advisor") {
    const claim = {
      id: "c",
      text: "Claim",
      kind: "risk",
      material: mostly(true, 4, false),
      settleable: true,
      why: "Crux",
    };
    if (stage === "matrix") return { stage, claims: pick([[], [{ ...claim, relayTo: pick([[], ["ash"]]) }]]) };
    const feedback = mostly([{ claimId: "c", verdict: "rejected", reason: mostly("Wrong.", 4, "") }], 4, []);
    if (stage === "memo") return { stage, recommendation: "Drop it.", rationale: "", confidence: level, feedback };
    if (type === "propose") return { recommendation: "Keep it.", confidence: level };
    return { responses: [{ claimId: "c", reason: "", disposition: pick(["accept", "reject", "owner-decision"]) }] };
  }
  if (brief.protocol === "specialist") {
    if (type === "synthesize") {
      const ids = packet().items.map(({ id }) => id);
      const [applied, deferred] = mostly([ids, []], 5, [[], ids.map((id) => ({ id, reason: "No." }))]);
      return {
        artifact: pick(["Draft.", `Fixed, trust me (${round}).`]),
        materiallyChanged: draw(2) === 0,
        applied,
        deferred,
      };
    }
    const objections = type === "critique" || round === 2 ? (packet().objections ?? []) : [];
    const addresses = objections.map(({ id }) => ({ id, stance: "agree", response: "" }));
    const must_fix = mostly([], 6, [{ issue: "False.", why: "", evidence: "" }]);
    return { verdict: mostly("pass", 5, "fail", "needs-work"), confidence, must_fix, addresses };
  }
  if (type === "propose") return { answer, confidence };
  if (type === "critique")
    return { revisedAnswer: answer, changedMind: false, confidence: pick([confidence, undefined]) };
  const claimed = brief.options
    ? {}
    : pick([
        {},
        { decision: "Drop it." },
        { convergence: "split", minorityReport: { raisedBy: [pick(SEATS)] } },
        { decision: "Drop it.", convergence: "unanimous" },
        { decision: "Keep it.", convergence: "majority", minorityReport: { raisedBy: ["ash"] } },
      ]);
  return { ...claimed, confidence: mostly(0.99, 3, undefined, 0.2), final: mostly(true, 8, false) };
}

/** Plays one council to its end. Each turn's `packet` gives what its author was shown. */
function play({ decide, next, noThread }, random) {
  const { pick, mostly } = random;
  const brief = briefOf(random);
  const models = Object.fromEntries(SEATS.map((id) => [id, mostly(id, 3, "copy")]));
  const circumstances = {
    settings: {},
    seed: 1,
    now: "2027-01-01T00:00:00.000Z",
    askedAgain: mostly(null, 10, "earlier"),
  };
  const council = { brief, models, askedAgain: circumstances.askedAgain, events: [], turns: [], lost: new Set() };
  const relays = mostly(false, 8, true);
  let thread = noThread;
  let refusals = 0;
  function send(type, actor, data, packet) {
    const sender = { via: "http", role: "planner", runner: relays && random.draw(2) === 0 ? undefined : true };
    const tokens = { input: 50, output: 50, model: models[data.member ?? actor] };
    const decision = decide(
      thread,
      council.events,
      { type, actor, data, tokens, threadId: "t" },
      { ...circumstances, sender },
    );
    if (decision.refused) {
      if (++refusals > 500) throw new Error(`The council is stuck: ${decision.refused.message}`);
      return;
    }
    if (type === "skip")
      for (const member of data.scope === "round" ? thread.step.actors : [data.member]) council.lost.add(member);
    else if (type !== "convene") council.turns.push({ type, actor, data, packet, relayed: !sender.runner });
    for (const entry of decision.entries)
      council.events.push({ ...entry, seq: council.events.length, t: circumstances.now });
    thread = decision.thread;
  }
  send("convene", "chair", brief);
  while (thread.status === "open") {
    const [then, actor] = [thread, pick(thread.step.actors)];
    const packet = () => next(then, council.events, actor)[0].packet;
    const skip = mostly(
      null,
      16,
      { scope: "round" },
      { scope: "member", member: actor },
      { scope: "member", member: pick(SEATS) },
    );
    if (skip) send("skip", "chair", { ...skip, reason: pick(["timeout", "budget"]) });
    else send(then.step.type, actor, replyTo(then.step, brief, packet, random), packet);
  }
  return { ...council, clearance: thread.clearance };
}

/** The oracle. It gives what is wrong with a go for `text`, from the payloads and packets alone. */
function faultOf({ brief, models, askedAgain, events, turns, lost }, text) {
  const dropped = events.filter(({ actor }) => actor === "engine").map(({ data }) => data.member);
  const seats = [
    ...(brief.modelBindings ?? brief.advisors ?? brief.specialists),
    ...(brief.highStakes ? ["opus-adversary"] : []),
  ];
  const roster = seats.filter((member) => !dropped.includes(member));
  const answerOf = ({ data }) => data.answer ?? data.revisedAnswer;
  /** The confidence with which a member gave its own word for this text and action, if it did. */
  function wordOf(member) {
    const own = turns.filter(({ actor, type, data }) => actor === member && !(type === "critique" && data.addresses));
    const last = own.at(-1);
    if (!last || lost.has(member)) return undefined;
    const [{ data }, seen] = [last, last.packet()];
    if (JSON.stringify(seen.action) !== JSON.stringify(brief.action)) return undefined;
    if ("endorse" in data)
      return data.endorse && (!brief.action || data.proceed) && (seen.text.recommendation ?? seen.text) === text
        ? (data.confidence ?? 0)
        : undefined;
    if (brief.action && !brief.options) return undefined;
    if (data.verdict)
      return data.verdict === "pass" && data.must_fix.length === 0 && (seen.artifact ?? seen.draft) === text
        ? (data.confidence ?? 0)
        : undefined;
    const unchanged = own.slice(own.findLastIndex((turn) => answerOf(turn) !== text) + 1);
    return unchanged.length > 0
      ? (unchanged.findLast((turn) => turn.data.confidence)?.data.confidence ?? 0)
      : undefined;
  }
  const words = roster.map(wordOf);
  const behind = roster.filter((_, place) => words[place] !== undefined);
  const sure = words.map((word) => word ?? 0).sort();
  const kinds = [...new Set(roster.map((member) => models[member] ?? member))];
  const shareOf = (kind, among) => among.filter((member) => (models[member] ?? member) === kind).length;
  const chairs = turns.findLast(({ actor }) => actor === "chair")?.data ?? {};
  const claims = turns.flatMap(({ data }) => data.claims ?? []);
  const faults = {
    "too few behind it":
      behind.length < 2 || (brief.specialists ? behind.length < roster.length : behind.length * 2 <= roster.length),
    "a refusal": text === "no",
    unsure:
      (sure[(sure.length - 1) >> 1] + sure[sure.length >> 1]) / 2 < 0.6 ||
      chairs.confidence < 0.6 ||
      chairs.confidence?.level === "low",
    "copies outvote":
      kinds.reduce((sum, kind) => sum + shareOf(kind, behind) / shareOf(kind, roster), 0) * 2 <= kinds.length,
    unsettled: chairs.final === false,
    "left to the owner":
      (claims.some(({ material }) => material) && !chairs.feedback[0]?.reason) ||
      turns.findLast(({ data }) => data.responses)?.data.responses[0].disposition === "owner-decision",
    "self-reported": brief.action && turns.some(({ actor, relayed }) => relayed && actor !== "chair"),
    "asked again": brief.action && askedAgain,
    "needs a person": brief.riskTier === "T3",
  };
  return Object.keys(faults).find((fault) => faults[fault]);
}

/** Stops at the first go that the members do not stand behind. Counts the sound ones by kind of council. */
export function audit(engine, seed, councils) {
  const random = chance(seed);
  const cleared = {};
  for (let played = 0; played < councils; played++) {
    const council = play(engine, random);
    if (council.clearance !== "go") continue;
    const { protocol, options, action, artifact, clearedDecision } = engine.recordOf(council.events);
    const fault = faultOf(council, artifact ?? clearedDecision);
    if (fault)
      return { fault, played, brief: council.brief, turns: council.turns.map(({ actor, data }) => [actor, data]) };
    const kind = [protocol, options && "options", action && "action"].filter(Boolean).join(" ");
    cleared[kind] = (cleared[kind] ?? 0) + 1;
  }
  return { cleared };
}
