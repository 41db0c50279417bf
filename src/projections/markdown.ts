import type { Block } from "./blocks.js";
import { visible, visibleLines } from "./visible.js";

/** Members' text stays text: it can form no link, image, tag, heading or list. */
const literal = (line: string): string =>
  line
    .trimStart()
    .replace(/[\\`*_[\]<>|~&]/g, "\\$&")
    // An empty comment is all that keeps a bare address from becoming a link.
    .replace(/:(?=\/\/)|(?<=\bwww)\.|@(?=[\w-]+\.)/gi, "<!---->$&")
    .replace(/^[#+=-]/, "\\$&")
    .replace(/^(\d+)([.)])/, "$1\\$2");

const inline = (text: string): string => visibleLines(text).map(literal).join(" ");

function set(block: Block): string {
  switch (block.kind) {
    case "title":
      return `# ${inline(block.text)}`;
    case "heading":
      return `## ${inline(block.text)}`;
    case "aside":
      return inline(block.text);
    case "item":
      return `- ${inline(block.text)}`;
    case "fact":
      return `**${inline(block.label)}:** ${inline(block.text)}`;
    case "quote":
      return [
        `**${inline(block.by)}**`,
        "",
        ...visibleLines(block.text).map((line) => `> ${literal(line)}`.trimEnd()),
      ].join("\n");
    case "table": {
      const [head = [], ...rows] = block.rows.map((row) => row.map(inline));
      return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
    }
  }
}

export const markdownOf = (blocks: readonly Block[]): string =>
  `${blocks.map((block, place) => `${place === 0 ? "" : block.kind === "item" && blocks[place - 1]?.kind === "item" ? "\n" : "\n\n"}${set(block)}`).join("")}\n`;

/** Raw HTML, an image, which a viewer would fetch, or a link that runs something. Entities can spell any scheme. */
const ACTIVE = /<[a-z!/?]|!\[|\][(:]\s{0,200}(?!https?:|mailto:|#)[^\s)\]]{0,200}[:&]/i;

/** A document that a caller or a member wrote. It stays Markdown unless that could act, and is then set as code. */
export function documentOf(text: string): string {
  const shown = text.replace(/[^\t\r\n]+|\r(?!\n)/g, visible);
  if (!ACTIVE.test(shown)) return shown;
  const longest = (shown.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${shown}\n${fence}\n`;
}
