import { isJsonObject, type Json } from '#libs/json';
import { isConcrete, isInRange } from './media.js';
import { UnsendableArguments } from './styles.js';

export interface Bytes {
  data: Buffer;
  mediaType: string;
  filename?: string;
}

/** Reads base64, or `{data, contentType, filename}`. `types` are those allowed, and none means any. */
export function bytesOf(value: Json, types: string[], usual: string | undefined, argument: string): Bytes {
  const { data, contentType = usual, filename } = isJsonObject(value) ? value : { data: value };
  if (typeof contentType !== 'string' || (contentType !== usual && !isAllowed(contentType, types))) {
    const wanted = types.length > 0 ? `within ${types.join(' or ')}` : 'a media type, such as image/png';
    throw new UnsendableArguments(`${argument}.contentType`, `must be ${wanted}`);
  }
  return {
    data: decoded(data, isJsonObject(value) ? `${argument}.data` : argument),
    mediaType: contentType,
    ...(typeof filename === 'string' && { filename }),
  };
}

function isAllowed(mediaType: string, types: string[]): boolean {
  return isConcrete(mediaType) && (types.length === 0 || types.some((range) => isInRange(mediaType, range)));
}

// Node skips what it cannot read, so plain text or a data: URL would be sent as noise.
function decoded(text: Json | undefined, argument: string): Buffer {
  if (typeof text === 'string') {
    const unwrapped = text.replace(/\r?\n/g, '');
    const bytes = Buffer.from(unwrapped, 'base64');
    if (bytes.toString('base64') === unwrapped.padEnd(Math.ceil(unwrapped.length / 4) * 4, '=')) return bytes;
  }
  throw new UnsendableArguments(argument, 'must be base64, with no "data:" prefix');
}
