// JSON libraries that stream also build each value in JavaScript. This only finds where an item ends, for JSON.parse.
import { StringDecoder } from 'node:string_decoder';

/** Well above the largest object that etcd stores. */
export const MAX_OBJECT_BYTES = 8 * 1024 * 1024;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
/** Inside the list's braces and the brackets of its one array, `items`. */
const AMONG_ITEMS = 2;

export interface ListMeta {
  resourceVersion: string;
  continue?: string;
  remainingItemCount?: number;
}

/** The parts of a value whose end has yet to come. A chunk may end inside a character. */
export class Fragments {
  readonly #decoder = new StringDecoder();
  #text = '';
  bytes = 0;

  add(part: Buffer): void {
    this.#text += this.#decoder.write(part);
    this.bytes += part.length;
    if (this.bytes > MAX_OBJECT_BYTES)
      throw new Error(`the API server sent over ${MAX_OBJECT_BYTES} bytes for one object`);
  }

  /** The text of the value that ends with this part of a chunk. */
  finish(chunk: Buffer, start: number, end: number): string {
    if (this.bytes === 0) return chunk.toString('utf8', start, end);
    this.add(chunk.subarray(start, end));
    const text = this.#text;
    this.#text = '';
    this.bytes = 0;
    return text;
  }
}

function parse<T>(text: string): T {
  try {
    return JSON.parse(text) as T;
  } catch {
    // The parser's own message would quote the object.
    throw new Error('the list was cut off, or is not JSON');
  }
}

/** The place of the closing quote. Without one it is the chunk's length, or one more after a final backslash. */
function endOfString(chunk: Buffer, at: number): number {
  for (const { length } = chunk; at < length; at++) {
    const byte = chunk[at];
    if (byte === QUOTE) break;
    if (byte === BACKSLASH) at++;
  }
  return at;
}

/** Turns the bytes of one list of any length into its items, and holds no more than one of them. */
export class ListParser<T> {
  readonly #item = new Fragments();
  /** The list without its items. Its metadata may come before them or after. */
  readonly #envelope = new Fragments();
  #depth = 0;
  #inItems = false;
  #inString = false;
  /** 1 if the last chunk ended with the backslash of an escape. */
  #skip = 0;

  push(chunk: Buffer, items: T[]): void {
    const { length } = chunk;
    let depth = this.#depth;
    let inString = this.#inString;
    let start = 0;
    let at = this.#skip;
    for (; at < length; at++) {
      if (inString) {
        at = endOfString(chunk, at);
        if (at >= length) break;
        inString = false;
        continue;
      }
      const byte = chunk[at];
      if (byte === QUOTE) {
        inString = true;
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (++depth === AMONG_ITEMS && byte === OPEN_BRACKET) {
          this.#envelope.add(chunk.subarray(start, at + 1));
          this.#inItems = true;
        } else if (depth === AMONG_ITEMS + 1 && this.#inItems) {
          start = at;
        }
      } else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --depth <= AMONG_ITEMS && this.#inItems) {
        if (depth === AMONG_ITEMS) items.push(parse<T>(this.#item.finish(chunk, start, at + 1)));
        else this.#inItems = false;
        start = at;
      }
    }
    if (!this.#inItems) this.#envelope.add(chunk.subarray(start));
    else if (depth > AMONG_ITEMS) this.#item.add(chunk.subarray(start));
    this.#depth = depth;
    this.#inString = inString;
    this.#skip = at - length;
  }

  /** Throws unless the list was whole. */
  end(): ListMeta {
    const { metadata } = parse<{ metadata?: ListMeta }>(this.#envelope.finish(Buffer.of(), 0, 0));
    if (!metadata?.resourceVersion) throw new Error('the list has no resource version');
    return metadata;
  }
}
