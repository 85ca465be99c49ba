import { JSON_DEPTH_MAX } from '#libs/contracts';
import { ExactNumber, type Json, JsonError, type JsonObject, stringifyJson } from '#libs/json';
import { quotable } from '../errors.js';
import { JSON_VALUES_MAX } from '../limits.js';

const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// V8 copies a slice this short. A longer one would keep the whole prompt alive.
const SHORT_PLAIN_STRING = /"[ !#-[\]-\uffff]{0,12}"/y;

/**
 * A JSON object that remembers where its members lie, so that it can be sent on with a few of them
 * changed and every other byte as it came. Any key given twice is an error, because parsers disagree
 * on which one wins. Strings, the bulk of a prompt, are left to the engine. No error quotes a value.
 */
export class Document {
  readonly root: JsonObject;
  private readonly spans = new Map<string, { start: number; end: number }>();
  private at = 0;
  private values = 0;

  constructor(private readonly text: string) {
    if (this.peek() !== '{') throw new JsonError('it must be an object');
    this.root = this.object(1);
    if (this.peek() !== undefined) throw this.unexpected();
  }

  /** The text with these members replaced or added. The object must not be empty. */
  with(changes: JsonObject): string {
    const close = this.text.lastIndexOf('}');
    const edits = Object.entries(changes).map(([key, value]) => {
      const span = this.spans.get(key);
      const name = span ? '' : `,${JSON.stringify(key)}:`;
      return { start: close, end: close, ...span, text: name + stringifyJson(value) };
    });
    let written = '';
    let from = 0;
    for (const { start, end, text } of edits.sort((a, b) => a.start - b.start)) {
      written += this.text.slice(from, start) + text;
      from = end;
    }
    return written + this.text.slice(from);
  }

  private value(depth: number): Json {
    if (++this.values > JSON_VALUES_MAX) throw new JsonError(`it has more than ${JSON_VALUES_MAX} values`);
    const first = this.peek();
    if (first === '"') return this.string();
    if (first !== '{' && first !== '[') return this.scalar();
    if (depth === JSON_DEPTH_MAX) throw new JsonError(`it is more than ${JSON_DEPTH_MAX} levels deep`);
    return first === '{' ? this.object(depth + 1) : this.array(depth + 1);
  }

  private object(depth: number): JsonObject {
    const object: JsonObject = {};
    this.expect('{');
    if (this.take('}')) return object;
    do {
      if (this.peek() !== '"') throw this.unexpected();
      const key = this.string();
      if (Object.hasOwn(object, key)) throw new JsonError(`the key \`${quotable(key)}\` is given twice`);
      this.expect(':');
      const start = this.at;
      const value = this.value(depth);
      if (depth === 1) this.spans.set(key, { start, end: this.at });
      if (key === '__proto__') Object.defineProperty(object, key, { value, enumerable: true });
      else object[key] = value;
    } while (this.take(','));
    this.expect('}');
    return object;
  }

  private array(depth: number): Json[] {
    const items: Json[] = [];
    this.expect('[');
    if (this.take(']')) return items;
    do items.push(this.value(depth));
    while (this.take(','));
    this.expect(']');
    return items;
  }

  private string(): string {
    const { text, at: start } = this;
    SHORT_PLAIN_STRING.lastIndex = start;
    if (SHORT_PLAIN_STRING.test(text)) {
      this.at = SHORT_PLAIN_STRING.lastIndex;
      return text.slice(start + 1, this.at - 1);
    }
    let end = text.indexOf('"', start + 1);
    while (end >= 0 && isEscaped(text, end)) end = text.indexOf('"', end + 1);
    try {
      this.at = end + 1;
      return JSON.parse(text.slice(start, end + 1)) as string;
    } catch {
      throw new JsonError(`the string at character ${start} is malformed`);
    }
  }

  private scalar(): Json {
    SCALAR.lastIndex = this.at;
    if (!SCALAR.test(this.text)) throw this.unexpected();
    const word = this.text.slice(this.at, SCALAR.lastIndex);
    this.at = SCALAR.lastIndex;
    if (word === 'null') return null;
    if (word === 'true' || word === 'false') return word === 'true';
    const number = Number(word);
    return String(number) === word ? number : new ExactNumber(word);
  }

  private peek(): string | undefined {
    let char = this.text[this.at];
    while (char === ' ' || char === '\n' || char === '\r' || char === '\t') char = this.text[++this.at];
    return char;
  }

  private take(char: string): boolean {
    const found = this.peek() === char;
    if (found) this.at++;
    return found;
  }

  private expect(char: string): void {
    if (!this.take(char)) throw this.unexpected();
  }

  private unexpected(): JsonError {
    return new JsonError(this.at < this.text.length ? `character ${this.at} is unexpected` : 'it ends early');
  }
}

function isEscaped(text: string, at: number): boolean {
  let before = at - 1;
  while (text[before] === '\\') before--;
  return (at - before) % 2 === 0;
}
