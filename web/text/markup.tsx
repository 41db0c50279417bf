import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";

// Tokens become elements directly. No HTML string is ever made, so there is nothing to sanitise.
// Members also write sums, paths and patterns, so a mark that could be one of those is shown as it was written.

// Past these bounds the parser could stall the page: nested marks take quadratic time, and it pads every row of a table.
const MOST_CHARACTERS = 30_000;
const MOST_MARKS = 1500;
const MOST_CELLS = 20_000;

/** The parser drops a link definition that is repeated, and the `=` or `-` under a line that it takes for a heading. */
const parser = new Marked({ tokenizer: { def: () => undefined, lheading: () => undefined } });

function isWithinBounds(text: string): boolean {
  if (text.length > MOST_CHARACTERS || text.replace(/[^*_~`[<>]+/g, "").length > MOST_MARKS) return false;
  const lines = text.split(/[\r\n]/);
  return lines.every((line) => (line.split("|").length - 1) * lines.length <= MOST_CELLS);
}

const all = (tokens: readonly Token[]): ComponentChildren[] =>
  tokens.map((token, place) =>
    element(token as MarkedToken, tokens[place - 1]?.raw ?? "", tokens[place + 1]?.raw ?? ""),
  );

const asWritten = ({ raw }: Token): VNode => <pre>{raw.trimEnd()}</pre>;

const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\u3000-\\u303f\\uff00-\\uff20";
const BEFORE_EMPHASIS = new RegExp(`(?:^|[\\s(["“‘—–${UNSPACED}])$`, "u");
const AFTER_EMPHASIS = new RegExp(`^(?:$|[\\s)\\]"”’'—–${UNSPACED}]|[.,:;!?](?![\\p{L}\\p{N}*])|-\\p{L})`, "u");

/** Underscores never count, as `__init__` is far commoner than bold type made with them. */
function emphasis(token: Tokens.Em | Tokens.Strong | Tokens.Del, before: string, after: string): ComponentChildren {
  const mark = token.raw.slice(0, (token.raw.length - token.text.length) / 2);
  const wording = mark === "*" ? /^[\p{L}"“‘*][^=*]*(?:\*\*)?$/u.test(token.text) : !/^[/\\.]|[/\\]$/.test(token.text);
  const standsApart = BEFORE_EMPHASIS.test(before.slice(-2)) && AFTER_EMPHASIS.test(after);
  if (["*", "**", "~~"].includes(mark) && wording && standsApart) return <token.type>{all(token.tokens)}</token.type>;
  return token.tokens.every(({ type }) => type === "text") ? token.raw : [mark, all(token.tokens), mark];
}

function link({ href, raw, text, tokens }: Tokens.Link): ComponentChildren {
  const bare = raw === href;
  if (!/^https?:\/\//i.test(href) || !URL.canParse(href) || !(bare || raw === `[${text}](${href})`)) return raw;
  const url = new URL(href);
  return (
    <>
      <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer nofollow">
        {bare ? raw : all(tokens)}
      </a>
      {!bare && <span class="muted small"> ({href})</span>}
    </>
  );
}

/** The parser cuts a row to the header's length, and takes the backslash from `\|`. */
function table(token: Tokens.Table): VNode {
  const rows = [token.header, ...token.rows];
  const content = (text: string): string => text.replace(/[\s|]/g, "");
  const written = token.raw.split("\n").toSpliced(1, 1).join("");
  if (content(written) !== content(rows.flatMap((cells) => cells.map(({ text }) => text)).join("")))
    return asWritten(token);
  return (
    <div class="scrolls">
      <table>
        {rows.map((cells, row) => (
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
}

/** An item keeps its own number or sign: a browser would count 3, 7, 10 as 3, 4, 5, and turn a minus into a bullet. */
function item({ raw, tokens }: Tokens.ListItem): VNode {
  const marker = /^\s*\*\s+[^\d(.\s]/.test(raw) ? "•" : /\d+[.)]|\S/.exec(raw)?.[0];
  return (
    <li dir="auto">
      <span class="marker">{marker} </span>
      <div class="item">{all(tokens)}</div>
    </li>
  );
}

function element(token: MarkedToken, before: string, after: string): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p dir="auto">{all(token.tokens)}</p>;
    // Not a real heading, which could pass for one of the page's own.
    case "heading":
      return (
        <p class="subject" dir="auto">
          {all(token.tokens)}
        </p>
      );
    case "text":
      return token.tokens ? all(token.tokens) : token.raw;
    case "strong":
    case "em":
    case "del":
      return emphasis(token, before, after);
    // "> 50%" is a comparison.
    case "blockquote":
      return /^[ >]*> *[-+$.]?[\d=]/m.test(token.raw) ? (
        <p>{token.raw}</p>
      ) : (
        <blockquote>{all(token.tokens)}</blockquote>
      );
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return (
        <pre>
          {token.lang && <span class="muted">{/^\s*[`~]+(.*\n?)/.exec(token.raw)?.[1]}</span>}
          {token.text}
        </pre>
      );
    case "hr":
      return <hr />;
    case "list":
      return token.ordered ? <ol>{token.items.map(item)}</ol> : <ul>{token.items.map(item)}</ul>;
    case "table":
      return table(token);
    case "link":
      return link(token);
    case "html":
      return token.block ? <p dir="auto">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

/** The text of elements, with a line break after each block. */
export function textOf(node: ComponentChildren): string {
  if (Array.isArray(node)) return node.map(textOf).join("");
  if (typeof node !== "object" || node === null) return typeof node === "string" ? node : "";
  const { type, props } = node as VNode;
  return textOf(props.children) + (/^(?:p|li|pre|t[dh])$/.test(String(type)) ? "\n" : "");
}

const lettersIn = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, "");

/** Markdown as elements, or nothing where it is safer to show the text as it was written. */
export function markup(text: string): ComponentChildren {
  if (!isWithinBounds(text)) return undefined;
  try {
    const elements = all(parser.lexer(text));
    return lettersIn(textOf(elements)) === lettersIn(text) ? elements : undefined;
  } catch {
    // Nested too deep for the stack.
    return undefined;
  }
}
