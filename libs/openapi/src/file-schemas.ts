import { type Mapping, textOf } from './document.js';
import { defaultTypeOf, isConcrete, isTextual } from './media.js';

const BASE64 = { type: 'string', contentEncoding: 'base64' };

/** Whether a schema stands for raw bytes, in any version's spelling. */
export function isBinary({ type, format, contentEncoding, contentMediaType }: Mapping): boolean {
  if (type === 'file' || format === 'binary' || format === 'file' || contentEncoding === 'binary')
    return true;
  const mediaType = textOf(contentMediaType);
  return mediaType !== '' && contentEncoding === undefined && !isTextual(mediaType);
}

/** The ways to give a file in a multipart body. Where a string means text, only the object is left. */
export function fileFormsOf(types: string[], takesText: boolean): Mapping[] {
  const named = objectOf(types, defaultTypeOf(types), { filename: { type: 'string' } });
  return takesText || !defaultTypeOf(types) ? [named] : [BASE64, named];
}

/** A body of bytes. It has the object form only where the caller has a choice of type. */
export function bytesSchemaOf(types: string[], usual: string): Mapping {
  if (usual && types.length === 1 && !types.join().includes('*'))
    return { ...BASE64, contentMediaType: usual };
  const typed = objectOf(types, usual, {});
  return usual ? { anyOf: [{ ...BASE64, contentMediaType: usual }, typed] } : typed;
}

function objectOf(types: string[], usual: string | undefined, more: Mapping): Mapping {
  const choice = types.every(isConcrete) ? { enum: types } : { description: `Within ${types.join(' or ')}.` };
  return {
    type: 'object',
    properties: { data: BASE64, ...more, contentType: { type: 'string', ...(types.length > 0 && choice) } },
    required: usual ? ['data'] : ['data', 'contentType'],
    additionalProperties: false,
  };
}
