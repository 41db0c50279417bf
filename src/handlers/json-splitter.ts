import { commandTypes } from "../domain/vocabulary.js";

/** The bytes of one JSON value, which may still be invalid. They are absent if there were too many to keep. */
export interface Piece {
  readonly line: number;
  readonly bytes: Uint8Array | undefined;
}

const [TAB, LF, CR, SPACE, QUOTE, COMMA, OPEN_LIST, BACKSLASH, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('\t\n\r ",[\\]{}');
const COMMAND_TYPE = new RegExp(`"type"\\s*:\\s*"(?:${commandTypes.join("|")})"`);
const BYTE_ORDER_MARK: readonly number[] = [0xef, 0xbb, 0xbf];

/**
 * Cuts a stream into values: JSON Lines, values spread over lines, or the items of one array. A parser would stop
 * at the first fault and hold a value of any size. This only finds where each ends, so a bad one spoils no other.
 */
export class JsonSplitter {
  private line = 1;
  private afterCr = false;
  private array: "not-yet" | "inside" | "no" = "not-yet";
  /** Once a command has stood on one line, a broken line is refused at once, with no wait for more of it. */
  private oneALine = false;

  private startLine = 0;
  private parts: Uint8Array[] = [];
  private size = 0;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private lastMark = 0;
  private marks = 0;
  private atLineStart = false;
  /** Where, in a value of several lines, the current line began with an object. */
  private nested: { readonly part: number; readonly depth: number } | undefined;

  /** With `lines`, every line is a piece whatever it holds, as in a log that other programs also write to. */
  constructor(
    private readonly mostBytes: number,
    private readonly layout: "any" | "lines" = "any",
  ) {
    if (layout === "lines") this.array = "no";
  }

  /** Whether the input ended within an array. */
  get unclosed(): boolean {
    return this.array === "inside";
  }

  get currentLine(): number {
    return this.line;
  }

  /** The pieces of a whole stream, a chunk's worth at a time. */
  async *split(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Piece[]> {
    for await (const chunk of chunks) yield this.push(chunk);
    yield this.end();
  }

  push(chunk: Uint8Array): Piece[] {
    const pieces: Piece[] = [];
    let from = 0;
    const cut = (end: number): void => {
      this.keep(chunk.subarray(from, end));
      pieces.push(this.take());
    };
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (this.inString && byte !== LF && byte !== CR) {
        if (this.escaped) this.escaped = false;
        else if (byte === BACKSLASH) this.escaped = true;
        else if (byte === QUOTE) this.inString = false;
        continue;
      }
      if (byte === LF || byte === CR) {
        if (this.nested) {
          this.keep(chunk.subarray(from, at));
          from = at;
          pieces.push(...this.strayCommand());
        }
        if (this.startLine > 0 && this.endsWithLine()) cut(at);
        if (byte === CR || !this.afterCr) this.line++;
        this.afterCr = byte === CR;
        this.atLineStart = true;
        continue;
      }
      if (this.startLine > 0 && this.endsBefore(byte)) cut(at);
      this.afterCr = false;
      if (byte === SPACE || byte === TAB) continue;
      if (this.startLine > 0 && this.atLineStart && byte === OPEN_OBJECT) {
        this.keep(chunk.subarray(from, at));
        from = at;
        this.nested = { part: this.parts.length, depth: this.depth };
      }
      this.atLineStart = false;
      if (this.startLine === 0) {
        if (this.isPunctuation(byte)) continue;
        this.startLine = this.line;
        from = at;
      }
      this.mark(byte);
    }
    if (this.startLine > 0) this.keep(chunk.subarray(from));
    return pieces;
  }

  end(): Piece[] {
    const pieces = this.strayCommand();
    return this.startLine > 0 ? [...pieces, this.take()] : pieces;
  }

  private mark(byte: number): void {
    if (byte === QUOTE) this.inString = true;
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) this.depth++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) this.depth--;
    this.lastMark = byte;
    this.marks++;
  }

  /** Between values: the mark at a file's start, and the array's own brackets and commas. */
  private isPunctuation(byte: number): boolean {
    if (BYTE_ORDER_MARK.includes(byte) && this.array === "not-yet") return true;
    if (this.array === "inside") {
      if (byte === CLOSE_LIST) this.array = "no";
      return byte === COMMA || byte === CLOSE_LIST;
    }
    this.array = this.array === "not-yet" && byte === OPEN_LIST ? "inside" : "no";
    return this.array === "inside";
  }

  private endsWithLine(): boolean {
    if (this.layout === "lines" || this.inString || this.depth <= 0) return true;
    return this.oneALine && this.array === "no" && this.line === this.startLine && this.marks > 1;
  }

  private endsBefore(byte: number): boolean {
    return this.array === "inside" && this.depth <= 0 && (byte === COMMA || byte === CLOSE_LIST);
  }

  /** A whole command on a line of its own shows that the unfinished value before it was a broken one. */
  private strayCommand(): Piece[] {
    const { nested, parts, size } = this;
    this.nested = undefined;
    if (!nested || nested.depth !== this.depth || this.lastMark !== CLOSE_OBJECT) return [];
    const bytes = Buffer.concat(parts.slice(nested.part));
    if (!COMMAND_TYPE.test(bytes.toString("latin1"))) return [];
    this.parts = parts.slice(0, nested.part);
    this.size = size - bytes.length;
    const broken = this.take();
    this.oneALine = true;
    return [broken, { line: this.line, bytes }];
  }

  private keep(part: Uint8Array): void {
    this.size += part.length;
    this.parts.push(part);
    if (this.size <= this.mostBytes) return;
    // Of a value that is too large, only a line that may yet prove to be a command is kept.
    const line = this.nested ? this.parts.slice(this.nested.part) : [];
    const fits = line.reduce((sum, { length }) => sum + length, 0) <= this.mostBytes;
    this.parts = fits ? line : [];
    this.nested = fits && this.nested ? { ...this.nested, part: 0 } : undefined;
  }

  private take(): Piece {
    const { startLine: line, parts, size } = this;
    if (line === this.line && this.depth === 0 && this.lastMark === CLOSE_OBJECT) this.oneALine = true;
    this.parts = [];
    this.startLine = this.size = this.depth = this.marks = 0;
    this.inString = this.escaped = false;
    this.nested = undefined;
    return { line, bytes: size > this.mostBytes ? undefined : parts.length === 1 ? parts[0] : Buffer.concat(parts) };
  }
}
