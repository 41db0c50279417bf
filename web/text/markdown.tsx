import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Plain, shown } from "./plain.js";

// Tokens become elements directly. No HTML string is ever made, so there is nothing to sanitise. Nor is anything
// left out: what cannot be shown safely as Markdown is shown as it was written.

// Past these bounds the parser could stall the page: nested marks take quadratic time, and it pads every row of a table.
const MOST_CHARACTERS = 30_000;
const MOST_MARKS = 1500;
const MOST_CELLS = 20_000;

function isWithinBounds(text: string): boolean {
  if (text.length > MOST_CHARACTERS || text.replace(/[^*_~`[<>]+/g, "").length > MOST_MARKS) return false;
  const lines = text.split(/[\r\n]/);
  return lines.every((line) => (line.split("|").length - 1) * lines.length <= MOST_CELLS);
}

const all = (tokens: readonly Token[]): ComponentChildren[] => tokens.map((token) => element(token as MarkedToken));

function link({ href, raw, text, title, tokens }: Tokens.Link): ComponentChildren {
  if (title || !/^https?:\/\//i.test(href) || !URL.canParse(href)) return raw;
  const url = new URL(href);
  return (
    <>
      <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer nofollow">
        {all(tokens)}
      </a>
      {text !== href && <span class="muted small"> ({url.host})</span>}
    </>
  );
}

const table = ({ header, rows }: Tokens.Table): VNode => (
  <div class="scrolls">
    <table>
      {[header, ...rows].map((cells, row) => (
        <tr key={row}>
          {cells.map(({ tokens }, column) => {
            const Cell = row === 0 ? "th" : "td";
            return <Cell key={column}>{all(tokens)}</Cell>;
          })}
        </tr>
      ))}
    </table>
  </div>
);

function element(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    // Not a real heading, which could pass for one of the page's own.
    case "heading":
      return <p class="subject">{all(token.tokens)}</p>;
    case "text":
      return token.tokens ? all(token.tokens) : token.raw;
    case "escape":
      return token.text;
    case "strong":
    case "em":
    case "blockquote":
      return <token.type>{all(token.tokens)}</token.type>;
    // Models write ~5 to mean "about 5", which one tilde would strike out.
    case "del":
      return token.raw.startsWith("~~") ? <del>{all(token.tokens)}</del> : ["~", all(token.tokens), "~"];
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <pre data-language={token.lang || undefined}>{token.text}</pre>;
    case "br":
    case "hr":
      return <token.type />;
    case "list":
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "table":
      return table(token);
    case "link":
      return link(token);
    default:
      return token.raw;
  }
}

function rendered(text: string): ComponentChildren {
  if (!isWithinBounds(text)) return null;
  try {
    return all(lexer(shown(text)));
  } catch {
    // Nested too deep for the stack.
    return null;
  }
}

export function Markdown({ text }: { text: string | null }): VNode {
  const body = useMemo(() => text && rendered(text), [text]);
  return (
    <div class="prose" dir="auto">
      {body || <Plain text={text} />}
    </div>
  );
}
