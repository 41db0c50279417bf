import type { Token } from "marked";

/** The HTML blocks that a blank line does not end, each with what does. */
const HTML_ENDS: readonly (readonly [start: RegExp, end: string])[] = [
  [/^<(pre|script|style|textarea)\b.*/is, "</$1>"],
  [/^<!--.*/s, "-->"],
  [/^<\?.*/s, "?>"],
  [/^<!\[CDATA\[.*/s, "]]>"],
  [/^<!.*/s, ">"],
];

function endOf({ type, raw }: Token): string | undefined {
  const text = raw.trimStart();
  if (type === "code") return /^(`+|~+)/.exec(text)?.[0];
  const html = HTML_ENDS.find(([start]) => start.test(text));
  return html && text.replace(...html);
}

/** What must follow a Markdown text, so that a code fence or HTML that it left open does not take in what comes next. */
export async function closingOf(markdown: string): Promise<string> {
  if (!/```|~~~|</.test(markdown)) return "";
  const { Lexer } = await import("marked");
  // The parser recurses for each level of a quote or a list, and those end by themselves.
  const shallow = markdown.replace(/^(?: *(?:>|[-+*] |\d+[.)] )){20,}/gm, "> ");
  const tokens = new Lexer().blockTokens(`${shallow}\n\n# Next`);
  const html = tokens.flatMap(({ type, raw }) => (type === "html" ? raw : [])).join("");
  const folds = html.split(/<details\b/i).length - html.split(/<\/details>/i).length;
  const end = endOf(tokens.at(-1) as Token);
  return (end ? `\n${end}` : "") + "\n\n</details>".repeat(Math.max(0, folds));
}
