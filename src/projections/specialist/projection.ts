import type { FoldBack, Response, Specialist } from "../../domain/specialist/schemas.js";
import { said } from "../../domain/thread.js";
import { ERASED } from "../blocks.js";
import { documentOf } from "../markdown.js";
import type { Projection } from "../projection.js";
import { blocks } from "./blocks.js";
import { fields } from "./fields.js";
import type { SpecialistFields } from "./schema.js";

export const specialistProjection: Projection<Specialist, SpecialistFields> = {
  wording: {
    "open-must-fix": "Something that a specialist says must be fixed is still open.",
    strategic: "The work is strategic, which always needs a person.",
    "specialist-escalated": "A specialist asked for a person to decide.",
    adversary: "The adversary did not pass the final artifact.",
    failed: "A specialist failed it without naming a fix.",
    "unreviewed-fix": "A specialist failed it, and has not seen the fixes.",
    "disconfirming-assigned": "The roster named no disconfirming lens, so the last specialist took it.",
    "artifact-unchanged":
      "The owner claimed changes, but returned a text that was already reviewed, so they do not count as applied.",
  },
  fields,
  gist(thread, transcript, { seq }) {
    const review = thread.proposals.find((turn) => turn.seq === seq)?.facts;
    const chairs = thread.syntheses.some((turn) => turn.seq === seq);
    if (chairs) {
      const { artifact = null, deferred } = said<FoldBack>(transcript, seq);
      return {
        answer: artifact,
        rationale: deferred?.map(({ id, reason }) => `${id} deferred: ${reason}`).join("\n") || null,
        confidence: null,
      };
    }
    const { must_fix, suggestions, addresses } = said<Response>(transcript, seq);
    const points = review
      ? [...(must_fix ?? []).map(({ issue }) => issue), ...(suggestions ?? []).map(({ change }) => change)]
      : (addresses ?? []).map(({ id, stance, response }) => `${id} ${stance}: ${response}`);
    return {
      answer: review?.verdict ?? null,
      rationale: points.join("\n") || null,
      confidence: review?.confidence ?? null,
    };
  },
  dissenters({ members, consulted, adversary, openMustFix }) {
    const open = new Set(openMustFix);
    const objects = (id: string): boolean => {
      if (adversary?.specialist === id) return adversary.verdict !== "pass" || adversary.must_fix.length > 0;
      const own = consulted.filter(({ specialist }) => specialist === id);
      const last = own.at(-1);
      return (
        own.some(({ must_fix }) => must_fix.some((fix) => open.has(fix.id))) ||
        (last?.verdict === "fail" && last.must_fix.length === 0)
      );
    };
    return members.map(({ id }) => id).filter(objects);
  },
  blocks,
  files: ({ question, draft, artifact }) => ({
    "task.md": documentOf(question ?? ERASED),
    "draft.md": documentOf(draft ?? ERASED),
    "artifact.md": documentOf(artifact ?? ERASED),
  }),
};
