import { ExactNumber, type Json, type JsonObject } from '#libs/json';
import { decimalOf } from './decimal.js';

const VALUES_MAX = 200_000;
const NUMBER_LENGTH_MAX = 400;
const EXPONENT_MAX = 400;

export class TooLarge extends Error {}

type Container = Record<string | number, Json>;

/** Where Ajv found a value. */
export interface Holder {
  parentData: object;
  parentDataProperty: string | number;
}

/**
 * Arguments as Ajv must see them. Ajv knows only doubles, so in `view` each exact number has a stand-in that
 * tells just whether it is whole. The keywords that read a number's value ask for the original.
 */
export class Subject {
  readonly view: Json;
  values = 0;
  characters = 0;
  private readonly originals = new Map<object, Json>();

  constructor(args: JsonObject) {
    this.view = this.viewOf(args);
  }

  originalOf(seen: Json, holder?: Holder): Json {
    if (typeof seen === 'object') return (seen && this.originals.get(seen)) ?? seen;
    if (typeof seen !== 'number' || !holder) return seen;
    const parent = this.originals.get(holder.parentData) as Container | undefined;
    return parent?.[holder.parentDataProperty] ?? seen;
  }

  private viewOf(value: Json): Json {
    if (++this.values > VALUES_MAX) throw new TooLarge(`the arguments hold more than ${VALUES_MAX} values`);
    if (typeof value === 'string') this.characters += value.length;
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof ExactNumber) return standInFor(value);

    let copy: Container | undefined;
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if (typeof key === 'string') this.characters += key.length;
      const member = (value as Container)[key] as Json;
      const seen = this.viewOf(member);
      if (seen === member) continue;
      copy ??= (Array.isArray(value) ? [...value] : { ...value }) as Container;
      copy[key] = seen;
    }
    if (copy) this.originals.set(copy, value);
    return copy ?? value;
  }
}

function standInFor(number: ExactNumber): number {
  const { text } = number;
  // `1e999999999` is short to write and slow to multiply out.
  if (text.length > NUMBER_LENGTH_MAX || Math.abs(Number(text.split(/e/i)[1] ?? 0)) > EXPONENT_MAX) {
    throw new TooLarge(
      `a number has more than ${NUMBER_LENGTH_MAX} characters or an exponent past ${EXPONENT_MAX}`,
    );
  }
  return decimalOf(number).exponent >= 0 ? 0 : 0.5;
}
