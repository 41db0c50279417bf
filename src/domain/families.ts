/** Each family, with the names that its models and its maker go by. */
const FAMILIES: Readonly<Record<string, readonly string[]>> = {
  claude: ["claude", "opus", "sonnet", "haiku", "anthropic"],
  gpt: ["gpt", "chatgpt", "codex", "o1", "o3", "o4", "openai"],
  gemini: ["gemini", "gemma", "bard", "google deepmind", "deepmind", "google"],
  llama: ["llama", "meta ai", "meta"],
  mistral: ["mistral", "mixtral", "magistral", "codestral", "mistralai"],
  grok: ["grok", "xai"],
  deepseek: ["deepseek"],
  qwen: ["qwen", "qwq", "alibaba"],
  kimi: ["kimi", "moonshot", "moonshotai"],
  glm: ["glm", "zhipu"],
  phi: ["phi", "microsoft"],
  cohere: ["cohere"],
};

export const familyNames: readonly string[] = Object.values(FAMILIES).flat();

const familyByName = new Map(
  Object.entries(FAMILIES).flatMap(([family, names]) => names.map((name) => [name, family] as const)),
);

/** A model's own name, without its provider's prefix or a seat's `#n`. */
export const bareName = (name: string): string => name.slice(name.lastIndexOf("/") + 1).replace(/#.*/, "");

export function inferFamily(name: string): string | undefined {
  // The provider is left out: `openai/…` is also how people reach other makers' models on compatible servers.
  for (const word of bareName(name)
    .toLowerCase()
    .split(/[^a-z0-9]+/)) {
    const family = familyByName.get(word) ?? familyByName.get(word.replace(/\d.*/, ""));
    if (family) return family;
  }
  return undefined;
}

export interface Named {
  readonly id: string;
  readonly model?: string | undefined;
  readonly family?: string | undefined;
}

/** Equal for two seats of one family, or on one model where the family is not known. */
export function kinOf({ id, model, family }: Named): string {
  const name = (family ?? bareName(model ?? id)).toLowerCase();
  return family ? (familyByName.get(name) ?? name) : name;
}
