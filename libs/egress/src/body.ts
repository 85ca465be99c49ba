import { promisify } from 'node:util';
import { brotliDecompress, gunzip, inflate, inflateRaw } from 'node:zlib';
import { MCP_RESULT, RESPONSE_BYTES_MAX, type Result } from '#libs/contracts';
import type { Scrubber } from './scrubber.js';
import { GaveUp, TOO_LARGE } from './transfer.js';

const DECOMPRESSORS = new Map<string, (bytes: Buffer, options: object) => Promise<Buffer>>([
  ['gzip', promisify(gunzip)],
  ['x-gzip', promisify(gunzip)],
  // Some servers leave out the zlib header, whose first byte names method 8.
  [
    'deflate',
    (bytes, options) => promisify((bytes[0] ?? 0) % 16 === 8 ? inflate : inflateRaw)(bytes, options),
  ],
  ['br', promisify(brotliDecompress)],
]);

const CODINGS_MAX = 3;
const UNREADABLE = 'its answer is compressed in a way that the gateway cannot read';

const MEDIA_TYPE = /^[\w.+-]{1,127}\/[\w.+-]{1,127}(?=\s*(?:;|$))/;
const TEXTUAL = /^text\/|[/+-](?:json|ndjson|jsonl|xml|yaml|javascript|graphql|urlencoded)$/;
const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** Throws `GaveUp` for a body that cannot be read. */
export async function decompress(bytes: Buffer, contentEncoding: string): Promise<Buffer> {
  // Some servers put a charset here, and it is no compression.
  const codings = (contentEncoding.toLowerCase().match(/[^\s,]+/g) ?? []).filter(
    (coding) => !/^(identity|none|utf-?8)$/.test(coding),
  );
  if (codings.length > CODINGS_MAX) throw new GaveUp(UNREADABLE);
  let plain = bytes;
  for (const coding of codings.reverse()) plain = await undo(coding, plain);
  return plain;
}

async function undo(coding: string, bytes: Buffer): Promise<Buffer> {
  const decompressor = DECOMPRESSORS.get(coding);
  if (!decompressor) throw new GaveUp(UNREADABLE);
  try {
    return await decompressor(bytes, { maxOutputLength: RESPONSE_BYTES_MAX });
  } catch (error) {
    const tooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
    throw new GaveUp(tooLarge ? TOO_LARGE : 'its answer is badly compressed');
  }
}

export function resultOf(bytes: Buffer, contentType: string, scrubber: Scrubber | undefined): Result {
  const claimed = MEDIA_TYPE.exec(scrubber?.text(contentType) ?? contentType)?.[0].toLowerCase();
  // Under that type, a vendor could write the whole result that the agent sees.
  const mediaType = claimed === MCP_RESULT ? 'application/json' : claimed;
  const text = mediaType === undefined || TEXTUAL.test(mediaType) ? textOf(bytes, contentType) : undefined;
  if (text === undefined) {
    return { encoding: 'base64', mediaType, body: (scrubber?.bytes(bytes) ?? bytes).toString('base64') };
  }
  // Vendors mislabel JSON as text, but a plain-text `42` is not a JSON number.
  if ((mediaType?.endsWith('json') || /^\s*[{[]/.test(text)) && isJson(text)) {
    const body = scrubber ? scrubber.json(text) : text;
    if (body !== undefined) return { encoding: 'json', mediaType, body: body.trim() };
  }
  return { encoding: 'text', mediaType, body: scrubber?.text(text) ?? text };
}

/** Undefined for bytes that are not text in the declared charset. */
function textOf(bytes: Buffer, contentType: string): string | undefined {
  const charset = /charset="?(?!utf-8)([\w-]+)/i.exec(contentType)?.[1];
  try {
    return (charset ? new TextDecoder(charset, { fatal: true }) : UTF8).decode(bytes);
  } catch {
    return undefined;
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
