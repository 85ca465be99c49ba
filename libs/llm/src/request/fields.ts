import { ExactNumber, isJsonObject, type Json, type JsonObject } from '#libs/json';
import { invalid, quotable } from '../errors.js';

/**
 * An object of a request, read by field. Servers written in Go match keys whatever their case, and
 * others take `maxTokens` for `max_tokens`. So reading a field refuses any other spelling of its name:
 * the provider might act on a value that we did not see.
 */
export class Fields {
  private readonly keys: string[];
  private readonly folded: string[];

  constructor(
    readonly object: JsonObject,
    readonly path = '',
  ) {
    this.keys = Object.keys(object);
    this.folded = this.keys.map(fold);
  }

  static of(value: Json | undefined, path: string): Fields {
    if (!isJsonObject(value)) throw invalid(path, 'must be an object');
    return new Fields(value, path);
  }

  pathOf(name: string): string {
    return this.path ? `${this.path}.${name}` : name;
  }

  /** `null` reads as absent. */
  get(name: string): NonNullable<Json> | undefined {
    const wanted = fold(name);
    for (let at = this.folded.indexOf(wanted); at >= 0; at = this.folded.indexOf(wanted, at + 1)) {
      const key = this.keys[at] ?? name;
      if (key !== name) throw invalid(this.pathOf(quotable(key)), `must be spelt \`${name}\``);
    }
    return this.object[name] ?? undefined;
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  text(name: string): string | undefined {
    const value = this.get(name);
    if (value === undefined || typeof value === 'string') return value;
    throw invalid(this.pathOf(name), 'must be a string');
  }

  requiredText(name: string): string {
    const value = this.text(name);
    if (value === undefined) throw invalid(this.pathOf(name), 'is required');
    return value;
  }

  flag(name: string): boolean | undefined {
    const value = this.get(name);
    if (value === undefined || typeof value === 'boolean') return value;
    throw invalid(this.pathOf(name), 'must be true or false');
  }

  number(name: string): number | undefined {
    const value = this.get(name);
    if (value === undefined || typeof value === 'number') return value;
    if (value instanceof ExactNumber) return Number(value.text);
    throw invalid(this.pathOf(name), 'must be a number');
  }

  integer(name: string, min: number, max: number): number | undefined {
    const value = this.number(name);
    if (value === undefined || (Number.isInteger(value) && value >= min && value <= max)) return value;
    throw invalid(this.pathOf(name), `must be a whole number from ${min} to ${max}`);
  }

  child(name: string): Fields | undefined {
    return this.has(name) ? this.requiredChild(name) : undefined;
  }

  requiredChild(name: string): Fields {
    return Fields.of(this.get(name), this.pathOf(name));
  }

  /** The objects in a list. An absent list is empty. */
  children(name: string): Fields[] {
    const value = this.get(name) ?? [];
    const path = this.pathOf(name);
    if (!Array.isArray(value)) throw invalid(path, 'must be a list');
    return value.map((item, index) => Fields.of(item, `${path}[${index}]`));
  }

  /** The objects under a name, whether it holds one or a list. Other shapes are the provider's to judge. */
  objects(name: string): Fields[] {
    const value = this.get(name);
    if (isJsonObject(value)) return [new Fields(value, this.pathOf(name))];
    if (!Array.isArray(value)) return [];
    const found: Fields[] = [];
    value.forEach((item, index) => {
      if (isJsonObject(item)) found.push(new Fields(item, `${this.pathOf(name)}[${index}]`));
    });
    return found;
  }
}

function fold(key: string): string {
  // Upper case first, so that the long s and the Kelvin sign fold as they do in Go.
  return /^[a-z]*$/.test(key) ? key : key.toUpperCase().toLowerCase().replace(/[_-]/g, '');
}
