import { arrayOf, described, listKeyedBy, objectOf, oneOf, TEXT, TEXTS, WORDS } from "../asked.js";
import { inReadersOrder, labelsOf } from "../labels.js";
import { membersWithholder } from "../prompts/withhold.js";
import type { OpenThread } from "../protocol.js";
import type { Assignment } from "../task.js";
import { said, type Transcript } from "../thread.js";
import { answerBy, pointsOf, rankingOf } from "./answers.js";
import type { Brief, Panel } from "./schemas.js";

const IN_MARKDOWN = { schema: objectOf({ answer: WORDS }), extras: { plainText: "answer" } };

export function shownBrief(transcript: Transcript): Record<string, unknown> {
  const { question, context, conversation } = said<Brief>(transcript, 0);
  return { question, context: context ?? undefined, files: conversation?.files };
}

const reviewField = arrayOf(
  objectOf({
    target: described("The peer's label."),
    errors: described("What is wrong in this answer, and what is right instead.", TEXTS),
    onlyHere: described("Sound and useful points that no other answer makes.", TEXTS),
  }),
);

export function assign({ thread, transcript, step }: OpenThread<Panel>): (actor: string) => Assignment {
  const { question, context, conversation } = said<Brief>(transcript, 0);
  const earlier = {
    conversation: conversation?.turns.map((turn) => ({
      question: turn.question,
      answer: turn.answer,
      pointsThatOneMemberMade: turn.onlyHere?.length ? turn.onlyHere : undefined,
      errorsThatReviewersFound: turn.errors?.length ? turn.errors : undefined,
    })),
  };
  const followUp =
    conversation != null &&
    `The question follows up the "conversation" in the material, which has the earlier questions and the panel's answers, oldest first.${conversation.shortened ? " Some earlier turns or files were left out for lack of room." : ""}`;
  if (step.type === "propose") {
    return () => ({
      material: earlier,
      instructions: [
        "Give the best and most complete answer that you can, as you would if you alone were asked. Lead with the answer, be specific, and make it as long as the question deserves.",
        followUp,
        "Where you rely on a file, name it and the line. Say what you are unsure of. Do not say which model you are: other members will read your answer without your name.",
      ],
      ...IN_MARKDOWN,
    });
  }

  const labels = labelsOf(thread);
  const spoken = (conversation?.turns ?? []).flatMap((turn) => [turn.question, turn.answer]);
  const withhold = membersWithholder(thread, transcript, [
    question,
    context,
    ...spoken,
    ...(conversation?.files ?? []).map(({ text }) => text),
  ]);
  const answers = [...labels]
    .filter(([member]) => thread.proposals.some(({ actor }) => actor === member))
    .map(([member, label]) => ({
      member,
      label,
      answer: withhold(member)(answerBy(thread, transcript, member) ?? ""),
    }));

  if (step.type === "critique") {
    return (reader) => {
      const others = answers.filter(({ member }) => member !== reader);
      const peers = inReadersOrder(thread, reader, others).map(({ label, answer }) => ({ label, answer }));
      const names = peers.map(({ label }) => label);
      return {
        material: { ...earlier, peers },
        drewOn: thread.proposals.filter(({ actor }) => actor !== reader),
        instructions: [
          'In the material, "peers" are other members\' answers to the question, without names and in no meaningful order. Check each against the question and any files.',
          followUp,
          "Write one review for each. In errors, list what is wrong in it, and say what is right. In onlyHere, list the sound and useful points that no other answer makes, above all a fault or risk that it alone found. The asker is shown both lists, so make each item stand by itself, and leave a list empty rather than pad it.",
          "Then rank them all, best first, by correctness and usefulness, and not by length or style.",
        ],
        schema: objectOf({
          reviews: listKeyedBy(reviewField, "target", names),
          ranking: { ...arrayOf(oneOf(TEXT, names)), minItems: names.length, maxItems: names.length },
        }),
      };
    };
  }

  const ranking = rankingOf(thread);
  const [errors, onlyHere] = [pointsOf(thread, transcript, "errors"), pointsOf(thread, transcript, "onlyHere")];
  const about = (points: typeof errors, author: string): string[] =>
    points.filter(({ member }) => member === author).map(({ reviewer, text }) => withhold(reviewer)(text));
  return () => ({
    material: {
      ...earlier,
      answers: answers.map(({ member, label, answer }) => ({
        label,
        answer,
        meanRank: ranking.find((ranked) => ranked.member === member)?.meanRank ?? undefined,
        errors: about(errors, member),
        onlyHere: about(onlyHere, member),
      })),
    },
    drewOn: [...thread.proposals, ...thread.critiques],
    instructions: [
      'You chair this panel. The material has each member\'s answer, by label, with any "errors" and unique points ("onlyHere") that its peers found in it. A "meanRank" of 1 is best. Reviewers can be wrong too.',
      followUp,
      "Write the one answer that the asker will read. Merge the best of all, keep every sound point even if only one member made it, and leave out what is wrong. It must be complete by itself, and lead with the answer, not with an account of the panel.",
      "Where the members disagree on something that matters, say so, give each side's case, and say which you find stronger and why.",
    ],
    ...IN_MARKDOWN,
    extras: { ...IN_MARKDOWN.extras, counted: answers.length === 1 },
  });
}
