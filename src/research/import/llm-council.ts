import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { checked } from "../../domain/check.js";
import { LedgerError, refuse } from "../../domain/errors.js";
import { words } from "../../domain/fields.js";
import { labelsOf } from "../../domain/labels.js";
import type { Convened } from "../../domain/thread.js";
import { identifierFor, memberIdFor, threadIdFor } from "../../projections/names.js";
import type { Draft } from "../draft.js";
import { isObject, jsonDocument } from "../text-file.js";
import { type Candidate, failed, instantOf, type Job, newDraft, suppliedSkip } from "./source.js";

const CHAIR_FAILED = "Error: Unable to generate final synthesis.";
const ALL_FAILED = "All models failed to respond. Please try again.";

const response = z.looseObject({ model: words, response: z.string().nullish() });
const review = z.looseObject({
  model: words,
  ranking: z.string().nullish(),
  parsed_ranking: z.array(z.string()).nullish(),
});
const answerSchema = z.looseObject({
  stage1: z.array(response),
  stage2: z.array(review).nullish(),
  stage3: response.partial().nullish(),
});
const questionSchema = z.looseObject({
  role: z.literal("user"),
  content: z.string(),
  files: z.array(z.unknown()).nullish(),
});

type Answer = z.infer<typeof answerSchema>;

/** What was asked, with the names of the files that came with it. */
interface Asked {
  readonly question: string;
  readonly metadata: { readonly files: string[] } | undefined;
}

function askedIn({ content, files }: z.infer<typeof questionSchema>): Asked {
  const names = (files ?? []).map((file) => {
    const name = isObject(file) ? (file.name ?? file.filename ?? file.file_name ?? file.path) : file;
    return typeof name === "string" ? name : "(unnamed)";
  });
  return { question: content, metadata: names.length > 0 ? { files: names } : undefined };
}

type Review = z.infer<typeof review>;
type Seated<Entry> = { id: string; model: string; entry: Entry };

/** One seat for each entry. A model that is listed twice has two, and its reviews follow the same order. */
function seatsOf<Entry extends { model: string }>(entries: readonly Entry[], job: Job): Seated<Entry>[] {
  return entries.map((entry, place) => {
    const before = entries.slice(0, place).filter(({ model }) => model === entry.model).length;
    const id = job.named(entry.model, memberIdFor(entry.model));
    return { id: before > 0 ? `${id}#${before + 1}` : id, model: identifierFor(entry.model), entry };
  });
}

const isText = (text: string | null | undefined): text is string => Boolean(text?.trim());

const chairsAnswer = (chair: Answer["stage3"]): string | undefined =>
  isText(chair?.response) && chair.model !== "error" && ![CHAIR_FAILED, ALL_FAILED].includes(chair.response.trim())
    ? chair.response
    : undefined;

function addReviews(draft: Draft, authors: readonly Seated<unknown>[], reviews: readonly Seated<Review>[]): void {
  const labels = labelsOf(draft.thread as Convened);
  const answered = draft.thread.proposals.map(({ actor }) => actor);
  for (const id of draft.thread.step?.type === "critique" ? draft.thread.step.actors : []) {
    const review = reviews.find((seat) => seat.id === id);
    if (!review) {
      draft.add(suppliedSkip("member", "provider-error", "This member gave no review.", { member: id }));
      continue;
    }
    const { ranking: text, parsed_ranking: parsedRanking } = review.entry;
    // Labels are not saved: they follow the order of this message's answers. A panel counts no vote for oneself.
    const named = (parsedRanking ?? []).map(
      (label) => authors.find((_, at) => label === `Response ${String.fromCharCode(65 + at)}`)?.id,
    );
    const peers = [...new Set(named)].filter((peer) => peer !== undefined && peer !== id && answered.includes(peer));
    const data = { ranking: peers.map((peer) => labels.get(peer as string)), text, parsedRanking };
    draft.add({ type: "critique", actor: id, tokens: { model: review.model }, data }, "stage2");
  }
}

