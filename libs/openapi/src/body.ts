import type { BodyEncoding, HttpBody } from '#libs/contracts';
import { type Document, follow, type Mapping, mappingOf, quote, textOf, Unusable } from './document.js';
import { bytesSchemaOf, isBinary } from './file-schemas.js';
import { formOf, hasFiles, multipartOf } from './forms.js';
import { BYTES, defaultTypeOf, essenceOf, FORM, isJson, isSendable, isTextual, MULTIPART } from './media.js';

export interface Body {
  wire: HttpBody;
  schema: unknown;
  description: string;
  required: boolean;
}

/** One of the media types that an operation takes. `encoding` is absent where it cannot be sent as described. */
interface Offer {
  mediaType: string;
  media: Mapping;
  encoding?: BodyEncoding;
}

const BINARY = /^(image|audio|video|font)\/|^(application|binary)\/(octet-stream|pdf|(x-)?(zip|gzip|tar))$/;
const PREFERRED: BodyEncoding[] = ['json', 'form', 'multipart', 'text', 'binary'];
const USUAL_TYPES = {
  json: 'application/json',
  form: FORM,
  multipart: MULTIPART,
  text: 'text/plain',
  binary: BYTES,
} satisfies Record<BodyEncoding, string>;

/** Picks how the body is sent, unless an overlay has `chosen`. Undefined where the operation takes none. */
export function bodyOf(
  document: Document,
  method: string,
  requestBody: unknown,
  chosen: BodyEncoding | undefined,
): Body | undefined {
  const declared = follow(document, requestBody);
  const required = declared.required === true;
  const content = Object.entries(mappingOf(declared.content));
  const isRead = method === 'GET' || method === 'HEAD';
  if (!chosen && (content.length === 0 || (isRead && !required))) return undefined;

  const offers = content
    .map(([mediaType, media]) => ({ mediaType, media: mappingOf(media) }))
    .map((offer): Offer => ({ ...offer, encoding: encodingOf(document, offer) }))
    .sort((a, b) => rankOf(a) - rankOf(b));
  const [best = { mediaType: '', media: {} }] = offers;
  const encoding = chosen ?? best.encoding;
  const mend = { bodyEncoding: encoding ?? nearestTo(document, best) };
  if (method === 'HEAD') throw new Unusable('it requires a body, which a HEAD request does not carry');
  if (isRead && !chosen) throw new Unusable('it requires a body, which many servers drop from a GET', mend);
  if (!encoding) {
    const types = offers.map(({ mediaType }) => quote(mediaType)).join(' or ');
    throw new Unusable(`its body is ${types}, which cannot be written from the schema given`, mend);
  }

  const fitting = offers.filter((offer) => offer.encoding === encoding);
  const sent = sentAs(document, encoding, fitting[0] ?? best, fitting);
  return { ...sent, description: textOf(declared.description), required };
}

function encodingOf(document: Document, { mediaType, media }: Offer): BodyEncoding | undefined {
  const essence = essenceOf(mediaType);
  if (!isSendable(mediaType)) return undefined;
  const shape = follow(document, media.schema);
  const isObject = [shape.type ?? 'object'].flat().includes('object');
  if (essence.startsWith('multipart/')) return isObject ? 'multipart' : undefined;
  if (isBinary(shape)) return 'binary';
  if (isJson(mediaType)) return 'json';
  if (essence === FORM && isObject) return hasFiles(document, media) ? undefined : 'form';
  // Here the vendor wants the base64 itself.
  const isEncoded =
    shape.format === 'byte' || shape.format === 'base64' || shape.contentEncoding === 'base64';
  if (BINARY.test(essence)) return isEncoded && !essence.includes('*') ? 'text' : 'binary';
  if (shape.type === 'string') return 'text';
  if (!['type', 'properties', 'items', 'allOf', 'anyOf', 'oneOf'].some((keyword) => keyword in shape))
    return isTextual(mediaType)
      ? 'text'
      : essence.endsWith('json') || media.schema
        ? wildJson(essence)
        : 'binary';
  return wildJson(essence);
}

function wildJson(essence: string): 'json' | undefined {
  return /^(\*|application)\/\*(\+json)?$/.test(essence) ? 'json' : undefined;
}

/** What an overlay could choose for an offer that cannot be sent as it stands. */
function nearestTo(document: Document, { mediaType, media }: Offer): BodyEncoding {
  if (isJson(mediaType)) return 'json';
  if (essenceOf(mediaType) === FORM) return hasFiles(document, media) ? 'multipart' : 'form';
  if (essenceOf(mediaType).startsWith('multipart/')) return 'multipart';
  return isTextual(mediaType) && isSendable(mediaType) ? 'text' : 'binary';
}

// A JSON Patch is a list of edits, which documents that offer several kinds of patch rarely describe.
function rankOf({ mediaType, encoding }: Offer): number {
  const essence = essenceOf(mediaType);
  if (!encoding) return Infinity;
  const within = essence === USUAL_TYPES[encoding] ? 0 : essence === 'application/json-patch+json' ? 2 : 1;
  return PREFERRED.indexOf(encoding) * 3 + within;
}

function sentAs(
  document: Document,
  encoding: BodyEncoding,
  offer: Offer,
  fitting: Offer[],
): Pick<Body, 'wire' | 'schema'> {
  const { media } = offer;
  // Text and bytes that the caller writes out keep the type that the vendor asks for.
  const keepsType = offer.encoding === encoding || (!offer.encoding && /^(text|binary)$/.test(encoding));
  const isUsable = keepsType && /^[ -~]+$/.test(offer.mediaType) && !offer.mediaType.includes('*');
  const mediaType = isUsable ? offer.mediaType : USUAL_TYPES[encoding];
  const shape = follow(document, media.schema);
  switch (encoding) {
    case 'json':
      return { wire: { mediaType, encoding }, schema: isBinary(shape) ? undefined : media.schema };
    case 'form':
      return formOf(document, mediaType, media);
    case 'multipart':
      return multipartOf(document, mediaType, media);
    case 'text': {
      const description = textOf(shape.description) || `Sent as it stands, as ${essenceOf(mediaType)}.`;
      const schema = { ...(shape.type === 'string' && shape), type: 'string', description };
      return { wire: { mediaType, encoding }, schema };
    }
    case 'binary': {
      const types = fitting.length > 0 ? fitting.map((each) => each.mediaType) : [mediaType];
      const wire = { mediaType: isUsable ? mediaType : (defaultTypeOf(types) ?? ''), encoding, types };
      return { wire, schema: bytesSchemaOf(types, wire.mediaType) };
    }
  }
}
