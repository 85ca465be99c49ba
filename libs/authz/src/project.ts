import type { CedarValueJson } from '@cedar-policy/cedar-wasm/nodejs';
import { ExactNumber, isJsonObject, type Json, type JsonObject } from '#libs/json';
import { type ArgumentType, asRecord, type RecordType, UNTYPED } from './argument-type.js';
import { toDecimal, toLong } from './numbers.js';
import { type Reads, WHOLE } from './reads.js';

const VALUES_MAX = 10_000;
const NAME_LENGTH_MAX = 120;
const ESCAPES = new Set(['__entity', '__extn', '__expr']);

/** An argument that a policy reads and that Cedar cannot be shown exactly. */
export class UnreadableArgument extends Error {
  constructor(
    readonly path: string[],
    readonly fault: string,
  ) {
    super(fault);
  }
}

export function argumentName(path: string[]): string {
  return `\`${path.join('.').slice(0, NAME_LENGTH_MAX).toWellFormed() || 'args'}\``;
}

/**
 * The part of `args` that policies read, as Cedar values. It throws `UnreadableArgument` where it
 * could only round a value or leave it out, since one left out would slip past a `has` guard.
 */
export function project(args: JsonObject, argumentsType: ArgumentType, argumentReads: Reads): CedarValueJson {
  const path: string[] = [];
  let values = 0;

  function refuse(fault: string): never {
    throw new UnreadableArgument(path, fault);
  }

  function child(name: string, value: Json, type: ArgumentType, reads: Reads): CedarValueJson {
    if (++values > VALUES_MAX) refuse(`holds more than ${VALUES_MAX} values`);
    path.push(name);
    const converted = convert(value, type, reads);
    path.pop();
    return converted;
  }

  function convert(value: Json, type: ArgumentType, reads: Reads): CedarValueJson {
    // Vendors differ on whether null is a value or the lack of one, so not even `has` can be answered.
    if (value === null) refuse('must not be null');
    if (!reads.whole && reads.attributes.size === 0) return true;
    const number = typeof value === 'number' || value instanceof ExactNumber ? String(value) : '';
    const declared = reads.whole ? type : (asRecord(type) ?? refuse('is not declared as an object'));
    switch (declared.kind) {
      case 'Bool':
        return typeof value === 'boolean' ? value : refuse('must be true or false');
      case 'String':
        return typeof value === 'string' && value.isWellFormed() ? value : refuse('must be a Unicode string');
      case 'Long':
        return toLong(number) ?? refuse('must be a whole number between -2^53 and 2^53');
      case 'decimal': {
        const arg = toDecimal(number) ?? refuse('must be a number within ±9e14, of at most 4 decimal places');
        return { __extn: { fn: 'decimal', arg } };
      }
      case 'Set':
        if (!Array.isArray(value)) refuse('must be an array');
        return value.map((item, at) => child(String(at), item, declared.element(), WHOLE));
      case 'Record':
        return isJsonObject(value) ? record(value, declared, reads) : refuse('must be an object');
      case 'Untyped':
        return refuse("has no type in the tool's schema");
    }
  }

  function record(value: JsonObject, type: RecordType, { whole, attributes }: Reads): CedarValueJson {
    const names = whole ? Object.keys(value) : [...attributes.keys()];
    const entries: [string, CedarValueJson][] = [];
    for (const name of names) {
      const item = Object.hasOwn(value, name) ? value[name] : undefined;
      const reads = whole ? WHOLE : (attributes.get(name) ?? WHOLE);
      if (item !== undefined) entries.push([name, child(name, item, type.attribute(name) ?? UNTYPED, reads)]);
    }
    // Cedar takes an object whose only key is one of these for an entity or a function call.
    if (entries.length === 1 && entries.some(([name]) => ESCAPES.has(name))) {
      if (whole) refuse('has only a key that Cedar reserves');
      // Longer than any name that is read, so no policy can notice it.
      entries.push([`${names.join('')}_`, true]);
    }
    return Object.fromEntries(entries);
  }

  // `args` stays a record even if nothing in it is read.
  const unread = !argumentReads.whole && argumentReads.attributes.size === 0;
  return unread ? {} : convert(args, argumentsType, argumentReads);
}
