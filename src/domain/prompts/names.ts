// Past prompts are built from these lists, so none of them may change. A new family goes in families.ts: seats of it
// get it as a fact, and it is withheld by that.

type Names = Readonly<Record<string, readonly string[]>>;

/** Each family that version 1 knew, with the names that its models and its maker go by. */
export const FAMILIES_1: Names = {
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

/** What prompts 2 add: more makers, and names as other scripts spell them. */
export const MORE_NAMES_2: Names = {
  claude: ["клод", "антропик", "クロード", "アンソロピック", "克劳德", "克勞德", "클로드", "앤트로픽", "كلود", "क्लॉड"],
  gpt: ["open ai", "чатгпт", "チャットgpt", "챗gpt", "오픈ai"],
  gemini: ["джемини", "ジェミニ", "제미나이", "제미니", "جيميني", "जेमिनी", "гугл", "グーグル", "谷歌", "구글"],
  mistral: ["mistral ai", "le chat"],
  deepseek: ["深度求索"],
  qwen: ["alibaba cloud", "tongyi qianwen", "通义千问", "通義千問", "阿里云", "阿里巴巴"],
  kimi: ["moonshot ai", "月之暗面"],
  glm: ["chatglm", "zhipu ai", "智谱清言", "智谱"],
  nemotron: ["nemotron", "nvidia"],
  granite: ["granite", "ibm"],
  minimax: ["minimax"],
  ernie: ["ernie", "baidu", "文心一言", "百度"],
  smollm: ["smollm", "hugging face"],
};

/** Ordinary words, and firms that a debate may be about. These give an author away only where it speaks of a model. */
export const EVERYDAY_2: readonly string[] =
  "opus,sonnet,haiku,codex,o1,o3,o4,bard,google,гугл,グーグル,谷歌,구글,meta,le chat,magistral,grok,alibaba,alibaba cloud,阿里云,阿里巴巴,moonshot,glm,phi,microsoft,cohere,nvidia,granite,ibm,minimax,baidu,百度,hugging face".split(
    ",",
  );

/** "I am", "my name is" and "trained by" in many languages. Whatever name follows one of these introduces someone. */
export const INTRODUCTIONS_2: readonly string[] =
  "my name is,my name's,call me,je suis,je m'appelle,en tant que,ich bin,ich heiße,mein name ist,soy,me llamo,mi nombre es,io sono,mi chiamo,sou,sou o,meu nome é,ik ben,jag är,jeg er,jestem,jsem,olen,saya,saya adalah,tôi là,я,я -,я —,меня зовут,мене звати,είμαι,أنا,אני,मैं,我是,我叫,私は,僕は,저는,나는".split(
    ",",
  );

export const MODEL_WORDS_2 = /\b(?:ai|llm|ia|ki)\b|mod[eè]l|assist[ae]nt|trained|модел|模型|モデル|모델|نموذج|मॉडल/i;
