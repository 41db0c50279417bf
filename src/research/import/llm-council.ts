import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { checked } from "../../domain/check.js";
import { type Council, isCountable, standings } from "../../domain/cross-model/standing.js";
import { refuse } from "../../domain/errors.js";
import { words } from "../../domain/fields.js";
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

/** One seat for each entry. A model that is listed twice has two, and its reviews follow the same order. */
function seatsOf<Entry extends { model: string }>(entries: readonly Entry[], job: Job) {
  return entries.map((entry, place) => {
    const before = entries.slice(0, place).filter(({ model }) => model === entry.model).length;
    const id = job.named(entry.model, memberIdFor(entry.model));
    return { id: before > 0 ? `${id}#${before + 1}` : id, model: identifierFor(entry.model), entry };
  });
}

function conclude(draft: Draft, chair: Answer["stage3"]): void {
  const text = chair?.response?.trim();
  if (!text || text === CHAIR_FAILED || text === ALL_FAILED || chair?.model === "error") {
    const reason = text ? "provider-error" : "invalid-reply";
    draft.add(suppliedSkip("council", reason, "The chair gave no synthesis.", { chair: chair?.model }));
    return;
  }
  // Nobody assessed agreement, so it is unknown unless the engine can count it.
  const council = draft.thread as Council;
  const convergence = isCountable(council, standings(council)) ? undefined : "unknown";
  const tokens = chair?.model ? { model: identifierFor(chair.model) } : undefined;
  draft.add({ type: "synthesize", tokens, data: { decision: chair?.response, convergence } }, "stage3");
}

function draftCouncil(draft: Draft, { question, metadata }: Asked, { stage1, stage2, stage3 }: Answer, job: Job): void {
  if (stage1.length === 0) {
    // With no answer before it, what the chair wrote is no council's decision.
    const rest = stage2?.length ? { stage2 } : {};
    const text = stage3?.response?.trim();
    const chair = text && text !== CHAIR_FAILED && text !== ALL_FAILED ? { stage3 } : {};
    draft.add(suppliedSkip("council", "no-answers", "No member answered.", { question, metadata, ...rest, ...chair }));
    return;
  }
  if (stage1.length + (stage2?.length ?? 0) > 64) refuse("ROSTER_INVALID", "This council has too many members.");
  const [authors, reviewers] = [seatsOf(stage1, job), seatsOf(stage2 ?? [], job)];
  const latecomers = reviewers.filter(({ id }) => !authors.some((author) => author.id === id));
  const roster = [...authors, ...latecomers].map(({ id, model }) => ({ id, model }));
  const answers = new Map(authors.map(({ id, entry }) => [id, entry.response?.trim() ? entry.response : null]));
  // Labels are not saved: they follow the order of this message's answers.
  const labels = Object.fromEntries(
    authors.map(({ id }, place) => [`Response ${String.fromCharCode(65 + place)}`, id]),
  );

  const asked = question.trim() ? question : "(The question was empty.)";
  const data = {
    question: asked,
    modelBindings: roster,
    maxRounds: 2,
    metadata: { ...metadata, sourceLabels: labels },
  };
  draft.add({ type: "convene", data, supplied: asked !== question || undefined });
  for (const { id, model } of roster) {
    const source = answers.has(id) ? { tokens: { model } } : { supplied: true as const };
    draft.add({ type: "propose", actor: id, data: { answer: answers.get(id) ?? null }, ...source }, "stage1");
  }
  for (const { id, model, entry } of reviewers) {
    const named = (entry.parsed_ranking ?? []).filter((label) => Object.hasOwn(labels, label));
    const critique = {
      critiques: entry.ranking?.trim() ? [entry.ranking] : [],
      // Reviewers are never asked to revise.
      revisedAnswer: answers.get(id) ?? null,
      changedMind: false,
      ranking: [...new Set(named)].map((label) => labels[label]),
      parsedRanking: entry.parsed_ranking ?? undefined,
    };
    draft.add({ type: "critique", actor: id, tokens: { model }, data: critique }, "stage2");
  }
  for (const { id } of roster.filter(({ id }) => !reviewers.some((reviewer) => reviewer.id === id)))
    draft.add(suppliedSkip("member", "provider-error", "This member gave no review.", { member: id }));
  conclude(draft, stage3);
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
        draftCouncil(made, asked, checked(answerSchema, next, `messages[${place + 1}]`, "INVALID_INPUT"), job);
      else made.add(suppliedSkip("council", "interrupted", "No reply was saved.", asked));
      return made;
    };
    yield { file, threadId, draft };
  }
}

/** A folder stands for the conversations in it. */
async function filesAt(path: string): Promise<string[]> {
  const names = await readdir(path).catch(() => undefined);
  const files = names?.filter((name) => /^[^.].*\.json$/i.test(name)).sort();
  if (files?.length === 0) refuse("INVALID_INPUT", `${path} holds no .json file. Name the folder data/conversations.`);
  return files?.map((name) => join(path, name)) ?? [path];
}

export async function* readConversations(paths: readonly string[], job: Job): AsyncGenerator<Candidate> {
  for (const path of paths) {
    let files: string[] = [];
    try {
      files = await filesAt(path);
    } catch (error) {
      yield failed(path, error);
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
