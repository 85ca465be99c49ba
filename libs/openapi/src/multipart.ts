import { createHash } from 'node:crypto';
import { type HttpField, REQUEST_BYTES_MAX } from '#libs/contracts';
import { isJsonObject, type Json, stringifyJson } from '#libs/json';
import { bytesOf } from './bytes.js';
import { defaultTypeOf, isConcrete, isJson } from './media.js';
import { isContainer, pairsOf, UnsendableArguments, wellFormed } from './styles.js';

export interface Part {
  name: string;
  filename?: string;
  mediaType?: string;
  data: Buffer;
}

const BODY_BYTES_MAX = 3 * REQUEST_BYTES_MAX;
const NAME_LENGTH_MAX = 1024;

/** The parts for one field of a multipart body. */
export function partsOf(field: HttpField, value: Json, argument: string): Part[] {
  const { name, style, file, types = [] } = field;
  const text = (content: string, mediaType = types.find(isConcrete), partName = name): Part => ({
    name: quotable(partName, argument),
    mediaType,
    data: Buffer.from(wellFormed(content, argument)),
  });
  const json = (item: Json): Part => text(stringifyJson(item), types.find(isJson) ?? 'application/json');
  const partOf = (item: Json): Part => {
    const isFile = isJsonObject(item) ? 'data' in item : file === 'any' && typeof item === 'string';
    if (!file || !isFile) return isContainer(item) ? json(item) : text(item === null ? '' : String(item));
    // Many servers take a part with no file name for a text field.
    const { filename = name, ...bytes } = bytesOf(item, types, defaultTypeOf(types), argument);
    return { name: quotable(name, argument), filename: quotable(filename, `${argument}.filename`), ...bytes };
  };

  if (file) return [value].flat().flatMap((item) => (item === null ? [] : partOf(item)));
  if (style === 'auto') return Array.isArray(value) ? value.map(partOf) : [partOf(value)];
  if (style === 'json') return [json(value)];
  // With no percent-encoding, a comma in an item is one between two.
  const isJoined = style === 'form' && !field.explode && isContainer(value);
  if (
    isJoined &&
    Object.entries(value)
      .flat()
      .some((item) => typeof item === 'string' && item.includes(','))
  )
    throw new UnsendableArguments(argument, 'has an item that holds ",", which separates its items');
  return pairsOf(field, value, argument).map(([key, each]) => text(decodeURIComponent(each), undefined, key));
}

/** The boundary is a digest of the parts: it is the same on a resend, and no part can be made to hold it. */
export function multipartBody(parts: Part[]): { boundary: string; body: Buffer } {
  let size = 0;
  const digest = createHash('sha256');
  // Vendors that stream an upload need its other fields first.
  const ordered = parts.toSorted((a, b) => Number('filename' in a) - Number('filename' in b));
  const written = ordered.map(({ name, filename, mediaType, data }) => {
    const head = Buffer.from(
      `\r\nContent-Disposition: form-data; name="${name}"` +
        (filename === undefined ? '' : `; filename="${filename}"`) +
        (mediaType ? `\r\nContent-Type: ${mediaType}` : '') +
        '\r\n\r\n',
    );
    size += head.length + data.length;
    if (size > BODY_BYTES_MAX) throw new UnsendableArguments('body', 'is too long to send');
    digest.update(head).update(data);
    return [head, data];
  });
  const boundary = digest.digest('hex').slice(0, 40);
  const [opening, lineEnd] = [Buffer.from(`--${boundary}`), Buffer.from('\r\n')];
  const chunks = written.flatMap((part) => [opening, ...part, lineEnd]);
  return { boundary, body: Buffer.concat([...chunks, opening, Buffer.from('--'), lineEnd]) };
}

// Servers disagree on how these are escaped.
function quotable(name: string, argument: string): string {
  if (name === '' || name.length > NAME_LENGTH_MAX || /["\\\p{Cc}\p{Cs}]/u.test(name)) {
    const fault = `needs a name of 1 to ${NAME_LENGTH_MAX} characters, with no quote, backslash or control character`;
    throw new UnsendableArguments(argument, fault);
  }
  return name;
}
