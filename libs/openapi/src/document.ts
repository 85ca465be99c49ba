import { unescape } from 'node:querystring';
import { oncePer } from '#libs/contracts';
import type { Mend } from './mend.js';

/** A mapping in the document. Nothing about its members is known until they are checked. */
export type Mapping = Record<string, unknown>;

export interface Document {
  root: Mapping;
  version: '2.0' | '3.0' | '3.1';
  /** The content of another of its files, by the address that the main file would give it. */
  fileAt: (address: string) => unknown;
}

/** Why one operation cannot be a tool. The rest of the document is unaffected. */
export class Unusable extends Error {
  constructor(
    message: string,
    readonly mend?: Mend,
  ) {
    super(message);
  }
}

export const REFERENCE_CHAIN_MAX = 64;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function mappingOf(value: unknown): Mapping {
  return isMapping(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function stringsOf(value: unknown): string[] {
  return listOf(value).filter((item) => typeof item === 'string');
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value.trim() : '';
}

export function shorten(text: string, lengthMax: number): string {
  return (text.length > lengthMax ? `${text.slice(0, lengthMax - 1).trimEnd()}…` : text).toWellFormed();
}

/** The document's own text, made safe to print in a message. */
export function quote(text: string): string {
  return JSON.stringify(shorten(text, 120));
}

/** Every mapping in a value, once each, however many aliases it has. */
export function mappingsIn(root: unknown): Mapping[] {
  const containers = new Set([root]);
  for (const container of containers) {
    for (const member of Object.values(typeof container === 'object' && container ? container : {}))
      if (typeof member === 'object' && member) containers.add(member);
  }
  return [...containers].filter(isMapping);
}

const anchorsIn = oncePer((file: object) => {
  const anchored = mappingsIn(file).filter((each) => each.$anchor ?? each.$dynamicAnchor);
  return new Map(anchored.map((each) => [each.$anchor ?? each.$dynamicAnchor, each]));
});

/** What a `$ref` points at. */
export function targetOf(document: Document, ref: string, hops = { left: REFERENCE_CHAIN_MAX }): unknown {
  const address = ref.replace(/#.*/s, '');
  const [anchor, ...tokens] = unescape(ref.slice(address.length + 1)).split('/');
  let target = address ? document.fileAt(address) : document.root;
  if (anchor) target = anchorsIn(mappingOf(target)).get(anchor);
  // Generators write `#/` for a whole file.
  for (const token of address && tokens.join() === '' ? [] : tokens) {
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
    // A whole section, such as `components.schemas`, may be kept in another file.
    while (isMapping(target) && typeof target.$ref === 'string' && !(key in target) && hops.left-- > 0)
      target = targetOf(document, target.$ref, hops);
    const holder = target;
    target =
      typeof holder === 'object' && holder && Object.hasOwn(holder, key)
        ? (holder as Mapping)[key]
        : undefined;
  }
  if (target === undefined || target === null || target === document.root)
    throw new Unusable(`$ref ${quote(ref)} points at nothing`);
  return target;
}

/** Follows `$ref`s to a mapping. Members beside a `$ref` win over the target's. */
export function follow(document: Document, value: unknown): Mapping {
  let mapping = mappingOf(value);
  for (let hops = 0; typeof mapping.$ref === 'string'; hops++) {
    const { $ref, ...siblings } = mapping;
    if (hops === REFERENCE_CHAIN_MAX) throw new Unusable(`$ref ${quote($ref)} leads only to more references`);
    mapping = { ...mappingOf(targetOf(document, $ref)), ...siblings };
  }
  return mapping;
}

/** The properties that a schema declares, itself or through the given lists of subschemas. */
export function propertiesOf(document: Document, schema: unknown, through: string[]): [string, unknown][] {
  const parts = new Set([schema]);
  const properties: [string, unknown][] = [];
  for (const part of parts) {
    const mapping = mappingOf(part);
    if (typeof mapping.$ref === 'string') parts.add(targetOf(document, mapping.$ref));
    for (const keyword of through) for (const each of listOf(mapping[keyword])) parts.add(each);
    for (const entry of Object.entries(mappingOf(mapping.properties))) properties.push(entry);
  }
  return properties;
}
