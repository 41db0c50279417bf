// How each provider writes a reply: whole, and as a stream. Each counts 1,000 tokens in, of which 800 were cached,
// and 300 out, of which 200 were reasoning. `usage` replaces those counts, and `cut` says that the output ran out.

const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

const chatUsage = {
  prompt_tokens: 1000,
  completion_tokens: 300,
  prompt_tokens_details: { cached_tokens: 800 },
  completion_tokens_details: { reasoning_tokens: 200 },
};

const chat = {
  whole: ({ text, cut, model, reasoning, usage = chatUsage }) => ({
    id: "chatcmpl-1",
    object: "chat.completion",
    model,
    choices: [
      {
        index: 0,
        message: { role: "assistant", content: text, reasoning_content: reasoning },
        finish_reason: cut ? "length" : "stop",
      },
    ],
    usage,
  }),
  stream: ({ text, cut, model, usage = chatUsage }) => [
    ...halves(text).map((content) => ({ id: "chatcmpl-1", model, choices: [{ index: 0, delta: { content } }] })),
    { model, choices: [{ index: 0, delta: {}, finish_reason: cut ? "length" : "stop" }] },
    { model, choices: [], usage },
  ],
};

const responses = {
  whole: ({ text, cut, model }) => ({
    id: "resp_1",
    object: "response",
    created_at: 1,
    model,
    status: cut ? "incomplete" : "completed",
    incomplete_details: cut ? { reason: "max_output_tokens" } : null,
    output: [
      { type: "message", role: "assistant", id: "msg_1", content: [{ type: "output_text", text, annotations: [] }] },
    ],
    usage: {
      input_tokens: 1000,
      input_tokens_details: { cached_tokens: 800 },
      output_tokens: 300,
      output_tokens_details: { reasoning_tokens: 200 },
    },
  }),
  stream(reply) {
    const response = responses.whole(reply);
    const [item] = response.output;
    return [
      { type: "response.created", response: { id: response.id, created_at: 1, model: reply.model } },
      { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } },
      ...halves(reply.text).map((delta) => ({
        type: "response.output_text.delta",
        item_id: item.id,
        output_index: 0,
        delta,
      })),
      { type: "response.output_item.done", output_index: 0, item },
      { type: `response.${response.status}`, response },
    ];
  },
};

const messages = {
  whole: ({ text, cut, model }) => ({
    id: "msg_1",
    type: "message",
    role: "assistant",
    model,
    content: [{ type: "text", text }],
    stop_reason: cut ? "max_tokens" : "end_turn",
    usage: { input_tokens: 200, cache_read_input_tokens: 800, cache_creation_input_tokens: 0, output_tokens: 300 },
  }),
  stream(reply) {
    const { stop_reason, usage, ...message } = messages.whole(reply);
    return [
      { type: "message_start", message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      ...halves(reply.text).map((text) => ({
        type: "content_block_delta",
        index: 0,
        delta: { type: "text_delta", text },
      })),
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } },
      { type: "message_stop" },
    ];
  },
};

const geminiUsage = {
  promptTokenCount: 1000,
  cachedContentTokenCount: 800,
  candidatesTokenCount: 100,
  thoughtsTokenCount: 200,
};

const gemini = {
  whole: ({ text, cut, model, usage = geminiUsage }) => ({
    candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason: cut ? "MAX_TOKENS" : "STOP" }],
    usageMetadata: usage,
    modelVersion: model,
  }),
  stream(reply) {
    const [first, second] = halves(reply.text);
    return [
      { candidates: [{ content: { role: "model", parts: [{ text: first }] } }] },
      gemini.whole({ ...reply, text: second }),
    ];
  },
};

const ollama = {
  lines: true,
  stream: ({ text, cut, model, usage = { prompt_eval_count: 1000, eval_count: 300 } }) => [
    ...halves(text).map((content) => ({ model, message: { role: "assistant", content }, done: false })),
    { model, message: { role: "assistant", content: "" }, done: true, done_reason: cut ? "length" : "stop", ...usage },
  ],
};

export function formatAt(path) {
  if (path.endsWith("/api/chat")) return ollama;
  if (path.endsWith("/chat/completions")) return chat;
  if (path.endsWith("/responses")) return responses;
  return path.endsWith("/messages") ? messages : gemini;
}

const textOf = (content) => (typeof content === "string" ? content : content.map((part) => part.text).join(""));

/** A request's system prompt and conversation, whatever its format. */
export function conversationIn(body) {
  const system = body.system ?? body.systemInstruction?.parts;
  const turns = (body.messages ?? body.input ?? body.contents).map(({ role, content, parts }) => ({
    role: { model: "assistant", developer: "system" }[role] ?? role,
    text: textOf(content ?? parts),
  }));
  return system ? [{ role: "system", text: textOf(system) }, ...turns] : turns;
}