function draftPanel(
  draft: Draft,
  { question, metadata }: Asked,
  answer: Answer,
  follows: string | undefined,
  job: Job,
): void {
  const { stage1, stage2, stage3 } = answer;
  const merged = chairsAnswer(stage3);
  if (!stage1.some(({ response }) => isText(response))) {
    // With no answer before it, what the chair wrote is no panel's answer.
    const rest = { stage2: stage2?.length ? stage2 : undefined, stage3: merged && stage3 };
    draft.add(suppliedSkip("council", "no-answers", "No member answered.", { question, metadata, ...rest }));
    return;
  }
  if (stage1.length + (stage2?.length ?? 0) > 64) refuse("ROSTER_INVALID", "This council has too many members.");
  const [authors, reviews] = [seatsOf(stage1, job), seatsOf(stage2 ?? [], job)];
  const answered = authors.filter(({ entry }) => isText(entry.response)).map(({ id }) => id);
  // A panel takes reviews only from those who answered, and only of two answers or more.
  const unheard = reviews.filter(({ id }) => answered.length < 2 || !answered.includes(id)).map(({ entry }) => entry);
  const brief = {
    protocol: "panel",
    question: isText(question) ? question : "(The question was empty.)",
    modelBindings: authors.map(({ id, model }) => ({ id, model })),
    review: reviews.length > 0,
    follows,
    metadata:
      metadata || unheard.length > 0
        ? { ...metadata, otherReviews: unheard.length > 0 ? unheard : undefined }
        : undefined,
  };
  draft.add({ type: "convene", data: brief, supplied: brief.question !== question || undefined });
  for (const { id, model, entry } of authors) {
    if (!answered.includes(id))
      draft.add(suppliedSkip("member", "invalid-reply", "Its answer was empty.", { member: id }));
    else draft.add({ type: "propose", actor: id, tokens: { model }, data: { answer: entry.response } }, "stage1");
  }
  addReviews(draft, authors, reviews);
  const tokens = stage3?.model && stage3.model !== "error" ? { model: identifierFor(stage3.model) } : undefined;
  if (!merged) draft.add({ type: "halt", supplied: true, tokens, data: { reason: "chair-failed" } });
  draft.add(
    merged ? { type: "synthesize", tokens, data: { answer: merged } } : { type: "synthesize", supplied: true },
    "stage3",
  );
}

/** One fork of llm-council keeps its councils under `council_deliberation`. */
function messagesIn({ messages, council_deliberation: nested }: Record<string, unknown>): unknown[] | undefined {
  const lists = [messages, isObject(nested) && nested.messages].filter(Array.isArray);
  if (lists.length === 0) return undefined;
  const [own = [], others = []] = lists;
  const seen = new Set(own.map((message) => JSON.stringify(message)));
  return others.every((message) => seen.has(JSON.stringify(message))) ? own : [...own, ...others];
}

async function* readConversation(file: string, job: Job): AsyncGenerator<Candidate> {
  const reading = job.reading(file);
  const saved = await jsonDocument(file);
  const messages = isObject(saved) ? messagesIn(saved) : undefined;
  if (!isObject(saved) || typeof saved.id !== "string" || !saved.id.trim() || !messages)
    refuse("INVALID_INPUT", `${file} is not an llm-council conversation: it needs an id and a list of messages.`);
  reading.records = messages.length;
  job.onRecords(messages.length);
  if (messages.length === 0) reading.notes.push("Nothing was asked in this conversation.");
  const isAnswer = (message: unknown): boolean => isObject(message) && message.role === "assistant";
  const { prefix = "" } = job.options;
  let questions = 0;
  let follows: string | undefined;
  for (const [place, message] of messages.entries()) {
    if (isAnswer(message) && place > 0 && !isAnswer(messages[place - 1])) continue;
    const threadId = threadIdFor(`${saved.id}-${++questions}`, prefix);
    const draft = (): Draft => {
      const asked = askedIn(checked(questionSchema, message, `messages[${place}]`, "INVALID_INPUT"));
      if (asked.metadata)
        reading.notes.push(
          `${threadId} came with files. Their names are in its metadata, and their content is left out.`,
        );
      const made = newDraft(job, { file, threadId, at: instantOf(saved.created_at, "created_at") });
      const next = messages[place + 1];
      if (isAnswer(next))
        draftPanel(made, asked, checked(answerSchema, next, `messages[${place + 1}]`, "INVALID_INPUT"), follows, job);
      else made.add(suppliedSkip("council", "interrupted", "No reply was saved.", asked));
      if (made.thread.brief) follows = threadId;
      return made;
    };
    yield { file, threadId, draft };
  }
}

/** A folder stands for the conversations in it. */
async function filesAt(path: string): Promise<string[]> {
  const names = await readdir(path).catch(() => undefined);
  const files = names?.filter((name) => /^[^.].*\.json$/i.test(name)).sort();
  return files?.map((name) => join(path, name)) ?? [path];
}

export async function* readConversations(paths: readonly string[], job: Job): AsyncGenerator<Candidate> {
  for (const path of paths) {
    const files = await filesAt(path);
    if (files.length === 0) {
      const message = `${path} holds no .json file. Name the folder data/conversations.`;
      yield failed(path, new LedgerError("INVALID_INPUT", message));
    }
    for (const file of files) {
      try {
        yield* readConversation(file, job);
      } catch (error) {
        yield failed(file, error);
      }
    }
  }
}
