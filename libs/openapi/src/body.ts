import type { HttpBody, HttpField } from '#libs/contracts';
import {
  type Document,
  follow,
  type Mapping,
  mappingOf,
  propertiesOf,
  quote,
  textOf,
  Unusable,
} from './document.js';
import { essenceOf, FORM, isJson, isSendable } from './media.js';
import { styleOf } from './parameters.js';

export interface Body {
  wire: HttpBody;
  schema: unknown;
  description: string;
  required: boolean;
}

const COMBINATIONS = ['allOf', 'anyOf', 'oneOf'];
const BINARY = /^(multipart|image|audio|video|font)\/|^application\/(octet-stream|pdf|zip|gzip)$/;

/** Picks how the body is sent. Undefined where the operation takes none. */
export function bodyOf(document: Document, method: string, requestBody: unknown): Body | undefined {
  const declared = follow(document, requestBody);
  const required = declared.required === true;
  const offers = Object.entries(mappingOf(declared.content));
  if (offers.length === 0) return undefined;
  if (method === 'GET' || method === 'HEAD') {
    if (required) throw new Unusable(`it requires a body, which a ${method} request does not carry`);
    return undefined;
  }

  const [best] = offers
    .flatMap(([mediaType, media]) => offerOf(document, mediaType, mappingOf(media)) ?? [])
    .sort((a, b) => rankOf(a.wire) - rankOf(b.wire));
  if (!best) {
    const types = offers.map(([mediaType]) => quote(mediaType)).join(' or ');
    throw new Unusable(`its body is ${types}, and only JSON, form and text bodies can be sent`);
  }
  return { ...best, description: textOf(declared.description), required };
}

function offerOf(
  document: Document,
  mediaType: string,
  media: Mapping,
): Pick<Body, 'wire' | 'schema'> | undefined {
  const essence = essenceOf(mediaType);
  if (!isSendable(mediaType) || BINARY.test(essence)) return undefined;
  const shape = follow(document, media.schema);
  if (isBinary(shape)) return undefined;
  const { schema } = media;
  if (isJson(mediaType)) return { wire: { mediaType, encoding: 'json' }, schema };
  if (essence === FORM) {
    const fields = fieldsOf(document, media);
    if (!fields || (shape.type ?? 'object') !== 'object') return undefined;
    return { wire: { mediaType, encoding: 'form', fields }, schema: schema ?? { type: 'object' } };
  }
  if (essence.includes('*')) {
    const takesJson =
      schema !== undefined && shape.type !== 'string' && /^(\*|application)\/\*(\+json)?$/.test(essence);
    return takesJson ? { wire: { mediaType: 'application/json', encoding: 'json' }, schema } : undefined;
  }
  const isText = shape.type === 'string' || (essence.startsWith('text/') && Object.keys(shape).length === 0);
  return isText ? { wire: { mediaType, encoding: 'text' }, schema: { ...shape, type: 'string' } } : undefined;
}

function isBinary(schema: Mapping): boolean {
  return schema.format === 'binary' || schema.type === 'file';
}

// A JSON Patch is a list of edits, which documents that offer several kinds of patch rarely describe.
function rankOf({ mediaType, encoding }: HttpBody): number {
  const essence = essenceOf(mediaType);
  if (encoding !== 'json') return encoding === 'form' ? 3 : 4;
  if (essence === 'application/json') return 0;
  return essence === 'application/json-patch+json' ? 2 : 1;
}

/** Undefined where a field is a file. */
function fieldsOf(document: Document, media: Mapping): HttpField[] | undefined {
  const properties = propertiesOf(document, media.schema, COMBINATIONS);
  if (properties.some(([, schema]) => isBinary(follow(document, schema)))) return undefined;
  const encodings = new Map(Object.entries(mappingOf(media.encoding)));
  return [...new Set([...properties.map(([name]) => name), ...encodings.keys()])].map((name) => {
    const encoding = mappingOf(encodings.get(name));
    if ('style' in encoding || 'explode' in encoding) return { name, ...styleOf(name, encoding, 'query') };
    return { name, style: isJson(textOf(encoding.contentType)) ? 'json' : 'auto', explode: true };
  });
}
