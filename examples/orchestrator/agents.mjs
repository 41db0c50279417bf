// Scripted stand-ins for an orchestrator's agents. Real ones would give `task.prompt` to a model.

const findings = {
  seo: {
    issue: "It never says what is synced.",
    why: "Nobody searches for 'sync engine'.",
    evidence: "The word 'file' is absent.",
  },
  eeat: {
    issue: "'Fastest ever built' cannot be shown.",
    why: "One faster rival discredits the post.",
    evidence: "It cites no benchmark.",
  },
};

/** A member's or the chair's reply to a task. */
export async function answer({ type, actor, stage, packet }) {
  if (stage === "sign-off") return { endorse: true, proceed: true, confidence: 0.9 };
  if (type === "propose") return { verdict: "needs-work", confidence: 0.8, must_fix: [findings[actor]] };
  if (type === "critique") {
    return {
      addresses: packet.objections.map(({ id }) => ({ id, stance: "agree", response: "It matters from my side too." })),
    };
  }
  return {
    artifact: "File sync is now three times as fast as in our last version. Try it today.",
    applied: Object.keys(findings).map((specialist) => `${specialist}/1/fix-1`),
    materiallyChanged: true,
  };
}

/** An ordinary step of the plan, given the result of the step that it builds on. */
export async function work(step, input) {
  console.log(`  ${step.work}: ${input}`);
  return input;
}
