import type { HttpField } from '#libs/contracts';
import { isJsonObject, type Json, stringifyJson } from '#libs/json';
import { shorten } from './document.js';

/** Arguments that fit the schema, yet cannot be put into a request as they are. */
export class UnsendableArguments extends Error {
  constructor(argument: string, fault: string) {
    super(`${shorten(argument, 120)} ${fault}`);
  }
}

/** A name as it is before encoding, and an encoded value. */
export type Pair = [name: string, value: string];

const DELIMITERS = new Map([
  ['spaceDelimited', ' '],
  ['pipeDelimited', '|'],
  ['tabDelimited', '\t'],
]);

// Under `allowReserved`. What would end the value, or be decoded to another, is still encoded: & # + ; and %.
const KEPT_IN_PATH = /%2F/g;
const KEPT_IN_LIST = /%(24|2F|3A|3F|40|5B|5D)/g;
const KEPT_IN_QUERY = /%(24|2C|2F|3A|3D|3F|40|5B|5D)/g;

export function wellFormed(text: string, argument: string): string {
  if (!text.isWellFormed()) throw new UnsendableArguments(argument, 'holds half of a surrogate pair');
  return text;
}

export function encode(text: string, argument: string): string {
  return encodeURIComponent(wellFormed(text, argument));
}

/** Encodes a value, but for the characters that its field may keep. */
function encoderFor({ reserved }: HttpField, kept: RegExp, argument: string): (text: string) => string {
  return (text) =>
    reserved ? encode(text, argument).replace(kept, decodeURIComponent) : encode(text, argument);
}

/** The text of a path parameter, encoded. */
export function pathText(field: HttpField, value: Json, argument: string): string {
  const items = itemsOf(field, value, argument, encoderFor(field, KEPT_IN_PATH, argument));
  // Servers merge doubled slashes, and would act on another value than the one that policy saw.
  if (items.some((item) => item.startsWith('/') || item.includes('//')))
    throw new UnsendableArguments(argument, 'must not start with a slash, or hold two in a row');
  if (items.every((item) => item === '')) throw new UnsendableArguments(argument, 'must not be empty');
  if (field.style === 'label')
    return `.${joinApart(items, field.explode && isContainer(value) ? '.' : ',', argument)}`;
  if (field.style !== 'matrix') return joinEncoded(field, items, argument);
  const prefix = `;${encode(field.name, argument)}=`;
  if (!field.explode) return prefix + items.join(',');
  return items.map((item) => (isJsonObject(value) ? ';' : prefix) + item).join('');
}

export function headerText(field: HttpField, value: Json, argument: string): string {
  const items = itemsOf(field, value, argument, (text) => text);
  const delimiter = DELIMITERS.get(field.style) ?? ',';
  const isList = field.style !== 'json' && (Array.isArray(value) || isJsonObject(value));
  if (items.some((item) => /[^ -~\xa0-\xff]/.test(item))) {
    throw new UnsendableArguments(argument, 'must hold only printable Latin-1 characters');
  }
  // The receiver trims a header, and would act on another value than the one that policy saw.
  if (items.some((item) => item.startsWith(' ') || item.endsWith(' '))) {
    throw new UnsendableArguments(argument, 'must not start or end with a space');
  }
  return isList ? joinApart(items, delimiter, argument) : items.join('');
}

/** The pairs of a query parameter or a form's field. */
export function pairsOf(field: HttpField, value: Json, argument: string): Pair[] {
  const { name, style, explode } = field;
  const escape = encoderFor(field, explode || !isContainer(value) ? KEPT_IN_QUERY : KEPT_IN_LIST, argument);
  const scalar = (item: Json): string => escape(scalarText(item, argument));
  if (style === 'json') return [[name, encode(stringifyJson(value), argument)]];
  if (!isContainer(value)) return [[name, scalar(value)]];
  const nests = style === 'auto' && (!Array.isArray(value) || value.some(isContainer));
  if (style === 'deepObject' || nests) return bracketed(name, value, scalar, argument);
  if (explode) {
    if (Array.isArray(value)) return value.map((item) => [name, scalar(item)]);
    return Object.entries(value).map(([key, item]) => [key, scalar(item)]);
  }
  const items = itemsOf(field, value, argument, escape);
  return items.length > 0 ? [[name, joinEncoded(field, items, argument)]] : [];
}

function bracketed(name: string, value: Json, scalar: (item: Json) => string, argument: string): Pair[] {
  const pairs: Pair[] = [];
  const add = (prefix: string, item: Json): void => {
    if (!isContainer(item)) {
      pairs.push([prefix, scalar(item)]);
      return;
    }
    for (const [key, member] of Object.entries(item)) {
      if (!/^[^[\]]+$/.test(key))
        throw new UnsendableArguments(argument, 'has a key that is empty or holds a bracket');
      add(`${prefix}[${key}]`, member);
    }
  };
  add(name, value);
  return pairs;
}

/** A value as the flat list that RFC 6570 joins. */
function itemsOf(
  field: HttpField,
  value: Json,
  argument: string,
  escape: (text: string) => string,
): string[] {
  if (field.style === 'json') return [escape(stringifyJson(value))];
  const scalar = (item: Json): string => escape(scalarText(item, argument));
  if (Array.isArray(value)) return value.map(scalar);
  if (!isJsonObject(value)) return [scalar(value)];
  return Object.entries(value).flatMap(([key, item]) =>
    field.explode ? [`${escape(key)}=${scalar(item)}`] : [escape(key), scalar(item)],
  );
}

function joinEncoded({ style }: HttpField, items: string[], argument: string): string {
  const delimiter = DELIMITERS.get(style);
  return delimiter ? joinApart(items, encodeURIComponent(delimiter), argument) : items.join(',');
}

// These delimiters look the same inside an item as between two.
function joinApart(items: string[], delimiter: string, argument: string): string {
  if (items.some((item) => item.includes(delimiter))) {
    const shown = JSON.stringify(decodeURIComponent(delimiter));
    throw new UnsendableArguments(argument, `has an item that holds ${shown}, which separates its items`);
  }
  return items.join(delimiter);
}

export function isContainer(value: Json): value is Json[] | Record<string, Json> {
  return Array.isArray(value) || isJsonObject(value);
}

function scalarText(value: Json, argument: string): string {
  if (isContainer(value))
    throw new UnsendableArguments(argument, 'must not hold a list or an object inside it');
  return value === null ? '' : String(value);
}
