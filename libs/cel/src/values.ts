import {
  type CelInput,
  celMap,
  celType,
  celUint,
  type CelValue,
  isCelList,
  isCelMap,
  isCelUint,
} from '@bufbuild/cel';
import { compareNumber } from 'lossless-json';
import { ExactNumber, type Json, parseJson, scaledInteger } from '#libs/json';

const INT_LIMIT = 2n ** 63n;
const UINT_LIMIT = 2n ** 64n;

/** Stands for a number that CEL cannot hold. The library prints what it cannot use, once it is read. */
class Inexact {
  toString(): never {
    throw new Error('The expression reads a number that cannot be represented exactly.');
  }
}

export function toCel(value: Json): CelInput {
  if (typeof value === 'number' && Number.isSafeInteger(value)) return BigInt(value);
  if (typeof value === 'number' || value instanceof ExactNumber) return numberOf(String(value));
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(toCel);
  // Given a plain object, the library would trust its `constructor` and `$typeName` keys.
  const fields = new Map(Object.entries(value).map(([key, item]) => [key, toCel(item)]));
  // Its own `has` reads the value, and takes null for the lack of one.
  return Object.assign(celMap(fields), {
    has: (key: unknown) => typeof key === 'string' && fields.has(key),
  });
}

function numberOf(text: string): CelInput {
  const integer = scaledInteger(text, 0);
  if (integer === undefined) {
    // Doubles that print back as they were written compare as the written numbers do.
    const double = Number(text);
    const isFraction = Number.isFinite(double) && !Number.isInteger(double);
    if (isFraction && compareNumber(text, String(double)) === 0) return double;
  } else if (integer >= -INT_LIMIT && integer < UINT_LIMIT) {
    return integer < INT_LIMIT ? integer : celUint(integer);
  }
  return new Inexact() as unknown as CelInput;
}

/** Throws where JSON has no such value. */
export function fromCel(value: CelValue): Json {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number' && !Number.isFinite(value)) throw notJson('a number that is not finite');
  if (typeof value === 'number' || typeof value === 'bigint') return parseJson(String(value));
  if (isCelUint(value)) return fromCel(value.value);
  if (isCelList(value)) return [...value].map(fromCel);
  if (!isCelMap(value)) throw notJson(`a value of type ${celType(value).name}`);
  return Object.fromEntries(
    [...value].map(([key, item]) => {
      if (typeof key !== 'string') throw notJson('a map with a key that is not a string');
      return [key, fromCel(item)];
    }),
  );
}

function notJson(what: string): Error {
  return new Error(`The expression gives ${what}, which JSON cannot hold. Convert it with string().`);
}
